// Which tensors moved most on the way to a spike, and which moved first.

import type { RecordedSpike } from "../engine/recording/types.js";

/** A size has moved once it is this many times its usual one, and this many spreads above it. */
const LEAST_RISE = 1.5;
const SPREADS = 4;

export interface Movement {
  /** The largest size since it moved, over the usual one. Infinite if it stopped being finite. */
  rise: number;
  /** The step from which it stayed high up to the spike. None if it was not high there. */
  since?: number;
}

export interface Mover {
  name: string;
  grad?: Movement;
  update?: Movement;
  /** The earlier of the two. */
  since?: number;
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

/** The usual size is the median over the first half of the steps. */
function movementOf(sizes: number[], steps: number[]): Movement | undefined {
  const calm = sizes
    .slice(0, sizes.length >> 1)
    .map(Math.log)
    .filter(Number.isFinite);
  const usual = median(calm);
  const rises = sizes.map((size) => (size === Infinity ? size : Math.log(size) - usual));
  const bar = Math.max(Math.log(LEAST_RISE), SPREADS * 1.4826 * median(calm.map((one) => Math.abs(one - usual))) || 0);
  if (Number.isNaN(rises.at(-1) ?? NaN)) return undefined;
  const from = rises.findLastIndex((rise) => !(rise > bar)) + 1;
  return { rise: Math.exp(Math.max(...rises.slice(Math.min(from, rises.length - 1)))), since: steps[from] };
}

const known = new WeakMap<RecordedSpike, Mover[]>();

export function moversOf(spike: RecordedSpike): Mover[] {
  const mover = ([name, sizes]: [string, RecordedSpike["tensors"][string]]): Mover[] => {
    const [grad, update] = [sizes.grad, sizes.update].map((each) => movementOf(each, spike.steps));
    const since = Math.min(grad?.since ?? Infinity, update?.since ?? Infinity);
    return grad || update ? [{ name, grad, update, since: Number.isFinite(since) ? since : undefined }] : [];
  };
  const movers = known.get(spike) ?? Object.entries(spike.tensors).flatMap(mover);
  known.set(spike, movers);
  return movers;
}

export type Order = "grad" | "update" | "since";

/** Ties go to the larger rise in the gradient. */
export function ranked(movers: Mover[], order: Order): Mover[] {
  const score = (mover: Mover, by: Order) => (by === "since" ? -(mover.since ?? Infinity) : (mover[by]?.rise ?? -1));
  return movers.toSorted((a, b) => score(b, order) - score(a, order) || score(b, "grad") - score(a, "grad") || 0);
}
