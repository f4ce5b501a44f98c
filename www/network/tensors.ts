// One tensor opened up: its weights, gradient, buffers and update side by side.

import { html, nothing, type TemplateResult } from "lit-html";
import { menu } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { byTouch } from "../display/touch.js";
import { marked, say, t } from "../engine/language.js";
import type { NetworkSummary, PanelView, TensorView } from "../generated/optiscope.js";
import { markAt, markCounts, markLayer, markLegend } from "../precision/cell-marks.js";
import type { Context, Markup } from "../state/context.js";
import { ARROWS, pixelOf } from "../views/gestures.js";
import { bufferTitle } from "../views/inspector.js";
import { lighting } from "../views/lighting.js";
import { symbolMarkup } from "../views/mathml.js";
import { saveButton } from "../views/save.js";
import { extremes } from "../views/summaries.js";
import type { Training } from "../worker/protocol.js";
import { heatmap, histogramHistory, type Mosaic, mosaicOf } from "./heatmap.js";

/** A cell's index in the whole tensor, such as `fc1.weight[3, 17]`. */
export function cellName(
  { name, shape }: NetworkSummary["tensors"][number],
  { grid, gaps }: TensorView,
  cell: number,
): string {
  const rowLength = shape.slice(shape.length > 1 ? 1 : 0).reduce((product, side) => product * side);
  let position = Math.floor(cell / grid[1]) * gaps[0] * rowLength + (cell % grid[1]) * gaps[1];
  const indices = shape.toReversed().map((side) => {
    const index = position % side;
    position = Math.floor(position / side);
    return index;
  });
  return `${name}[${indices.reverse().join(", ")}]`;
}

function titleOf({ catalog: { slots } }: Context, { slot, buffer }: PanelView): [symbol: string, name: string] {
  const common: Record<number, [string, string]> = {
    [slots.parameter]: ["θ", t`weights`],
    [slots.gradient]: ["g", t`gradient`],
    [slots.ema]: ["θ_ema", t`average`],
  };
  return buffer ? [buffer[1], buffer[0]] : (common[slot ?? -1] ?? ["Δθ", t`update`]);
}

function panelSummary(context: Context, panel: PanelView): string {
  const { values } = panel;
  const [least, greatest] = extremes(values);
  const typical = showNumber(Math.sqrt(values.reduce((sum, value) => sum + value * value, 0) / values.length));
  return t`${titleOf(context, panel)[1]}: least ${least}, greatest ${greatest}, root mean square ${typical}.`;
}

function cellGestures(context: Context, mosaic: Mosaic, chosen: number) {
  const cellUnder = (event: MouseEvent) => {
    const box = event.currentTarget as Element;
    const [x, y] = pixelOf(event, box);
    const within = (at: number, whole: number, cells: number) =>
      Math.max(0, Math.min(cells - 1, Math.floor((at / whole) * cells)));
    return mosaic.cellAt(within(x, box.clientWidth, mosaic.size[0]), within(y, box.clientHeight, mosaic.size[1]));
  };
  return {
    move: (event: PointerEvent) => context.glance({ hoveredCell: cellUnder(event) }),
    leave: () => context.glance({ hoveredCell: undefined }),
    click: (event: MouseEvent) => context.look({ cell: cellUnder(event) ?? chosen }),
    key(event: KeyboardEvent) {
      const way = ARROWS[event.key];
      if (!way) return;
      event.preventDefault();
      const [x, y] = mosaic.placeOf(context.view.cell);
      // A second try steps over the gap between two tiles.
      const tries = [1, 2].map((far) => [x + far * way[0], y + far * way[1]] as const);
      const inside = tries.filter(([x, y]) => x >= 0 && y >= 0 && x < mosaic.size[0] && y < mosaic.size[1]);
      context.look({
        cell: inside.map((place) => mosaic.cellAt(...place)).find((cell) => cell !== undefined) ?? chosen,
      });
    },
  };
}

function panelFigure(context: Context, view: TensorView, panel: PanelView, ofWeights: Mosaic): TemplateResult {
  const { dark, hoveredCell = view.cell } = context.view;
  // State of another shape, such as one value for each row, has no cell for a weight.
  const hasCells = String(panel.grid) === String(view.grid);
  const mosaic = hasCells ? ofWeights : mosaicOf(panel, undefined);
  const [symbol, name] = titleOf(context, panel);
  const light = panel.slot == null ? undefined : lighting(context, panel.slot);
  const [picture, key] = heatmap(panel, mosaic, dark);
  const on = cellGestures(context, mosaic, view.cell);
  const [width, height] = mosaic.size;
  const rounding = context.frame.training?.rounding;
  const marks = rounding?.buffers.find(({ slot }) => slot === panel.slot);
  const mark = (cell: number, kind: string) => {
    const [x, y] = mosaic.placeOf(cell);
    return html`<i class=${kind} .style=${`left:${(100 * x) / width}%;top:${(100 * y) / height}%;width:${100 / width}%;height:${100 / height}%`}></i>`;
  };
  const ratio = `aspect-ratio:${Math.max(1, Math.min(3, width / height))}`;
  const whole =
    () => html`<output>${panel.values.length === 1 ? showNumber(panel.values[0] ?? NaN) : panel.grid.join(" × ")}</output>
    <div class="cells" role="img" aria-label=${panelSummary(context, panel)} .style=${ratio}>${picture}</div>`;
  const cells =
    () => html`<output>${showNumber(panel.values[hoveredCell] ?? NaN)}${rounding && marks ? markAt(rounding, marks, hoveredCell) : ""}</output>
    <div class="cells" tabindex="0" role="group" aria-label=${t`Heatmap of ${name}. Arrow keys choose a weight.`} aria-description=${panelSummary(context, panel)}
      .style=${ratio} @pointermove=${on.move} @pointerleave=${on.leave} @click=${on.click} @keydown=${on.key}>
      ${picture}${rounding && marks ? markLayer(context, rounding, marks, mosaic) : nothing}${mark(view.cell, "chosen")}${hoveredCell === view.cell ? nothing : mark(hoveredCell, "")}
    </div>`;
  return html`<figure class="panel ${light?.className}" title=${panel.buffer ? say(panel.buffer[2]) : nothing} @pointerenter=${light?.enter} @pointerleave=${light?.leave}>
    <figcaption>${panel.buffer ? bufferTitle(symbol, name) : html`<math>${symbolMarkup({ symbol })}</math> ${name}`}</figcaption>
    ${hasCells ? cells() : whole()}
    ${key}${histogramHistory(panel, view.steps, dark)}
    ${rounding && marks ? markCounts(rounding, marks) : nothing}
  </figure>`;
}

export function tensorPanels(context: Context, { summary, view, tensor, run, rounding }: Training): Markup {
  const spec = summary?.tensors[tensor];
  if (!summary || !spec || !view) return nothing;
  const choices = summary.tensors.map(({ name, shape }, index) => [index, `${name} (${shape.join(" × ")})`] as const);
  const mosaic = mosaicOf(view, spec.tile ?? undefined);
  const gap = view.gaps[0] * view.gaps[1];
  const thinned = gap > 1 ? [t`All show one weight in ${showCount(gap)}, evenly spaced.`] : [];
  const cell = html`<code>${cellName(spec, view, context.view.hoveredCell ?? view.cell)}</code>`;
  const told = [
    t`${choices[tensor]?.[1]} of ${context.frame.runs[run]?.label}, at step ${context.inspectedStep}.`,
    ...view.panels.map((panel) => panelSummary(context, panel)),
    ...thinned,
  ];
  return html`<section class="tensors" role="group" aria-label=${t`Tensor`}>
    <div class="heading">
      ${badge(lookOf(context.shown.runs?.[run], run))}
      ${menu(t`Tensor`, choices, tensor, (chosen) => context.look({ tensor: chosen, cell: 0, hoveredCell: undefined }))}
      <small>${marked`Values at ${cell}.`} <span class="unsaved">${byTouch() ? t`Tap a cell for its equations.` : t`Click a cell for its equations.`}</span></small>
    </div>
    <div class="panels">${view.panels.map((panel) => panelFigure(context, view, panel, mosaic))}</div>
    ${rounding ? markLegend(context, rounding) : nothing}
    <p class="help">${t`Under each colour bar: the histogram of its values, from step 0 to ${view.steps.at(-1)}.`} ${thinned}</p>
    ${saveButton(context, { title: t`${spec.name} and its buffers`, summary: told.join("\n"), tensor: spec.name })}
  </section>`;
}
