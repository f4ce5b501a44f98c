// An element's lesson: where the reader is, and how the figure is framed for it.

import { html, nothing, type TemplateResult } from "lit-html";
import { pageAt } from "../embed/open-link.js";
import { t } from "../engine/language.js";
import { panelNames } from "../engine/panel-names.js";
import type { Scene } from "../engine/types.js";
import type { Connection } from "../state/connection.js";
import type { Context } from "../state/context.js";
import { OPENING_SCENE } from "../state/opening-scene.js";
import { SPEEDS } from "../state/player.js";
import type { ViewState } from "../state/view-state.js";
import { addStyles } from "../styles/sheet.js";
import { contents, type Framing, figure } from "../views/figure.js";
import { keepKeys } from "../views/layout.js";
import contentStyles from "./contents.css?inline";
import { contentsPage } from "./contents.js";
import lessonStyles from "./lessons.css?inline";
import { ownLesson, type Place, readerOn, readPlace, writePlace } from "./place.js";
import stepStyles from "./step-page.css?inline";
import { stepPage } from "./step-page.js";
import { Visit } from "./visit.js";

addStyles(lessonStyles + stepStyles + contentStyles);

/** The longest that a step's scene plays for, if the machine keeps up. */
const PLAY_SECONDS = 5;
const PICTURES = ["surface", "network", "routing", "loss"];

/** What a guide asks of its element. */
export interface Host {
  connection: Connection;
  /** Shows a guide's step, or a lesson file, or a plain scene. */
  open(obtain: () => unknown): void;
  changed(): void;
}

export class Guide {
  /** None on the page of contents. */
  readonly visit: Visit | undefined;

  constructor(
    readonly host: Host,
    place: Place | undefined,
    /** Its place as text: empty for the contents, and none if a link cannot hold it. */
    readonly address: string | undefined,
    /** Set where the reader came here from another step, and so has lost the focus. */
    public wantsFocus = false,
  ) {
    this.visit = place && new Visit(place, readerOn(host.connection), host.changed);
  }

  static async at(text: string, host: Host): Promise<Guide> {
    return new Guide(host, text ? await readPlace(text, host.connection) : undefined, text);
  }

  static async ofFile(given: unknown, host: Host): Promise<Guide> {
    const place = await ownLesson(given, host.connection);
    return new Guide(host, place, await writePlace(place));
  }

  get scene(): Scene {
    return this.visit?.start ?? OPENING_SCENE;
  }

  /** To a built-in lesson by its id, or with none to the contents. */
  goToLesson(id: string): void {
    this.host.open(async () => Object.assign(await Guide.at(id, this.host), { wantsFocus: true }));
  }

  goToStep(step: number): void {
    if (!this.visit?.place.lesson.steps[step]) return;
    const place = { ...this.visit.place, step, answer: undefined };
    this.host.open(async () => new Guide(this.host, place, await writePlace(place), true));
  }

  /** Opens up the run that the reader will edit, on the contours that the words describe. Arrows would be clutter without their terms. */
  arrange(view: ViewState): void {
    const { controls = [], panels = "" } = this.visit?.step ?? {};
    view.selected = Number(/^runs\[(\d+)\]/.exec(controls[0] ?? "")?.[1] ?? 0);
    if (this.visit) view.relief = false;
    view.arrows = !this.visit || /equation|moments/.test(panels);
  }

  /** Plays the scene from its start, unless the reader has yet to predict what it will do. */
  begin({ player, session }: Pick<Context, "player" | "session">): void {
    if (!this.visit || this.visit.phase === "predicting" || this.scene.problem.kind === "routing") return;
    player.speed = SPEEDS.find((speed) => speed * PLAY_SECONDS >= session.lastStep) ?? Math.max(...SPEEDS);
    player.seek(matchMedia("(prefers-reduced-motion: reduce)").matches ? session.lastStep : 0);
    if (session.target === 0) player.play();
  }

  #framing(outer: Framing): Framing {
    const { panels, controls = [] } = this.visit?.step ?? {};
    const { kind } = this.scene.problem;
    const suited = PICTURES.filter((panel) => (panel === "loss" ? kind !== "routing" : panel === kind));
    return {
      ...outer,
      panels: typeof panels === "string" ? panelNames(panels) : suited,
      controls: [...controls],
      playground: null,
      grow: false,
    };
  }

  view(context: Context, outer: Framing): TemplateResult {
    const [{ visit }, framing] = [this, this.#framing(outer)];
    const home = outer.share || outer.playground !== null ? pageAt(outer.playground ?? location.href) : undefined;
    if (visit && visit.phase !== "predicting") visit.follow(context.shown);
    const page = visit
      ? html`${stepPage(context, this, visit, home)}<div class="bench" role="group" aria-label=${t`Experiment`}>${figure(framing, contents(context, framing))}</div>`
      : contentsPage(context, this);
    return html`<div class="root lesson ${visit?.phase ?? "at-contents"} ${context.view.dark ? "dark" : ""}"
      @keydown=${keepKeys} @keypress=${keepKeys} @keyup=${keepKeys}>
      ${outer.share ? html`<header><slot name="header"></slot></header>` : nothing}${page}
    </div>`;
  }
}
