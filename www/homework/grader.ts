// Grading a class's links against the teacher's own file, in a Worker that is ended if an answer takes too long.

import { type Fault, failure, fromFault, toFault } from "../engine/errors.js";
import { Freedom, signatureOf } from "../engine/lesson/answers.js";
import { accept } from "../engine/lesson/check.js";
import type { Edits, Lesson, LessonStep } from "../engine/lesson/format.js";
import { Meter, nameOf, type Outcome } from "../engine/lesson/meter.js";
import { edited, inLesson, sceneOf } from "../engine/lesson/steps.js";
import { decodeLink } from "../engine/link.js";
import { examinerOn } from "../lessons/examiner.js";
import { wholeCatalog } from "../state/catalog.js";
import { Connection, type Parts } from "../state/connection.js";
import { hashOf } from "../state/hash.js";
import type { Cell } from "../views/save.js";
import { type Entry, entriesIn } from "./links.js";
import { strayIn } from "./strays.js";

/** An answer may take this many times as long as the teacher's solution, and never needs to be quicker than the least. */
const PATIENCE = { times: 10, leastSeconds: 10 };
const LONGEST_NAME = 200;

export interface Row {
  line: number;
  name: string;
  /** Counting from 1. */
  step?: number;
  /** Unset if the line holds no answer to judge. */
  passed?: boolean;
  results?: Outcome["results"];
  fault?: Fault;
}

/** Checks that `given` is a lesson with something to grade, and not the students' copy of one. */
export async function teachersFile(connection: Connection, given: unknown): Promise<Lesson> {
  const lesson = await accept(examinerOn(connection), given);
  if (lesson.steps.some(({ challenge }) => challenge && !challenge.solution)) throw failure("is_handout");
  return lesson;
}

const same = (one: unknown, other: unknown) => hashOf(one) === hashOf(other);

export class Grader {
  #worker: { connection: Connection; end(): void } | undefined;
  /** In seconds, by step. */
  readonly #limits = new Map<number, number>();

  /** `seconds` is the limit for each answer, in place of one that follows from the solution's time. */
  constructor(
    readonly parts: Parts,
    readonly seconds?: number,
  ) {}

  get connection(): Connection {
    this.#worker ??= this.#start();
    return this.#worker.connection;
  }

  /** Ends the Worker, even in the middle of an answer. */
  close(): void {
    this.#worker?.end();
    this.#worker = undefined;
  }

  /** `lesson` comes from `teachersFile`. */
  async *grade(lesson: Lesson, links: string): AsyncGenerator<Row> {
    this.#limits.clear();
    for (const { line, label, link } of entriesIn(links)) {
      const row: Row = { line, name: label.slice(0, LONGEST_NAME) };
      await this.#fill(row, lesson, link).catch((error: unknown) => {
        row.fault = toFault(error);
      });
      yield row;
    }
  }

  #start(): { connection: Connection; end(): void } {
    let ended = false;
    const startWorker = () => {
      // A connection repeats its open calls in a new Worker, which an answer that was stopped must not get.
      if (ended) throw failure("aborted");
      return this.parts.startWorker(false);
    };
    const connection = new Connection({ ...this.parts, startWorker });
    connection.requireFull();
    const end = () => {
      ended = true;
      connection.restart();
    };
    return { connection, end };
  }

  /** Fills in the row as far as the link allows. */
  async #fill(row: Row, lesson: Lesson, link: Entry["link"]): Promise<void> {
    if (typeof link === "string") throw failure(link);
    const answer: Edits = Object(await decodeLink(link.answer));
    const signature = signatureOf(answer);
    row.name = signature.name?.slice(0, LONGEST_NAME) || row.name;
    const index = await stepMeant(lesson, link, signature.lesson);
    row.step = index + 1;
    const step = lesson.steps[index];
    if (!step?.challenge) throw failure("no_challenge", "", { step: String(row.step) });
    const freedom = new Freedom(sceneOf(lesson, index), step.controls);
    if (!Object.keys(freedom.reachedBy(answer)).length) throw failure("no_settings", "", { step: String(row.step) });
    const meter = () => new Meter(examinerOn(this.connection).read, step, freedom.written);
    const limit = await this.#limitFor(index, () =>
      meter()
        .measure(edited(freedom.written, step.challenge?.solution))
        .catch((error: unknown) => Promise.reject(inLesson(error, lesson, `steps[${index}]`))),
    );
    row.passed = false;
    const scene = freedom.sceneHandedIn(answer);
    const { results } = await this.#within(limit, () => meter().measure(scene));
    const stray = strayIn(await wholeCatalog.load(), step.controls ?? [], freedom.written, scene);
    if (stray) throw failure("stray_setting", "", { value: stray, step: String(row.step) });
    Object.assign(row, { results, passed: results.every(({ met }) => met) });
    const lacks = results.find((result) => result.lacks)?.lacks;
    if (lacks) throw failure("lacks_argument", "", { value: lacks });
  }

  async #limitFor(index: number, solve: () => Promise<unknown>): Promise<number> {
    // A Worker's start is not held against an answer.
    await this.connection.call("ping");
    const known = this.seconds ?? this.#limits.get(index);
    if (known !== undefined) return known;
    const began = performance.now();
    await solve();
    const limit = Math.max(PATIENCE.leastSeconds, Math.ceil((PATIENCE.times * (performance.now() - began)) / 1000));
    this.#limits.set(index, limit);
    return limit;
  }

  async #within<T>(seconds: number, work: () => Promise<T>): Promise<T> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    const late = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        this.close();
        reject(failure("too_slow", "", { seconds: String(seconds) }));
      }, 1000 * seconds);
    });
    return Promise.race([late, work()]).finally(() => clearTimeout(timer));
  }
}

/** The index of the teacher's step that a link answers. The lesson in the link only says which one that is. */
async function stepMeant(lesson: Lesson, link: Exclude<Entry["link"], string>, signedId?: string): Promise<number> {
  const theirs: Partial<Lesson> = link.lesson.includes(".")
    ? Object(await decodeLink(link.lesson))
    : {
        id:
          link.lesson === `stored-${hashOf(lesson)}`
            ? lesson.id
            : link.lesson.startsWith("stored-")
              ? (signedId ?? link.lesson)
              : link.lesson,
      };
  const title = (Object(theirs.steps)[link.step - 1] as LessonStep | undefined)?.title;
  const titled = lesson.steps.flatMap((step, index) => (same(step.title, title) ? index : []));
  // Many files have this id, which an earlier release gave them all.
  const isOurs =
    theirs.id === lesson.id && (lesson.id !== "my-lesson" || !theirs.title || same(theirs.title, lesson.title));
  if (!isOurs) throw failure("other_lesson", "", { value: String(theirs.id).slice(0, 60), id: lesson.id });
  // The teacher may have moved the step since handing it out.
  return titled.length === 1 ? (titled[0] as number) : link.step - 1;
}

/** A terminal would obey control characters. */
const printable = (text: string) => text.replace(/[^\P{Cc}\t\r\n]/gu, "\ufffd");

export const HEADER = ["name", "step", "passed", "values", "error", "line"];

export function cellsOf({ name, step, passed, results = [], fault, line }: Row): Cell[] {
  const values = results.map(
    ({ check, value, met }, at) => `${nameOf(check, at)}=${Number(value.toPrecision(6))}${met ? "" : " (fails)"}`,
  );
  const error = fault ? fromFault(fault).message : "";
  return [printable(name), step, String(passed ?? ""), values.join("; "), printable(error), line];
}
