// Showing a chart that plotters drew, with a cursor that all charts share.

import { html, nothing, type SVGTemplateResult, svg, type TemplateResult } from "lit-html";
import { showNumber } from "../display/format.js";
import { lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import type { Axis, Chart, Series } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import type { Pair } from "../worker/protocol.js";
import { pixelOf } from "./gestures.js";
import { saveButton } from "./save.js";
import { acrossName, acrossOf, chartSummary, moment, namedCurves } from "./summaries.js";
import { place } from "./trails.js";

/** The step and value of the sample nearest the cursor, or of the latest. */
export function readSeries({ view, frame }: Context, { samples }: Series): Pair {
  const wanted = view.cursor ?? frame.cursor ?? samples.at(-2) ?? 0;
  const distance = (at: number) => Math.abs((samples[at] ?? 0) - wanted);
  let at = samples.length - 2;
  while (at > 0 && distance(at - 2) <= distance(at)) at -= 2;
  return [samples[at] ?? 0, samples[at + 1] ?? NaN];
}

function share({ from, to, log }: Axis, value: number): number {
  const along = log ? Math.log(Math.max(value, from) / from) / Math.log(to / from) : (value - from) / (to - from);
  return Math.max(0, Math.min(1, along));
}

export function drawing(context: Context, { backdrop, series }: Chart, earlier: Series[]): SVGTemplateResult {
  const { view, shown, frame } = context;
  const cursor = view.cursor ?? frame.cursor;
  const [left, top, right, bottom] = backdrop.area;
  const across = (step: number) => left + (right - left) * share(backdrop.x, step);
  const up = (value: number) => bottom - (bottom - top) * share(backdrop.y, value);
  const classOf = ({ run, part }: Series, place = 0) =>
    part === "repeat"
      ? `n${place % 4}`
      : `${lookOf(shown.runs?.[run], run).className} ${part} ${run === context.inspected ? "chosen" : ""}`;
  const ghost = ({ samples }: Series) => {
    const points: string[] = [];
    for (let at = 0; (samples[at] ?? Infinity) <= backdrop.x.to; at += 2)
      points.push(place([across(samples[at] ?? 0), up(samples[at + 1] ?? 0)]));
    return points.length ? svg`<path class="earlier" d="M${points.join("L")}" />` : nothing;
  };
  const marker = (one: Series) => {
    const [step, value] = readSeries(context, one);
    if (
      !Number.isFinite(value) ||
      ["limit", "batch", "train", "repeat", "low", "high"].includes(one.part) ||
      (frame.runs[one.run]?.divergence && view.cursor === undefined)
    )
      return nothing;
    const at = place([across(step), up(value)]);
    return svg`<path class="marker ${classOf(one)}" d=${lookOf(shown.runs?.[one.run], one.run).marker} transform="translate(${at}) scale(.7)" />`;
  };
  return svg`${earlier.map(ghost)}<g transform="scale(${1 / backdrop.units})">
      <path class="grid" d=${backdrop.grid} /><path class="axis" d=${backdrop.axes} />
      ${series.map((one, place) => svg`<path class="line ${classOf(one, place)}" d=${one.path} />`)}
    </g>
    ${backdrop.labels.map(({ at, text, below }) => svg`<text class=${below ? "below" : "beside"} x=${at[0]} y=${at[1]}>${text}</text>`)}
    ${cursor === undefined ? nothing : svg`<path class="cursor" d="M${across(cursor)} ${top}V${bottom}" />`}
    ${series.map(marker)}`;
}

/** The label of the chart whose cursor the keys last moved. That one alone is read aloud. */
const keyed = new WeakMap<Context["view"], string>();

function reading(context: Context, chart: Chart): string {
  const values = namedCurves(context, chart).map(([name, series]) => {
    const [at, value] = readSeries(context, series);
    return t`${name}: ${t`${showNumber(value)} at ${moment(context, at)}`}.`;
  });
  return values.join(" ");
}

/** `measure` names the size that the Worker draws it at. `earlier` curves are drawn faintly behind. */
export function chartView(
  context: Context,
  chart: Chart | undefined,
  measure: string,
  label: string,
  earlier: Series[] = [],
): TemplateResult {
  const { view } = context;
  const latest = Math.max(0, ...(chart?.series.map(({ samples }) => samples.at(-2) ?? 0) ?? []));
  const moveTo = (step: number) => context.glance({ cursor: Math.max(0, Math.round(Math.min(latest, step))) });
  const point = (event: PointerEvent) => {
    if (!chart) return;
    keyed.delete(view);
    const [left, , right] = chart.backdrop.area;
    moveTo(((pixelOf(event, event.currentTarget as Element)[0] - left) / (right - left)) * chart.backdrop.x.to);
  };
  const key = (event: KeyboardEvent) => {
    const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!way) return;
    event.preventDefault();
    keyed.set(view, label);
    moveTo(
      (view.cursor ?? context.frame.cursor ?? latest) +
        way * (event.shiftKey ? 10 : 1) * (acrossOf(context) ? Math.ceil(latest / 200) : 1),
    );
  };
  const leave = (event: Event) =>
    (event as PointerEvent).pointerType === "touch" || context.glance({ cursor: undefined });
  const name = t`${label} by ${acrossName(context)}. Arrow keys read off values.`;
  const summary = () => chart && chartSummary(context, chart);
  const spoken = chart && view.cursor !== undefined && keyed.get(view) === label ? reading(context, chart) : nothing;
  return html`<div class="chart" data-measure=${measure} tabindex="0" role="group" aria-label=${name} aria-description=${context.paced(() => summary() ?? nothing)}
    @pointerdown=${point} @pointermove=${point} @pointerleave=${leave} @blur=${leave} @keydown=${key}>
    <svg aria-hidden="true">${chart ? drawing(context, chart, earlier) : nothing}</svg>
    <div class="unseen unsaved" aria-live="polite">${spoken}</div>
    ${chart ? context.paced(() => saveButton(context, { title: label, summary: summary(), plot: { chart, measure, earlier } })) : nothing}
  </div>`;
}
