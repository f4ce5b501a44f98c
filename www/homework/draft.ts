// The lesson that a teacher is building. The browser keeps it, and there is one for all of a site's tabs.

import { t } from "../engine/language.js";
import type { Edits, Lesson, LessonStep, Wording } from "../engine/lesson/format.js";
import { upgraded } from "../engine/lesson/texts.js";
import type { Scene } from "../engine/types.js";
import { keep, kept } from "../lessons/progress.js";
import { hashOf } from "../state/hash.js";
import { type WholeStep, withOwnScenes, withSharedScenes } from "./scenes.js";

export const DRAFT_KEY = "draft";
const EARLIER_KEY = "earlier-drafts";

/** Tells the site's other tabs that the draft has changed, so that none writes an older one over it. */
const tabs = new BroadcastChannel("optiscope.draft");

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

/** What a teacher has put in, without the names that were drawn at random. */
const contentOf = ({ lesson: { title, steps }, tried }: Work) =>
  hashOf([title, steps.map(({ key, ...step }) => [step, tried[key]])]);

export class Draft {
  /** What there was before the last change that removed something, until the next change. */
  #before: Work | undefined;

  private constructor(
    public work: Work,
    /** The drafts that others have taken the place of, the latest first. */
    public earlier: Work[],
  ) {}

  /** The kept draft, with `step` added if one is given. */
  static async load(step?: WholeStep): Promise<Draft> {
    const [work, earlier = []] = (await Promise.all([kept(DRAFT_KEY), kept(EARLIER_KEY)])) as [Work?, Work[]?];
    const draft = new Draft(work ?? begun(step ?? VALLEY), earlier);
    if (step) await (work ? draft.add(step) : draft.#set({}));
    return draft;
  }

  get lesson(): DraftLesson {
    return this.work.lesson;
  }

  get canUndo(): boolean {
    return this.#before !== undefined;
  }

  /** Takes up whatever another tab keeps from now on, and then calls `changed`. */
  followOtherTabs(changed: () => void): void {
    tabs.onmessage = async () => {
      const [before, { work, earlier }] = [this.work, await Draft.load()];
      if (before !== this.work || hashOf(work) === hashOf(before)) return;
      [this.work, this.earlier, this.#before] = [work, earlier, undefined];
      changed();
    };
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
    this.switchTo(lesson ? workOn(lesson, withOwnScenes(lesson.steps)) : begun(VALLEY));
  }

  /** Puts this draft among the earlier ones, unless nothing was done to it. */
  switchTo(work: Work): void {
    const [now, next] = [contentOf(this.work), contentOf(work)];
    const isWorthKeeping = now !== contentOf(begun(VALLEY)) && (now !== next || work.lesson.id !== this.lesson.id);
    this.earlier = [...(isWorthKeeping ? [this.work] : []), ...this.earlier.filter((other) => other !== work)];
    keep(EARLIER_KEY, this.earlier);
    this.#set(work);
  }

  undo(): void {
    this.#set(this.#before ?? {});
  }

  #set(change: Partial<Work>, removes = false): Promise<void> {
    this.#before = removes ? this.work : undefined;
    return this.#keep(change);
  }

  async #keep(change: Partial<Work>): Promise<void> {
    this.work = { ...this.work, ...change };
    await keep(DRAFT_KEY, this.work);
    tabs.postMessage(null);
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
  const labelOf = (name: string) =>
    step.values?.[name]?.versus === "reference" ? t`Distance from the right answer` : name;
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
      checks: challenge.checks.map((check) => ({ ...check, label: unlessBlank(check.label) ?? labelOf(check.value) })),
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
