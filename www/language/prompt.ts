// What the reader asks the model: the prompt, the temperature, and the layer and head to look at.

import { perSession } from "../controls/per-session.js";
import type { Data } from "../engine/types.js";
import type { NetworkSummary } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { remember, remembered } from "../state/tab-memory.js";
import { placeOf } from "../state/view-name.js";
import type { WritingWants } from "../worker/writer.js";

/** Multiplications that one sample may take, which is some 150 characters of the opening model. */
const SAMPLE_WORK = 5e8;
const SUGGESTED_TOKENS = 16;

interface Question {
  /** What the reader has typed, by the kind of data, since one prompt does not suit another's tokens. */
  prompts?: Record<string, string>;
  temperature: unknown;
  layer: number;
  head: number;
}

export const questionOf = perSession((): Question => ({ temperature: 0.7, layer: 0, head: 0 }));

const storageKey = ({ shown }: Context) => `optiscope.prompts ${placeOf(shown)}`;

function promptsOf(context: Context): Record<string, string> {
  const question = questionOf(context);
  question.prompts ??= { ...Object(remembered(storageKey(context))) } as Record<string, string>;
  return question.prompts;
}

function dataKind({ shown: { problem } }: Context): string {
  const data: Data | undefined = problem.kind === "network" ? problem.data : undefined;
  return data && "name" in data ? data.name : data && "text" in data ? "text" : "sequences";
}

/** Until the reader types one, it is the start of an example that the model does not train on. */
export function promptOf(context: Context, { classes, features, test, tokens }: NetworkSummary): string {
  const typed = promptsOf(context)[dataKind(context)];
  if (typeof typed === "string") return typed;
  if (dataKind(context) === "shakespeare") return "To be, or not to be";
  const start = Array.from(test.x.subarray(0, Math.min(features, SUGGESTED_TOKENS)), (id) => classes[id]);
  return start.join(tokens?.is_text ? "" : " ");
}

export function setPrompt(context: Context, prompt: string): void {
  remember(storageKey(context), Object.assign(promptsOf(context), { [dataKind(context)]: prompt }));
  context.look();
}

export function ask(context: Context, change: Partial<Question>): void {
  Object.assign(questionOf(context), change);
  context.look({ pointed: undefined });
}

export function writingWants(context: Context, summary: NetworkSummary): WritingWants {
  const { temperature, layer, head } = questionOf(context);
  const isSum = !summary.tokens?.is_text && summary.tokens?.predicted === 1;
  const length = isSum ? 1 : Math.max(20, Math.min(200, Math.round(SAMPLE_WORK / summary.work)));
  return { prompt: promptOf(context, summary).normalize(), temperature: isSum ? 0 : temperature, length, layer, head };
}

/** A token as it is shown alone, where a space or a line break would not be seen. */
export const visible = (token = ""): string => ({ " ": "␣", "\n": "↵", "\t": "⇥" })[token] ?? token;
