// A recording's tensors, in the form in which a network's experiment gives its own.

import { phrase } from "../engine/language.js";
import { named, placeOf } from "../engine/recording/steps.js";
import type { RecordedBuffer, RecordedTensor, Recording } from "../engine/recording/types.js";
import type { Histogram, PanelView, TensorSizes, TensorSummary, TensorView } from "../generated/optiscope.js";

const HISTORY_COLUMNS = 96;
/** As in `Catalog.slots`. The update has none. */
const SLOTS: Record<string, number | undefined> = { param: 0, grad: 1, update: undefined };
/** Past those that the catalog names. */
const FIRST_STATE = 1000;
const SYMBOLS: Record<string, string> = { exp_avg: "m", exp_avg_sq: "v", momentum_buffer: "b" };
const STATE = phrase("State that the optimizer keeps for this tensor");

const summaries = new WeakMap<Recording, TensorSummary[]>();

export function summariesOf(recording: Recording): TensorSummary[] {
  const summary = ([name, { shape }]: [string, RecordedTensor]) => ({
    name,
    shape,
    tile: undefined,
    is_embedding: false,
  });
  const all = summaries.get(recording) ?? Object.entries(recording.tensors).map(summary);
  summaries.set(recording, all);
  return all;
}

export const stateOf = ({ buffers }: RecordedTensor): string[] =>
  Object.keys(buffers).filter((name) => !Object.hasOwn(SLOTS, name));

/** A buffer's root mean square, or `update_ratio`, at each of the tensor's steps. */
export function sizesOver({ rms }: RecordedTensor, name: string): number[] {
  if (name !== "update_ratio") return named(rms, name) ?? [];
  return rms.update?.map((update, at) => update / (rms.param?.[at] ?? NaN)) ?? [];
}

export function sizesAt({ tensors }: Recording, step: number): TensorSizes & { param: number[] } {
  const each = (size: (tensor: RecordedTensor, at: number) => number | undefined) =>
    Object.values(tensors).map((tensor) => size(tensor, placeOf(tensor.step, step)) ?? NaN);
  const secondMoment = (tensor: RecordedTensor) =>
    stateOf(tensor).find((name) => tensor.buffers[name]?.shape.length && tensor.buffers[name].histograms.log.at(-1));
  return {
    param: each(({ rms }, at) => rms.param?.[at]),
    grad: each(({ rms }, at) => rms.grad?.[at]),
    second_moment: each((tensor, at) => named(tensor.rms, secondMoment(tensor) ?? "")?.[at]),
    update_ratio: each(({ rms }, at) => (rms.update?.[at] ?? NaN) / (rms.param?.[at] ?? NaN)),
  };
}

function histogramAt({ histograms }: RecordedBuffer, step: number, log: boolean): Histogram {
  const at = placeOf(histograms.step, step);
  if (histograms.log[at] !== log) return { span: [0, 0], counts: [] };
  const bins = histograms.counts.length / histograms.step.length;
  return {
    span: [histograms.span[2 * at] ?? 0, histograms.span[2 * at + 1] ?? 0],
    counts: Array.from(histograms.counts.subarray(at * bins, (at + 1) * bins)),
  };
}

/** With the step that its samples are from. None if it has no samples. */
export function viewAt(tensor: RecordedTensor, step: number, cell: number): [TensorView, number] | undefined {
  const weights = tensor.buffers.param;
  const sampled = weights?.samples.step[placeOf(weights.samples.step, step)];
  if (!weights || sampled === undefined) return undefined;
  const past = tensor.step.slice(0, placeOf(tensor.step, step) + 1);
  const column = (at: number) => Math.floor(((past[at] ?? Infinity) * HISTORY_COLUMNS) / (past.at(-1) || 1));
  const steps = past.filter((_, at) => column(at) !== column(at + 1));
  const state = stateOf(tensor);
  const panel = (name: string): PanelView[] => {
    const buffer = named(tensor.buffers, name);
    const at = buffer?.samples.step.indexOf(sampled) ?? -1;
    if (!buffer || at < 0) return [];
    const { shape, grid, gaps, histograms, samples } = buffer;
    const [cells, magnitude] = [grid[0] * grid[1], histograms.log[placeOf(histograms.step, sampled)] ?? false];
    const isState = state.includes(name);
    const view: PanelView = {
      slot: isState ? FIRST_STATE + state.indexOf(name) : SLOTS[name],
      buffer: isState ? [name, named(SYMBOLS, name) ?? name, STATE] : undefined,
      magnitude,
      per_weight: String([shape, grid]) === String([weights.shape, weights.grid]),
      shape,
      grid,
      gaps,
      bytes: 0,
      values: Float64Array.from(samples.values.subarray(at * cells, (at + 1) * cells)),
      histograms: steps.map((one) => histogramAt(buffer, one, magnitude)),
    };
    return [view];
  };
  const { grid, gaps } = weights;
  const panels = ["param", "grad", ...state, "update"].flatMap(panel);
  return [{ grid, gaps, steps, panels, cell: Math.min(cell, grid[0] * grid[1] - 1), equations: [] }, sampled];
}
