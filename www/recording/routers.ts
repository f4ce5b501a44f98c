// A recording's routers, in the form in which a mixture in training gives its own.

import { placeOf } from "../engine/recording/steps.js";
import type { RecordedRouter } from "../engine/recording/types.js";
import type { RoutingProblem } from "../engine/types.js";
import type { Loads } from "../experts/over-time.js";

/** Each expert's slots over an even share. */
function sharesOf(load: number[] = []): number[] {
  const even = load.reduce((sum, slots) => sum + slots, 0) / load.length;
  return load.map((slots) => slots / (even || 1));
}

const known = new WeakMap<RecordedRouter, Loads>();

export function loadsOf(routers: RecordedRouter[], layer: number): Loads | undefined {
  const router = routers[layer];
  if (!router || known.has(router)) return router && known.get(router);
  const peaks = (other: RecordedRouter) =>
    router.step.map((step) => Math.max(...sharesOf(other.load[placeOf(other.step, step)])));
  const last = router.step.at(-1) ?? 0;
  const loads = {
    step: last,
    last_step: Math.max(1, last),
    layer,
    experts: router.load[0]?.length ?? 0,
    choices: router.top_k,
    peaks: routers.map(peaks),
    history: router.step.map((first, at) => ({ first, steps: 1, loads: sharesOf(router.load[at]) })),
    bias: [],
  };
  known.set(router, loads);
  return loads;
}

export interface Replay {
  /** The step that the logits are from, and the tokens that the layer then had. */
  step: number;
  tokens: number;
  /** None if the logits are not finite. */
  problem?: RoutingProblem;
}

/** Without a capacity, nothing is dropped. */
export function replayOf(
  router: RecordedRouter | undefined,
  step: number,
  capacity_factor?: number,
): Replay | undefined {
  const at = placeOf(router?.samples.step ?? [], step);
  const [sampled, logits] = [router?.samples.step[at], router?.samples.logits[at]];
  if (!router || !logits || sampled === undefined) return undefined;
  const measured = placeOf(router.step, sampled);
  const [experts, tokens] = [router.load[measured]?.length ?? 1, router.tokens[measured] ?? 0];
  // A router masks an expert with −∞.
  const data = logits.map((logit) => Math.max(logit, -1e30));
  if (!data.every(Number.isFinite)) return { step: sampled, tokens };
  const [shape, top_k] = [[data.length / experts, experts], Math.min(router.top_k, experts)];
  return { step: sampled, tokens, problem: { kind: "routing", logits: { data, shape }, top_k, capacity_factor } };
}
