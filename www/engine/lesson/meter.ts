// Measuring a step for one answer: the values that its texts show, and each check of its challenge.

import { fromFault, toFault } from "../errors.js";
import { pathOf, valueAt } from "../paths.js";
import type { Scene } from "../types.js";
import { isRuleControl, RULE_KEYS } from "./answers.js";
import type { Check, Edits, LessonStep, Reading, StepValue } from "./format.js";
import { edited, meets, type Reader, type Values } from "./steps.js";
import { VALUE, withTexts } from "./texts.js";

export interface Outcome {
  values: Values;
  /** One for each check of the challenge. */
  results: {
    check: Check;
    value: number;
    met: boolean;
    /** An argument that the check sets and the reader's rule does not have, so that it could not run. */
    lacks?: string;
  }[];
}

/** These names, and those that they are worked out from. */
function withOperands({ values = {} }: LessonStep, names: Iterable<string>): Set<string> {
  const all = new Set(names);
  for (const name of all) {
    for (const operand of [values[name]?.minus, values[name]?.per]) if (typeof operand === "string") all.add(operand);
  }
  return all;
}

/** A check with a `set` has its own result for a value, so its place in the list tells it from the others. */
export const nameOf = ({ value, set }: Check, index: number): string => (set ? `${value}[${index}]` : value);

/** The names of the values that a step's texts show, and perhaps more: version 1 shows them between dollars too. */
export function shownBy(step: LessonStep): string[] {
  const shown: string[] = [];
  withTexts(step, (text) => {
    shown.push(...[...text.matchAll(new RegExp(VALUE, "g"))].map(([, name = ""]) => name));
    return text;
  });
  return shown;
}

/** The run that the reader writes or tunes, whose place the reference takes. */
export function readersRun({ controls = [] }: LessonStep): number {
  const control = controls.find(isRuleControl) ?? controls.find((path) => path.startsWith("runs["));
  return control ? Number(pathOf(control)[1]) : 0;
}

export class Meter {
  constructor(
    readonly read: Reader,
    readonly step: LessonStep,
    /** The step's scene as its author wrote it. */
    readonly written: Scene,
  ) {}

  /** `scene` holds the answer. A check with a `set` is run on its own changes to that scene. */
  async measure(scene: Scene, withChecks = true): Promise<Outcome> {
    const checks = withChecks ? (this.step.challenge?.checks ?? []) : [];
    const values = await this.#values(scene, undefined, this.#sceneValues());
    const bySet = new Map<string | undefined, Values | string>([[undefined, values]]);
    const results: Outcome["results"] = [];
    for (const check of checks) {
      const key = JSON.stringify(check.set);
      const alike = checks.filter(({ set }) => JSON.stringify(set) === key).map(({ value }) => value);
      const own =
        bySet.get(key) ??
        (await this.#values(scene, check.set, withOperands(this.step, alike)).catch((error) => this.#lacked(error)));
      bySet.set(key, own);
      if (typeof own === "string") results.push({ check, value: Number.NaN, met: false, lacks: own });
      else results.push({ check, value: own.get(check.value) ?? Number.NaN, met: meets(check, own) });
    }
    return { values, results };
  }

  /** Adding an argument may be part of the task, so a rule without it only fails the check. Other errors are thrown on. */
  #lacked(error: unknown): string {
    const [{ code, path }, options] = [toFault(error), `runs[${readersRun(this.step)}].options.`];
    if (code !== "unknown_key" || !path.startsWith(options) || !this.step.controls?.some(isRuleControl)) throw error;
    return path.slice(options.length);
  }

  /** The reference as a run. A check's changes to the reader's run, such as its options, apply to it too. */
  referenceRun(set: Edits | undefined): NonNullable<Scene["runs"]>[number] {
    const index = readersRun(this.step);
    const shared = Object.entries(this.written.runs?.[index] ?? {}).filter(([key]) => !RULE_KEYS.includes(key));
    const run = { ...Object.fromEntries(shared), ...this.step.challenge?.reference };
    return edited(edited(this.written, { [`runs[${index}]`]: run }), set).runs?.[index] ?? run;
  }

  /** All values but those that only a check with a `set` needs, since its problem may be of another kind. */
  #sceneValues(): Set<string> {
    const { step } = this;
    const checks = step.challenge?.checks ?? [];
    const apart = withOperands(
      step,
      checks.flatMap(({ set, value }) => (set ? value : [])),
    );
    const claims = [...(step.checks ?? []), ...checks.filter(({ set }) => !set)].map(({ value }) => value);
    const others = Object.keys(step.values ?? {}).filter((name) => !apart.has(name));
    return withOperands(step, [...others, ...claims, ...shownBy(step)]);
  }

  /** A setting that the reader has switched off or emptied is no mistake in the lesson. It reads as NaN. */
  #isUnset({ read }: StepValue, scene: Scene): boolean {
    const [root, ...path] = pathOf(read);
    return root === "scene" && valueAt(scene, path) === undefined && valueAt(this.written, path) !== undefined;
  }

  async #values(answered: Scene, set: Edits | undefined, names: Set<string>): Promise<Values> {
    const scene = edited(answered, set);
    const wanted = Object.entries(this.step.values ?? {}).filter(([name]) => names.has(name));
    const runs = scene.runs ?? [];
    const readings = wanted
      .filter(([, value]) => !this.#isUnset(value, scene))
      .map(([name, value]) => [name, value.versus === "reference" ? { ...value, versus: runs.length } : value]);
    const compared = wanted.some(([, { versus }]) => versus === "reference");
    // Outside a figure, a network keeps its latest matrices only if its scene has a target.
    const watched = wanted.some(([, { read }]) => read.startsWith("singular_values")) && { target_loss: 0 };
    const whole = { ...watched, ...scene, ...(compared && { runs: [...runs, this.referenceRun(set)] }) };
    const blame = (error: unknown) => {
      const [fault, reference] = [toFault(error), `runs[${runs.length}]`];
      if (!compared || !fault.path.startsWith(reference)) throw error;
      throw fromFault({ ...fault, path: fault.path.replace(reference, "challenge.reference") });
    };
    const read = new Map(await this.read(whole, Object.fromEntries(readings) as Record<string, Reading>).catch(blame));
    const values = new Map<string, number>();
    const operand = (given: number | string) => (typeof given === "number" ? given : (values.get(given) ?? Number.NaN));
    for (const [name, { minus = 0, per = 1 }] of wanted)
      values.set(name, ((read.get(name) ?? Number.NaN) - operand(minus)) / operand(per));
    return values;
  }
}
