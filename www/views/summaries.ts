// A chart, and the race on a surface, in words.

import { showNumber } from "../display/format.js";
import { phrase, say, t } from "../engine/language.js";
import type { SurfaceProblem } from "../engine/types.js";
import type { Chart, Series } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import type { Landscape } from "../worker/protocol.js";

const PART_NAMES: Record<string, string> = {
  ema: phrase("average"),
  limit: "2/lr",
  batch: phrase("each batch"),
  train: phrase("training"),
  low: phrase("lowest"),
  high: phrase("highest"),
};

/** What a chart's horizontal axis has, if not steps. */
export const acrossOf = ({ view, frame }: Context) =>
  frame.cursor === undefined ? frame.training && view.across : undefined;
export const acrossName = (context: Context): string => say(acrossOf(context)?.name ?? phrase("step"));

export function seriesName({ frame }: Context, { run, part }: Series): string {
  if (part === "repeat") return String(run + 1);
  const kind = part === "limit" && frame.training ? t`limit` : say(PART_NAMES[part] ?? part);
  return [frame.runs[run]?.label, part !== "main" && kind].filter(Boolean).join(" ");
}

/** Marks along the axis have steps but no values, and are left out. */
export function namedCurves(context: Context, { series }: Chart): [name: string, Series][] {
  const curves = series.filter(({ samples }) => samples.some((value, at) => at % 2 && !Number.isNaN(value)));
  const tested = curves.some(({ part }) => part === "train");
  return curves.map((one) => {
    const name = seriesName(context, one);
    return [tested && one.part === "main" ? t`${name} test` : name, one];
  });
}

/** The least and the greatest of every `stride`th value from `first` on. NaN is passed over. */
export function extremes(values: ArrayLike<number>, first = 0, stride = 1): [least: string, greatest: string] {
  let [least, greatest] = [NaN, NaN];
  for (let at = first; at < values.length; at += stride) {
    const value = values[at] as number;
    if (value < least || Number.isNaN(least)) least = value;
    if (value > greatest || Number.isNaN(greatest)) greatest = value;
  }
  return [showNumber(least), showNumber(greatest)];
}

export function moment(context: Context, at: number): string {
  return acrossOf(context)?.moment(at) ?? t`step ${at}`;
}

function course(context: Context, [name, { samples }]: [string, Series]): string {
  let [first, last] = [1, samples.length - 1];
  while (Number.isNaN(samples[first])) first += 2;
  while (Number.isNaN(samples[last])) last -= 2;
  const point = (at: number) => t`${showNumber(samples[at] ?? NaN)} at ${moment(context, samples[at - 1] ?? 0)}`;
  if (first === last) return t`${name}: ${point(first)}.`;
  const [least, greatest] = extremes(samples, 1, 2);
  return t`${name}: from ${point(first)} to ${point(last)}; least ${least}, greatest ${greatest}.`;
}

export function divergences({ frame }: Context, runs: Iterable<number>): string[] {
  return [...new Set(runs)].flatMap((run) => {
    const { label, diverged_at } = frame.runs[run] ?? {};
    return diverged_at == null ? [] : [t`${label} diverged at step ${diverged_at}.`];
  });
}

/** A line for each curve. */
export function chartSummary(context: Context, chart: Chart): string {
  const curves = namedCurves(context, chart);
  if (!curves.length) return t`There are no values yet.`;
  const sampled = curves.some(([, { samples }]) => acrossOf(context) || (samples.at(-2) ?? 0) > samples.length / 2);
  const runs = chart.series.flatMap(({ run, part }) => (part === "repeat" ? (context.inspected ?? []) : run));
  return [
    ...curves.map((curve) => course(context, curve)),
    ...divergences(context, runs),
    ...(sampled ? [t`The least and greatest values are taken over the recorded steps.`] : []),
  ].join("\n");
}

export function surfaceSummary(context: Context, { paths }: Landscape): string {
  const { shown, frame, catalog } = context;
  const { name, formula } = shown.problem as SurfaceProblem;
  const spec = catalog.surfaces.find((surface) => surface.name === name);
  const point = (at: Iterable<number>) => `(${Array.from(at, (value) => showNumber(value)).join(", ")})`;
  const journeys = paths.map(({ main }, run) => {
    const { label, loss = NaN } = frame.runs[run] ?? {};
    return t`${label}: from ${point(main.subarray(0, 2))} to ${point(main.subarray(-2))}, with loss ${showNumber(loss)}.`;
  });
  return [
    t`${spec ? say(spec.label) : formula}, at step ${frame.step}.`,
    ...(spec?.minima.length ? [t`The loss is least at ${spec.minima.map(point).join(", ")}.`] : []),
    ...journeys.filter((_, run) => paths[run]?.main.length),
    ...divergences(context, paths.keys()),
  ].join("\n");
}
