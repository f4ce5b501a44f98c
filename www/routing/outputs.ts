// What the operator returned.

import { html, nothing, type TemplateResult } from "lit-html";
import { showCount } from "../display/format.js";
import { t } from "../engine/language.js";
import type { RoutingReport } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { figures } from "./bars.js";
import { fateOf, lossWord, type RoutedBatch } from "./batch.js";
import { expandedRows } from "./expanded-rows.js";
import { pointing } from "./pointing.js";
import { laneStyle, laneWith, tallyOf } from "./tally.js";

/** A longer list shows only its start. */
const MOST_ENTRIES = 256;
const FIRST_ENTRIES = 16;

export function routingOutputs(context: Context, report: RoutingReport, batch: RoutedBatch): TemplateResult {
  const { pointed, dark } = context.view;
  const { expanded_x, expert_tokens: counts } = report.outputs;
  const tally = tallyOf(batch);
  const on = pointing(context);
  const entries = (name: string, values: ArrayLike<number>, kind: "slot" | "expert") => {
    const entry = (_: unknown, index: number) => {
      const expert = kind === "slot" ? (batch.expert_idx[index] ?? 0) : index;
      const own = kind === "slot" ? { slot: index, token: Math.floor(index / batch.choices), expert } : { expert };
      const lit = pointed && own[pointed.kind as keyof typeof own] === pointed.index;
      return html`<span class="${kind === "slot" ? fateOf(batch, index) : ""} ${lit ? "lit" : ""}" role="listitem"
        .style=${laneStyle(tally, laneWith(tally, expert), dark)} data-point="${kind} ${index}"
        tabindex=${index ? -1 : 0}>${String(values[index]).replace("-", "−")}</span>`;
    };
    // So that the entries stand in columns, and stay put as they change.
    const digits = Math.max(2, String(Math.max(batch.rows, tally.slots)).length);
    const length = values.length > MOST_ENTRIES ? FIRST_ENTRIES : values.length;
    return html`<div class="entries" role="list" aria-label=${name} .style=${`--digits:${digits}`}>${Array.from({ length }, entry)}</div>
      ${length < values.length ? html`<p class="help">${t`…and ${showCount(values.length - length)} more.`}</p>` : nothing}`;
  };
  return html`<section class="outputs"
    @pointerover=${on.over} @pointerleave=${on.out} @focusin=${on.over} @focusout=${on.out} @keydown=${on.key}>
    <h2><code>moe_init_routing_v2</code></h2>
    ${figures([
      [showCount(tally.slots), t`slots`],
      [showCount(tally.kept), t`routed`],
      [showCount(tally.slots - tally.kept), lossWord(batch)],
      [showCount(batch.rows - tally.kept), t`padding`],
    ])}
    <div class="output">
      <h3><code>expanded_x</code> <small>${expanded_x.shape.join(" × ")}${"x" in context.shown.problem ? nothing : html`, ${t`with each token's number as x`}`}</small></h3>
      ${expandedRows(context, expanded_x, batch)}
    </div>
    <div class="output">
    <h3><code>expanded_row_idx</code> <small>${t`the row of each slot, by token and then choice`}</small></h3>
    ${entries("expanded_row_idx", batch.expanded_row_idx, "slot")}
    </div>
    <div class="output">
    <h3><code>expert_tokens</code> <small>${counts ? t`before anything is dropped or cut` : t`not asked for, so null`}</small></h3>
    ${entries("expert_tokens", counts?.data ?? [], "expert")}
    </div>
  </section>`;
}
