// Which cell of a sweep wins.

import type { Cells } from "./job.js";

/** The fewest steps to converge, and then the lowest loss. Nothing if all diverged. */
export function bestCell({ steps, test_loss: losses }: Cells): number | undefined {
  let best: number | undefined;
  for (let cell = 0; cell < losses.length; cell++) {
    const loss = losses[cell] ?? NaN;
    if (!Number.isFinite(loss)) continue;
    if (best === undefined || ((steps[cell] ?? 0) - (steps[best] ?? 0) || loss - (losses[best] ?? 0)) < 0) best = cell;
  }
  return best;
}

/**
 * A far too high rate can end on a low loss by luck. So each rate counts as no better than the better of its two
 * neighbours, which leaves the bottom of a smooth valley the winner.
 */
export function steadiestCell(losses: Cells["test_loss"]): number | undefined {
  const at = (cell: number) => (Number.isFinite(losses[cell]) ? (losses[cell] as number) : Infinity);
  const judged = (cell: number) => Math.max(at(cell), Math.min(at(cell - 1), at(cell + 1)));
  const working = [...losses.keys()].filter((cell) => at(cell) < Infinity);
  return working.sort((a, b) => judged(a) - judged(b) || at(a) - at(b))[0];
}
