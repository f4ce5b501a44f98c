// The lesson that a teacher is building. The browser keeps it, and there is one for all of a site's tabs.

import { t } from "../engine/language.js";
import type { Edits, Lesson, LessonStep, Wording } from "../engine/lesson/format.js";
import { upgraded } from "../engine/lesson/texts.js";
import type { Scene } from "../engine/types.js";
import { keep, kept } from "../lessons/progress.js";
import { type WholeStep, withOwnScenes, withSharedScenes } from "./scenes.js";

export const DRAFT_KEY = "draft";

/** Its `key` stays the same when it is moved. Its texts and lists may still be empty. */
export type DraftStep = WholeStep & { key: string };
export type DraftLesson = Omit<Lesson, "steps"> & { steps: DraftStep[] };

interface Work {
  lesson: DraftLesson;
  /** The key of the step that is open. */
  at: string;
  /** The settings that the teacher is trying out, by the step's key. */
  tried: Record<string, Edits>;
}

const randomName = () => Math.random().toString(36).slice(2, 10);

const VALLEY: WholeStep = {
  title: "",
  scene: {
    version: 1,
    steps: 30,
    problem: { kind: "surface", formula: "0.1*x^2 + 2*y^2", start: [-5, -2] },
    runs: [{ optimizer: "SGD", options: { lr: 0.1 } }],
  },
  controls: ["runs[0].options.lr"],
  values: { loss: { read: "loss" } },
};

function workOn(lesson: Omit<Lesson, "steps">, steps: WholeStep[]): Work {
  const keyed = steps.map((step) => ({ ...step, key: randomName() }));
  return { lesson: { ...lesson, steps: keyed }, at: keyed[0]?.key ?? "", tried: {} };
}

/** Students' progress and links go by the id, so no two lessons may have the same. */
const begun = (step: WholeStep) => workOn({ lesson: 2, id: `lesson-${randomName()}`, title: "" }, [step]);

export class Draft {
  /** What there was before the last change that removed something, until the next change. */
  #before: Work | undefined;

  private constructor(public work: Work) {}

  /** The kept draft, with `step` added if one is given. */
  static async load(step?: WholeStep): Promise<Draft> {
    const work = (await kept(DRAFT_KEY)) as Work | undefined;
    const draft = new Draft(work ?? begun(step ?? VALLEY));
    if (step) await (work ? draft.add(step) : draft.#set({}));
    return draft;
  }

  get lesson(): DraftLesson {
    return this.work.lesson;
  }

  get canUndo(): boolean {
    return this.#before !== undefined;
  }

  /** Takes up what another tab has kept, and says whether that differs. */
  async refresh(differs: (one: Work, other: Work) => boolean): Promise<boolean> {
    const [before, work] = [this.work, (await kept(DRAFT_KEY)) as Work | undefined];
    if (!work || before !== this.work || !differs(work, before)) return false;
    this.work = work;
    return true;
  }

  change(lesson: Partial<DraftLesson>, removes = false): void {
    this.#set({ lesson: { ...this.lesson, ...lesson } }, removes);
  }

  changeStep(step: DraftStep, removes = false): void {
    this.change({ steps: this.lesson.steps.map((other) => (other.key === step.key ? step : other)) }, removes);
  }

  select(key: string): void {
    this.#keep({ at: key });
  }

  noteTried(key: string, settings: Edits): void {
    this.#keep({ tried: { ...this.work.tried, [key]: settings } });
  }

  add(step: WholeStep): Promise<void> {
    const key = randomName();
    return this.#set({ lesson: { ...this.lesson, steps: [...this.lesson.steps, { ...step, key }] }, at: key });
  }

  move(from: number, to: number): void {
    const { steps } = this.lesson;
    this.change({ steps: steps.toSpliced(from, 1).toSpliced(to, 0, steps[from] as DraftStep) });
  }

  remove(index: number): void {
    const steps = this.lesson.steps.toSpliced(index, 1);
    this.#set({ lesson: { ...this.lesson, steps }, at: steps[Math.max(0, index - 1)]?.key }, true);
  }

  /** Puts a file that has been accepted, or else a new lesson, in the place of this one. */
  replace(file?: Lesson): void {
    const lesson = file && upgraded(file);
    this.#set(lesson ? workOn(lesson, withOwnScenes(lesson.steps)) : begun(VALLEY), true);
  }

  undo(): void {
    this.#set(this.#before ?? {});
  }

  #set(change: Partial<Work>, removes = false): Promise<void> {
    this.#before = removes ? this.work : undefined;
    return this.#keep(change);
  }

  #keep(change: Partial<Work>): Promise<void> {
    this.work = { ...this.work, ...change };
    return keep(DRAFT_KEY, this.work);
  }
}

export const isBlank = (text: Wording | undefined): boolean =>
  Object.values(typeof text === "object" ? text : [text ?? ""]).every((words) => !words.trim());

const unlessBlank = (text: Wording | undefined) => (isBlank(text) ? undefined : text);
const unlessEmpty = <T extends object>(given: T | undefined) =>
  given && Object.keys(given).length ? given : undefined;

/** A step as a file has it, without what was left empty. */
export function finishedStep({ key: _key, ...step }: DraftStep, index: number): LessonStep & { scene: Scene } {
  const { challenge } = step;
  const isCompared = Object.values(step.values ?? {}).some(({ versus }) => versus === "reference");
  return {
    ...step,
    title: unlessBlank(step.title) ?? t`Step ${index + 1}`,
    text: unlessBlank(step.text),
    try: unlessBlank(step.try),
    explain: unlessBlank(step.explain),
    controls: unlessEmpty(step.controls),
    ranges: unlessEmpty(step.ranges),
    values: unlessEmpty(step.values),
    checks: unlessEmpty(step.checks),
    challenge: challenge && {
      ...challenge,
      hint: unlessBlank(challenge.hint),
      reference: isCompared ? challenge.reference : undefined,
      checks: challenge.checks.map((check) => ({ ...check, label: unlessBlank(check.label) ?? check.value })),
    },
  };
}

export function finished(lesson: DraftLesson): Lesson {
  return {
    ...lesson,
    title: unlessBlank(lesson.title) ?? t`My lesson`,
    steps: withSharedScenes(lesson.steps.map(finishedStep)),
  };
}
