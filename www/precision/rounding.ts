// What one update computed, and what a 16-bit format kept of it.

import { html, nothing, type TemplateResult } from "lit-html";
import { titleTerm } from "../controls/term.js";
import { showCount, showNumber } from "../display/format.js";
import { say, t } from "../engine/language.js";
import type { BufferMarks, CellRounding, RoundingView } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { lighting } from "../views/lighting.js";
import { symbolMarkup } from "../views/mathml.js";
import { emulationNote, MARKS, markName, markSwatch } from "./marks.js";

function row(context: Context, buffer: BufferMarks, cell: CellRounding, weight: number | undefined): TemplateResult {
  const light = lighting(context, buffer.slot);
  const { before, exact, stored, mark } = cell;
  const changed = Number.isNaN(before)
    ? ""
    : t`Changed by ${showNumber(stored - before)}, for ${showNumber(exact - before)}`;
  return html`<tr class=${light.className} title=${changed || nothing} @pointerenter=${light.enter} @pointerleave=${light.leave}>
    <th scope="row"><span class="unseen">${buffer.symbol} ${weight === undefined ? "" : "xy"[weight]}</span>
      <math aria-hidden="true">${symbolMarkup({ symbol: buffer.symbol, weight })}</math></th>
    <td>${showNumber(exact, 6)}</td><td>${showNumber(stored, 6)}</td>
    <td>${MARKS[mark] ? html`${markSwatch(mark)}${markName(mark)}` : html`<small>${buffer.dtype}</small>`}</td>
  </tr>`;
}

function story({ dtype, master_weights, stochastic, fused, loss_scale, skipped, taken }: RoundingView): string {
  const way = stochastic ? t`up or down at random` : t`to nearest`;
  const stored = fused
    ? t`Results are rounded ${way}, once, as the kernel stores them.`
    : t`Results are rounded ${way}, after every operator.`;
  const sentences = [
    master_weights
      ? t`Gradients and the model's weights are ${dtype}. The update works on f32 master weights.`
      : stored,
    loss_scale != null &&
      t`The gradient is held multiplied by ${loss_scale < 1 ? showNumber(loss_scale) : showCount(loss_scale)}.`,
    skipped &&
      (taken ? t`That overflows, so this step was skipped.` : t`That overflows, so this step will be skipped.`),
  ];
  return sentences.filter(Boolean).join(" ");
}

/** Of x and y on a surface, and of the chosen cell in a network. */
export function roundingSection(context: Context, view: RoundingView): TemplateResult {
  const cells = view.buffers.flatMap((buffer) => buffer.cells);
  const single = cells.length === view.buffers.length;
  const meanings = view.legend.map((mark) => {
    const count = cells.filter((cell) => cell.mark === mark).length;
    return MARKS[mark] && count
      ? html`<li>${markSwatch(mark)}${single ? "" : `${count} `}${markName(mark)}: ${say(MARKS[mark].meaning)}</li>`
      : nothing;
  });
  return html`<section class="rounding" role="group" aria-label=${t`Rounding`}>
    <h2>${titleTerm("precision underflow", t`Stored in ${view.dtype}`)} <small>${view.taken ? t`at step ${view.step}` : t`predicted for step ${view.step}`}</small></h2>
    <p class="help">${story(view)}</p>
    <table>
      <thead><tr><td></td><th scope="col">${t`In f32`}</th><th scope="col">${t`Stored`}</th><td></td></tr></thead>
      <tbody>${view.buffers.map((buffer) => buffer.cells.map((cell, axis) => row(context, buffer, cell, single ? undefined : axis)))}</tbody>
    </table>
    <ul class="mark-counts">${meanings}</ul>
    ${emulationNote(view)}
  </section>`;
}
