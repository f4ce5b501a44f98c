// Adding runs to the list and taking them out. Whatever points at a run by its index follows that run.

import type { Run } from "../engine/types.js";
import type { Context } from "../state/context.js";
import { coloured, distinct } from "./run-edits.js";
import { part as sweepPart } from "./sweep-entry.js";

/** A run's index after the edit, from its index before. It has none if it is the one removed. */
type Moved = (index: number) => number | undefined;

function setRuns(context: Context, runs: Run[], moved: Moved): void {
  const { view, draft } = context;
  const follow = <Curve extends { run: number }>(curves: Curve[]) =>
    curves.flatMap((curve) => {
      const run = moved(curve.run);
      return run === undefined ? [] : { ...curve, run };
    });
  view.deviceRun = view.deviceRun === undefined ? undefined : moved(view.deviceRun);
  view.earlier = follow(view.earlier);
  if (view.beforeToggle) {
    const { paths, loss } = view.beforeToggle;
    const blank = { main: new Float32Array(), ema: new Float32Array() };
    view.beforeToggle = {
      ...view.beforeToggle,
      paths: runs.map((_, index) => paths.find((_, before) => moved(before) === index) ?? blank),
      loss: loss && { ...loss, series: follow(loss.series) },
    };
  }
  context.edit(["runs"], runs);
  if (!draft.sweep) return;
  // Both edits are made before the next frame is asked for, so no sweep of another run is ever begun.
  const before = draft.sweep.run ?? 0;
  const swept = moved(before) ?? sweepPart.loaded?.twinOfSwept(context, runs);
  if (swept !== before) context.edit(["sweep"], swept === undefined ? undefined : { ...draft.sweep, run: swept });
}

/** Puts `run` at `index`, in a colour of its own. It is selected, unless `selected` names another. */
export function insertRun(context: Context, index: number, run: Run, selected = index): void {
  const runs = coloured(context.draft.runs);
  context.view.selected = selected;
  setRuns(context, runs.toSpliced(index, 0, distinct(runs, run)), (other) => other + Number(other >= index));
}

export function removeRun(context: Context, index: number): void {
  const { view, draft } = context;
  const runs = coloured(draft.runs).toSpliced(index, 1);
  const moved: Moved = (other) => (other === index ? undefined : other - Number(other > index));
  view.selected = Math.max(0, Math.min(moved(view.selected) ?? index, runs.length - 1));
  setRuns(context, runs, moved);
}
