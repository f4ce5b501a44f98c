// Saying why a run stopped, and what to try.

import { showNumber } from "../display/format.js";
import { phrase, say, t } from "../engine/language.js";
import type { Run } from "../engine/types.js";
import type { Cause } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { entriesOf, type Holder } from "./option.js";
import { builtInOf, variantOf } from "./run-edits.js";
import { numberText } from "./widgets.js";

const CAUSES: Record<Exclude<Cause, "growth" | "bad_option">, string> = {
  bad_start: phrase("the loss has no value at the start, or is past 1e30. Start somewhere else."),
  no_gradient: phrase("the surface has no finite gradient at this point. Move the start, or smooth the formula."),
  no_loss: phrase("it stepped to where the formula has no value. Try a lower lr, or bounds."),
  bad_rate: phrase("its schedule gave a rate that is negative or not finite. Change the schedule."),
  division_by_zero: phrase("with eps at 0, it divided by zero. Raise eps."),
  singular_hessian: phrase("the Hessian has no inverse at this point, so there is no Newton step. Raise damping."),
  lost_eps: phrase(
    "f16 holds nothing below 6e-8, so eps became 0 and it divided by zero. Raise eps to 1e-4, or use a fused update, master weights or bf16.",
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

/** The options that had been changed in mid-run before `step`, each with the step of its latest change. */
function changesBefore({ changes = [] }: Run, step: number): Map<string, [value: unknown, after: number]> {
  const made = changes.filter((change) => change.step < step);
  return new Map(made.flatMap(({ step, options }) => Object.entries(options).map(([name, to]) => [name, [to, step]])));
}

/** What to try when a run's values have grown out of range. `options` are those that it had by then. */
function advice({ frame, catalog }: Context, run: Run, options: Holder["values"], loss?: number): string {
  const values = new Map(variantOf(catalog, run)?.options.map((spec) => [spec.name, entriesOf(spec, options)[0]]));
  if (values.get("maximize") && !(loss && loss < 0)) return t`With maximize on, it climbs the loss. Turn that off.`;
  if (loss && loss < 0 && frame.landscape) return t`The surface falls without end here. Try bounds.`;
  if (run.schedule?.options?.max_lr !== undefined) return t`Try a lower max_lr, or clip the gradient.`;
  if (!values.has("lr")) return t`Try clipping the gradient.`;
  const usual = t`Try a lower lr, or clip the gradient.`;
  const additions = [values.get("momentum"), values.get("weight_decay"), run.schedule, run.groups, run.loss_scale];
  if (!frame.landscape || builtInOf(catalog, run)?.name !== "SGD" || run.clip || additions.some(Boolean)) return usual;
  const why = t`Where lr is above 2 ÷ curvature, each step overshoots by more than the last.`;
  // Only a quadratic has one curvature, and so one bound.
  const { sharpness = 0 } = frame.landscape;
  if (Number(values.get("lr")) * sharpness <= 2) return `${why} ${usual}`;
  // Rounded down, so that every rate below it does converge.
  const unit = 10 ** (Math.floor(Math.log10(2 / sharpness)) - 2);
  const bound = showNumber(unit * Math.floor(2 / sharpness / unit + 1e-9));
  return `${why} ${t`The largest curvature here is ${showNumber(sharpness, 3)}, so plain descent needs lr below ${bound}.`}`;
}

/** Nothing if the run has not diverged. */
export function explainDivergence(context: Context, index: number): string | undefined {
  const { frame, shown } = context;
  const [run, divergence] = [shown.runs?.[index], frame.runs[index]?.divergence];
  if (!run || !divergence) return undefined;
  const { step, cause, quantity, value } = divergence;
  const what = QUANTITIES[quantity] ? say(QUANTITIES[quantity]) : quantity;
  if (cause === "bad_start" && (quantity !== "loss" || !frame.landscape))
    return t`Diverged at step ${step}: ${t`${what} is out of range before the first update.`}`;
  if (cause === "bad_option")
    return t`Diverged at step ${step}: ${t`the formula for ${quantity} gave ${showNumber(value)}, which is out of its range.`}`;
  const changes = [...changesBefore(run, step)];
  const options = { ...run.options, ...Object.fromEntries(changes.map(([name, [to]]) => [name, to])) };
  const tip = advice(context, run, options, quantity === "loss" ? value : undefined);
  const named = changes.map(([name, [to, after]]) => t`After step ${after}, ${name} was changed to ${numberText(to)}.`);
  if (cause !== "growth") return [...named, t`Diverged at step ${step}: ${say(CAUSES[cause])}`].join(" ");
  const growth = Number.isFinite(value)
    ? t`Diverged at step ${step}: ${what} reached ${showNumber(value, 2)}. ${tip}`
    : t`Diverged at step ${step}: ${what} went past 1e30. ${tip}`;
  return [...named, growth].join(" ");
}
