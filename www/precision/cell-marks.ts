// The marks on a tensor's heatmaps, with their counts and legend.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { showCount } from "../display/format.js";
import { say, t } from "../engine/language.js";
import type { BufferMarks, Mark, RoundingView } from "../generated/optiscope.js";
import type { Mosaic } from "../network/heatmap.js";
import type { Context, Markup } from "../state/context.js";
import { pixels } from "../views/pixels.js";
import { emulationNote, MARKS, markName, markSwatch } from "./marks.js";

/** The marks that each figure's reader has switched off, to see the values under them. */
const stateOf = perSession(() => ({ hidden: [] as Mark[] }));

export function markLayer(
  context: Context,
  { legend }: RoundingView,
  { marks }: BufferMarks,
  mosaic: Mosaic,
): TemplateResult {
  const { hidden } = stateOf(context);
  const colours = legend.map((mark) => (hidden.includes(mark) ? undefined : MARKS[mark]?.colour));
  return pixels(mosaic.size, [marks, hidden], (x, y) => colours[marks[mosaic.cellAt(x, y) ?? -1] ?? -1]);
}

export function markAt({ legend }: RoundingView, { marks }: BufferMarks, cell: number): string {
  const mark = legend[marks[cell] ?? -1];
  return mark && MARKS[mark] ? ` ${markName(mark)}` : "";
}

export function markCounts({ legend }: RoundingView, { counts }: BufferMarks): TemplateResult {
  const line = (mark: Mark, code: number): Markup =>
    MARKS[mark] && counts[code]
      ? html`<li>${markSwatch(mark)}${showCount(counts[code])} ${markName(mark)}</li>`
      : nothing;
  return html`<ul class="mark-counts">${legend.map(line)}</ul>`;
}

export function markLegend(context: Context, view: RoundingView): TemplateResult {
  const { hidden } = stateOf(context);
  const entry = (mark: Mark, code: number): Markup => {
    const toggle = () => {
      stateOf(context).hidden = hidden.includes(mark) ? hidden.filter((it) => it !== mark) : [...hidden, mark];
      context.glance();
    };
    const count = view.buffers.reduce((sum, { counts }) => sum + (counts[code] ?? 0), 0);
    if (!MARKS[mark]) return nothing;
    return html`<button type="button" aria-pressed=${!hidden.includes(mark)} title=${t`Each ${say(MARKS[mark].meaning)}. Click to show or hide these marks.`} @click=${toggle}>
      ${markSwatch(mark)}<b>${showCount(count)} ${markName(mark)}</b><span>${say(MARKS[mark].brief)}</span></button>`;
  };
  return html`<div class="mark-legend" role="group" aria-label=${t`Rounding marks`}>${view.legend.map(entry)}</div>${emulationNote(view)}`;
}
