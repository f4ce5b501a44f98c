// Checking a lesson file: its shape and scenes, and then its claims.

import { failure, fromFault, toFault } from "../errors.js";
import { PANELS, panelNames } from "../panel-names.js";
import type { Scene } from "../types.js";
import type { Claim, Edits, Lesson } from "./format.js";
import { edited, holds, inLesson, meets, type Reader, sceneOf, type Values, valuesOf } from "./steps.js";

export interface Verdict {
  /** Such as `steps[1].checks[0]`. */
  path: string;
  holds: boolean;
  /** What was measured, by name. */
  values: Record<string, number>;
}

export interface Examiner {
  checkShape(lesson: unknown): Promise<void>;
  read: Reader;
}

/** Values are read at the last step, so there must be one. */
function needsSteps({ problem, steps }: Scene): void {
  if (problem.kind === "routing" || steps !== undefined) return;
  throw fromFault({ kind: "ValueError", code: "missing", path: "steps", args: [["expected", "integer"]] });
}

/** A reader is only shown a notice, so that a file with such a slip still opens. */
function checkPanels(lesson: Lesson, index: number): void {
  const value = panelNames(lesson.steps[index]?.panels).find((name) => !PANELS.includes(name));
  if (value === undefined) return;
  const args = Object.entries({ value: value.slice(0, 60), allowed: PANELS.join(", ") });
  throw inLesson(
    fromFault({ kind: "ValueError", code: "unknown_name", path: "panels", args }),
    lesson,
    `steps[${index}]`,
  );
}

/** Runs nothing, so it is quick. */
export async function accept(examiner: Examiner, given: unknown): Promise<Lesson> {
  const refuse = (within: string) => (error: unknown) => Promise.reject(inLesson(error, given, within));
  await examiner.checkShape(given).catch(refuse(""));
  const lesson = given as Lesson;
  for (const [index, step] of lesson.steps.entries()) {
    const start = async (scene: () => Scene) => examiner.read(scene(), {}).then(() => needsSteps(scene()));
    const { scene: own } = step;
    if (own)
      await start(() => ({ ...own, device: { device: "cpu", ...own.device } })).catch(refuse(`steps[${index}].scene`));
    if (step.set) await start(() => sceneOf(lesson, index)).catch(refuse(`steps[${index}].set`));
    const runs = sceneOf(lesson, index).runs?.length ?? 0;
    for (const [place, control] of (step.controls ?? []).entries()) {
      const [, run = "-1"] = /^runs\[(\d+)\]/.exec(control) ?? [];
      if (Number(run) < runs) continue;
      throw inLesson(failure("no_such_run", `controls[${place}]`, { value: control }), given, `steps[${index}]`);
    }
  }
  return lesson;
}

/** Every claim must hold. A challenge must fail as it starts, and pass with its solution. */
export async function verify(examiner: Examiner, given: unknown): Promise<Verdict[]> {
  const lesson = await accept(examiner, given);
  const verdicts: Verdict[] = [];
  for (const [index, step] of lesson.steps.entries()) {
    checkPanels(lesson, index);
    const [scene, known] = [sceneOf(lesson, index), new Map<string, Values>()];
    const measure = async (edits: Edits | undefined, path: string) => {
      const key = JSON.stringify(edits ?? {});
      const refuse = (error: unknown) =>
        Promise.reject(
          inLesson(error, lesson, `steps[${index}]${toFault(error).path.startsWith("values") ? "" : `.${path}`}`),
        );
      const run = async (changed: () => Scene) => valuesOf(examiner.read, changed(), step.values);
      const values = known.get(key) ?? (await run(() => edited(scene, edits)).catch(refuse));
      known.set(key, values);
      return values;
    };
    const judge = async (path: string, claims: readonly Claim[], edits?: Edits, wanted = true) => {
      const values = await measure(edits, path);
      verdicts.push({
        path: `steps[${index}].${path}`,
        holds: claims.every((claim) => (path.startsWith("challenge") ? meets : holds)(claim, values)) === wanted,
        values: Object.fromEntries(claims.map(({ value }) => [value, values.get(value) ?? Number.NaN])),
      });
    };
    await measure(undefined, "values");
    for (const [place, claim] of (step.checks ?? []).entries()) await judge(`checks[${place}]`, [claim], claim.set);
    if (!step.challenge) continue;
    await judge("challenge", step.challenge.checks, undefined, false);
    await judge("challenge.solution", step.challenge.checks, step.challenge.solution);
  }
  return verdicts;
}
