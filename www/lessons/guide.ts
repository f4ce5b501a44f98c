// An element's lesson: where the reader is, and how the figure is framed for it.

import { html, nothing, type TemplateResult } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { textButton } from "../controls/widgets.js";
import { pageAt } from "../embed/open-link.js";
import { t } from "../engine/language.js";
import { rangesOf } from "../engine/lesson/answers.js";
import type { Lesson, LessonStep } from "../engine/lesson/format.js";
import { panelNames } from "../engine/panel-names.js";
import type { Scene } from "../engine/types.js";
import type { Connection } from "../state/connection.js";
import type { Context } from "../state/context.js";
import { Lazy } from "../state/lazy.js";
import { OPENING_SCENE } from "../state/opening-scene.js";
import { SPEEDS } from "../state/player.js";
import type { ViewState } from "../state/view-state.js";
import { addStyles } from "../styles/sheet.js";
import { contents, type Framing, figure } from "../views/figure.js";
import { keepKeys } from "../views/layout.js";
import contentStyles from "./contents.css?inline";
import { contentsPage } from "./contents.js";
import { examinerOn } from "./examiner.js";
import lessonStyles from "./lessons.css?inline";
import { BUILDER, GRADING, isStored, ownLesson, type Place, readPlace, writePlace } from "./place.js";
import { profileView } from "./profile.js";
import { keep } from "./progress.js";
import { prepareProse } from "./prose.js";
import stepStyles from "./step-page.css?inline";
import { focusWanted, stepPage } from "./step-page.js";
import { Visit } from "./visit.js";

addStyles(lessonStyles + stepStyles + contentStyles);

/** The longest that a step's scene plays for, if the machine keeps up. */
const PLAY_SECONDS = 5;
const PICTURES = ["surface", "network", "routing", "loss"];

const builder = new Lazy(() => import("../homework/builder.js"));
const grading = new Lazy(() => import("../homework/grading-page.js"));

export function panelsOfStep({ panels }: LessonStep, { problem: { kind } }: Scene): string[] {
  if (typeof panels === "string") return panelNames(panels);
  return PICTURES.filter((panel) => (panel === "loss" ? kind !== "routing" : panel === kind));
}

/** The playground that opens this page's links, if there is one. */
export const homeOf = ({ share, playground }: Framing): URL | undefined =>
  share || playground !== null ? pageAt(playground ?? location.href) : undefined;

/** What a guide asks of its element. */
export interface Host {
  connection: Connection;
  /** Shows a guide's step, or a lesson file, or a plain scene. */
  open(obtain: () => unknown): void;
  changed(): void;
  framing(): Framing;
}

export class Guide {
  /** Set where the reader came here from another step, and so has lost the focus. */
  wantsFocus = false;

  constructor(
    readonly host: Host,
    /** None on the page of contents. */
    readonly visit: Visit | undefined,
    /** Its place as text, which is empty for the contents. */
    readonly address: string,
    /** Whether the step's scene is shown with all of the playground's controls, in place of the step. */
    readonly exploring = false,
  ) {}

  static async #to(place: Place, host: Host, address?: string): Promise<Guide> {
    const visit = new Visit(place, examinerOn(host.connection).read, host.changed);
    // An author who picks the panels wants the scene as it is written.
    if (!host.framing().panels.length) await Promise.all([visit.resume(), prepareProse(place.lesson)]);
    return new Guide(host, visit, address ?? (await writePlace(place)));
  }

  static async at(text: string, host: Host): Promise<Guide> {
    if (text === BUILDER) return (await builder.load()).openBuilder(host);
    if (text === GRADING) return (await grading.load()).openGrading(host);
    return text ? Guide.#to(await readPlace(text, host.connection), host, text) : new Guide(host, undefined, "");
  }

  static async ofFile(given: unknown, host: Host): Promise<Guide> {
    const place = await ownLesson(given, host.connection);
    // An embedded lesson comes from its host again after a reload. The site has only its address to go by.
    if (isStored(place.name) && host.framing().share) await keep(place.name, given);
    return Guide.#to({ ...place, fromFile: true }, host);
  }

  get scene(): Scene {
    return (this.exploring && this.visit?.explored) || (this.visit?.scene ?? OPENING_SCENE);
  }

  protected goTo(next: () => Guide | Promise<Guide>): void {
    this.host.open(async () => Object.assign(await next(), { wantsFocus: true }));
  }

  /** To a place, such as a built-in lesson's id, or with none to the contents. */
  goToLesson(id: string): void {
    this.goTo(() => Guide.at(id, this.host));
  }

  /** Opens a teacher's file in the builder. */
  edit(lesson: Lesson): void {
    this.goTo(async () => (await builder.load()).openBuilder(this.host, lesson));
  }

  goToStep(step: number): void {
    const place = this.visit?.place;
    if (place?.lesson.steps[step]) this.goTo(() => Guide.#to({ ...place, step, answer: undefined }, this.host));
  }

  /** The site has Back and its own navigation. Any other page gets the way back from the guide. */
  openPlayground(shown: Scene): void {
    if (this.host.framing().share) this.host.open(() => shown);
    else this.goTo(() => new Guide(this.host, this.visit, this.address, true));
  }

  arrange(view: ViewState): void {
    this.arrangeFor(view, this.visit?.step);
  }

  /** Opens up the run that the reader will edit, on the contours that the words describe. Arrows would be clutter without their terms. */
  protected arrangeFor(view: ViewState, step: LessonStep | undefined): void {
    const { controls = [], panels = "", window } = step ?? {};
    view.selected = Number(/^runs\[(\d+)\]/.exec(controls[0] ?? "")?.[1] ?? 0);
    if (step) view.relief = false;
    view.arrows = !step || this.exploring || /equation|moments/.test(panels);
    if (!window || this.exploring) return;
    view.camera.settle([window.x, window.y ?? window.x]);
    if (!window.y) view.inPlaceOfSurface = profileView;
  }

  /** Plays the scene from its start, unless the reader has yet to predict what it will do. */
  begin({ player, session }: Pick<Context, "player" | "session">): void {
    if (!this.visit || this.visit.phase === "predicting" || this.scene.problem.kind === "routing") return;
    player.speed = SPEEDS.find((speed) => speed * PLAY_SECONDS >= session.lastStep) ?? Math.max(...SPEEDS);
    player.seek(matchMedia("(prefers-reduced-motion: reduce)").matches ? session.lastStep : 0);
    if (session.target === 0) player.play();
  }

  view(context: Context, outer: Framing): TemplateResult {
    const { visit } = this;
    if (!visit) return this.page(context, outer, "at-contents", contentsPage(context, this));
    if (this.exploring) {
      visit.explored = context.shown;
      return this.playground(context, outer, () => new Guide(this.host, visit, this.address));
    }
    if (visit.phase !== "predicting") visit.follow(context.shown);
    const parts = [stepPage(context, this, visit, homeOf(outer)), this.bench(context, outer, visit.step)];
    return this.page(context, outer, visit.phase, parts);
  }

  protected page(context: Context, outer: Framing, kind: string, body: unknown): TemplateResult {
    return html`<div class="root lesson ${kind} ${context.view.dark ? "dark" : ""}"
      @keydown=${keepKeys} @keypress=${keepKeys} @keyup=${keepKeys}>
      ${outer.share ? html`<header><slot name="header"></slot></header>` : nothing}${body}
    </div>`;
  }

  /** The step's experiment. Before the prediction, its controls show where it starts, and cannot be moved. */
  protected bench(context: Context, outer: Framing, step: LessonStep): TemplateResult {
    const { visit } = this;
    const panels = panelsOfStep(step, context.shown);
    const framing = { ...outer, panels, controls: [...(step.controls ?? [])], playground: null, grow: false };
    context.view.ranges = visit?.phase === "explained" ? rangesOf(step, visit.written) : undefined;
    const lock = (bench?: Element) =>
      queueMicrotask(() => bench?.querySelector(".strip")?.toggleAttribute("inert", visit?.phase === "predicting"));
    return html`<div class="bench" role="group" aria-label=${t`Experiment`} ${ref(lock)}>${figure(framing, contents(context, framing))}</div>`;
  }

  /** The scene with all of the playground's controls, under the way back. */
  protected playground(context: Context, outer: Framing, back: () => Guide): TemplateResult {
    return html`<div class="root exploring ${context.view.dark ? "dark" : ""}">
      <div class="way-back" tabindex="-1" ${focusWanted(this)}>${textButton(t`Back to the lesson`, () => this.goTo(back))}</div>
      ${figure(outer, contents(context, outer))}
    </div>`;
  }
}
