// Taking a user's ids or logits into the scene.

import { type Fault, toFault } from "../engine/errors.js";
import { shortest } from "../engine/scene-text.js";
import type { RoutingProblem, TensorLike } from "../engine/types.js";
import type { Holds, Note, Tensor } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";

/** Up to here a tensor is kept as plain lists, which read well in a scene file. */
const MOST_LISTED = 4096;
/** Past this, laying out and painting the text would make the whole page slow. */
export const MOST_WRITTEN = 8192;

/** What the user last gave, and what came of reading it. */
export interface Pasted {
  source: Blob | string;
  fault?: Fault;
  notes?: Note[];
}

export const holdsOf = (problem: RoutingProblem): Holds => (problem.logits == null ? "expert_idx" : "logits");

function rowsOf(data: ArrayLike<number>, columns: number): number[][] {
  const values = Array.from(data, data instanceof Float32Array ? shortest : Number);
  return Array.from({ length: values.length / columns }, (_, row) => values.slice(row * columns, (row + 1) * columns));
}

export const forScene = (tensor: Tensor): TensorLike =>
  tensor.data.length > MOST_LISTED ? tensor : rowsOf(tensor.data, tensor.shape[1] ?? 1);

/** A table that the engine has accepted, in aligned columns. Nothing if it is too large. */
export function written(tensor: TensorLike | undefined): string {
  const packed = typeof tensor === "object" && "data" in tensor ? tensor : undefined;
  const listed = packed ? [] : Array.from(tensor as ArrayLike<ArrayLike<number>>);
  if ((packed?.data.length ?? listed.length * (listed[0]?.length ?? 0)) > MOST_WRITTEN) return "";
  const rows = packed ? rowsOf(packed.data, packed.shape[1] ?? 1) : listed.map((row) => Array.from(row));
  const cells = rows.map((row) => row.map(String));
  const width = cells.flat().reduce((widest, cell) => Math.max(widest, cell.length), 0);
  return cells.map((row) => row.map((cell) => cell.padStart(width)).join(" ")).join("\n");
}

/** A table as `holds`, with no number changed. Nothing if they cannot be ids. */
export function sameNumbers(tensor: TensorLike, holds: Holds): TensorLike | undefined {
  const packed = typeof tensor === "object" && "data" in tensor ? tensor : undefined;
  const rows = packed ? [packed.data] : Array.from(tensor as ArrayLike<ArrayLike<number>>);
  const isId = (value: number) => value >= 0 && value === (value | 0);
  if (holds === "expert_idx" && !rows.every((row) => Array.prototype.every.call(row, isId))) return undefined;
  if (!packed) return tensor;
  return { shape: packed.shape, data: (holds === "logits" ? Float32Array : Int32Array).from(packed.data) };
}

/** Keeps of the old problem whatever still applies. */
export function setInput(context: Context, holds: Holds, tensor: TensorLike, tokens: number, isFile = false): void {
  const { draft, frame } = context.session;
  if (draft?.problem.kind !== "routing") return;
  const { x, expert_idx, logits, top_k, renorm, expert_num, expert_capacity, ...rest } = draft.problem;
  const sameTokens = tokens === frame?.routing?.expert_idx.shape[0];
  const kept = {
    x: sameTokens ? x : undefined,
    ...(holds === "logits" ? { top_k, renorm } : { expert_num: isFile ? undefined : expert_num }),
    expert_capacity: sameTokens || !isFile ? expert_capacity : undefined,
  };
  const given = Object.entries(kept).filter(([, value]) => value !== undefined);
  context.edit(["problem"], { ...rest, ...Object.fromEntries(given), [holds]: tensor });
}

export async function take(context: Context, source: Blob | string, holds?: Holds): Promise<void> {
  const { session, view } = context;
  const pasted: Pasted = { source };
  context.glance({ pasted, pointed: undefined });
  try {
    const file = await session.connection.call("readRouting", source, holds);
    if (view.pasted !== pasted) return;
    pasted.notes = file.notes;
    setInput(context, file.holds, forScene(file.tensor), file.tensor.shape[0] ?? 0, typeof source !== "string");
  } catch (error) {
    pasted.fault = toFault(error);
    context.glance();
  }
}

/** Gumbel noise on a slope, so that expert `e` is chosen in proportion to `skew ** e`. */
export function randomLogits(tokens: number, experts: number, skew: number): number[][] {
  const logit = (id: number) => Number((id * Math.log(skew) - Math.log(-Math.log(Math.random() || 0.5))).toFixed(2));
  return Array.from({ length: tokens }, () => Array.from({ length: experts }, (_, id) => logit(id)));
}
