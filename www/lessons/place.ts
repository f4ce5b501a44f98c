// A place in a lesson as text: `LESSON/STEP/ANSWER`. A teacher's own lesson is spelled out as a link,
// or if it is too large for one, named by a hash under which the browser keeps it.

import { failure } from "../engine/errors.js";
import { accept } from "../engine/lesson/check.js";
import type { Edits, Lesson } from "../engine/lesson/format.js";
import { upgraded } from "../engine/lesson/texts.js";
import { decodeLink, encodeLink } from "../engine/link.js";
import type { Connection } from "../state/connection.js";
import { hashOf } from "../state/hash.js";
import { examinerOn } from "./examiner.js";
import { claimProgress, kept } from "./progress.js";
import { TITLES } from "./titles.js";

/** The places of the teacher's pages. No built-in lesson may have these ids. */
export const BUILDER = "build";
export const GRADING = "grade";

/** Files exist that all have this id, which Share gave them, so it tells no lesson from another. */
const SHARED_ID = "my-lesson";

export interface Place {
  /** In the newest format. */
  lesson: Lesson;
  /** Its id if it is built in, its link if not, and `stored-HASH` if it is too large for one. */
  name: string;
  /** What its progress is kept under. A teacher's lesson may have the id of a built-in one. */
  progressKey: string;
  /** Counting from 0. */
  step: number;
  /** Settings that someone has handed in. They may be anything. */
  answer?: Edits;
  /** Whether it was opened from a file, and so probably by its teacher. */
  fromFile?: boolean;
}

export const isStored = (name: string): boolean => /^stored-[\da-f]{16}$/.test(name);

export async function ownLesson(given: unknown, connection: Connection): Promise<Place> {
  const lesson = await accept(examinerOn(connection), given);
  const name = await encodeLink(lesson).catch(() => `stored-${hashOf(lesson)}`);
  const byId = `own:${lesson.id}`;
  const progressKey = lesson.id === SHARED_ID ? `${byId}:${hashOf(lesson)}` : byId;
  if (progressKey !== byId) claimProgress(byId, progressKey, lesson);
  return { lesson: upgraded(lesson), name, progressKey, step: 0 };
}

async function storedLesson(name: string, connection: Connection): Promise<Place> {
  const lesson = await kept(name);
  if (lesson === undefined) throw failure("lesson_not_stored", "lesson");
  return ownLesson(lesson, connection);
}

/** The tests have checked these, so a figure needs no more than the light build for one. */
async function builtIn(id: string, connection: Connection): Promise<Place> {
  if (!TITLES.has(id))
    throw failure("no_such_lesson", "lesson", { value: id.slice(0, 60), allowed: [...TITLES.keys()].join(", ") });
  const bytes = await connection.parts.loadFile(`data/lesson-${id}.json`);
  return { lesson: upgraded(JSON.parse(new TextDecoder().decode(bytes))), name: id, progressKey: id, step: 0 };
}

export async function readPlace(text: string, connection: Connection): Promise<Place> {
  const [name = "", step = "1", answer] = text.trim().replace(/\/$/, "").split("/");
  const place = await (name.includes(".")
    ? ownLesson(await decodeLink(name), connection)
    : (isStored(name) ? storedLesson : builtIn)(name, connection));
  const { length } = place.lesson.steps;
  if (!/^[1-9]\d*$/.test(step) || Number(step) > length) {
    throw failure("no_such_step", "lesson", { value: step.slice(0, 20), limit: String(length) });
  }
  return { ...place, step: Number(step) - 1, answer: answer ? Object(await decodeLink(answer)) : undefined };
}

export async function writePlace({ name, step, answer }: Place): Promise<string> {
  return [name, step + 1, ...(answer ? [await encodeLink(answer)] : [])].join("/");
}
