// One visit to one step: how far the reader has got, and the numbers for their settings.
//
//   predicting ──choose──▶ trying ──explain──▶ explained
//
// The phase, the prediction and the settings are kept as they change, and the next visit starts from them.

import { type Fault, toFault } from "../engine/errors.js";
import { Freedom } from "../engine/lesson/answers.js";
import type { Edits, LessonStep } from "../engine/lesson/format.js";
import { Meter, type Outcome } from "../engine/lesson/meter.js";
import { inLesson, type Reader, sceneOf } from "../engine/lesson/steps.js";
import type { Scene } from "../engine/types.js";
import { hashOf } from "../state/hash.js";
import { type Place, writePlace } from "./place.js";
import { type Attempt, attemptAt, keep, kept, noteAttempt, noteSolved } from "./progress.js";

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
  /** The last settings with which the reader solved the challenge, and their place to hand in, if a link can hold it. */
  solution: { answer: Edits; handIn: string | undefined } | undefined;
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
    this.phase = this.reviewing ? "explained" : predict ? "predicting" : "trying";
  }

  /** Takes up the reader's earlier work on this step. */
  async resume(): Promise<void> {
    const answer = await kept(`answer:${this.#key}`);
    if (answer) await this.#holdSolution(Object(answer));
    const attempt = attemptAt(this.#key);
    if (!attempt) return;
    this.choice = attempt.choice;
    if (this.reviewing) return;
    this.phase = attempt.phase;
    const scene = this.#freedom.sceneWith(attempt.settings);
    // Settings that the engine refuses would keep the step from ever opening again.
    if (scene !== this.written && (await this.read(scene, {}).catch(() => false))) this.scene = scene;
  }

  choose(choice: number): void {
    [this.choice, this.phase] = [choice, "trying"];
    this.#noteAttempt();
  }

  explain(): void {
    this.phase = "explained";
    this.#noteAttempt();
    // The challenge is now on screen, and the settings may solve it already.
    if (this.#measured && !this.stale) this.#noteIfSolved(this.#measured).then(this.changed);
  }

  /** Makes the next visit a first one, except that a solved challenge stays solved. */
  forget(): void {
    noteAttempt(this.#key, { phase: "predicting", settings: {} });
  }

  /** Makes the next visit start from the settings that solved the challenge. */
  returnToSolution(): void {
    noteAttempt(this.#key, { phase: "explained", choice: this.choice, settings: this.solution?.answer ?? {} });
  }

  /** Whether the values are behind the controls. */
  get stale(): boolean {
    return this.#measured !== this.#wanted;
  }

  get solved(): boolean {
    return this.step.challenge !== undefined && this.outcome?.results.every(({ met }) => met) === true;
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

  async #holdSolution(answer: Edits): Promise<void> {
    this.solution = { answer, handIn: await writePlace({ ...this.place, answer }).catch(() => undefined) };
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
    if (!handedIn) await this.#noteIfSolved(shown);
    this.#measured = shown;
  }

  async #noteIfSolved(measured: Scene): Promise<void> {
    if (!this.solved || this.phase !== "explained") return;
    const answer = this.#freedom.answerIn(measured);
    noteSolved(this.place.progressKey, this.place.step + 1);
    await Promise.all([this.#holdSolution(answer), keep(`answer:${this.#key}`, answer)]);
  }
}
