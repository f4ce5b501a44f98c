// A reader's answer: the settings of a step's controls, and nothing else of its scene.

import { pathOf, pathText, valueAt } from "../paths.js";
import type { Scene } from "../types.js";
import type { Edits, LessonStep } from "./format.js";
import { edited } from "./steps.js";

const SOURCE_KEYS = ["source", "options", "groups", "changes", "schedule"];
export const RULE_KEYS = ["optimizer", "dialect", "label", ...SOURCE_KEYS];

/** Whether it is the editor, in which the reader writes a rule. */
export const isRuleControl = (control: string): boolean => /^runs\[\d+\]\.source$/.test(control);

/** The paths that a control edits. Choosing another rule or problem replaces what depended on the old one. */
function reachOf(control: string, scene: Scene): string[] {
  const path = pathOf(control);
  const owner = path.slice(0, -1);
  if (/^runs\[\d+\]\.(optimizer|dialect)$/.test(control)) return RULE_KEYS.map((key) => pathText([...owner, key]));
  // The editor has a control for each argument, and sets aside what a new text has no place for.
  if (isRuleControl(control)) {
    // A new group could name a built-in rule, and so take the steps in place of the reader's text.
    const keys = SOURCE_KEYS.filter((key) => key !== "groups" || valueAt(scene, [...owner, key]));
    return keys.map((key) => pathText([...owner, key]));
  }
  if (/^problem\.(data\.)?name$/.test(control)) return ["problem", "runs"];
  if (control === "problem.formula" && "name" in scene.problem) return ["problem"];
  // One entry of a pair that is at its default sets the whole pair.
  return [typeof path.at(-1) === "number" && !valueAt(scene, owner) ? pathText(owner) : control];
}

/** Who handed an answer in, and for which lesson's id. No path in a scene starts as their keys do. */
export const signed = (answer: Edits, name: string, lesson: string): Edits => ({
  ...answer,
  "@name": name,
  "@lesson": lesson,
});

export function signatureOf(answer: Edits = {}): { name?: string; lesson?: string } {
  const text = (key: string) => (typeof answer[key] === "string" ? answer[key].trim() : undefined);
  return { name: text("@name"), lesson: text("@lesson") };
}

/**
 * A slider over six powers of ten is too coarse for a finger. So by default it spans only the whole powers of ten around
 * its start and the solution, which give little away.
 */
export function rangesOf(
  { ranges, challenge, controls = [] }: LessonStep,
  written: Scene,
): NonNullable<LessonStep["ranges"]> {
  const around = controls.flatMap((control) => {
    const solved = challenge?.solution?.[control];
    const ends = [solved, valueAt(written, pathOf(control)) ?? solved];
    if (!ends.every((end) => typeof end === "number") || Math.min(...ends) <= 0) return [];
    const powers = [Math.floor(Math.log10(Math.min(...ends) / 1.5)), Math.ceil(Math.log10(Math.max(...ends) * 1.5))];
    return [[control, powers.map((power) => Number(`1e${power}`))]];
  });
  return { ...Object.fromEntries(around), ...ranges };
}

/** What a reader may change in one step. */
export class Freedom {
  readonly #paths: string[];

  constructor(
    /** The step's scene as its author wrote it. */
    readonly written: Scene,
    controls: readonly string[] = [],
  ) {
    this.#paths = controls.flatMap((control) => reachOf(control, written));
  }

  answerIn(scene: Scene): Edits {
    return Object.fromEntries(this.#paths.map((path) => [path, valueAt(scene, pathOf(path)) ?? null]));
  }

  /** Only the step's own controls count, so a link to hand in gives the same numbers, and can change nothing else. */
  changesIn(answer: Edits): Edits {
    const changes = ([path, value]: [string, unknown]) =>
      this.#paths.includes(path) && value !== (valueAt(this.written, pathOf(path)) ?? null);
    return Object.fromEntries(Object.entries(answer).filter(changes));
  }

  sceneWith(answer: Edits): Scene {
    return edited(this.written, this.changesIn(answer));
  }

  /** The entries of a link that bear on the controls. One may be a whole object of which they reach only a part. */
  reachedBy(given: Edits): Edits {
    const reached = ([key]: [string, unknown]) => this.#paths.some((path) => `${path}.`.startsWith(`${key}.`));
    return Object.fromEntries(Object.entries(given).filter(reached));
  }

  /** The scene with the settings that someone handed in, which may be anything. */
  sceneHandedIn(given: Edits): Scene {
    return this.sceneWith(this.answerIn(edited(this.written, this.reachedBy(given))));
  }
}
