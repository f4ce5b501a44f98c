// What a lesson's step means: its scene, its values, and whether a claim holds.

import { fromFault, toFault, describe as wordingOf } from "../errors.js";
import { pathOf, pathText, valueAt, withValue } from "../paths.js";
import type { Scene } from "../types.js";
import type { Claim, Edits, Lesson, Reading } from "./format.js";

export type Values = ReadonlyMap<string, number>;
/** Runs a scene, wherever the engine is. */
export type Reader = (scene: Scene, readings: Readonly<Record<string, Reading>>) => Promise<[string, number][]>;

export function edited(scene: Scene, edits: Edits = {}): Scene {
  return Object.entries(edits).reduce(
    (draft, [path, value]) => withValue(draft, pathOf(path), value ?? undefined),
    scene,
  );
}

/** It runs on the CPU unless it says otherwise, so that every reader sees the same numbers. */
export function sceneOf({ steps }: Lesson, index: number): Scene {
  const given = steps.slice(0, index + 1).findLast((step) => step.scene)?.scene as Scene;
  const scene = edited(given, steps[index]?.set);
  return { ...scene, device: { device: "cpu", ...scene.device } };
}

export async function valuesOf(
  read: Reader,
  scene: Scene,
  readings: Readonly<Record<string, Reading>> = {},
): Promise<Values> {
  const values = new Map<string, number>();
  const operand = (given: number | string) => (typeof given === "number" ? given : (values.get(given) ?? Number.NaN));
  for (const [name, value] of await read(scene, readings)) {
    const { minus = 0, per = 1 } = readings[name] ?? {};
    values.set(name, (value - operand(minus)) / operand(per));
  }
  return values;
}

export function holds({ value: name, near, within = 0, above, below }: Claim, values: Values): boolean {
  const value = values.get(name) ?? Number.NaN;
  return (
    (near === undefined || Math.abs(value - near) <= within) &&
    (above === undefined || value > above) &&
    (below === undefined || value < below)
  );
}

/** For a challenge, which a run cannot win by diverging to infinity. */
export const meets = (claim: Claim, values: Values): boolean =>
  Number.isFinite(values.get(claim.value)) && holds(claim, values);

const SOURCE_KEYS = ["source", "options", "groups", "changes", "schedule"];
const RULE_KEYS = ["optimizer", "dialect", "label", ...SOURCE_KEYS];

/** The paths that a control edits. Choosing another rule or problem replaces what depended on the old one. */
export function reachOf(control: string, scene: Scene): string[] {
  const path = pathOf(control);
  const owner = path.slice(0, -1);
  if (/^runs\[\d+\]\.(optimizer|dialect)$/.test(control)) return RULE_KEYS.map((key) => pathText([...owner, key]));
  // The editor has a control for each argument, and sets aside what a new text has no place for.
  if (/^runs\[\d+\]\.source$/.test(control)) return SOURCE_KEYS.map((key) => pathText([...owner, key]));
  if (/^problem\.(data\.)?name$/.test(control)) return ["problem", "runs"];
  if (control === "problem.formula" && "name" in scene.problem) return ["problem"];
  // One entry of a pair that is at its default sets the whole pair.
  return [typeof path.at(-1) === "number" && !valueAt(scene, owner) ? pathText(owner) : control];
}

/** `error`, with the lesson and the step named. `within` is where in the file its path starts. */
export function inLesson(error: unknown, lesson: unknown, within = ""): Error {
  const fault = toFault(error);
  if (fault.kind === "InternalError" || fault.code === "needs_file") return error as Error;
  const path = [within, fault.path].filter(Boolean).join(".");
  const [, index] = /^steps\[(\d+)\]/.exec(path) ?? [];
  const { id } = Object(lesson) as { id?: unknown };
  const [name, step] = [typeof id === "string" ? id.slice(0, 60) : "", index ? String(Number(index) + 1) : ""];
  return fromFault({
    ...fault,
    code: "in_lesson",
    path,
    args: Object.entries({ name, step, reason: wordingOf(fault) }),
  });
}
