// What an equation's symbols mean, for the glossary's note.

import { say } from "../engine/language.js";
import type { Quantity } from "../generated/optiscope.js";

/** The glossary's entry for each name that means the same in every rule. */
const OF_NAME = new Map([
  ["p", "weight"],
  ["g", "gradient"],
  ["lr_eff", "effective-rate"],
  ["p_ema", "weight-average"],
]);

/** The names that the built-in rules share. A user's rule may mean anything by them. */
const OF_BUILT_IN_NAME = new Map([
  ...["c1", "c2", "c3", "m_hat"].map((name) => [name, "bias-correction"] as const),
  ["norm", "norm"],
  ["tau_t", "weight-average"],
]);

/** For what comes from outside the rule, and has no name in it. */
const OF_SYMBOL = new Map(
  Object.entries({
    θ: "weight",
    g: "gradient",
    t: "step",
    θ_ema: "weight-average",
    τ: "weight-average",
    P: "weight-average",
    c: "clipping",
    C: "clipping",
    S: "loss-scaling",
    ρ: "sam",
    ξ: "noise",
    low: "bounds",
    high: "bounds",
    H: "hessian",
  }),
);

export function meaningOf({ symbol, name, help, slot, is_option }: Quantity, isBuiltIn: boolean) {
  const id = name ? (OF_NAME.get(name) ?? (isBuiltIn && OF_BUILT_IN_NAME.get(name))) : OF_SYMBOL.get(symbol);
  const kind = is_option ? "option" : slot == null ? "working-value" : "state";
  return { ids: id || (help ? "" : kind), name, help: say(help) };
}
