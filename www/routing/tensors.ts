// A routing's ids or logits as a scene holds them: in lists, or packed.

import { shortest } from "../engine/scene-text.js";
import type { TensorLike } from "../engine/types.js";
import type { Holds, Tensor } from "../generated/optiscope.js";

/** Up to here a tensor is kept as plain lists, which read well in a scene file. */
const MOST_LISTED = 4096;
/** Past this, laying out and painting the text would make the whole page slow. */
export const MOST_WRITTEN = 8192;

const packedOf = (tensor: TensorLike | undefined) =>
  typeof tensor === "object" && "data" in tensor ? tensor : undefined;

/** Its numbers in order, in as many stretches as it keeps them in. */
function stretchesOf(tensor: TensorLike): ArrayLike<number>[] {
  const packed = packedOf(tensor);
  if (packed) return [packed.data];
  const members = Array.from(tensor as ArrayLike<ArrayLike<number>>);
  return sidesOf(tensor).length > 2 ? members.flatMap(stretchesOf) : members;
}

export function sidesOf(tensor: TensorLike | undefined): readonly number[] {
  if (typeof tensor !== "object" || !tensor) return [];
  return "data" in tensor ? tensor.shape : [tensor.length, ...sidesOf(tensor[0])];
}

/** The rows and columns of a table, or of each table in a stack. */
export function shapeOf(tensor: TensorLike): [number, number] {
  const [rows = 0, columns = 1] = sidesOf(tensor).slice(-2);
  return [rows, columns];
}

export const areAllBelow = (tensor: TensorLike, bound: number): boolean =>
  stretchesOf(tensor).every((row) => Array.prototype.every.call(row, (value) => value < bound));

/** Whatever their shapes. */
export function equalNumbers(one: TensorLike, other: TensorLike): boolean {
  const flat = (tensor: TensorLike) => packedOf(tensor)?.data ?? stretchesOf(tensor).flatMap((row) => Array.from(row));
  const [these, those] = [flat(one), flat(other)];
  return these.length === those.length && Array.prototype.every.call(these, (value, at) => value === those[at]);
}

function rowsOf(data: ArrayLike<number>, columns: number): number[][] {
  const values = Array.from(data, data instanceof Float32Array ? shortest : Number);
  return Array.from({ length: values.length / columns }, (_, row) => values.slice(row * columns, (row + 1) * columns));
}

export const forScene = (tensor: Tensor): TensorLike =>
  tensor.data.length > MOST_LISTED ? tensor : rowsOf(tensor.data, tensor.shape[1] ?? 1);

/** A table that the engine has accepted, in aligned columns. Nothing if it is too large, or a stack of tables. */
export function written(tensor: TensorLike | undefined): string {
  const packed = packedOf(tensor);
  if (sidesOf(tensor).length > 2) return "";
  const listed = packed ? [] : Array.from(tensor as ArrayLike<ArrayLike<number>>);
  if ((packed?.data.length ?? listed.length * (listed[0]?.length ?? 0)) > MOST_WRITTEN) return "";
  const rows = packed ? rowsOf(packed.data, packed.shape[1] ?? 1) : listed.map((row) => Array.from(row));
  const cells = rows.map((row) => row.map(String));
  const width = cells.flat().reduce((widest, cell) => Math.max(widest, cell.length), 0);
  return cells.map((row) => row.map((cell) => cell.padStart(width)).join(" ")).join("\n");
}

/** A table as `holds`, with no number changed. Nothing if they cannot be ids. */
export function sameNumbers(tensor: TensorLike, holds: Holds): TensorLike | undefined {
  const packed = packedOf(tensor);
  const isId = (value: number) => value >= 0 && value === (value | 0);
  if (holds === "expert_idx" && !stretchesOf(tensor).every((row) => Array.prototype.every.call(row, isId)))
    return undefined;
  if (!packed) return tensor;
  return { shape: packed.shape, data: (holds === "logits" ? Float32Array : Int32Array).from(packed.data) };
}
