// Saying why a run stopped, and what to try.

import { showNumber } from "../display/format.js";
import { phrase, say, t } from "../engine/language.js";
import type { Cause } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { entriesOf } from "./option.js";
import { variantOf } from "./run-edits.js";

const CAUSES: Record<Exclude<Cause, "growth">, string> = {
  bad_start: phrase("the loss has no value at the start, or is past 1e30. Start somewhere else."),
  no_gradient: phrase("the surface has no finite gradient where it stood. Move the start, or smooth the formula."),
  no_loss: phrase("it stepped to where the formula has no value. Try a lower lr, or bounds."),
  bad_rate: phrase("its schedule gave a rate that is negative or not finite. Change the schedule."),
  division_by_zero: phrase("with eps at 0, a zero gradient made it divide 0 by 0. Raise eps."),
  lost_eps: phrase(
    "f16 holds nothing below 6e-8, so eps became 0 and it divided by zero. Raise eps to 1e-4, or use master weights or bf16.",
  ),
  f16_overflow: phrase(
    "a value passed 65,504, the most that f16 holds. Try a lower lr, dynamic loss scaling with master weights, or bf16.",
  ),
  negative_variance: phrase(
    "its variance fell below zero, whose root is NaN, as in PyTorch and MindSpore. Try centered off, with alpha below 1.",
  ),
};

const QUANTITIES: Record<string, string> = {
  xy: phrase("a weight"),
  params: phrase("a weight"),
  loss: phrase("the loss"),
  state: phrase("a buffer"),
};

/** Nothing if the run has not diverged. */
export function explainDivergence({ frame, shown, catalog }: Context, index: number): string | undefined {
  const [run, divergence] = [shown.runs?.[index], frame.runs[index]?.divergence];
  if (!run || !divergence) return undefined;
  const { step, cause, quantity, value } = divergence;
  const variant = variantOf(catalog, run);
  const lr = Number(variant?.options[0] && entriesOf(variant.options[0], run.options ?? {})[0]);
  // The curvature at the problem's start.
  const sharpness = frame.landscape?.sharpness ?? 0;
  if (cause !== "growth") return t`Diverged at step ${step}: ${say(CAUSES[cause])}`;
  const what = QUANTITIES[quantity] ? say(QUANTITIES[quantity]) : quantity;
  const tooSharp = variant?.pace.kind === "gradient" && lr * sharpness > 2;
  const advice = tooSharp
    ? t`Above 2 ÷ curvature, each step overshoots by more than the last. The curvature at the start is ${showNumber(sharpness, 3)}, so plain descent needs lr below ${showNumber(2 / sharpness, 2)}.`
    : quantity === "loss" && value < 0
      ? t`The surface falls without end here. Try bounds.`
      : t`Try a lower lr, or clip the gradient.`;
  return Number.isFinite(value)
    ? t`Diverged at step ${step}: ${what} reached ${showNumber(value, 2)}. ${advice}`
    : t`Diverged at step ${step}: ${what} went past 1e30. ${advice}`;
}
