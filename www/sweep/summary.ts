// A sweep in words, and as a table.

import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Minimum } from "../generated/optiscope.js";
import type { Cell } from "../views/save.js";
import { titleOf } from "./axes.js";
import { bestCell } from "./best.js";
import type { Cells, Job } from "./job.js";

/** The most that are named in words or in a key. */
export const MOST_BASINS = 6;

interface Tally {
  diverged: number;
  converged: number;
  /** Each minimum's place in the list and the runs that reached it, the most first. */
  basins: [number, number][];
  best: number | undefined;
}

/** Of complete jobs, since counting a million cells is too slow for every render. */
const tallies = new WeakMap<Job, Tally>();

function tallyOf(cells: Cells, minima: Minimum[]): Tally {
  const reached = new Uint32Array(minima.length);
  let [diverged, converged] = [0, 0];
  for (let cell = 0; cell < cells.loss.length; cell++) {
    const basin = cells.minimum[cell] ?? -1;
    if (cells.loss[cell] === Infinity) diverged++;
    if (Number.isFinite(cells.steps[cell])) converged++;
    if (basin >= 0) reached[basin] = (reached[basin] ?? 0) + 1;
  }
  const basins = [...reached.entries()].filter(([, runs]) => runs).sort((a, b) => b[1] - a[1]);
  return { diverged, converged, basins, best: bestCell(cells) };
}

export const showMinimum = ({ at }: Minimum): string =>
  `(${at.map((value) => showNumber(Number(value.toFixed(5)), 3)).join(", ")})`;

export function showCell({ facts, request: { x, y } }: Job, cell: number): string {
  const across = `${titleOf(x)} ${showNumber(facts?.x[cell % x.count] ?? NaN)}`;
  return y ? `${across}, ${titleOf(y)} ${showNumber(facts?.y[Math.floor(cell / x.count)] ?? NaN)}` : across;
}

function showBest(job: Job, cells: Cells, best: number): string {
  const [where, steps = NaN, loss] = [showCell(job, best), cells.steps[best], showNumber(cells.test_loss[best] ?? NaN)];
  if (Number.isFinite(steps)) return t`The soonest to converge takes ${showCount(steps, "step")}, at ${where}.`;
  return job.scene.problem.kind === "surface"
    ? t`The lowest final loss is ${loss}, at ${where}.`
    : t`The lowest test loss is ${loss}, at ${where}.`;
}

export function summaryOf(job: Job): string {
  const { cells, facts, request, total } = job;
  const spans = [request.x, request.y].flatMap((axis) =>
    axis ? t`${titleOf(axis)} goes from ${showNumber(axis.from)} to ${showNumber(axis.to)}.` : [],
  );
  if (!cells || !facts || !job.complete) return [...spans, t`The sweep has not finished.`].join("\n");
  const tally = tallies.get(job) ?? tallyOf(cells, facts.minima);
  tallies.set(job, tally);
  const [runs, diverged] = [showCount(total, "run"), showCount(tally.diverged)];
  const basins = tally.basins.slice(0, MOST_BASINS).flatMap(([basin, count]) => {
    const minimum = facts.minima[basin];
    return minimum ? t`${showCount(count, "run")} ended at ${showMinimum(minimum)}.` : [];
  });
  return [
    ...spans,
    job.scene.problem.kind === "surface"
      ? t`Of ${runs}, ${showCount(tally.converged)} converged and ${diverged} diverged.`
      : t`Of ${runs}, ${diverged} diverged.`,
    ...(tally.best === undefined ? [] : [showBest(job, cells, tally.best)]),
    ...basins,
  ].join("\n");
}

export function* tableOf({ cells, facts, request: { x, y }, scene }: Job): Generator<Cell[]> {
  if (!cells || !facts) return;
  const onSurface = scene.problem.kind === "surface";
  yield [
    x.option,
    ...(y ? [y.option] : []),
    "loss",
    ...(onSurface ? ["steps", "minimum_x", "minimum_y"] : ["test_loss"]),
  ];
  for (const [cell, loss] of cells.loss.entries()) {
    if (Number.isNaN(loss)) continue;
    const [across, up] = facts.minima[cells.minimum[cell] ?? -1]?.at ?? [];
    const rest = onSurface ? [cells.steps[cell], across, up] : [cells.test_loss[cell]];
    yield [facts.x[cell % x.count], ...(y ? [facts.y[Math.floor(cell / x.count)]] : []), loss, ...rest];
  }
}
