// One head's attention on the prompt, and the largest attention logit over time.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { titleTerm } from "../controls/term.js";
import { menu, segmented } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import { pointableGrid } from "../experts/grid-pointer.js";
import type { Chart, NetworkSummary, PromptView } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import { chartView, readSeries } from "../views/chart.js";
import { colourAt, gradientOf, magnitudeRamp, pixels } from "../views/pixels.js";
import { saveButton } from "../views/save.js";
import type { Pair } from "../worker/protocol.js";
import { ask, visible } from "./prompt.js";

/** More labels than this would overlap along the picture's sides. */
const MOST_LABELLED = 26;
/** More choices than this go in a menu. */
const MOST_SIDE_BY_SIDE = 6;

/** The key and the query that are pointed at. */
const pointerOf = perSession((): { cell?: Pair } => ({}));

export function numberPicker(
  label: string,
  count: number,
  chosen: number,
  choose: (at: number) => void,
): TemplateResult {
  const choices = Array.from({ length: count }, (_, at) => [at, String(at)] as const);
  return html`<div class="picker"><small>${label}</small>${(count > MOST_SIDE_BY_SIDE ? menu : segmented)(label, choices, chosen, choose)}</div>`;
}

export function attentionMap(context: Context, summary: NetworkSummary, view: PromptView | undefined): Markup {
  if (!view) return html`<p class="help">${t`Type a prompt to see what each of its tokens attends to.`}</p>`;
  const { tokens, attention, layer, head } = view;
  const [pointer, count, ramp] = [pointerOf(context), tokens.length, magnitudeRamp(context.view.dark)];
  const share = (key: number, query: number) => attention[query * count + key] ?? 0;
  // The root brings out the small shares that a long row is made of.
  const colour = (key: number, query: number) => colourAt(ramp, Math.sqrt(share(key, query)));
  const pointed = pointer.cell?.every((at) => at < count) ? pointer.cell : undefined;
  const query = pointed?.[1] ?? count - 1;
  const row = attention.slice(query * count, (query + 1) * count);
  const key = pointed?.[0] ?? row.indexOf(Math.max(...row));
  const [asking, asked] = [visible(tokens[query]), visible(tokens[key])];
  const reading =
    key > query
      ? t`“${asking}” cannot see “${asked}”, which comes later.`
      : t`“${asking}” at ${query} gives ${(100 * share(key, query)).toFixed(1)}% of its attention to “${asked}” at ${key}.`;
  const title = t`Attention of layer ${layer}, head ${head}`;
  const point = (cell: Pair | undefined) => {
    pointer.cell = cell;
    context.glance();
  };
  const picture = pixels([count, count], [view, context.view.dark], (x, y) => (x > y ? undefined : colour(x, y)));
  const labels = (axis: string, lit: number) =>
    html`<ol class=${axis} aria-hidden="true">${count > MOST_LABELLED ? nothing : tokens.map((token, at) => html`<li class=${at === lit ? "lit" : ""}>${visible(token)}</li>`)}</ol>`;
  const table = () => [
    [t`query`, ...tokens.map((token, at) => `${at} ${visible(token)}`)],
    ...tokens.map((token, y) => [`${y} ${visible(token)}`, ...tokens.map((_, x) => share(x, y))]),
  ];
  const shaded = tokens.map(
    (token, at) =>
      html`<span class=${at > query ? "later" : at === query ? "asking" : ""} .style=${`--share:${at > query ? 0 : Math.sqrt(share(at, query))}`}>${visible(token)}</span>`,
  );
  return html`<figure class="attention" .style=${`--count:${count}`}>
    ${labels("queries", query)}${pointableGrid({ label: title, summary: reading, size: [count, count], pointed, point }, picture)}${labels("keys", key)}
    <div class="about unsaved">
      ${numberPicker(t`layer`, view.layers, layer, (layer) => ask(context, { layer }))}
      ${numberPicker(t`head`, view.heads, head, (head) => ask(context, { head }))}
      <p class="shaded ${summary.tokens?.is_text ? "" : "spaced"}" aria-hidden="true" translate="no">${shaded}</p>
      <output>${reading}</output>
      <p class="help">${t`Each row is a token of the prompt, and shows how much it attends to itself and to each earlier token.`}</p>
      <div class="key"><i .style=${gradientOf(ramp)}></i><span>0</span><span>25%</span><span>100%</span></div>
    </div>
    ${saveButton(context, { title, summary: reading, table })}
  </figure>`;
}

export function largestLogit(context: Context, chart: Chart | undefined): TemplateResult {
  const values = chart?.series.map(
    (series) =>
      html`<span>${badge(lookOf(context.shown.runs?.[series.run], series.run))}<b>${showNumber(readSeries(context, series)[1], 3)}</b></span>`,
  );
  return html`<figure class="logit">
    <figcaption><span>${titleTerm("attention logit", t`Largest attention logit`)}</span><span class="values">${values}</span></figcaption>
    ${chartView(context, chart, "logit", t`Largest attention logit`)}
  </figure>`;
}
