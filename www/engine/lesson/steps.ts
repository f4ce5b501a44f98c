// What a lesson's step means: its scene, and whether a claim holds.

import { fromFault, toFault, describe as wordingOf } from "../errors.js";
import { pathOf, withValue } from "../paths.js";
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

/** A lesson runs on the CPU unless it says otherwise, so that every reader sees the same numbers. */
export const onCpu = (scene: Scene): Scene => ({ ...scene, device: { device: "cpu", ...scene.device } });

export function sceneOf({ steps }: Lesson, index: number): Scene {
  const given = steps.slice(0, index + 1).findLast((step) => step.scene)?.scene as Scene;
  return onCpu(edited(given, steps[index]?.set));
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
