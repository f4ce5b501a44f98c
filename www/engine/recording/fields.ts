// The fields of one record, checked. A file may hold anything.

import type { Tensor } from "../../generated/optiscope.js";
import { overLimit, toFault } from "../errors.js";
import type { Runtime } from "../runtime.js";
import { damaged, type FileRecord } from "./records.js";

export function within(count: number, most: number, unit: string): void {
  if (count > most) throw overLimit("bytes", count, most, unit);
}

export class Fields {
  #arrays: Map<string, Tensor> | undefined;

  constructor(
    readonly runtime: Runtime,
    readonly record: FileRecord,
  ) {}

  require(holds: unknown): asserts holds {
    if (!holds) throw damaged(this.record.at);
  }

  count(value: unknown, least = 0): number {
    this.require(Number.isSafeInteger(value) && (value as number) >= least);
    return value as number;
  }

  counts(value: unknown, least = 0): number[] {
    return this.list(value).map((one) => this.count(one, least));
  }

  pair(value: unknown): [number, number] {
    const counts = this.counts(value, 1);
    this.require(counts.length === 2);
    return counts as [number, number];
  }

  name(value: unknown): string {
    this.require(typeof value === "string");
    within(value.length, 1000, "characters");
    return value;
  }

  list(value: unknown): unknown[] {
    this.require(Array.isArray(value));
    return value;
  }

  object(value: unknown): Record<string, unknown> {
    this.require(typeof value === "object" && value && !Array.isArray(value));
    return value as Record<string, unknown>;
  }

  /** JSON spells these three as text. */
  number(value: unknown): number {
    this.require(typeof value === "number" || value === "NaN" || value === "Infinity" || value === "-Infinity");
    return Number(value);
  }

  get arrays(): Map<string, Tensor> {
    const { runtime, record } = this;
    try {
      this.#arrays ??= new Map(runtime.call(() => runtime.wasm.readSafetensors(record.arrays))[0]);
    } catch (error) {
      throw ["LimitError", "InternalError"].includes(toFault(error).kind) ? error : damaged(record.at);
    }
    return this.#arrays;
  }

  /** A side that is left undefined may have any length. */
  floats(name: string, ...shape: (number | undefined)[]): Float32Array {
    const array = this.arrays.get(name);
    this.require(array?.data instanceof Float32Array && array.shape.length === shape.length);
    this.require(shape.every((side, axis) => (side ?? array.shape[axis]) === array.shape[axis]));
    return array.data;
  }
}
