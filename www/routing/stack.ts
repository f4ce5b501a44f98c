// Stepping through ids or logits that have axes before their tokens, such as steps and layers.

import { html, nothing } from "lit-html";
import { type Holder, optionControl } from "../controls/option.js";
import { t } from "../engine/language.js";
import type { RoutingProblem, TensorLike } from "../engine/types.js";
import type { Context, Markup } from "../state/context.js";
import { holdsOf } from "./intake.js";
import { sized } from "./sized.js";
import { sidesOf } from "./tensors.js";

const sidesIn = (problem: RoutingProblem) => sidesOf(problem[holdsOf(problem)] as TensorLike);

/** One for each axis before the tokens'. */
export function stackDials(context: Context, problem: RoutingProblem): Markup[] {
  const leading = sidesIn(problem).slice(0, -2);
  const index = leading.map((_, axis) => (problem.index ? problem.index[axis] : 0));
  const dial = (side: number, axis: number) => {
    const spec = sized(t`axis ${axis}`, "", side - 1, 0, false);
    const holder: Holder = {
      path: ["problem", "index"],
      values: { [spec.name]: index[axis] ?? undefined },
      set: (_, value) => context.edit(["problem", "index"], index.with(axis, (value ?? null) as number | null)),
    };
    return optionControl(context, { ...spec, slider: { scale: "whole", from: 0, to: Math.max(1, side - 1) } }, holder);
  };
  return leading.map(dial);
}

export function stackControls(context: Context, problem: RoutingProblem): Markup {
  const sides = sidesIn(problem);
  if (sides.length < 3) return nothing;
  return html`${stackDials(context, problem)}${context.complaint(["problem", "index"])}
    <p class="help">${t`The array is ${sides.join(" × ")}. Step along an axis of steps or layers, or untick it to pool its tokens.`}</p>`;
}
