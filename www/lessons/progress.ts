// What a reader has done in lessons, kept in the browser where that is allowed, and else for the life of the page.

import type { Edits, Lesson } from "../engine/lesson/format.js";
import { readScene, writeScene } from "../engine/scene-text.js";
import { store, stored } from "../state/storage.js";

const PROGRESS = "optiscope.progress.v1";
const STUDENT = "optiscope.student.v1";
const ATTEMPT = "optiscope.attempt.v1:";

/** How far the reader has got in one step. */
export interface Attempt {
  phase: "predicting" | "trying" | "explained";
  /** Their prediction, counting from 0. */
  choice?: number;
  /** The controls that they have moved. */
  settings: Edits;
}

/** What the browser refused, by key. */
const unsaved = new Map<string, unknown>();

/** `localStorage` takes what changes with every move of a slider, since a reload cannot interrupt a write to it. */
function read(key: string): Record<string, unknown> {
  try {
    return Object(unsaved.get(key) ?? readScene(localStorage.getItem(key) ?? "{}"));
  } catch {
    return {};
  }
}

function write(key: string, value: object): void {
  try {
    localStorage.setItem(key, writeScene(value, { exact: true, limit: Infinity }));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}

/** For work that would be hard to do again. */
export async function keep(key: string, work: unknown): Promise<void> {
  if (await store(`lesson:${key}`, work)) unsaved.delete(key);
  else unsaved.set(key, work);
}

export const wasRefused = (key: string): boolean => unsaved.has(key);

export const kept = async (key: string): Promise<unknown> => unsaved.get(key) ?? stored(`lesson:${key}`);

/** The steps whose challenges are solved, counting from 1. */
export function solvedSteps(lesson: string): number[] {
  const steps = read(PROGRESS)[lesson];
  return Array.isArray(steps) ? steps : [];
}

export function noteSolved(lesson: string, step: number): void {
  write(PROGRESS, { ...read(PROGRESS), [lesson]: [...new Set([...solvedSteps(lesson), step])] });
}

/** Hands the steps solved under a key that many lessons shared to the first of them that has challenges there. */
export function claimProgress(shared: string, own: string, { steps }: Lesson): void {
  const solved = solvedSteps(shared);
  const claimed = solved.filter((step) => steps[step - 1]?.challenge);
  if (!claimed.length) return;
  for (const step of claimed) noteSolved(own, step);
  write(PROGRESS, { ...read(PROGRESS), [shared]: solved.filter((step) => !claimed.includes(step)) });
}

/** The name that goes into links to hand in. */
export const studentName = (): string => String(read(STUDENT).name ?? "");

export const noteStudentName = (name: string): void => write(STUDENT, { name });

export function attemptAt(step: string): Attempt | undefined {
  const { phase, choice, settings } = read(ATTEMPT + step);
  if (phase !== "trying" && phase !== "explained") return undefined;
  return { phase, choice: typeof choice === "number" ? choice : undefined, settings: Object(settings) };
}

export const noteAttempt = (step: string, attempt: Attempt): void => write(ATTEMPT + step, attempt);
