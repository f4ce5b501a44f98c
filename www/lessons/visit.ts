// One visit to one step: how far the reader has got, and the numbers for their settings.
//
//   predicting ──choose──▶ trying ──explain──▶ explained
//
// The phase, the prediction and the settings are kept as they change, and the next visit starts from them.

import { type Fault, toFault } from "../engine/errors.js";
import type { Edits, LessonStep, Reading } from "../engine/lesson/format.js";
import {
  edited,
  inLesson,
  meets,
  type Reader,
  reachOf,
  sceneOf,
  type Values,
  valuesOf,
} from "../engine/lesson/steps.js";
import { pathOf, valueAt } from "../engine/paths.js";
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
  values: Values | undefined;
  fault: Fault | undefined;
  /** The last settings with which the reader solved the challenge, and their place to hand in, if a link can hold it. */
  solution: { answer: Edits; handIn: string | undefined } | undefined;
  /** Whether the settings are still those that were handed in. */
  reviewing: boolean;
  /** What the reader has made of `scene` with all of the playground's controls. */
  explored: Scene | undefined;
  /** The paths that the reader may change. */
  readonly #paths: string[];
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
    this.#paths = controls.flatMap((control) => reachOf(control, this.written));
    const goals = challenge?.checks.map((claim) => ({ ...claim, label: "", value: this.step.values?.[claim.value] }));
    this.#key = `${place.progressKey}/${place.step + 1}/${hashOf([this.written, controls, predict?.answer, goals])}`;
    this.reviewing = place.answer !== undefined;
    // A link may give a whole object of which the controls reach only a part.
    const reached = ([given]: [string, unknown]) => this.#paths.some((path) => `${path}.`.startsWith(`${given}.`));
    const handedIn = edited(this.written, Object.fromEntries(Object.entries(place.answer ?? {}).filter(reached)));
    this.scene = this.#sceneWith(this.#answerIn(handedIn));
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
    const scene = this.#sceneWith(attempt.settings);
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
    const { values } = this;
    return values !== undefined && this.step.challenge?.checks.every((claim) => meets(claim, values)) === true;
  }

  /** Brings the values up to date with the scene on screen. The latest edit wins. */
  async follow(shown: Scene): Promise<void> {
    if (shown !== (this.#wanted ?? shown) && shown !== this.scene) {
      [this.scene, this.reviewing, this.explored] = [this.#sceneWith(this.#answerIn(shown)), false, undefined];
      this.#noteAttempt();
    }
    this.#wanted = shown;
    if (this.#busy || !this.stale) return;
    this.#busy = true;
    while (this.stale) await this.#measure(this.#wanted);
    this.#busy = false;
    this.changed();
  }

  #answerIn(scene: Scene): Edits {
    return Object.fromEntries(this.#paths.map((path) => [path, valueAt(scene, pathOf(path)) ?? null]));
  }

  /** Only the step's own controls count, so a link to hand in gives the same numbers, and can change nothing else. */
  #changesIn(answer: Edits): Edits {
    const changes = ([path, value]: [string, unknown]) =>
      this.#paths.includes(path) && value !== (valueAt(this.written, pathOf(path)) ?? null);
    return Object.fromEntries(Object.entries(answer).filter(changes));
  }

  #sceneWith(answer: Edits): Scene {
    return edited(this.written, this.#changesIn(answer));
  }

  #noteAttempt(): void {
    const { phase, choice } = this;
    noteAttempt(this.#key, { phase, choice, settings: this.#changesIn(this.#answerIn(this.scene)) });
  }

  async #holdSolution(answer: Edits): Promise<void> {
    this.solution = { answer, handIn: await writePlace({ ...this.place, answer }).catch(() => undefined) };
  }

  /** A setting that the reader has switched off or emptied is no mistake in the lesson. It reads as NaN. */
  async #valuesFor(scene: Scene): Promise<Values> {
    const isUnset = ({ read }: Reading) => {
      const [root, ...path] = pathOf(read);
      return root === "scene" && valueAt(scene, path) === undefined && valueAt(this.written, path) !== undefined;
    };
    const readings = Object.entries(this.step.values ?? {});
    const values = await valuesOf(this.read, scene, Object.fromEntries(readings.filter(([, it]) => !isUnset(it))));
    return new Map(readings.map(([name]) => [name, values.get(name) ?? Number.NaN]));
  }

  async #measure(shown: Scene): Promise<void> {
    const { lesson, step } = this.place;
    const handedIn = this.reviewing;
    try {
      [this.values, this.fault] = [await this.#valuesFor(this.#sceneWith(this.#answerIn(shown))), undefined];
    } catch (error) {
      [this.values, this.fault] = [undefined, toFault(inLesson(error, lesson, `steps[${step}]`))];
    }
    if (!handedIn) await this.#noteIfSolved(shown);
    this.#measured = shown;
  }

  async #noteIfSolved(measured: Scene): Promise<void> {
    if (!this.solved || this.phase !== "explained") return;
    const answer = this.#answerIn(measured);
    noteSolved(this.place.progressKey, this.place.step + 1);
    await Promise.all([this.#holdSolution(answer), keep(`answer:${this.#key}`, answer)]);
  }
}
