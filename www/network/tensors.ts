// One tensor opened up: its weights, gradient, buffers and update side by side.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { leadTo, rootOf } from "../controls/signposts.js";
import { term, titleTerm } from "../controls/term.js";
import { showBytes, showCount, showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { byTouch } from "../display/touch.js";
import { marked, t } from "../engine/language.js";
import type { PanelView, TensorSummary, TensorView } from "../generated/optiscope.js";
import { markAt, markCounts, markLayer, markLegend } from "../precision/cell-marks.js";
import type { Context, Markup } from "../state/context.js";
import { bufferTitle } from "../views/inspector.js";
import { lighting } from "../views/lighting.js";
import { symbolMarkup } from "../views/mathml.js";
import { type Cell, saveButton } from "../views/save.js";
import { extremes } from "../views/summaries.js";
import type { Training } from "../worker/protocol.js";
import { cellGestures, cellMark, cellName } from "./cells.js";
import { heatmap, histogramHistory, type Mosaic, mosaicOf } from "./heatmap.js";
import { weightUpdate } from "./inspector.js";

/** The heatmap that was last tapped while the inspector was out of sight. The equations then follow its row. */
const tappedOf = perSession((): { panel?: number } => ({}));

/** Call on a click in the heatmap `panel`. */
function showEquationsUnder(context: Context, panel: number, event: Event): void {
  const root = rootOf(event);
  const [here, inspector] = [event.currentTarget as Element, root.querySelector(".inspector > .update")];
  const top = inspector?.getBoundingClientRect().top ?? 0;
  const isFarBelow = top > Math.max(innerHeight, here.getBoundingClientRect().bottom);
  tappedOf(context).panel = isFarBelow ? panel : undefined;
  if (isFarBelow) leadTo(context, root, ".panels > .update");
}

const ratioOf = ({ size: [width, height] }: Mosaic) => `aspect-ratio:${Math.max(1, Math.min(3, width / height))}`;

function titleOf(
  { catalog: { slots } }: Context,
  { slot, buffer }: PanelView,
): [symbol: string, name: string, id?: string] {
  const common: Record<number, [string, string, string]> = {
    [slots.parameter]: ["θ", t`weights`, "weight"],
    [slots.gradient]: ["g", t`gradient`, "gradient"],
    [slots.ema]: ["θ_ema", t`average`, "weight-average"],
  };
  return buffer ? [buffer[1], buffer[0]] : (common[slot ?? -1] ?? ["Δθ", t`update`, "update"]);
}

function panelSummary(context: Context, panel: PanelView): string {
  const { values } = panel;
  const [least, greatest] = extremes(values);
  const typical = showNumber(Math.sqrt(values.reduce((sum, value) => sum + value * value, 0) / values.length));
  return t`${titleOf(context, panel)[1]}: least ${least}, greatest ${greatest}, root mean square ${typical}.`;
}

/** A buffer that has a value for each weight, whose cells choose the weight to follow. */
function weightCells(
  context: Context,
  view: TensorView,
  panel: PanelView,
  mosaic: Mosaic,
  picture: unknown,
): TemplateResult {
  const { hoveredCell = view.cell } = context.view;
  const rounding = context.frame.training?.rounding;
  const marks = rounding?.buffers.find(({ slot }) => slot === panel.slot);
  const on = cellGestures(mosaic, context.view.cell, {
    point: (cell) => context.glance({ hoveredCell: cell }),
    choose: (cell = view.cell) => context.look({ cell }),
  });
  const click = (event: MouseEvent) => {
    on.click(event);
    showEquationsUnder(context, view.panels.indexOf(panel), event);
  };
  return html`<output>${showNumber(panel.values[hoveredCell] ?? NaN)}${rounding && marks ? markAt(rounding, marks, hoveredCell) : ""}</output>
    <div class="cells" tabindex="0" role="group" aria-label=${t`Heatmap of ${titleOf(context, panel)[1]}. Arrow keys choose a weight.`} aria-description=${panelSummary(context, panel)}
      .style=${ratioOf(mosaic)} @pointermove=${on.move} @pointerleave=${on.leave} @click=${click} @keydown=${on.key}>
      ${picture}${rounding && marks ? markLayer(context, rounding, marks, mosaic) : nothing}${cellMark(mosaic, view.cell, "chosen")}${hoveredCell === view.cell ? nothing : cellMark(mosaic, hoveredCell)}
    </div>`;
}

/** State of a shape of its own, such as one value for each row. It tells its size until a cell is pointed at. */
function stateCells(
  context: Context,
  panel: PanelView,
  [mosaic, ofWeights]: [Mosaic, Mosaic],
  picture: unknown,
): TemplateResult {
  const { slot, shape, values, bytes } = panel;
  const { stateCell } = context.view;
  const cell = stateCell && stateCell.slot === slot && stateCell.cell < values.length ? stateCell.cell : undefined;
  const point = (cell?: number) => context.glance({ stateCell: cell === undefined ? undefined : { slot, cell } });
  const on = cellGestures(mosaic, cell ?? 0, { point, choose: point });
  const size =
    values.length === 1
      ? showNumber(values[0] ?? NaN)
      : [shape.join("×"), ...(bytes ? [showBytes(bytes)] : [])].join(", ");
  const [width, height] = mosaic.size;
  const form = height === 1 ? "one-row" : width === 1 ? "one-column" : "";
  return html`<output>${cell === undefined ? size : `${cellName({ name: "", shape }, panel, cell)} ${showNumber(values[cell] ?? NaN, 3)}`}</output>
    <div class="state ${form}" .style=${ratioOf(form ? ofWeights : mosaic)}>
      <div class="cells" tabindex="0" role="group" aria-label=${t`Heatmap of ${titleOf(context, panel)[1]}. Arrow keys choose an entry.`} aria-description=${panelSummary(context, panel)}
        @pointermove=${on.move} @pointerleave=${on.leave} @blur=${() => point()} @click=${on.click} @keydown=${on.key}>
        ${picture}${cell === undefined ? nothing : cellMark(mosaic, cell)}
      </div>
    </div>`;
}

function panelFigure(context: Context, view: TensorView, panel: PanelView, ofWeights: Mosaic): TemplateResult {
  const { dark } = context.view;
  const mosaic = panel.per_weight ? ofWeights : mosaicOf(panel, undefined);
  const [symbol, name, id = ""] = titleOf(context, panel);
  const light = panel.slot == null ? undefined : lighting(context, panel.slot);
  const [picture, key] = heatmap(panel, mosaic, dark);
  const rounding = context.frame.training?.rounding;
  const marks = rounding?.buffers.find(({ slot }) => slot === panel.slot);
  return html`<figure class="panel ${light?.className}" @pointerenter=${light?.enter} @pointerleave=${light?.leave}>
    <figcaption>${panel.buffer ? bufferTitle(symbol, name, panel.buffer[2]) : html`<math>${symbolMarkup({ symbol })}</math> ${term(id, name)}`}</figcaption>
    ${panel.per_weight ? weightCells(context, view, panel, mosaic, picture) : stateCells(context, panel, [mosaic, ofWeights], picture)}
    ${key}${histogramHistory(panel, view.steps, dark)}
    ${rounding && marks ? markCounts(rounding, marks) : nothing}
  </figure>`;
}

function sampleRows({ shape }: TensorSummary, view: TensorView, names: (panel: PanelView) => string): Cell[][] {
  const panels = view.panels.filter(({ per_weight }) => per_weight);
  const row = (_: unknown, cell: number) => [
    cellName({ name: "", shape }, view, cell),
    ...panels.map(({ values }) => values[cell]),
  ];
  return [["", ...panels.map(names)], ...Array.from({ length: view.grid[0] * view.grid[1] }, row)];
}

export function tensorPanels(context: Context, training: Training): Markup {
  const { summary, view, tensor, run, rounding } = training;
  const spec = summary?.tensors[tensor];
  if (!summary || !spec || !view) return nothing;
  const shape = spec.shape.join(" × ");
  const mosaic = mosaicOf(view, spec.tile ?? undefined);
  const gap = view.gaps[0] * view.gaps[1];
  const thinned = gap > 1 ? [t`Each heatmap shows one weight in ${showCount(gap)}, evenly spaced.`] : [];
  const cell = html`<code>${cellName({ ...spec, name: "" }, view, context.view.hoveredCell ?? view.cell)}</code>`;
  const isRecorded = context.frame.cursor !== undefined;
  const hint = byTouch() ? t`Tap a cell for its equations.` : t`Click a cell for its equations.`;
  // Only an experiment has whole tensors to make a table of.
  const tabled = isRecorded
    ? { table: () => sampleRows(spec, view, (panel) => titleOf(context, panel)[1]) }
    : { tensor: spec.name };
  const told = [
    t`${`${spec.name} (${shape})`} of ${context.frame.runs[run]?.label}, at step ${context.inspectedStep}.`,
    ...view.panels.map((panel) => panelSummary(context, panel)),
    ...thinned,
  ];
  const withEquations = (panel: PanelView, at: number) =>
    html`${panelFigure(context, view, panel, mosaic)}${at === tappedOf(context).panel && !isRecorded ? weightUpdate(context, training) : nothing}`;
  return html`<section class="tensors" role="group" aria-label=${t`Tensor`}>
    <div class="heading">
      ${badge(lookOf(context.shown.runs?.[run], run))}
      <h2>${titleTerm("tensor heatmap", html`<code>${spec.name}</code>`)} <small>${shape}</small></h2>
      <small>${marked`Values at ${cell}.`} ${isRecorded ? t`A sample, from step ${context.inspectedStep}.` : html`<span class="unsaved">${hint}</span>`}</small>
    </div>
    <div class="panels">${view.panels.map(withEquations)}</div>
    ${rounding ? markLegend(context, rounding) : nothing}
    <p class="help">${t`Under each colour bar: the histogram of its values, from step 0 to ${view.steps.at(-1)}.`} ${thinned}</p>
    ${saveButton(context, { title: t`${spec.name} and its buffers`, summary: told.join("\n"), ...tabled })}
  </section>`;
}
