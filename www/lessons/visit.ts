// One visit to one step: how far the reader has got, and the numbers for their settings.
//
//   predicting ──choose──▶ trying ──explain──▶ explained

import { type Fault, toFault } from "../engine/errors.js";
import type { Edits, LessonStep } from "../engine/lesson/format.js";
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
import { type Place, writePlace } from "./place.js";
import { noteSolved } from "./progress.js";
import { TITLES } from "./titles.js";

export class Visit {
  readonly step: LessonStep;
  readonly start: Scene;
  phase: "predicting" | "trying" | "explained";
  choice: number | undefined;
  values: Values | undefined;
  fault: Fault | undefined;
  /** The place to hand in, while the values solve the challenge. */
  handIn: string | undefined;
  /** Whether the settings are still those that were handed in. */
  reviewing: boolean;
  /** The step's scene as its author wrote it, and the paths in it that the reader may change. */
  readonly #written: Scene;
  readonly #paths: string[];
  #wanted: Scene | undefined;
  #measured: Scene | undefined;
  #busy = false;

  constructor(
    readonly place: Place,
    readonly read: Reader,
    readonly changed: () => void,
  ) {
    this.step = place.lesson.steps[place.step] as LessonStep;
    this.#written = sceneOf(place.lesson, place.step);
    this.#paths = (this.step.controls ?? []).flatMap((control) => reachOf(control, this.#written));
    this.reviewing = place.answer !== undefined;
    const given = Object.entries(place.answer ?? {}).filter(([path]) => this.#paths.includes(path));
    this.start = edited(this.#written, Object.fromEntries(given));
    this.phase = this.reviewing ? "explained" : this.step.predict ? "predicting" : "trying";
  }

  /** A teacher's lesson may have the id of a built-in one. */
  get progressKey(): string {
    const { name = "", lesson } = this.place;
    return TITLES.has(name) ? name : `own:${lesson.id}`;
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
    this.reviewing &&= shown === (this.#wanted ?? shown);
    this.#wanted = shown;
    if (this.#busy || !this.stale) return;
    this.#busy = true;
    while (this.stale) await this.#measure(this.#wanted);
    this.#busy = false;
    this.changed();
  }

  /** Only the step's own controls count, so the link to hand in gives the same numbers. */
  async #measure(shown: Scene): Promise<void> {
    const { lesson, step } = this.place;
    const answer: Edits = Object.fromEntries(this.#paths.map((path) => [path, valueAt(shown, pathOf(path)) ?? null]));
    try {
      const given = Object.entries(answer).filter(
        ([path, value]) => value !== (valueAt(this.#written, pathOf(path)) ?? null),
      );
      this.values = await valuesOf(this.read, edited(this.#written, Object.fromEntries(given)), this.step.values);
      this.handIn = this.solved ? await writePlace({ ...this.place, answer }) : undefined;
      this.fault = undefined;
      if (this.solved && !this.place.answer) noteSolved(this.progressKey, step + 1);
    } catch (error) {
      [this.values, this.handIn, this.fault] = [
        undefined,
        undefined,
        toFault(inLesson(error, lesson, `steps[${step}]`)),
      ];
    }
    this.#measured = shown;
  }
}
