// A setting's measured effect: a row for each of its values.

import { html, nothing, type TemplateResult } from "lit-html";
import { showBytes, showNumber } from "../display/format.js";
import { describe as wordingOf } from "../engine/errors.js";
import { phrase, say, t } from "../engine/language.js";
import type { Markup } from "../state/context.js";
import type { Effect } from "../worker/trial.js";
import { measurementsOf } from "./measurements.js";
import type { Scope } from "./scope.js";
import { showTime, valueName } from "./words.js";

/** An error's bar runs over these many powers of ten, up to 1. */
const DECADES = 9;

interface Column {
  title: string;
  show(effect: Effect): unknown;
}

function errorBar({ error }: Effect): unknown {
  if (error === undefined) return t`diverged`;
  const share = Math.max(0, Math.min(1, 1 + Math.log10(error) / DECADES));
  const digits = error ? error.toExponential(1).replace("-", "−") : 0;
  return html`<span class="error-bar" .style=${`--share:${share}`}>${digits}</span>`;
}

const COLUMNS: Column[] = [
  { title: phrase("Drift"), show: errorBar },
  { title: phrase("Time"), show: ({ cost }) => cost && showTime(cost.ms) },
  {
    title: phrase("Dispatches"),
    show: ({ cost }) => cost && showNumber(cost.dispatches, cost.dispatches < 100 ? 2 : 3),
  },
];
const MOVED: Column = { title: phrase("Moved"), show: ({ cost }) => cost && showBytes(cost.bytesMoved) };
const HELD: Column = { title: phrase("Held"), show: ({ bytesHeld = 0 }) => showBytes(bytesHeld) };

export function effectTable(scope: Scope, key: string, values: unknown[]): Markup {
  const { context, inForce } = scope;
  if (!context.shown.runs?.length) return nothing;
  const columns = [...COLUMNS, key !== "device" && context.frame.training ? HELD : MOVED];
  const row = (value: unknown): TemplateResult => {
    const { value: effect, fault } = measurementsOf(context).of(scope, { ...inForce, [key]: value }) ?? {};
    const cells = effect
      ? columns.map(({ show }) => html`<td>${show(effect) ?? "–"}</td>`)
      : html`<td class="instead" colspan=${columns.length}>${fault ? wordingOf(fault).split(/ Use |(?<=。)/)[0] : t`measuring…`}</td>`;
    return html`<tr aria-current=${JSON.stringify(value) === JSON.stringify(inForce[key])}>
      <th scope="row">${valueName(key, value)}</th>${cells}</tr>`;
  };
  return html`<table class="effects" aria-label=${t`Measured effect of ${key}`}>
    <thead><tr><td></td>${columns.map(({ title }) => html`<th scope="col">${say(title)}</th>`)}</tr></thead>
    <tbody>${values.map(row)}</tbody>
  </table>`;
}
