// The students' copy of a lesson: no solutions, no reference rules, and no checks that are hidden.

import { failure, toFault } from "../engine/errors.js";
import { isRuleControl, rangesOf } from "../engine/lesson/answers.js";
import { accept, type Examiner } from "../engine/lesson/check.js";
import type { Check, Edits, Lesson, LessonStep, StepValue } from "../engine/lesson/format.js";
import { Meter, readersRun, shownBy } from "../engine/lesson/meter.js";
import { edited, inLesson, sceneOf } from "../engine/lesson/steps.js";
import { withShown, withTexts } from "../engine/lesson/texts.js";
import { type Path, pathOf, pathText, valueAt } from "../engine/paths.js";
import type { Scene } from "../engine/types.js";
import { hashOf, hashOfPart } from "../state/hash.js";
import { withOwnScenes, withSharedScenes } from "./scenes.js";

export interface Handout {
  lesson: Lesson;
  /** The steps, counting from 1, that began from another step's solution, and now begin where that step did. */
  restarted: number[];
  /** The steps that begin with the settings that solve another step's challenge, both counting from 1. */
  giveaways: { step: number; solves: number }[];
}

/** Every text in `value`, with its path. */
function* textsIn(value: unknown, path: Path = []): Generator<[path: string, text: string]> {
  if (typeof value === "string") yield [pathText(path), value];
  else if (Array.isArray(value)) for (const [at, item] of value.entries()) yield* textsIn(item, [...path, at]);
  else if (value?.constructor === Object)
    for (const [key, item] of Object.entries(value)) yield* textsIn(item, [...path, key]);
}

/** A rule without its comments and spacing, so that a copy is known however it is laid out. */
const bare = (text: string) => text.replace(/#.*|\s/g, "");

/** The rules that answer a challenge, each with the index of its step. */
function secretsOf(lesson: Lesson): Map<string, number> {
  const secrets = new Map<string, number>();
  for (const [index, step] of lesson.steps.entries()) {
    const { solution, reference } = step.challenge ?? {};
    const starter = bare(sceneOf(lesson, index).runs?.[readersRun(step)]?.source ?? "");
    for (const [path, text] of textsIn([solution, reference])) {
      const rule = bare(text);
      if (path.endsWith("source") && rule && rule !== starter && !secrets.has(rule)) secrets.set(rule, index);
    }
  }
  return secrets;
}

/** Where `value` first holds a secret, and the step that it answers. */
function leakIn(value: unknown, secrets: Map<string, number>): { path: string; step: number } | undefined {
  for (const [path, text] of textsIn(value)) {
    const rule = bare(text);
    // A rule that only begins as a solution does is another rule.
    const step = path.endsWith("source") ? secrets.get(rule) : [...secrets].find(([it]) => rule.includes(it))?.[1];
    if (step !== undefined) return { path, step };
  }
  return undefined;
}

/** The values that a step's students get. One that is against the reference is given its result as a fixed target. */
class StudentValues {
  readonly kept: Record<string, StepValue> = {};
  readonly #names = new Map<string, string | undefined>();

  constructor(readonly meter: Meter) {}

  /** The name of the value in the handout, for a check with this `set`. None if it cannot do without the reference. */
  async carry(name: string, set?: Edits): Promise<string | undefined> {
    const key = JSON.stringify([name, this.#needsReference(name) ? set : undefined]);
    if (!this.#names.has(key)) this.#names.set(key, await this.#copy(name, set));
    return this.#names.get(key);
  }

  #needsReference(name: string | number | undefined): boolean {
    const value = typeof name === "string" ? this.meter.step.values?.[name] : undefined;
    return (
      value !== undefined &&
      (value.versus === "reference" || [value.minus, value.per].some((it) => this.#needsReference(it)))
    );
  }

  async #copy(name: string, set: Edits | undefined): Promise<string | undefined> {
    const values = this.meter.step.values ?? {};
    const value = { ...values[name] } as StepValue;
    const from = value.versus === "reference" ? await this.#target(value, set) : value.from;
    if (value.versus === "reference" && !from) return undefined;
    if (from) Object.assign(value, { versus: undefined, from });
    for (const key of ["minus", "per"] as const) {
      const operand = value[key];
      if (typeof operand !== "string") continue;
      value[key] = await this.carry(operand, set);
      if (!value[key]) return undefined;
    }
    let own = name;
    for (let copy = 2; set && this.#needsReference(name) && (own in values || own in this.kept); copy++)
      own = `${name}_${copy}`;
    this.kept[own] = value;
    return own;
  }

  /** What the reference gives, if that is one number or one point, and the same whatever the student sets. */
  async #target(
    { read, at, over, take, settles_below }: StepValue,
    set: Edits | undefined,
  ): Promise<number[] | undefined> {
    const { meter } = this;
    const isOwnRun = (control: string) => control.startsWith(`runs[${readersRun(meter.step)}].`);
    if (over || take || settles_below !== undefined || !meter.step.controls?.every(isOwnRun)) return undefined;
    const scene = edited(meter.written, set);
    // It takes the place of the text that students start from, which may lack the arguments that `set` gives.
    const run = readersRun(meter.step);
    const runs = scene.runs?.with(run, meter.referenceRun(set));
    const readAll = (...entries: string[]) => {
      const readings = entries.map((entry) => [`at${entry}`, { read: read + entry, at, run }]);
      return meter.read({ ...scene, runs }, Object.fromEntries(readings)).then(
        (found) => found.map(([, value]) => value),
        (error: unknown) => (toFault(error).code === "nothing_to_read" ? undefined : Promise.reject(error)),
      );
    };
    const pair = await readAll("[0]", "[1]");
    const isLarger = await readAll(pair ? "[2]" : "[0]");
    const target = isLarger ? undefined : (pair ?? (await readAll("")));
    return target?.every(Number.isFinite) ? target : undefined;
  }
}

/** A rule in the scene that a check compares the student's with is a reference, and all students would see it. */
function refuseShownReference(lesson: Lesson, index: number, checks: readonly Check[]): void {
  const step = lesson.steps[index] as LessonStep;
  if (!step.controls?.some(isRuleControl)) return;
  for (const { value, set } of checks) {
    const { run = 0, versus } = step.values?.[value] ?? {};
    const other = versus === readersRun(step) ? run : versus;
    if (typeof other !== "number" || !edited(sceneOf(lesson, index), set).runs?.[other]?.source) continue;
    throw inLesson(failure("shows_reference", `values.${value}`, { run: String(other) }), lesson, `steps[${index}]`);
  }
}

async function studentStep(
  examiner: Examiner,
  lesson: Lesson,
  index: number,
  secrets: Map<string, number>,
): Promise<LessonStep> {
  // A claim's `set` often holds the answer.
  const { checks: _claims, challenge, ...step } = lesson.steps[index] as LessonStep;
  const meter = new Meter(examiner.read, lesson.steps[index] as LessonStep, sceneOf(lesson, index));
  const values = new StudentValues(meter);
  const checks: Check[] = [];
  for (const check of challenge?.checks ?? []) {
    const value = !check.hidden && !leakIn(check.set, secrets) && (await values.carry(check.value, check.set));
    if (value) checks.push({ ...check, value });
  }
  refuseShownReference(lesson, index, checks);
  const withheld = (challenge?.withheld ?? 0) + (challenge?.checks.length ?? 0) - checks.length;
  const open = { ...step, challenge: challenge && { goal: challenge.goal, hint: challenge.hint, checks, withheld } };
  for (const name of shownBy(open)) if (step.values?.[name]) await values.carry(name);
  const lost = (name: string, written: string) => (step.values?.[name] && !values.kept[name] ? "…" : written);
  const ranges = rangesOf(meter.step, meter.written);
  return {
    ...withTexts(open, (text) => withShown(text, lost)),
    ranges: Object.keys(ranges).length ? ranges : undefined,
    values: Object.keys(values.kept).length ? values.kept : undefined,
  };
}

/** Such settings cannot be taken out, since the step's texts and claims are about them. */
function giveawaysIn(teachers: Lesson, students: Lesson): Handout["giveaways"] {
  const scenes = students.steps.map((_, index) => sceneOf(students, index));
  return teachers.steps.flatMap(({ challenge }, own) => {
    const settings = Object.entries(challenge?.solution ?? {});
    const { problem } = edited(sceneOf(teachers, own), challenge?.solution);
    const isSolvedIn = (scene: Scene) =>
      hashOfPart(scene.problem) === hashOfPart(problem) &&
      settings.every(([path, value]) => hashOf(valueAt(scene, pathOf(path)) ?? null) === hashOf(value));
    if (isSolvedIn(scenes[own] as Scene)) return [];
    return scenes.flatMap((scene, index) => (isSolvedIn(scene) ? { step: index + 1, solves: own + 1 } : []));
  });
}

/** Refuses a lesson that would show a solution or a reference elsewhere than in the student's editor. */
export async function handoutOf(examiner: Examiner, given: unknown): Promise<Handout> {
  const lesson = await accept(examiner, given);
  const secrets = secretsOf(lesson);
  let steps: LessonStep[] = [];
  for (const index of lesson.steps.keys()) steps.push(await studentStep(examiner, lesson, index, secrets));
  const restarted: number[] = [];
  if (
    leakIn(
      steps.map(({ scene, set }) => [scene, set]),
      secrets,
    )
  ) {
    const whole = withOwnScenes(steps);
    for (const [index, step] of whole.entries()) {
      const run = `runs[${readersRun(step)}]`;
      const answered = whole[secrets.get(bare(step.scene.runs?.[readersRun(step)]?.source ?? "")) ?? -1];
      if (!answered || !step.controls?.some(isRuleControl)) continue;
      const { source, options } = answered.scene.runs?.[readersRun(answered)] ?? {};
      step.scene = edited(step.scene, { [`${run}.source`]: source, [`${run}.options`]: options });
      restarted.push(index + 1);
    }
    steps = withSharedScenes(whole);
  }
  const handout = { ...lesson, steps };
  const leak = leakIn(handout, secrets);
  if (leak) throw inLesson(failure("shows_solution", leak.path, { step: String(leak.step + 1) }), lesson);
  return { lesson: await accept(examiner, handout), restarted, giveaways: giveawaysIn(lesson, handout) };
}
