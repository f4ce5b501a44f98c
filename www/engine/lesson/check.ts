// Checking a lesson file: its shape and scenes, and then its claims.

import { failure, fromFault, toFault } from "../errors.js";
import { PANELS, panelNames } from "../panel-names.js";
import type { Scene } from "../types.js";
import type { Edits, Lesson } from "./format.js";
import { Meter, nameOf, type Outcome } from "./meter.js";
import { edited, holds, inLesson, onCpu, type Reader, sceneOf } from "./steps.js";
import { checkShownValues } from "./texts.js";

export interface Verdict {
  /** Such as `steps[1].checks[0]`. */
  path: string;
  holds: boolean;
  /** What was measured, by name. A challenge's check with a `set` adds its place in the list, as in `gap[1]`. */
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
  checkShownValues(lesson);
  for (const [index, step] of lesson.steps.entries()) {
    const start = async (scene: () => Scene) => examiner.read(scene(), {}).then(() => needsSteps(scene()));
    const { scene: own } = step;
    if (own) await start(() => onCpu(own)).catch(refuse(`steps[${index}].scene`));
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
    const [scene, known] = [sceneOf(lesson, index), new Map<string, Promise<Outcome>>()];
    const meter = new Meter(examiner.read, step, scene);
    const measure = (edits: Edits | undefined, path: string, withChecks: boolean) => {
      const key = JSON.stringify(edits ?? {});
      const refuse = (error: unknown) => {
        const within = /^(values|challenge)/.test(toFault(error).path) ? "" : `.${path}`;
        return Promise.reject(inLesson(error, lesson, `steps[${index}]${within}`));
      };
      const run = async () => meter.measure(edited(scene, edits), withChecks);
      const outcome = known.get(key) ?? run().catch(refuse);
      if (withChecks || !step.challenge) known.set(key, outcome);
      return outcome;
    };
    const start = await measure(undefined, "values", true);
    for (const [place, claim] of (step.checks ?? []).entries()) {
      const { values } = await measure(claim.set, `checks[${place}]`, !step.challenge?.checks.some(({ set }) => set));
      const measured = { [claim.value]: values.get(claim.value) ?? Number.NaN };
      verdicts.push({ path: `steps[${index}].checks[${place}]`, holds: holds(claim, values), values: measured });
    }
    if (!step.challenge?.solution) continue;
    const judge = (path: string, { results }: Outcome, wanted: boolean) => {
      const named = results.map(({ check, value }, at) => [nameOf(check, at), value]);
      const passes = results.every(({ met }) => met);
      verdicts.push({ path: `steps[${index}].${path}`, holds: passes === wanted, values: Object.fromEntries(named) });
    };
    judge("challenge", start, false);
    judge("challenge.solution", await measure(step.challenge.solution, "challenge.solution", true), true);
  }
  return verdicts;
}
