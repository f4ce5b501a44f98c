// The numbers that an axis reaches by a path: those of a run's problem, its schedule and what surrounds its rule.

import { defaultOf, problemOf, settingsOf, withOwnSetting } from "../compare/settings.js";
import { exampleOf } from "../controls/option.js";
import { type Path, pathOf, pathText, valueAt, withValue } from "../engine/paths.js";
import type { SweepAxis } from "../engine/sweep.js";
import type { Run } from "../engine/types.js";
import type { OptionSpec } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import type { Dial } from "./axes.js";

const NUMERIC = ["number", "integer", "integers"];
/** A sweep of one of these goes from a quarter of its value to four times it. */
const SIZES = ["batch_size", "hidden", "channels", "hidden_size", "intermediate_size", "context"];

/** Axes are written out in full in a scene, and more briefly on the page. */
export const shortName = (option: string): string =>
  option.replace(/^(problem\.(model\.|data\.options\.|options\.)?|schedule\.options\.|options\.)/, "");

function spanOf(context: Context, whole: Run, spec: OptionSpec | undefined, value: number): Dial["span"] {
  if (spec?.name === "num_warmup_steps") return { from: 0, to: Math.ceil(context.session.lastStep / 2) };
  if (spec && !SIZES.includes(spec.name)) {
    return { ...spec.slider, scale: spec.slider.scale === "whole" ? "linear" : spec.slider.scale };
  }
  // Rotary embedding needs heads of an even width.
  const heads = Number(valueAt(whole, ["problem", "model", "num_attention_heads"]) ?? 4);
  const multiple = spec?.name === "hidden_size" ? 2 * heads : undefined;
  const from = Math.ceil(value / 4 / (multiple ?? 1)) * (multiple ?? 1);
  return { from: spec ? from : value / 4, to: 4 * value, scale: "log", ...(multiple && { multiple }) };
}

function dialAt(context: Context, run: Run, path: Path, spec?: OptionSpec): Dial {
  const withProblem = (other: Run) => ({ ...other, problem: problemOf(context.shown, other) }) as Run;
  const usual = spec && (defaultOf(spec) ?? exampleOf(spec));
  const set = (other: Run, value: number) => {
    const whole = withProblem(other);
    const before = valueAt(whole, path) ?? usual;
    // A list's name stands for all its entries.
    const after = Array.isArray(before) ? (before.length ? before : [0]).map(() => value) : value;
    const changed = withValue(whole, path, after);
    if (path[0] !== "problem") return { ...changed, problem: other.problem };
    // Lists do not merge, so the run takes a whole one.
    const index = path.findIndex((key) => typeof key === "number");
    const own = index < 0 ? path : path.slice(0, index);
    return withOwnSetting(other, own.slice(1), valueAt(changed, own));
  };
  const value = Number([valueAt(withProblem(run), path) ?? usual].flat()[0] ?? 1);
  return { name: pathText(path), aliases: [], span: spanOf(context, withProblem(run), spec, value), value, set };
}

/** `axes` may name numbers that the catalog does not list, such as one layer's width. */
export function pathDials(context: Context, run: Run, axes: (SweepAxis | undefined)[]): Dial[] {
  const { catalog, shown } = context;
  const under = (holder: Path, specs: OptionSpec[] = []) =>
    valueAt(run, holder.slice(0, 1)) ? specs.map((spec) => ({ spec, path: [...holder, spec.name] })) : [];
  const problem = problemOf(shown, run);
  const isIdle = (name: string) => name === "mup_base_width" && !valueAt(problem, ["model", "mup"]);
  const known = [
    ...settingsOf(catalog, problem).map(({ spec, path }) => ({ spec, path: ["problem", ...path] })),
    ...under(["schedule", "options"], catalog.schedules.find(({ name }) => name === run.schedule?.schedule)?.options),
    ...(["clip", "ema", "sam"] as const).flatMap((key) => under([key], catalog[key])),
  ].filter(({ spec }) => NUMERIC.includes(spec.kind) && spec.name !== "milestones" && !isIdle(spec.name));
  const dials = known.map(({ spec, path }) => dialAt(context, run, path, spec));
  const others = axes.flatMap((axis) => {
    const isPath = axis && /^(?!options\.|problem\.start)(\w+(\[\d+\])?\.|loss_scale$)/.test(axis.option);
    return isPath && !dials.some(({ name }) => name === axis.option) ? dialAt(context, run, pathOf(axis.option)) : [];
  });
  return [...dials, ...others];
}

/** The run with its schedule's length written in, where that would otherwise be the scene's steps. */
export function lasting({ catalog }: Context, run: Run, steps: number): Run {
  const specs = catalog.schedules.find(({ name }) => name === run.schedule?.schedule)?.options ?? [];
  const { num_training_steps, num_stable_steps } = run.schedule?.options ?? {};
  const follows = specs.some(({ name }) => name === "num_training_steps") && !num_training_steps && !num_stable_steps;
  return follows ? withValue(run, ["schedule", "options", "num_training_steps"], steps) : run;
}
