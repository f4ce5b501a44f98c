// Taking a user's ids or logits into the scene.

import { perSession } from "../controls/per-session.js";
import { type Fault, toFault } from "../engine/errors.js";
import type { RoutingProblem, TensorLike } from "../engine/types.js";
import type { Holds, Note } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { ROUTING_SCENE } from "./opening-scene.js";
import { areAllBelow, forScene, shapeOf, sidesOf } from "./tensors.js";

/** What the user last gave, and what came of reading it. */
export interface Pasted {
  source: Blob | string;
  fault?: Fault;
  notes?: Note[];
}

export const holdsOf = (problem: RoutingProblem): Holds => (problem.logits == null ? "expert_idx" : "logits");

type Bounded = "expert_capacity" | "top_k";

/** Each setting that was lowered to fit an input, and what it was. Typing passes through many small inputs. */
const lowered = perSession(() => new Map<Bounded, { from: number; to: number }>());

/** A setting as the user left it, or as much of it as the input allows. */
function fitted(context: Context, problem: RoutingProblem, key: Bounded, most: number): number | undefined {
  const last = lowered(context).get(key);
  const from = last && last.to === problem[key] ? last.from : problem[key];
  if (from == null) return undefined;
  lowered(context).set(key, { from, to: Math.min(from, most) });
  return Math.min(from, most);
}

/** Keeps of the old problem whatever still applies. A file starts afresh, and a keystroke keeps the most. */
export function setInput(context: Context, holds: Holds, tensor: TensorLike, by: "key" | "paste" | "file"): void {
  const { draft, frame } = context.session;
  if (draft?.problem.kind !== "routing") return;
  const { x, expert_idx, logits, top_k, renorm, expert_num, expert_capacity, index, ...rest } = draft.problem;
  const [tokens, columns] = shapeOf(tensor);
  const sameTokens = tokens === frame?.routing?.expert_idx.shape[0];
  // A typed id past `expert_num` is likely a slip, and gets its error. A pasted one comes from a larger model.
  const keepsExperts = by === "key" || (by === "paste" && areAllBelow(tensor, expert_num ?? 0));
  const kept = {
    x: sameTokens ? x : undefined,
    index: String(sidesOf(tensor)) === String(sidesOf((logits ?? expert_idx) as TensorLike)) ? index : undefined,
    ...(holds === "logits"
      ? { top_k: fitted(context, draft.problem, "top_k", columns), renorm }
      : { expert_num: keepsExperts ? expert_num : undefined }),
    expert_capacity:
      sameTokens || by !== "file" ? fitted(context, draft.problem, "expert_capacity", tokens) : undefined,
  };
  const given = Object.entries(kept).filter(([, value]) => value !== undefined);
  context.edit(["problem"], { ...rest, ...Object.fromEntries(given), [holds]: tensor });
}

export async function take(context: Context, source: Blob | string, holds?: Holds, isKey = false): Promise<void> {
  const { session, view } = context;
  const pasted: Pasted = { source };
  // Text comes from a routing's own box. A file may have been dropped on any scene.
  const inPlace = () => context.editable("routing") || typeof source === "string";
  context.glance({ pasted, pointed: undefined });
  try {
    const file = await session.connection.call("readRouting", source, holds);
    if (view.pasted !== pasted) return;
    const isStacked = file.stacked.length > 0;
    pasted.notes = file.notes.filter(({ code }) => !(isStacked && code === "flattened"));
    const tensor = isStacked ? { ...file.tensor, shape: file.stacked } : forScene(file.tensor);
    if (inPlace()) {
      setInput(context, file.holds, tensor, typeof source !== "string" ? "file" : isKey ? "key" : "paste");
      return;
    }
    const { logits: _logits, ...settings } = ROUTING_SCENE.problem as RoutingProblem;
    await session.listener.open({ ...ROUTING_SCENE, problem: { ...settings, [file.holds]: tensor } });
    // A new scene clears the view.
    context.glance({ pasted });
  } catch (error) {
    pasted.fault = toFault(error);
    if (inPlace()) context.glance();
    else session.refuse({ ...pasted.fault, path: pasted.fault.path.replace(/^bytes$/, "") });
  }
}

/**
 * Opens a file as expert ids or logits. A routing keeps its mode, and any other scene gives way to a new routing.
 * If it cannot be read, the scene stays and the page says why.
 */
export const openRouting = (context: Context, file: Blob): Promise<void> => take(context, file);

/** Gumbel noise on a slope, so that expert `e` is chosen in proportion to `skew ** e`. */
export function randomLogits(tokens: number, experts: number, skew: number): number[][] {
  const logit = (id: number) => Number((id * Math.log(skew) - Math.log(-Math.log(Math.random() || 0.5))).toFixed(2));
  return Array.from({ length: tokens }, () => Array.from({ length: experts }, (_, id) => logit(id)));
}
