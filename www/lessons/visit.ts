// One visit to one step: how far the reader has got, and the numbers for their settings.
//
//   predicting ──choose──▶ trying ──explain──▶ explained
//
// A step with no prediction, or no explanation, passes over that phase.
// The phase, the prediction and the settings are kept as they change, and the next visit starts from them.

import { type Fault, toFault } from "../engine/errors.js";
import { Freedom, signed } from "../engine/lesson/answers.js";
import type { Edits, LessonStep } from "../engine/lesson/format.js";
import { Meter, type Outcome } from "../engine/lesson/meter.js";
import { inLesson, type Reader, sceneOf } from "../engine/lesson/steps.js";
import type { Scene } from "../engine/types.js";
import { hashOf } from "../state/hash.js";
import { type Place, writePlace } from "./place.js";
import {
  type Attempt,
  attemptAt,
  keep,
  kept,
  noteAttempt,
  noteSolved,
  noteStudentName,
  studentName,
} from "./progress.js";

export class Visit {
  readonly step: LessonStep;
  /** The step's scene as its author wrote it. */
  readonly written: Scene;
  /** The same with the reader's settings, or with those that were handed in. */
  scene: Scene;
  phase: Attempt["phase"];
  choice: number | undefined;
  outcome: Outcome | undefined;
  fault: Fault | undefined;
  /** The last settings with which the reader solved the challenge. */
  solution: Edits | undefined;
  /** What there is to hand in: the solution, or in homework that has none yet, the settings on screen. A link may be too small for it. */
  handIn: { answer: Edits; place: string | undefined } | undefined;
  /** Whether the settings are still those that were handed in. */
  reviewing: boolean;
  /** What the reader has made of `scene` with all of the playground's controls. */
  explored: Scene | undefined;
  readonly #freedom: Freedom;
  /** Names the step and its task, so that work on a step that has since been rewritten is not taken for work on this one. */
  readonly #key: string;
  #wanted: Scene | undefined;
  #measured: Scene | undefined;
  #busy = false;
  #offers = 0;

  constructor(
    readonly place: Place,
    readonly read: Reader,
    readonly changed: () => void,
  ) {
    this.step = place.lesson.steps[place.step] as LessonStep;
    this.written = sceneOf(place.lesson, place.step);
    const { controls = [], predict, challenge } = this.step;
    this.#freedom = new Freedom(this.written, controls);
    const goals = challenge?.checks.map((claim) => ({ ...claim, label: "", value: this.step.values?.[claim.value] }));
    this.#key = `${place.progressKey}/${place.step + 1}/${hashOf([this.written, controls, predict?.answer, goals])}`;
    this.reviewing = place.answer !== undefined;
    this.scene = this.#freedom.sceneHandedIn(place.answer ?? {});
    this.phase = this.reviewing ? "explained" : predict ? "predicting" : this.#phaseAfterPredicting;
  }

  /** Takes up the reader's earlier work on this step. */
  async resume(): Promise<void> {
    const answer = await kept(`answer:${this.#key}`);
    if (answer) this.solution = Object(answer);
    if (this.solution) await this.#offer(this.solution);
    const attempt = attemptAt(this.#key);
    if (!attempt) return;
    this.choice = attempt.choice;
    if (this.reviewing) return;
    this.phase = attempt.phase === "trying" ? this.#phaseAfterPredicting : attempt.phase;
    const scene = this.#freedom.sceneWith(attempt.settings);
    // Settings that the engine refuses would keep the step from ever opening again.
    if (scene !== this.written && (await this.read(scene, {}).catch(() => false))) this.scene = scene;
  }

  choose(choice: number): void {
    [this.choice, this.phase] = [choice, this.#phaseAfterPredicting];
    this.#noteAttempt();
  }

  explain(): void {
    this.phase = "explained";
    this.#noteAttempt();
    // The challenge is now on screen, and the settings may solve it already.
    if (this.#measured && !this.stale) this.#noteAnswer(this.#measured).then(this.changed);
  }

  /** Makes the next visit a first one, except that a solved challenge stays solved. */
  forget(): void {
    noteAttempt(this.#key, { phase: "predicting", settings: {} });
  }

  /** Makes the next visit start from the settings that solved the challenge. */
  returnToSolution(): void {
    noteAttempt(this.#key, { phase: "explained", choice: this.choice, settings: this.solution ?? {} });
  }

  async sign(name: string): Promise<void> {
    noteStudentName(name);
    if (this.handIn) await this.#offer(this.handIn.answer);
    this.changed();
  }

  get #phaseAfterPredicting(): Attempt["phase"] {
    return this.step.explain ? "trying" : "explained";
  }

  /** Whether the values are behind the controls. */
  get stale(): boolean {
    return this.#measured !== this.#wanted;
  }

  get solved(): boolean {
    const results = this.outcome?.results ?? [];
    return results.length > 0 && results.every(({ met }) => met);
  }

  /** Brings the values up to date with the scene on screen. The latest edit wins. */
  async follow(shown: Scene): Promise<void> {
    if (shown !== (this.#wanted ?? shown) && shown !== this.scene) {
      [this.scene, this.reviewing, this.explored] = [
        this.#freedom.sceneWith(this.#freedom.answerIn(shown)),
        false,
        undefined,
      ];
      this.#noteAttempt();
    }
    this.#wanted = shown;
    if (this.#busy || !this.stale) return;
    this.#busy = true;
    while (this.stale) await this.#measure(this.#wanted);
    this.#busy = false;
    this.changed();
  }

  #noteAttempt(): void {
    const { phase, choice } = this;
    noteAttempt(this.#key, { phase, choice, settings: this.#freedom.changesIn(this.#freedom.answerIn(this.scene)) });
  }

  async #offer(answer: Edits): Promise<void> {
    const turn = ++this.#offers;
    const own = signed(answer, studentName().trim(), this.place.lesson.id);
    const place = await writePlace({ ...this.place, answer: own }).catch(() => undefined);
    if (turn === this.#offers) this.handIn = { answer, place };
  }

  async #measure(shown: Scene): Promise<void> {
    const { lesson, step } = this.place;
    const handedIn = this.reviewing;
    try {
      const scene = this.#freedom.sceneWith(this.#freedom.answerIn(shown));
      [this.outcome, this.fault] = [await new Meter(this.read, this.step, this.written).measure(scene), undefined];
    } catch (error) {
      [this.outcome, this.fault] = [undefined, toFault(inLesson(error, lesson, `steps[${step}]`))];
    }
    if (!handedIn) await this.#noteAnswer(shown);
    this.#measured = shown;
  }

  async #noteAnswer(measured: Scene): Promise<void> {
    if (this.phase !== "explained") return;
    const answer = this.#freedom.answerIn(measured);
    if (this.solved) {
      this.solution = answer;
      noteSolved(this.place.progressKey, this.place.step + 1);
      await Promise.all([this.#offer(answer), keep(`answer:${this.#key}`, answer)]);
    } else if (!this.solution && this.step.challenge?.withheld !== undefined) await this.#offer(answer);
  }
}
