// Gathering a recording's records by scalar, tensor and router.

import { fromFault } from "../errors.js";
import type { Runtime } from "../runtime.js";
import { isBlob } from "../safetensors.js";
import type { BinaryFile } from "../types.js";
import { Fields, within } from "./fields.js";
import { checkSize, eachRecord } from "./records.js";
import type { RecordedBuffer, RecordedRouter, RecordedSpike, RecordedTensor, Recording } from "./types.js";

export const BINS = 24;
/** The columns of a record's `statistics`. */
const STATISTICS = ["rms", "mean", "min", "max", "non_finite"] as const;
const MOST_SERIES = 2 ** 18;
const MOST_NAMES = 4096;
const MOST_BUFFERS = 64;
const MOST_EXPERTS = 4096;
const LAST_STEP = 2 ** 32 - 1;
/** Buffers × steps, counting the steps that lack a buffer. */
const MOST_ENTRIES = 2 ** 23;

/** One row of an array that many series share. */
type Row = [step: number, array: Float32Array, at: number];

interface Series extends Pick<RecordedBuffer, "shape" | "grid" | "gaps"> {
  tensor: string;
  buffer: string;
  measured: [Measurement, row: number][];
  sampled: Row[];
}

interface Measurement {
  step: number;
  log: Set<unknown>;
  statistics: Float32Array;
  spans: Float32Array;
  counts: Float32Array;
}

function entry<T>(map: Map<string, T>, name: string, create: () => T): T {
  if (!map.has(name)) map.set(name, create());
  return map.get(name) as T;
}

function joined(rows: Row[], width: number): Float32Array {
  const all = new Float32Array(rows.length * width);
  for (const [row, [, array, at]] of rows.entries()) all.set(array.subarray(at, at + width), row * width);
  return all;
}

function bufferOf({ buffer, shape, grid, gaps, measured, sampled }: Series): RecordedBuffer {
  const part = (name: "spans" | "counts", width: number) =>
    joined(
      measured.map(([it, row]) => [it.step, it[name], row * width]),
      width,
    );
  const histograms = {
    step: measured.map(([{ step }]) => step),
    log: measured.map(([{ log }]) => log.has(buffer)),
    span: part("spans", 2),
    counts: part("counts", BINS),
  };
  const samples = { step: sampled.map(([step]) => step), values: joined(sampled, grid[0] * grid[1]) };
  return { shape, grid, gaps, histograms, samples };
}

/** Where a buffer has changed its shape, its statistics run on, and its pictures are of the last shape. */
function tensorOf(all: Series[]): RecordedTensor {
  const steps = new Set(all.flatMap(({ measured }) => measured.map(([{ step }]) => step)));
  const step = [...steps].sort((a, b) => a - b);
  const places = new Map(step.map((one, at) => [one, at]));
  const statistic = (column: number) => {
    const byBuffer = new Map<string, number[]>();
    for (const { buffer, measured } of all) {
      const values = entry(byBuffer, buffer, () => step.map(() => NaN));
      for (const [it, row] of measured)
        values[places.get(it.step) ?? 0] = it.statistics[row * STATISTICS.length + column] ?? NaN;
    }
    return Object.fromEntries(byBuffer);
  };
  const latest = new Map(all.map((series) => [series.buffer, series]));
  return {
    shape: latest.get("param")?.shape ?? all[0]?.shape ?? [],
    step,
    ...(Object.fromEntries(STATISTICS.map((name, column) => [name, statistic(column)])) as Pick<
      RecordedTensor,
      (typeof STATISTICS)[number]
    >),
    buffers: Object.fromEntries(Array.from(latest, ([name, series]) => [name, bufferOf(series)])),
  };
}

class Gatherer {
  readonly #series: Series[] = [];
  readonly #tensors = new Map<string, Series[]>();
  readonly #scalars = new Map<string, Recording["scalars"][string]>();
  readonly #routers = new Map<string, RecordedRouter>();
  readonly #spikes: RecordedSpike[] = [];
  /** By kind of record. */
  readonly #latest = new Map<unknown, number>();
  #captures = 0;

  /** A kind that is not known here is passed over, so that a later writer may add some. */
  take(fields: Fields): void {
    const { kind } = fields.record.head;
    if (kind === "series") this.#declare(fields);
    else if (kind === "scalars") this.#readScalars(fields, this.#stepOf(fields));
    else if (kind === "statistics") this.#readStatistics(fields, this.#stepOf(fields));
    else if (kind === "loads") this.#readLoads(fields, this.#stepOf(fields));
    else if (kind === "samples") this.#readSamples(fields, this.#stepOf(fields));
    else if (kind === "spike") this.#readSpike(fields, this.#stepOf(fields));
  }

  finish(cut_short: boolean): Recording {
    const tensors = Array.from(this.#tensors).filter(([, all]) => all.some(({ measured }) => measured.length));
    return {
      steps: Math.max(0, ...this.#latest.values()),
      scalars: Object.fromEntries(this.#scalars),
      tensors: Object.fromEntries(tensors.map(([name, all]) => [name, tensorOf(all)])),
      routers: Object.fromEntries(this.#routers),
      spikes: this.#spikes,
      cut_short,
    };
  }

  /** Steps never go back, and only scalars have several records for one. */
  #stepOf(fields: Fields): number {
    const { kind, step: given } = fields.record.head;
    const step = fields.count(given, (this.#latest.get(kind) ?? -1) + Number(kind !== "scalars"));
    fields.require(step >= 0);
    within(step, LAST_STEP, "steps");
    this.#latest.set(kind, step);
    return step;
  }

  #declare(fields: Fields): void {
    for (const given of fields.list(fields.record.head.series).map((one) => fields.object(one))) {
      const [tensor, buffer] = [fields.name(given.tensor), fields.name(given.buffer)];
      const [shape, grid, gaps] = [fields.counts(given.shape, 1), fields.pair(given.grid), fields.pair(given.gaps)];
      fields.require(shape.length <= 64 && grid[0] <= 256 && grid[1] <= 1024);
      const series: Series = { tensor, buffer, shape, grid, gaps, measured: [], sampled: [] };
      within(this.#series.push(series), MOST_SERIES, "tensors");
      within(entry(this.#tensors, tensor, () => []).push(series), MOST_BUFFERS, "states");
    }
    within(this.#series.length * this.#captures, MOST_ENTRIES, "entries");
  }

  /** The series that a record's arrays tell of, in their order. */
  #seriesOf(fields: Fields): Series[] {
    const ids = fields.arrays.get("series")?.data;
    const series = ids ? Array.from(ids, (id) => this.#series[id]) : this.#series;
    fields.require(!series.includes(undefined as never) && new Set(series).size === series.length);
    return series as Series[];
  }

  #readScalars(fields: Fields, step: number): void {
    for (const [name, given] of Object.entries(fields.object(fields.record.head.values))) {
      const scalar = entry(this.#scalars, fields.name(name), () => ({ step: [], value: [] }));
      // The last value that was logged for a step stands.
      if (scalar.step.at(-1) !== step) scalar.step.push(step);
      scalar.value[scalar.step.length - 1] = fields.number(given);
      within(this.#scalars.size, MOST_NAMES, "names");
    }
  }

  #readStatistics(fields: Fields, step: number): void {
    within(this.#series.length * ++this.#captures, MOST_ENTRIES, "entries");
    const series = this.#seriesOf(fields);
    const measurement = {
      step,
      log: new Set(fields.list(fields.record.head.log)),
      statistics: fields.floats("statistics", series.length, STATISTICS.length),
      spans: fields.floats("spans", series.length, 2),
      counts: fields.floats("counts", series.length, BINS),
    };
    fields.require(measurement.spans.every(Number.isFinite));
    for (const [row, { measured }] of series.entries()) measured.push([measurement, row]);
  }

  #readLoads(fields: Fields, step: number): void {
    for (const given of fields.list(fields.record.head.routers).map((one) => fields.object(one))) {
      const [load, top_k] = [fields.counts(given.load), fields.count(given.top_k, 1)];
      const empty = () => ({ top_k, step: [], tokens: [], load: [], samples: { step: [], logits: [] } });
      const router = entry<RecordedRouter>(this.#routers, fields.name(given.name), empty);
      within(this.#routers.size, MOST_NAMES, "layers");
      within(load.length, MOST_EXPERTS, "experts");
      fields.require(top_k <= load.length && router.step.at(-1) !== step);
      router.step.push(step);
      router.tokens.push(fields.count(given.tokens));
      router.load.push(load);
    }
  }

  #readSamples(fields: Fields, step: number): void {
    const series = this.#seriesOf(fields);
    const values = fields.floats("values", undefined);
    let at = 0;
    for (const { grid, sampled } of series) {
      sampled.push([step, values, at]);
      at += grid[0] * grid[1];
    }
    fields.require(at === values.length);
    for (const key of [...fields.arrays.keys()].filter((key) => key.startsWith("logits."))) {
      const router = this.#routers.get(key.slice("logits.".length));
      fields.require(router?.step.at(-1) === step);
      const logits = fields.floats(key, undefined, router.load.at(-1)?.length);
      fields.require(logits.length);
      router.samples.step.push(step);
      router.samples.logits.push(logits);
    }
  }

  #readSpike(fields: Fields, step: number): void {
    const { head } = fields.record;
    const [names, steps] = [fields.list(head.tensors).map((name) => fields.name(name)), fields.counts(head.steps)];
    fields.require(steps.length && steps.length <= 1024);
    const [grads, updates] = ["grad", "update"].map((name) => fields.floats(name, names.length, steps.length));
    const row = (all: Float32Array | undefined, at: number) =>
      Array.from(all?.subarray(at * steps.length, (at + 1) * steps.length) ?? []);
    const tensors = names.map((name, at) => [name, { grad: row(grads, at), update: row(updates, at) }] as const);
    this.#spikes.push({ step, steps, tensors: Object.fromEntries(tensors) });
  }
}

async function bytesOf(file: BinaryFile): Promise<Uint8Array> {
  if (isBlob(file)) {
    checkSize(file.size);
    return new Uint8Array(await file.arrayBuffer());
  }
  if (ArrayBuffer.isView(file)) return new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
  if (/ArrayBuffer$/.test(Object(file)[Symbol.toStringTag])) return new Uint8Array(file);
  const args = Object.entries({ expected: "a Uint8Array, an ArrayBuffer or a Blob", value: typeof file });
  throw fromFault({ kind: "TypeError", code: "wrong_type", path: "bytes", args });
}

export async function readRecording(runtime: Runtime, file: BinaryFile): Promise<Recording> {
  const gatherer = new Gatherer();
  return gatherer.finish(eachRecord(await bytesOf(file), (record) => gatherer.take(new Fields(runtime, record))));
}
