// The lesson builder: one step's form beside its experiment, where the teacher tries settings out.

import { html, nothing, type TemplateResult } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { filePicker } from "../controls/file-picker.js";
import { iconButton, menu, textButton, textOf, unlessTyping } from "../controls/widgets.js";
import { fromFault } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import { Freedom, isRuleControl } from "../engine/lesson/answers.js";
import type { Examiner } from "../engine/lesson/check.js";
import type { Edits, Lesson } from "../engine/lesson/format.js";
import { Meter, type Outcome } from "../engine/lesson/meter.js";
import { onCpu } from "../engine/lesson/steps.js";
import { pathOf } from "../engine/paths.js";
import type { Scene } from "../engine/types.js";
import { examinerOn } from "../lessons/examiner.js";
import { Guide, type Host, homeOf } from "../lessons/guide.js";
import { BUILDER } from "../lessons/place.js";
import { wasRefused } from "../lessons/progress.js";
import { loadTypesetter } from "../lessons/prose.js";
import { focusWanted } from "../lessons/step-page.js";
import { worded } from "../lessons/titles.js";
import { readSceneFile } from "../share/files.js";
import { wholeCatalog } from "../state/catalog.js";
import type { Context } from "../state/context.js";
import { hashOf } from "../state/hash.js";
import type { ViewState } from "../state/view-state.js";
import { addStyles } from "../styles/sheet.js";
import type { Framing } from "../views/figure.js";
import { sceneForLesson } from "./add-scene.js";
import styles from "./builder.css?inline";
import { withScene } from "./challenge-form.js";
import { DRAFT_KEY, Draft, type DraftStep, finished, finishedStep } from "./draft.js";
import { type Form, retyped } from "./form.js";
import { teachersFile } from "./grader.js";
import { handOutPart } from "./hand-out.js";
import { Latest, type Review, remembering, review } from "./review.js";
import { withControls } from "./scene-form.js";
import { stepForm } from "./step-form.js";

addStyles(styles);

/** What lasts while the teacher goes from step to step. */
interface Desk {
  draft: Draft;
  examiner: Examiner;
  review: Latest<Review>;
  /** Set when another tab has changed the draft, whose scene must then be put on screen again. */
  isBehind?: boolean;
}

/** `file` has been accepted, and takes the draft's place. */
export async function openBuilder(host: Host, file?: Lesson): Promise<Guide> {
  const [draft] = await Promise.all([Draft.load(), loadTypesetter()]);
  if (file) draft.replace(file);
  const desk: Desk = { draft, examiner: remembering(examinerOn(host.connection)), review: new Latest(host.changed) };
  draft.followOtherTabs(() => {
    desk.isBehind = true;
    host.changed();
  });
  return new Builder(host, desk);
}

class Builder extends Guide {
  /** The step as it was when its scene was put on screen. */
  readonly #opened: DraftStep;
  readonly #trial: Latest<Outcome | undefined>;
  #shown: Scene | undefined;

  constructor(
    host: Host,
    readonly desk: Desk,
    exploring = false,
  ) {
    super(host, undefined, BUILDER, exploring);
    const { lesson, at } = desk.draft.work;
    this.#opened = lesson.steps.find(({ key }) => key === at) ?? (lesson.steps[0] as DraftStep);
    this.#trial = new Latest(host.changed);
  }

  get #step(): DraftStep {
    return this.desk.draft.lesson.steps.find(({ key }) => key === this.#opened.key) ?? this.#opened;
  }

  get #freedom(): Freedom {
    return new Freedom(this.#step.scene, this.#step.controls);
  }

  get #tried(): Edits {
    return this.#freedom.changesIn(this.desk.draft.work.tried[this.#opened.key] ?? {});
  }

  override get scene(): Scene {
    return onCpu(this.exploring ? this.#step.scene : this.#freedom.sceneWith(this.#tried));
  }

  override arrange(view: ViewState): void {
    this.arrangeFor(view, this.#step);
  }

  override begin({ player, session }: Pick<Context, "player" | "session">): void {
    if (this.scene.problem.kind !== "routing") player.seek(session.lastStep);
  }

  override view(context: Context, outer: Framing): TemplateResult {
    // The menus list every option and surface.
    context.plainPart(wholeCatalog);
    this.#follow(context);
    if (this.exploring) return this.playground(context, outer, () => this.#reopened());
    const { draft, review } = this.desk;
    const { refusal } = context.session;
    const open = (file: File) =>
      this.goTo(async () => {
        draft.replace(await teachersFile(this.host.connection, await readSceneFile(file, this.host.connection)));
        return this.#reopened();
      });
    const goToStep = (index: number) => this.#act(() => draft.select(draft.lesson.steps[index]?.key ?? ""));
    const form = html`<div class="guide builder">
      <div class="before">${this.#heading(context, goToStep)}${keyed(this.#opened.key, stepForm(this.#form(context)))}</div>
      <div class="after">
        ${handOutPart(this, draft, review, homeOf(outer), goToStep, context)}
        <div class="files">${filePicker(marked`Drop your own lesson file here, or ${html`<span>${t`choose one`}</span>`}`, t`Open a lesson file to edit`, open, ".json,application/json")}
          <div class="inputs-row">${textButton(t`Start a new lesson`, () => this.#act(() => draft.replace()))}${this.#earlierDrafts(context)}</div></div>
        ${refusal ? html`<p class="complaint" role="alert">${fromFault(refusal).message}</p>` : nothing}
        ${wasRefused(DRAFT_KEY) ? html`<p class="complaint" role="alert">${t`This browser would not keep your draft. Save your file before you leave.`}</p>` : nothing}
      </div>
      ${draft.canUndo ? html`<div class="undo" role="status">${t`That removed or replaced some of your work.`}${textButton(t`Bring it back`, () => this.#act(() => draft.undo()))}</div>` : nothing}
    </div>`;
    return this.page(context, outer, "building", [form, this.bench(context, outer, this.#step)]);
  }

  #reopened(exploring = false): Builder {
    return new Builder(this.host, this.desk, exploring);
  }

  /** Changes the draft in a way that needs its scene put on screen again. */
  #act(change: () => void): void {
    change();
    this.host.open(() => this.#reopened());
  }

  #earlierDrafts({ view }: Context): unknown {
    const { draft } = this.desk;
    if (!draft.earlier.length) return nothing;
    const choices = draft.earlier.map(
      (work) => [work, worded(work.lesson.title, view.language) || t`My lesson`] as const,
    );
    const back = (work?: Draft["work"]) => work && this.#act(() => draft.switchTo(work));
    return keyed(
      draft.earlier,
      menu(t`Earlier drafts`, [[undefined, t`Go back to an earlier draft…`], ...choices], undefined, back),
    );
  }

  /** Keeps the teacher's edits to the scene on screen, and has the draft measured and checked again. */
  #follow(context: Context): void {
    const [{ draft, examiner }, { shown }] = [this.desk, context];
    if (this.desk.isBehind) {
      this.desk.isBehind = false;
      queueMicrotask(() => this.#act(() => {}));
    }
    const isEdit = shown !== (this.#shown ?? shown);
    this.#shown = shown;
    if (isEdit && this.exploring) {
      const scene = sceneForLesson(context);
      const hasRun = (control: string) => !control.startsWith("runs[") || scene.runs?.[Number(pathOf(control)[1])];
      // A file's `window` frames the problem that it came with.
      const window = hashOf(scene.problem) === hashOf(this.#step.scene.problem) ? this.#step.window : undefined;
      const [before, controls] = [this.#step, this.#step.controls?.filter(hasRun) ?? []];
      // A rule that is half written outlasts a change of scene. A slider's setting would hide the scene's own.
      const typed = new Freedom(scene, controls.filter(isRuleControl)).reachedBy(this.#tried);
      const sources = ({ problem, runs }: Scene) => hashOf([problem.kind, runs?.map(({ source }) => source)]);
      const step = withControls({ ...withScene(before, scene), window }, controls);
      draft.changeStep(step, controls.length < (before.controls?.length ?? 0));
      draft.noteTried(this.#opened.key, sources(scene) === sources(before.scene) ? typed : {});
    } else if (isEdit) draft.noteTried(this.#opened.key, this.#freedom.answerIn(shown));
    if (this.exploring) return;
    const step = this.#step;
    this.#trial.follow([step, shown], () => {
      const [meter, { scene }] = [new Meter(examiner.read, finishedStep(step, 0), onCpu(step.scene)), this];
      return () => meter.measure(scene).catch(() => undefined);
    });
    this.desk.review.follow([draft.lesson], () => review.bind(undefined, examiner, finished(draft.lesson)));
  }

  #form(context: Context): Form {
    const [{ draft }, written] = [this.desk, this.#freedom.answerIn(this.#step.scene)];
    const differs = ([path, value]: [string, unknown]) => hashOf(value) !== hashOf(written[path]);
    return {
      context,
      step: this.#step,
      scene: context.shown,
      tried: Object.fromEntries(Object.entries(this.#tried).filter(differs)),
      outcome: this.#trial.result,
      change: (step, removes) => {
        draft.changeStep(step, removes);
        context.glance();
      },
      tryOut: (settings) => this.#act(() => draft.noteTried(this.#opened.key, settings)),
      editScene: () => this.goTo(() => this.#reopened(true)),
    };
  }

  #heading(context: Context, goToStep: (index: number) => void): TemplateResult {
    const [{ draft }, { language }, step] = [this.desk, context.view, this.#step];
    const { steps, title } = draft.lesson;
    const index = steps.indexOf(step);
    const typed = (event: Event) => {
      draft.change({ title: retyped(title, language, textOf(event)) });
      context.glance();
    };
    const move = (by: number) => () => {
      draft.move(index, index + by);
      context.glance();
    };
    const { scene, window, panels, controls } = step;
    const values = Object.fromEntries(
      Object.entries(step.values ?? {})
        .slice(0, 1)
        .map(([name, { read }]) => [name, { read }]),
    );
    const add = () => this.#act(() => draft.add({ title: "", scene, window, panels, controls, values }));
    const dot = (_: DraftStep, at: number) =>
      html`<button type="button" aria-current=${at === index ? "step" : nothing} aria-label=${t`Step ${at + 1}`} @click=${() => goToStep(at)}>${at + 1}</button>`;
    return html`<div class="crumbs">${textButton(t`Lessons`, () => this.goToLesson(""))}<span role="heading" aria-level="2" tabindex="-1" ${focusWanted(this)}>${t`Lesson builder`}</span></div>
      <input type="text" class="lesson-title" aria-label=${t`Title of the lesson`} placeholder=${t`Title of the lesson`} .value=${unlessTyping(worded(title, language))} @input=${typed} />
      <div class="steps"><div class="dots" role="group" aria-label=${t`Steps of the lesson`}>${steps.map(dot)}${iconButton("plus", t`Add a step`, add)}</div>
        ${iconButton("back", t`Move this step earlier`, move(-1), index < 1)}${iconButton("forward", t`Move this step later`, move(1), index < 0 || index === steps.length - 1)}
        ${iconButton("remove", t`Remove this step`, () => this.#act(() => draft.remove(index)), index < 0 || steps.length < 2)}</div>
      <p class="help">${t`To add a scene from any other view, choose Share there, and then "Add to a lesson".`}</p>`;
  }
}
