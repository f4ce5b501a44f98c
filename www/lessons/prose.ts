// A lesson's text on the page. It only ever becomes text nodes.

import { html, type TemplateResult } from "lit-html";
import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Visit } from "./visit.js";

export function showValue(value: number | undefined, percent = false): string {
  if (value === undefined) return "…";
  if (percent && Number.isFinite(value)) return `${showNumber(100 * value, 3)}%`;
  return Number.isInteger(value) && value > 0 && value < 1e6 ? showCount(value) : showNumber(value);
}

/** One of a step's values. Infinity stands for a run that diverged, or for a step that the scene did not reach. */
export function showReading(visit: Visit | undefined, name: string, percent = false): string {
  const [value, reading] = [visit?.values?.get(name), visit?.step.values?.[name]];
  if (!visit || !reading || value === undefined || Number.isFinite(value)) return showValue(value, percent);
  const { read, over, at, settles_below, minus, per } = reading;
  if (read.startsWith("scene.")) return Number.isNaN(value) ? t`not set` : showValue(value);
  if (settles_below === undefined && read !== "diverged_at")
    return value === Infinity && typeof per !== "string" ? t`n/a (diverged)` : t`n/a`;
  if (minus !== undefined || per !== undefined) return t`n/a`;
  return t`more than ${showCount(over?.[1] ?? at ?? visit.scene.steps ?? 0)}`;
}

/** One line, with its code and its live numbers. */
export function inline(text: string, visit?: Visit): unknown[] {
  return text.split(/(`[^`]+`|\{\w+(?::%)?\})/).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const inside = piece.slice(1, -1);
    if (piece.startsWith("`")) return html`<code>${inside}</code>`;
    return html`<b class="live">${showReading(visit, inside.replace(":%", ""), inside.endsWith(":%"))}</b>`;
  });
}

export function paragraphs(text: string, visit?: Visit): TemplateResult[] {
  return text
    .split(/\n\s*\n/)
    .filter(Boolean)
    .map((paragraph) => html`<p>${inline(paragraph, visit)}</p>`);
}
