// What a recording of a PyTorch run holds. Steps count updates from 1.

export type Statistic = "rms" | "mean" | "min" | "max" | "non_finite";

/** One of a tensor's buffers: `param`, `grad`, `update`, or the optimizer's state by its own name. */
export interface RecordedBuffer {
  shape: number[];
  /** The rows and columns of each sample, and how far apart in the buffer they lie. */
  grid: [number, number];
  gaps: [number, number];
  /** With `log`, a histogram is of powers of ten. `span` has two ends for each, and `counts` the bins of each in turn. */
  histograms: { step: number[]; log: boolean[]; span: Float32Array; counts: Float32Array };
  /** `values` has the grid of each in turn. */
  samples: { step: number[]; values: Float32Array };
}

/** Each statistic is by buffer and then by `step`, over all entries. It is NaN where a step lacks the buffer. */
export interface RecordedTensor extends Record<Statistic, Record<string, number[]>> {
  shape: number[];
  step: number[];
  buffers: Record<string, RecordedBuffer>;
}

export interface RecordedRouter {
  top_k: number;
  step: number[];
  tokens: number[];
  /** By step: the slots that chose each expert. */
  load: number[][];
  /** Some tokens' logits, as tokens × experts. */
  samples: { step: number[]; logits: Float32Array[] };
}

export interface RecordedSpike {
  step: number;
  /** The steps that led up to it, and itself. */
  steps: number[];
  /** Root mean squares at each of `steps`: of the whole gradient, and of a sample of the update. */
  tensors: Record<string, { grad: number[]; update: number[] }>;
}

export interface Recording {
  /** The last step that it tells of. */
  steps: number;
  scalars: Record<string, { step: number[]; value: number[] }>;
  tensors: Record<string, RecordedTensor>;
  routers: Record<string, RecordedRouter>;
  spikes: RecordedSpike[];
  /** Whether the file ends inside a record, which is then left out. */
  cut_short: boolean;
}
