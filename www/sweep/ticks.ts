// Placing values along an axis, and choosing which to label.

import { roundUp, showNumber } from "../display/format.js";
import type { Span } from "./axes.js";

interface Tick {
  share: number;
  text: string;
}

const STRAIGHTENED = {
  linear: (value: number) => value,
  log: (value: number) => Math.log(Math.abs(value)),
  near_one: (value: number) => Math.log(1 - value),
};

export function shareOf({ from, to, scale }: Span, value: number): number {
  const straight = STRAIGHTENED[scale ?? "linear"];
  return from === to ? 0.5 : (straight(value) - straight(from)) / (straight(to) - straight(from));
}

function even(low: number, high: number, most: number): number[] {
  const gap = roundUp((high - low) / most);
  const first = Math.ceil(low / gap - 1e-9);
  return Array.from({ length: most + 1 }, (_, index) => (first + index) * gap);
}

function geometric(low: number, high: number, most: number): number[] {
  const decades = Math.log10(high / low);
  if (decades < 0.8) return even(low, high, most);
  const [factors, skip] = [3 * decades <= most + 1 ? [1, 2, 5] : [1], Math.ceil(decades / most)];
  const first = Math.floor(Math.log10(low) / skip) * skip;
  return Array.from({ length: most + 2 }, (_, index) => factors.map((it) => it * 10 ** (first + index * skip))).flat();
}

/** About `most` round values, and never many more. */
export function ticksOf(span: Span, most: number): Tick[] {
  const { from, to, scale } = span;
  if (from === to) return [{ share: 0.5, text: showNumber(from) }];
  // The scale's own way onto positive numbers, which is also the way back.
  const turn = (value: number) =>
    scale === "near_one" ? 1 - value : scale === "log" ? Math.sign(from) * value : value;
  const [low, high] = [Math.min(turn(from), turn(to)), Math.max(turn(from), turn(to))];
  const values = (scale === "log" || scale === "near_one" ? geometric : even)(low, high, Math.max(2, Math.floor(most)));
  return values
    .map(turn)
    .map((value) => ({ share: shareOf(span, value), text: showNumber(value, 12) }))
    .filter(({ share }) => share > -1e-9 && share < 1 + 1e-9);
}
