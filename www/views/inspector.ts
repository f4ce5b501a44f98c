// The selected run, opened up: this step's update, and every buffer over time.

import { html, nothing, type TemplateResult } from "lit-html";
import { codeTerm, term, titleTerm } from "../controls/term.js";
import { menu, segmented } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { marked, say, t } from "../engine/language.js";
import type { Chart } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import type { Shows } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";
import { addStyles } from "../styles/sheet.js";
import type { Inspection, Landscape } from "../worker/protocol.js";
import { chartView, readSeries } from "./chart.js";
import { equationList } from "./equations.js";
import styles from "./inspector.css?inline";
import { lighting } from "./lighting.js";
import { symbolMarkup } from "./mathml.js";
import { stateMatrix } from "./state-matrix.js";

addStyles(styles);

const ROUNDING = new Lazy(() => import("../precision/rounding.js"));

const WEIGHTS = [
  [0, "x"],
  [1, "y"],
] as const;
const PART_NAMES: Record<string, string> = { x: "x", y: "y", main: "", limit: "2/lr" };

interface Topic {
  title: unknown;
  label: string;
  help: string;
  slot?: number;
  shape?: number[];
}

/** A name in the code's font, after its symbol unless the two are the same. */
export const bufferTitle = (symbol: string, name: string, help = ""): TemplateResult =>
  html`${symbol === name ? nothing : html`<math>${symbolMarkup({ symbol })}</math>`} ${codeTerm(name, say(help), html`<code>${name}</code>`, help ? "" : "state")}`;

function card(
  context: Context,
  { title, label, help, slot, shape = [] }: Topic,
  chart: Chart | undefined,
): TemplateResult {
  const light = slot === undefined ? undefined : lighting(context, slot);
  const series = chart?.series ?? [];
  const isMatrix = series.length > 1 && shape.length > 0 && String(shape) !== "2";
  const entries = () => series.map((one) => readSeries(context, one)[1]);
  const values = series.map((series) => {
    const [, value] = readSeries(context, series);
    return html`<span><i class="swatch ${series.part}"></i>${PART_NAMES[series.part]} <b>${Number.isNaN(value) ? "–" : showNumber(value, 3)}</b></span>`;
  });
  return html`<figure class="buffer ${light?.className}" data-slot=${slot ?? nothing}
    @pointerenter=${light?.enter} @pointerleave=${light?.leave} @focusin=${light?.enter} @focusout=${light?.leave}>
    <figcaption>
      <span class="title">${title}</span><span class="values">${isMatrix ? shape.join(" × ") : values}</span>
      <span class="help">${help}</span>
    </figcaption>
    ${isMatrix ? stateMatrix(label, shape, entries(), context.view.dark) : nothing}
    ${chartView(context, chart, "buffer", label)}
  </figure>`;
}

function buffers(context: Context, inspection: Inspection): TemplateResult {
  const { slots } = context.catalog;
  const plain = (id: string, title: string, symbol: string, help: string, slot?: number): Topic => ({
    title: html`<math>${symbolMarkup({ symbol })}</math> ${term(id, title)}`,
    label: title,
    help,
    slot,
  });
  const own = inspection.buffers.map(({ name, symbol, help, slot, shape }) => ({
    title: bufferTitle(symbol, name, help),
    label: name,
    help: say(help),
    slot,
    shape,
  }));
  // A rule that assigns no `lr_eff` has no such rate, at this step or any other.
  const hasRate =
    inspection.explanation.rate.some((size) => !Number.isNaN(size)) ||
    inspection.charts[slots.rate]?.series.some(({ path }) => path);
  const rate = plain(
    "effective-rate",
    t`Effective step size`,
    "η_eff",
    t`The learning rate that each coordinate really gets. The dashed ellipse shows it`,
    slots.rate,
  );
  const topics = [
    ...own,
    ...(hasRate ? [rate] : []),
    plain("gradient", t`Gradient`, "g", t`The surface's slope where each step began`, slots.gradient),
    plain("weight", t`Weights`, "θ", t`The point on the surface`, slots.parameter),
    ...(inspection.charts[slots.ema]
      ? [plain("weight-average", t`Average weights`, "θ_ema", t`The moving average of the weights`, slots.ema)]
      : []),
  ];
  const sharpness = plain(
    "sharpness curvature",
    t`Sharpness`,
    "λ_max",
    t`How sharply the surface curves here. Plain descent settles only where this is below 2/lr`,
  );
  const { cursor } = context.view;
  return html`<section class="buffers" role="group" aria-label=${t`Buffers`}>
    <div class="heading"><h2>${titleTerm("state", t`State over time`)}${cursor === undefined ? nothing : html` <small>${t`near step ${cursor}`}</small>`}</h2></div>
    ${own.length ? nothing : html`<p class="help">${t`This run keeps no buffers: each step depends on that step's gradient alone.`}</p>`}
    <div class="cards">
      ${topics.map((topic) => context.paced(() => card(context, topic, inspection.charts[topic.slot ?? -1])))}
      ${context.paced(() => card(context, sharpness, inspection.sharpness))}
    </div>
  </section>`;
}

function update(context: Context, { explanation, run }: Inspection): TemplateResult {
  const diverged = context.frame.runs[run]?.divergence;
  const note = explanation.taken ? "" : diverged ? t`which diverges` : t`coming next`;
  return html`<section class="update" role="group" aria-label=${t`Equations`}>
    <div class="heading">
      <h2>${titleTerm("step equations", t`Step ${explanation.step}`)} <small>${note}</small></h2>
      <small>${t`for`}</small>${segmented(t`Weight`, WEIGHTS, context.view.weight, (weight) => context.look({ weight }))}
    </div>
    ${equationList(context, explanation.equations)}
  </section>`;
}

export interface Shown {
  equation: boolean;
  moments: boolean;
  /** Whether another panel offers a choice of run. */
  runs: boolean;
}

/** The list of runs may be screens away, or folded. */
function runSwitch(context: Context): Markup {
  const { frame, shown, inspected } = context;
  if (frame.runs.length < 2) return nothing;
  const choice = ({ label }: { label: string }, run: number) =>
    html`<button type="button" aria-label=${t`Inside ${label}`} title=${label} aria-pressed=${run === inspected}
      @click=${() => context.look({ selected: run })}>${badge(lookOf(shown.runs?.[run], run))}</button>`;
  return html`<div class="segmented">${frame.runs.map(choice)}</div>`;
}

export function inspectorFrame(context: Context, shows: Shown, sections: () => unknown): Markup {
  const run = context.inspected;
  if (!shows.equation && !shows.moments) return nothing;
  if (run === undefined)
    return html`<div class="inspector"><section><p class="help">${t`Add a run to look inside it.`}</p></section></div>`;
  const look = lookOf(context.shown.runs?.[run], run);
  const labels = context.frame.runs.map(({ label }, index) => [index, label] as const);
  const name = shows.runs
    ? html`<b>${context.frame.runs[run]?.label}</b>`
    : menu(t`Run`, labels, run, (selected) => context.look({ selected }));
  return html`<div class="inspector ${look.className.replace("ghost", "")}" role="group" aria-label=${t`Selected run`}>
    <div class="subject">${badge(look)}<h2>${marked`Inside ${name}`}</h2>${shows.runs ? runSwitch(context) : nothing}</div>
    ${sections()}
  </div>`;
}

export function inspector(context: Context, { inspection }: Landscape, shows: Shown): Markup {
  return inspectorFrame(
    context,
    shows,
    () =>
      inspection && [
        shows.equation ? context.paced(() => update(context, inspection)) : nothing,
        shows.moments && inspection.rounding
          ? context.part(ROUNDING)?.roundingSection(context, inspection.rounding)
          : nothing,
        shows.moments ? buffers(context, inspection) : nothing,
      ],
  );
}

export function shownInside(shows: Shows): Shown {
  return { equation: shows("equation"), moments: shows("moments"), runs: shows("controls") || shows("loss") };
}
