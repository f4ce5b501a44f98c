// The values of `expanded_x`, row by row, each in the colour of its expert.

import { html, nothing, type TemplateResult } from "lit-html";
import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Tensor } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import type { RoutedBatch } from "./batch.js";
import { laneStyle, laneWith, tallyOf } from "./tally.js";

/** A longer list shows only its start, and so does a wider row. */
const [MOST_ROWS, FIRST_ROWS, MOST_COLUMNS] = [256, 16, 8];

export function expandedRows(context: Context, { data, shape }: Tensor, batch: RoutedBatch): TemplateResult {
  const { pointed, dark } = context.view;
  const [width, tally] = [shape.at(-1) ?? 1, tallyOf(batch)];
  const length = batch.rows > MOST_ROWS ? FIRST_ROWS : batch.rows;
  const texts = Array.from({ length }, (_, row) => {
    const first = data.slice(row * width, row * width + Math.min(width, MOST_COLUMNS));
    return [...Array.from(first, (value) => showNumber(value)), ...(width > MOST_COLUMNS ? ["…"] : [])].join(", ");
  });
  const slots = Array<number | undefined>(length);
  batch.expanded_row_idx.forEach((row, slot) => {
    if (row >= 0 && row < length) slots[row] = slot;
  });
  const entry = (text: string, row: number) => {
    const slot = slots[row];
    const isPadding = slot === undefined;
    const expert = isPadding ? Math.floor(row / batch.capacity) : (batch.expert_idx[slot] ?? 0);
    const own = isPadding ? { padding: expert, expert } : { slot, token: Math.floor(slot / batch.choices), expert };
    const lit = pointed && own[pointed.kind as keyof typeof own] === pointed.index;
    return html`<span class="${isPadding ? "padded" : ""} ${lit ? "lit" : ""}" role="listitem"
      .style=${laneStyle(tally, laneWith(tally, expert), dark)}
      data-point=${isPadding ? `padding ${expert}` : `slot ${slot}`} tabindex=${row ? -1 : 0}>${text}</span>`;
  };
  const digits = Math.max(2, ...texts.map((text) => 0.8 * text.length));
  return html`<div class="vectors" role="list" aria-label="expanded_x" .style=${`--digits:${digits}`}>${texts.map(entry)}</div>
    ${length < batch.rows ? html`<p class="help">${t`…and ${showCount(batch.rows - length)} more.`}</p>` : nothing}`;
}
