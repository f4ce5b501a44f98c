// Heatmaps with steps across, and a row for each expert or layer: its load, and the size of its moments.

import { html, nothing, type TemplateResult } from "lit-html";
import { titleTerm } from "../controls/term.js";
import { showCount, showNumber } from "../display/format.js";
import { byTouch } from "../display/touch.js";
import { t } from "../engine/language.js";
import type { ExpertMoments, ExpertView, Stretch } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { openTab } from "../views/arrangement.js";
import type { Rgb } from "../views/contour-canvas.js";
import { bufferTitle } from "../views/inspector.js";
import { symbolMarkup } from "../views/mathml.js";
import { colourAt, divergingRamp, gradientOf, magnitudeRamp, pixels, type Ramp } from "../views/pixels.js";
import { saveButton } from "../views/save.js";
import type { Pair } from "../worker/protocol.js";
import { pointableGrid } from "./grid-pointer.js";
import { expertRows } from "./rows.js";
import { pointedExpert, stateOf } from "./state.js";

const COLUMNS = 125;
/** Loads are coloured from this many times below an even share to as many above. */
const LOAD_REACH = 4;
/** The powers of ten that a buffer's colours span, at most. */
const DECADES = 12;

/** What the pictures of load need of a mixture. A recording has this much. */
export interface Loads
  extends Pick<ExpertView, "step" | "last_step" | "layer" | "experts" | "choices" | "peaks" | "bias"> {
  history: Pick<Stretch, "first" | "steps" | "loads">[];
}

interface Heatmap {
  title: unknown;
  label: string;
  summary: string;
  /** The step at which each sample begins. */
  steps: number[];
  value(expert: number, sample: number): number;
  colour(value: number): Rgb;
  /** What is said of a cell, and of the picture while none is pointed at. */
  reading(expert: number, sample: number): string;
  hint: string;
  ramp: Ramp;
  marks: string[];
  choose?(expert: number): void;
  /** Where the rows are layers and not experts: how many. */
  layers?: number;
}

export const sampleAt = (steps: number[], step: number) =>
  Math.max(
    0,
    steps.findLastIndex((first) => first <= step),
  );

/** The experts with the least and the most, each followed by its value. */
function extremes({ experts }: Loads, value: (expert: number) => number): [number, number, number, number] {
  const values = Array.from({ length: experts }, (_, expert) => value(expert));
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return [values.indexOf(least), least, values.indexOf(most), most];
}

function heatmap(context: Context, view: Loads, map: Heatmap): TemplateResult {
  const { dark, cursor } = context.view;
  const [rows, state] = [map.layers ?? view.experts, stateOf(context)];
  const size: Pair = [Math.min(COLUMNS, view.last_step + 1), rows];
  const stepAt = (column: number) => Math.round((column * view.last_step) / Math.max(1, size[0] - 1));
  const samples = Array.from({ length: size[0] }, (_, column) => sampleAt(map.steps, stepAt(column)));
  const picture = pixels(size, [view, dark], (column, expert) =>
    stepAt(column) > view.step ? undefined : map.colour(map.value(expert, samples[column] ?? 0)),
  );
  const [expert, step] = [map.layers ? state.layer : pointedExpert(context), Math.min(cursor ?? view.step, view.step)];
  const pointed = expert === undefined || expert >= rows ? undefined : expert;
  const grid = pointableGrid(
    {
      label: map.label,
      summary: map.summary,
      size,
      pointed: pointed === undefined ? undefined : [Math.round((step * (size[0] - 1)) / view.last_step), pointed],
      point(cell) {
        if (map.layers) state.layer = cell?.[1];
        else context.view.pointed = cell && { kind: "expert", index: cell[1] };
        context.glance({ cursor: cell && Math.min(stepAt(cell[0]), view.step) });
      },
      choose: ([, row]) => map.choose?.(row),
    },
    picture,
  );
  const experts = Array.from({ length: rows }, (_, expert) => expert);
  const table = () => [
    [t`step`, ...experts.map((row) => (map.layers ? t`layer ${row}` : t`expert ${row}`))],
    ...map.steps.map((step, sample) => [step, ...experts.map((expert) => map.value(expert, sample))]),
  ];
  return html`<figure class="by-expert">
    <figcaption class="unsaved">${map.title}</figcaption>
    ${expertRows(context, rows, !map.layers)}${grid}
    <div class="ticks"><span>0</span><span>${t`step`}</span><span>${showCount(view.last_step)}</span></div>
    <div class="key"><i .style=${gradientOf(map.ramp)}></i>${map.marks.map((mark) => html`<span>${mark}</span>`)}</div>
    <output>${pointed === undefined ? map.hint : map.reading(pointed, sampleAt(map.steps, step))}</output>
    ${saveButton(context, { title: map.label, summary: map.summary, table })}
  </figure>`;
}

/** Without the deepest ends, which a collapsed router would fill the picture with. */
const loadRamp = ({ view }: Context) =>
  [0.28, 0.39, 0.5, 0.7, 0.9].map((share) => colourAt(divergingRamp(view.dark), share));

export function loadByLayer(context: Context, view: Loads, choose: (layer: number) => void): TemplateResult {
  const [ramp, steps] = [loadRamp(context).slice(2), view.history.map(({ first }) => first)];
  const peak = (layer: number, sample: number) => view.peaks[layer]?.[sample] ?? 1;
  const latest = view.peaks.map((_, layer) => peak(layer, steps.length - 1));
  const [worst, reach] = [Math.max(...latest), Math.max(2, view.experts / view.choices)];
  return heatmap(context, view, {
    title: titleTerm("load", t`Load by layer`),
    label: t`The load of each layer's busiest expert, by step`,
    summary: t`Lately, layer ${latest.indexOf(worst)} is the least even, at ${worst.toFixed(2)}× an even share.`,
    steps,
    value: peak,
    colour: (value) => colourAt(ramp, Math.log(value) / Math.log(reach)),
    reading: (layer, sample) => t`Layer ${layer}, step ${steps[sample]}: ${peak(layer, sample).toFixed(2)}×`,
    hint: t`Each layer's busiest expert. Choose a row to open it.`,
    ramp,
    marks: [t`even`, `${showNumber(reach, 2)}×`],
    choose,
    layers: view.peaks.length,
  });
}

export function loadOverTime(context: Context, view: Loads): TemplateResult {
  const ramp = loadRamp(context);
  const load = (expert: number, sample: number) => view.history[sample]?.loads[expert] ?? 0;
  const [idlest, least, busiest, most] = extremes(view, (expert) => load(expert, view.history.length - 1));
  return heatmap(context, view, {
    title: titleTerm(
      "load slot",
      view.peaks.length > 1 ? t`Load by expert, in layer ${view.layer}` : t`Load over time`,
    ),
    label: t`Each expert's load by step`,
    summary: t`Lately, expert ${busiest} has the most slots, ${most.toFixed(2)}× an even share, and expert ${idlest} the fewest, ${least.toFixed(2)}×.`,
    steps: view.history.map(({ first }) => first),
    value: load,
    colour: (value) => colourAt(ramp, 0.5 + Math.log(value) / (2 * Math.log(LOAD_REACH))),
    reading(expert, sample) {
      const { first = 0, steps = 1 } = view.history[sample] ?? {};
      const times = `${load(expert, sample).toFixed(2)}×`;
      const read =
        steps > 1
          ? t`Expert ${expert}, steps ${first}–${first + steps - 1}: ${times}`
          : t`Expert ${expert}, step ${first}: ${times}`;
      return view.bias.length ? t`${read}, bias now ${showNumber(view.bias[expert] ?? 0, 2)}` : read;
    },
    hint: t`Each expert's slots, divided by an even share.`,
    ramp,
    marks: [t`starved`, t`even`, `${LOAD_REACH}×`],
  });
}

function momentMap(context: Context, view: ExpertView, { buffer, sizes }: ExpertMoments): TemplateResult {
  const [name, symbol] = buffer ?? [t`gradient`, "g"];
  const ramp = magnitudeRamp(context.view.dark);
  const powers = sizes.flat().map(Math.log10).filter(Number.isFinite);
  const high = Math.ceil(powers.reduce((most, power) => Math.max(most, power), powers[0] ?? 0));
  const low = Math.max(high - DECADES, Math.floor(powers.reduce((least, power) => Math.min(least, power), high - 1)));
  const size = (expert: number, sample: number) => sizes[expert]?.[sample] ?? 0;
  const [smallest, least, largest, most] = extremes(view, (expert) => size(expert, view.steps.length - 1));
  return heatmap(context, view, {
    title: buffer ? bufferTitle(symbol, name) : html`<math>${symbolMarkup({ symbol })}</math> ${name}`,
    label: t`The size of each expert's ${name} by step`,
    summary: t`At step ${view.steps.at(-1) ?? 0} it is largest in expert ${largest}, at ${showNumber(most, 3)}, and smallest in expert ${smallest}, at ${showNumber(least, 3)}.`,
    steps: view.steps,
    value: size,
    colour: (value) => colourAt(ramp, (Math.log10(value) - low) / (high - low)),
    reading: (expert, sample) =>
      t`Expert ${expert}, step ${view.steps[sample]}: ${showNumber(size(expert, sample), 3)}`,
    hint: "",
    ramp,
    marks: [showNumber(10 ** low), t`log`, showNumber(10 ** high)],
    choose(expert) {
      openTab(context, "Weights");
      context.look({ tensor: view.tensors[expert], cell: 0, pointed: undefined, cursor: undefined });
    },
  });
}

export function momentsOverTime(context: Context, view: ExpertView): TemplateResult {
  const decay =
    view.moments.length > 1 ? t`An expert with no tokens gets no gradient, so its averages decay.` : nothing;
  return html`${view.moments.map((moments) => momentMap(context, view, moments))}
    <p class="help">${t`Root mean square over each expert's first layer.`} ${decay} ${byTouch() ? t`Tap a row for its weights.` : t`Click a row for its weights.`}</p>`;
}
