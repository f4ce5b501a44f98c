// A lesson file, as docs/lesson-format.md defines it. Rust checks its shape.

import type { Scene } from "../types.js";

/** A text, or a text by language tag. */
export type Wording = string | Readonly<Record<string, string>>;
/** New values by their paths in a scene. Null removes one. */
export type Edits = Readonly<Record<string, unknown>>;

/** One number, read off an experiment. */
export interface Reading {
  read: string;
  run?: number;
  at?: number;
  over?: readonly [from: number, to: number];
  take?: "mean" | "max" | "min";
  settles_below?: number;
  change?: boolean;
  versus?: number;
  from?: readonly number[];
  /** A number, or the name of an earlier value. */
  minus?: number | string;
  per?: number | string;
}

/** A reading as a file gives it, where it may be against the challenge's reference. */
export type StepValue = Omit<Reading, "versus"> & { versus?: number | "reference" };

export interface Claim {
  value: string;
  /** Changes to the scene for this claim alone. */
  set?: Edits;
  near?: number;
  within?: number;
  above?: number;
  below?: number;
}

export interface Check extends Claim {
  label: Wording;
  hidden?: boolean;
}

export interface Challenge {
  goal: Wording;
  hint?: Wording;
  checks: readonly Check[];
  /** A handout has none. */
  solution?: Edits;
  /** A rule that runs beside the reader's, unseen, for values with `versus: "reference"`. */
  reference?: NonNullable<Scene["runs"]>[number];
  /** In a handout, how many more checks the teacher's file has. */
  withheld?: number;
}

export interface LessonStep {
  title: Wording;
  /** Left out, it is that of the last step to give one. */
  scene?: Scene;
  set?: Edits;
  /** The part of a surface that is in view. Without `y`, the picture is a graph of the loss along `x`. */
  window?: { x: [number, number]; y?: [number, number] };
  panels?: string;
  controls?: readonly string[];
  /** The ends of a control's slider, while the challenge is shown. */
  ranges?: Readonly<Record<string, readonly [from: number, to: number]>>;
  text?: Wording;
  predict?: { question: Wording; choices: readonly Wording[]; answer: number };
  try?: Wording;
  values?: Readonly<Record<string, StepValue>>;
  explain?: Wording;
  checks?: readonly Claim[];
  challenge?: Challenge;
}

export interface Lesson {
  /** The version of the format. */
  lesson: number;
  id: string;
  title: Wording;
  summary?: Wording;
  source?: Wording;
  steps: readonly LessonStep[];
}

export const isLesson = (document: unknown): boolean =>
  typeof document === "object" && document !== null && "lesson" in document;
