// The candidates that tuning timed, and the one that it kept.

import { html, nothing, type TemplateResult } from "lit-html";
import { t } from "../../engine/language.js";
import type { Candidate, Contest } from "../../generated/optiscope.js";
import type { Context, Markup } from "../../state/context.js";
import { showTime } from "../words.js";
import { Measurement, subjectOf, timeBar } from "./exhibit.js";

/** What it finds reaches the page with the next experiment. */
const tuning = new Measurement("tune", () => "");

function table({ candidates, chosen, cost_ms }: Contest): TemplateResult {
  const varies = (key: "fused" | "tile") => new Set(candidates.map(({ variant }) => variant[key])).size > 1;
  const longest = Math.max(...candidates.map(({ ms }) => ms));
  const row = ({ variant: { fused, workgroup, tile }, ms, dispatches, allowed }: Candidate, at: number) => {
    const sizes = varies("tile") ? `${workgroup}, ${tile} × ${tile}` : workgroup;
    return html`<tr aria-current=${at === chosen}>
      <th scope="row">${varies("fused") ? (fused ? t`Fused` : t`Unfused`) : sizes}
        ${allowed ? nothing : html`<small>${t`ruled out`}</small>`}</th>
      <td class="time">${timeBar(ms, longest)}</td><td>${dispatches}</td>
    </tr>`;
  };
  const ruledOut = t`While deterministic is on, a candidate that may change the result is ruled out.`;
  return html`<table class="effects">
      <thead><tr><th scope="col" class="names">${varies("fused") ? t`Update` : varies("tile") ? t`Group, tile` : t`Workgroup`}</th><th scope="col" class="time">${t`Each step`}</th><th scope="col">${t`Dispatches`}</th></tr></thead>
      <tbody>${candidates.map(row)}</tbody>
    </table>
    <p class="help">${t`Tuning took ${showTime(cost_ms)}.`} ${candidates.every(({ allowed }) => allowed) ? nothing : ruledOut}</p>`;
}

export function tuningExhibit(context: Context): Markup {
  const { onGpu, settings, report } = subjectOf(context);
  const { aoe_tune_mode: mode = "off", aoe_job_type: job } = settings;
  if (mode === "off" || !report?.choices) return nothing;
  if (!onGpu && job !== "1")
    return html`<p class="help">${t`The CPU has no workgroups, so job type 2 has nothing to tune here. Try job type 1.`}</p>`;
  const contest = report.choices.tuning;
  const restart = () => context.edit(["device"], context.session.draft?.device);
  return html`<div class="kernels" role="group" aria-label=${t`Tuning`}>
    ${tuning.heading(context, job === "1" ? t`Tuning fusion` : t`Tuning workgroups`, contest ? t`Tune again` : t`Tune now`, restart)}
    ${
      contest
        ? table(contest)
        : html`<p class="help">${t`Nothing has been tuned for this model yet, so it runs as its settings say.`}</p>`
    }
  </div>`;
}
