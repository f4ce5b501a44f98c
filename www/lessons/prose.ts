// A lesson's text on the page. It only ever becomes text nodes.

import { html, type TemplateResult } from "lit-html";
import { showCount, showNumber } from "../display/format.js";
import type { Values } from "../engine/lesson/steps.js";

export function showValue(value: number | undefined, percent = false): string {
  if (value === undefined) return "…";
  if (percent && Number.isFinite(value)) return `${showNumber(100 * value, 3)}%`;
  return Number.isInteger(value) && value > 0 && value < 1e6 ? showCount(value) : showNumber(value);
}

/** One line, with its code and its live numbers. */
export function inline(text: string, values?: Values): unknown[] {
  return text.split(/(`[^`]+`|\{\w+(?::%)?\})/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const inside = piece.slice(1, -1);
    if (piece.startsWith("`")) return html`<code>${inside}</code>`;
    return html`<b class="live">${showValue(values?.get(inside.replace(":%", "")), inside.endsWith(":%"))}</b>`;
  });
}

export function paragraphs(text: string, values?: Values): TemplateResult[] {
  return text
    .split(/\n\s*\n/)
    .filter(Boolean)
    .map((paragraph) => html`<p>${inline(paragraph, values)}</p>`);
}
