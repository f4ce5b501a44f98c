// A place in a lesson as text: `LESSON/STEP/ANSWER`. A teacher's own lesson is spelled out as a link.

import { failure } from "../engine/errors.js";
import { accept } from "../engine/lesson/check.js";
import type { Edits, Lesson } from "../engine/lesson/format.js";
import type { Reader } from "../engine/lesson/steps.js";
import { decodeLink, encodeLink } from "../engine/link.js";
import type { Connection } from "../state/connection.js";
import { isLight } from "../state/kinds.js";
import { TITLES } from "./titles.js";

export interface Place {
  lesson: Lesson;
  /** Its id if it is built in, its link if not, and none if it is too large for one. */
  name: string | undefined;
  /** Counting from 0. */
  step: number;
  /** Settings that someone has handed in. They may be anything. */
  answer?: Edits;
}

export function readerOn(connection: Connection): Reader {
  return (scene, readings) => {
    if (!isLight(scene) || Object.values(readings).some(({ read }) => read === "dispatches")) connection.requireFull();
    return connection.call("takeReadings", scene, readings);
  };
}

export async function ownLesson(given: unknown, connection: Connection): Promise<Place> {
  const checkShape = (lesson: unknown) => connection.call("checkLessonShape", lesson);
  const lesson = await accept({ checkShape, read: readerOn(connection) }, given);
  return { lesson, name: await encodeLink(lesson).catch(() => undefined), step: 0 };
}

/** The tests have checked these, so a figure needs no more than the light build for one. */
async function builtIn(id: string, connection: Connection): Promise<Place> {
  if (!TITLES.has(id))
    throw failure("no_such_lesson", "lesson", { value: id.slice(0, 60), allowed: [...TITLES.keys()].join(", ") });
  const bytes = await connection.parts.loadFile(`data/lesson-${id}.json`);
  return { lesson: JSON.parse(new TextDecoder().decode(bytes)), name: id, step: 0 };
}

export async function readPlace(text: string, connection: Connection): Promise<Place> {
  const [name = "", step = "1", answer] = text.trim().replace(/\/$/, "").split("/");
  const place = await (name.includes(".") ? ownLesson(await decodeLink(name), connection) : builtIn(name, connection));
  const { length } = place.lesson.steps;
  if (!/^[1-9]\d*$/.test(step) || Number(step) > length) {
    throw failure("no_such_step", "lesson", { value: step.slice(0, 20), limit: String(length) });
  }
  return { ...place, step: Number(step) - 1, answer: answer ? Object(await decodeLink(answer)) : undefined };
}

export async function writePlace({ name, step, answer }: Place): Promise<string | undefined> {
  return name && [name, step + 1, ...(answer ? [await encodeLink(answer)] : [])].join("/");
}
