// Checking a draft as it is edited, and making the students' link once nothing is wrong with it.

import { fromFault, toFault } from "../engine/errors.js";
import { t } from "../engine/language.js";
import { type Examiner, verify } from "../engine/lesson/check.js";
import type { Lesson, LessonStep } from "../engine/lesson/format.js";
import { encodeLink } from "../engine/link.js";
import { hashOf, hashOfPart } from "../state/hash.js";
import { isBlank } from "./draft.js";
import { type Handout, handoutOf } from "./handout.js";

/** How long the edits must rest before work starts. */
const REST_MS = 250;
const MOST_REMEMBERED = 500;

/** The result for the input that was given last. */
export class Latest<Result> {
  result: Result | undefined;
  #wanted: { inputs: unknown[]; work(): Promise<Result> } | undefined;
  #done: unknown;
  #busy = false;

  constructor(readonly changed: () => void) {}

  get stale(): boolean {
    return this.#wanted !== this.#done;
  }

  /** `prepare` is called at once, if any of `inputs` is new. The work that it gives must not fail. */
  async follow(inputs: unknown[], prepare: () => () => Promise<Result>): Promise<void> {
    if (!inputs.every((input, at) => input === this.#wanted?.inputs[at])) this.#wanted = { inputs, work: prepare() };
    if (this.#busy || !this.stale) return;
    this.#busy = true;
    while (this.stale) {
      const wanted = this.#wanted;
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
      if (wanted === this.#wanted) [this.result, this.#done] = [await wanted?.work(), wanted];
    }
    this.#busy = false;
    this.changed();
  }
}

/** Remembers what was read, so that editing a text trains nothing again. */
export function remembering({ checkShape, read }: Examiner): Examiner {
  const known = new Map<string, [string, number][]>();
  return {
    checkShape,
    async read(scene, readings) {
      if (known.size > MOST_REMEMBERED) known.clear();
      const key = hashOf([{ ...scene, problem: hashOfPart(scene.problem) }, readings]);
      const found = known.get(key) ?? (await read(scene, readings));
      known.set(key, found);
      return found;
    },
  };
}

export interface Problem {
  /** Counting from 0. */
  step?: number;
  /** Call it while rendering, for the page's language. */
  words(): string;
}

export interface Review {
  problems: Problem[];
  /** Set if there are no problems. A large lesson has no link. */
  students?: Handout & { link?: string };
}

/** What the teacher has yet to fill in, in the builder's own terms. */
function gapIn({ predict, challenge, controls }: LessonStep): Problem["words"] | undefined {
  if (predict && [predict.question, ...predict.choices].some(isBlank))
    return () => t`Write the prediction's question and each of its choices.`;
  if (!challenge) return undefined;
  if (isBlank(challenge.goal)) return () => t`Write the challenge's goal.`;
  if (!controls) return () => t`Give students a control to solve the challenge with.`;
  if (!challenge.checks.length) return () => t`Add a check to the challenge.`;
  if (!Object.keys(challenge.solution ?? {}).length)
    return () => t`Solve the challenge with the controls, and use those settings as the solution.`;
  return undefined;
}

function problemAt(path: string, words: Problem["words"]): Problem {
  const [, step] = /^steps\[(\d+)\]/.exec(path) ?? [];
  return { step: step ? Number(step) : undefined, words };
}

function falseClaim(path: string): string {
  if (path.endsWith("solution")) return t`The solution does not pass the challenge's checks.`;
  if (path.endsWith("challenge")) return t`The challenge is solved before students change anything.`;
  return t`Claim ${Number(/(\d+)\]$/.exec(path)?.[1]) + 1} does not hold.`;
}

export async function review(examiner: Examiner, lesson: Lesson): Promise<Review> {
  const gaps = lesson.steps.flatMap((given, step) => {
    const words = gapIn(given);
    return words ? { step, words } : [];
  });
  if (gaps.length) return { problems: gaps };
  try {
    const failed = (await verify(examiner, lesson)).filter(({ holds }) => !holds);
    if (failed.length) return { problems: failed.map(({ path }) => problemAt(path, () => falseClaim(path))) };
    const handout = await handoutOf(examiner, lesson);
    return { problems: [], students: { ...handout, link: await encodeLink(handout.lesson).catch(() => undefined) } };
  } catch (error) {
    const fault = toFault(error);
    const [field, { reason }] = [fault.path.replace(/^steps\[\d+\]\.?/, ""), Object.fromEntries(fault.args)];
    const words = () =>
      fault.code === "in_lesson" ? [field, reason].filter(Boolean).join(": ") : fromFault(fault).message;
    return { problems: [problemAt(fault.path, words)] };
  }
}
