// Sweeps: one run made many times over, in slices short enough to share the thread.

import type { Minimum, SweepCells, SweepFacts, SweepHandle } from "../generated/optiscope.js";
import { failure } from "./errors.js";
import type { Owned } from "./owned.js";
import { provideTimings } from "./timings.js";
import { nextTask, SLICE_MS } from "./travel.js";
import type { Tensor } from "./types.js";

export interface SweepAxis {
  /** One of the run's options, such as `lr` or `betas[0]`, or any number by its path, such as `problem.batch_size`. */
  option: string;
  from: number;
  to: number;
  /** Both ends are included. */
  count: number;
  scale?: "linear" | "log" | "near_one";
  /** Rounds the values between the ends to this many significant digits. */
  digits?: number;
  /** Rounds them to a multiple of this. */
  multiple?: number;
}

export interface SweepRequest {
  x: SweepAxis;
  y?: SweepAxis;
  steps?: number;
  /** In place of `steps`: the examples that each of a network's runs sees, whatever its batch size. */
  examples?: number;
  /** Which of the scene's runs is varied. */
  run?: number;
  /** How near the lowest minimum's loss a run must stay, to have converged. */
  tolerance?: number;
  /** What the page colours the cells by. */
  show?: "loss" | "steps" | "minimum";
}

/** Each tensor has the shape [y.count, x.count]. */
export interface SweepResult {
  x: Float64Array;
  y?: Float64Array;
  /** Infinity where the run diverged. */
  loss: Tensor;
  /** On a surface: the steps to converge, or Infinity. */
  steps?: Tensor;
  /** On a surface: the place in `minima` of where the run ended, or −1. */
  minimum?: Tensor;
  minima?: Minimum[];
  /** For a network. */
  test_loss?: Tensor;
}

export interface SweepSupervision {
  signal?: AbortSignal;
  /** In cells. */
  onProgress?: (progress: { done: number; total: number }) => void;
}

export async function factsOf(sweep: Owned<SweepHandle>): Promise<SweepFacts> {
  if (sweep.use((handle) => handle.wantsGpu())) await sweep.runtime.openGpu();
  if (sweep.use((handle) => handle.wantsTimings())) await provideTimings(sweep.runtime);
  return sweep.use((handle) => handle.facts());
}

/** Works on the tile that has been begun. Gives nothing if `goOn` stops it, after a whole slice. */
export async function finishTile(
  sweep: Owned<SweepHandle>,
  goOn: (done: number) => boolean,
): Promise<SweepCells | undefined> {
  for (;;) {
    await sweep.useAsync((handle) => handle.work(SLICE_MS));
    const cells = sweep.use((handle) => handle.take());
    if (cells) return cells;
    if (!goOn(sweep.use((handle) => handle.done()))) return undefined;
    await nextTask();
  }
}

export async function wholeSweep(
  sweep: Owned<SweepHandle>,
  { signal, onProgress }: SweepSupervision,
): Promise<SweepResult> {
  const { x, y, has_y, minima } = await factsOf(sweep);
  const total = x.length * y.length;
  const everyIndex = (values: Float64Array) => Uint32Array.from(values.keys());
  sweep.use((handle) => handle.begin(everyIndex(x), everyIndex(y)));
  const goOn = (done: number) => {
    onProgress?.({ done: Math.floor(done), total });
    return !signal?.aborted;
  };
  const cells = signal?.aborted ? undefined : await finishTile(sweep, goOn);
  if (!cells) throw failure("sweep_aborted");
  goOn(total);
  const { loss, steps, minimum, test_loss } = cells;
  return {
    x,
    ...(has_y && { y }),
    loss,
    ...(steps && minimum && { steps, minimum, minima }),
    ...(test_loss && { test_loss }),
  };
}
