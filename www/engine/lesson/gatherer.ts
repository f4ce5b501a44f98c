// Making one reading out of the steps that it spans.

import { failure } from "../errors.js";
import type { Reading } from "./format.js";

type Numbers = number | ArrayLike<number>;

/** Follows a path whose keys, such as `fc1.weight`, may have dots of their own. The longest key wins, as `lr.1` does over `lr`. */
export function lookUp(holder: unknown, path: string): Numbers | undefined {
  const inner = (holder as { data?: unknown } | undefined)?.data;
  const found = ArrayBuffer.isView(inner) ? inner : holder;
  if (!path && (typeof found === "number" || typeof found === "boolean")) return Number(found);
  if (!path) return ArrayBuffer.isView(found) ? (found as Float32Array) : undefined;
  if (typeof found !== "object" || !found) return undefined;
  const key =
    /^\[(\d+)\]/.exec(path)?.[1] ??
    Object.keys(found)
      .sort()
      .findLast((name) => path.startsWith(name) && /^($|[.[])/.test(path.slice(name.length)));
  if (key === undefined) return undefined;
  const rest = path.slice(key.length + (path.startsWith("[") ? 2 : 0));
  return lookUp(Reflect.get(found, key), rest.replace(/^\./, ""));
}

/** Gathers one reading from the steps that it spans. */
export class Gatherer {
  readonly first: number;
  readonly last: number;
  result = Number.NaN;
  #previous: Numbers | undefined;

  constructor(
    readonly name: string,
    readonly reading: Reading,
    steps: number,
  ) {
    const { at = steps, over, take, settles_below, change } = reading;
    const whole = take !== undefined || settles_below !== undefined;
    [this.first, this.last] = over ?? (whole ? [change ? 1 : 0, steps] : [at, at]);
    if (this.last > steps)
      throw failure("read_past_end", `values.${name}`, { value: String(this.last), limit: String(steps) });
  }

  wants(step: number): boolean {
    return step >= this.first - (this.reading.change ? 1 : 0) && step <= this.last;
  }

  /** A tensor gives its length as a vector. */
  #reduce(found: Numbers, other: Numbers | undefined): number {
    const origin = this.reading.change ? (this.#previous ?? found) : (other ?? this.reading.from);
    this.#previous = found;
    const at = (index: number) => (typeof origin === "number" ? origin : (origin?.[index] ?? 0));
    if (typeof found === "number") return found - at(0);
    return Math.sqrt(Array.from(found).reduce((sum, value, index) => sum + (value - at(index)) ** 2, 0));
  }

  note(step: number, [found = 0, other]: Numbers[], diverged: boolean): void {
    const { take = "mean", settles_below, read } = this.reading;
    const value = diverged && !read.startsWith("diverged") ? Infinity : this.#reduce(found, other);
    if (step < this.first) return;
    const before = step === this.first ? undefined : this.result;
    if (settles_below !== undefined) this.result = value < settles_below ? Math.min(before ?? step, step) : Infinity;
    else if (take === "mean") this.result = (before ?? 0) + value / (this.last - this.first + 1);
    else this.result = Math[take](before ?? value, value);
  }
}
