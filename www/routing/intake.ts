// Taking a user's ids or logits into the scene.

import { type Fault, toFault } from "../engine/errors.js";
import type { RoutingProblem, TensorLike } from "../engine/types.js";
import type { Holds, Note } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { forScene } from "./tensors.js";

/** What the user last gave, and what came of reading it. */
export interface Pasted {
  source: Blob | string;
  fault?: Fault;
  notes?: Note[];
}

export const holdsOf = (problem: RoutingProblem): Holds => (problem.logits == null ? "expert_idx" : "logits");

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
