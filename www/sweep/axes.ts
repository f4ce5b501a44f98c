// The numbers of a run that an axis can vary.

import { entriesOf, withOption } from "../controls/option.js";
import { suggestedRate, variantOf } from "../controls/run-edits.js";
import { t } from "../engine/language.js";
import type { SweepAxis, SweepRequest } from "../engine/sweep.js";
import type { Run } from "../engine/types.js";
import type { Context } from "../state/context.js";
import { pathDials, shortName } from "./paths.js";

export type Span = Pick<SweepAxis, "from" | "to" | "scale" | "multiple">;

export interface Dial {
  name: string;
  aliases: string[];
  /** What is worth sweeping. */
  span: Span;
  value: number;
  /** A copy of any run of the same optimizer, with this number set. */
  set(run: Run, value: number): Run;
}

const SURFACE_CELLS = 256;
const NETWORK_CELLS = 17;
/** Next to the rate, in order of interest. */
const SECOND_AXES = ["momentum", "betas[0]", "beta1", "beta", "alpha", "rho", "start[0]", "start[1]"];

const short = (value: number) => Number(value.toPrecision(2));

export function dialsOf(context: Context, run: Run): Dial[] {
  const { catalog, shown, frame, view } = context;
  const numbers = variantOf(catalog, run)?.options.filter(({ kind }) => kind === "number" || kind === "integer") ?? [];
  const options = numbers.flatMap((spec) =>
    entriesOf(spec, run.options ?? {}).map((given, entry, { length }): Dial => {
      // An axis puts numbers in the place of a formula.
      const value = Number(typeof given === "string" ? spec.default[entry] : given);
      // Nothing is known of what rate suits a user's rule, except the one that it has.
      const rate = run.source != null && value > 0 ? value : suggestedRate(catalog, run, shown.problem);
      const { scale } = spec.slider;
      let span: Span = { ...spec.slider, scale: scale === "whole" ? "linear" : scale };
      if (spec.name === "lr") span = { from: short(rate / 100), to: short(rate * 100), scale: "log" };
      else if (span.scale === "near_one" && !entry) span = { from: run.options?.nesterov ? 0.01 : 0, to: 0.99 };
      // One slider serves all of a tuple, but each entry may have a domain of its own.
      else if (span.scale !== "near_one" && length > 1) span = { from: short(0.9 * value), to: short(1.5 * value) };
      const set = (other: Run, to: number) => {
        const own = other.options ?? {};
        return {
          ...other,
          options: withOption(own, spec, length > 1 ? entriesOf(spec, own).with(entry, to) : to),
        } as Run;
      };
      const name = length > 1 ? `${spec.name}[${entry}]` : spec.name;
      return { name, aliases: [`options.${name}`, ...spec.aliases.slice(entry, entry + 1)], span, value, set };
    }),
  );
  const start = frame.landscape?.start;
  const starts = (start ?? []).map((own, axis): Dial => {
    const [from = 0, to = 0] = view.camera.home[axis]?.map(short) ?? [];
    const set = (other: Run, value: number) => ({
      ...other,
      start: [...(other.start ?? start ?? [])].with(axis, value),
    });
    return {
      name: `start[${axis}]`,
      aliases: [`problem.start[${axis}]`],
      span: { from, to },
      value: run.start?.[axis] ?? own,
      set,
    };
  });
  return [...options, ...starts, ...pathDials(context, run, [shown.sweep?.x, shown.sweep?.y])];
}

export const dialFor = (dials: Dial[], axis: SweepAxis | undefined): Dial | undefined =>
  axis && dials.find(({ name, aliases }) => name === axis.option || aliases.includes(axis.option));

export const BATCH = "problem.batch_size";

/** A batch holds at most the whole training split. */
export function batchOf(context: Context, run: Run): number {
  const asked = dialsOf(context, run).find(({ name }) => name === BATCH)?.value ?? 1;
  return Math.min(asked, context.frame.training?.summary?.train.rows ?? Infinity);
}

export function titleOf({ option }: SweepAxis): string {
  return option === "start[0]" ? t`start x` : option === "start[1]" ? t`start y` : shortName(option);
}

export const axisOf = ({ name, span }: Dial, count: number): SweepAxis => ({ option: name, ...span, count });

/** The rate, and on a surface whatever matters most next. */
export function firstRequest(context: Context, index: number): SweepRequest {
  const run = context.shown.runs?.[index];
  const dials = run ? dialsOf(context, run) : [];
  const onSurface = context.shown.problem.kind === "surface";
  const count = onSurface ? (context.shown.sweep?.y?.count ?? SURFACE_CELLS) : NETWORK_CELLS;
  const first = dials.find(({ name }) => name === "lr") ?? dials[0];
  const second = SECOND_AXES.map((name) => dials.find((dial) => dial.name === name && dial !== first)).find(Boolean);
  const x = first ? axisOf(first, count) : { option: "lr", from: 0, to: 1, count };
  return { x, ...(onSurface && second && { y: axisOf(second, count) }), ...(index > 0 && { run: index }) };
}

/** The run that has `values` on the request's axes. */
export function runWith(context: Context, run: Run, { x, y }: SweepRequest, values: readonly number[]): Run {
  const dials = dialsOf(context, run);
  return [x, y].reduce(
    (changed, axis, index) => dialFor(dials, axis)?.set(changed, values[index] ?? 0) ?? changed,
    run,
  );
}
