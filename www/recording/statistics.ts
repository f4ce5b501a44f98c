// The exact statistics of the open tensor's buffers, at one step.

import { html, nothing } from "lit-html";
import { titleTerm } from "../controls/term.js";
import { showCount, showNumber } from "../display/format.js";
import { marked, t } from "../engine/language.js";
import { named, placeOf } from "../engine/recording/steps.js";
import type { Recording } from "../engine/recording/types.js";
import type { Context, Markup } from "../state/context.js";
import type { Training } from "../worker/protocol.js";
import { stateOf } from "./tensors.js";

export function statisticsSection(context: Context, { tensors }: Recording, { summary, tensor }: Training): Markup {
  const name = summary?.tensors[tensor]?.name ?? "";
  const own = named(tensors, name);
  if (!own) return nothing;
  const at = placeOf(own.step, context.frame.step);
  const row = (buffer: string) => {
    const others = named(own.non_finite, buffer)?.[at] ?? NaN;
    if (Number.isNaN(others)) return nothing;
    const cells = [own.rms, own.mean, own.min, own.max].map(
      (all) => html`<td>${showNumber(all[buffer]?.[at] ?? NaN, 3)}</td>`,
    );
    return html`<tr><th scope="row"><code>${buffer}</code></th>
      ${others ? html`<td colspan="4">${t`${showCount(others)} are not finite`}</td>` : cells}</tr>`;
  };
  return html`<section class="statistics" role="group" aria-label=${t`Statistics`}>
    <h2>${titleTerm("step rms", t`Step ${own.step[at]}`)} <small>${marked`over all of ${html`<code>${name}</code>`}`}</small></h2>
    <table><thead><tr><td></td>${["RMS", t`mean`, t`least`, t`greatest`].map((head) => html`<th scope="col">${head}</th>`)}</tr></thead>
      <tbody>${["param", "grad", ...stateOf(own), "update"].map(row)}</tbody></table>
  </section>`;
}
