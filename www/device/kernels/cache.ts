// The kernel cache: this experiment's hits and misses, and a workload that makes it thrash.

import { html, nothing, type TemplateResult } from "lit-html";
import { showCount } from "../../display/format.js";
import { t } from "../../engine/language.js";
import type { Cycle } from "../../generated/optiscope.js";
import type { Context, Markup } from "../../state/context.js";
import { showTime } from "../words.js";
import { Measurement, subjectOf } from "./exhibit.js";

const cycling = new Measurement("cycleShapes", (context) => {
  const { settings, report } = subjectOf(context);
  return [settings.device, settings.dtype, report?.cache.length];
});

/** A cell for each request, lettered by its shape, in a group for each round. */
function cycleView({ shapes, hits, counts, ms }: Cycle): TemplateResult {
  const rounds = Array.from({ length: hits.length / shapes }, (_, round) =>
    hits.slice(round * shapes).slice(0, shapes),
  );
  const summary = [
    showCount(counts.hits, "hit"),
    showCount(counts.misses, "miss", "misses"),
    showCount(counts.evictions, "eviction"),
  ];
  const cell = (hit: boolean, at: number) => html`<i class=${hit ? "hit" : "miss"}>${String.fromCharCode(65 + at)}</i>`;
  return html`<li>
    <p><b>${showCount(shapes, "shape")}:</b> ${t`${summary.join(", ")}; ${showTime(ms)} a call`}</p>
    <div class="requests" aria-hidden="true">${rounds.map((round) => html`<span>${round.map(cell)}</span>`)}</div>
  </li>`;
}

export function cacheExhibit(context: Context): Markup {
  const { onGpu, report } = subjectOf(context);
  if (!report) return nothing;
  const { global, length, counts } = report.cache;
  const found = cycling.result(context);
  const tally = [
    [t`Hits`, counts.hits],
    [t`Misses`, counts.misses],
    [t`Evictions`, counts.evictions],
    [t`Held`, counts.held],
  ] as const;
  const most = onGpu ? showCount(length, "pipeline") : showCount(length, "convolution plan");
  return html`<div class="kernels" role="group" aria-label=${t`Kernel cache`}>
    ${cycling.heading(context, t`The kernel cache`, t`Make it thrash`)}
    <p class="help">${global ? t`It keeps up to ${most}, shared by every experiment.` : t`It keeps up to ${most}, for this experiment alone.`}</p>
    <dl class="tally">
      ${tally.map(([name, count]) => html`<div><dt>${name}</dt><dd>${showCount(count)}</dd></div>`)}
    </dl>
    ${
      found
        ? html`<p class="help">${t`Convolutions of several shapes take turns in a cache of ${found.length}.`}
            ${found.length ? t`If there is one more shape than the cache holds, each kernel is evicted just before it is needed again.` : nothing}</p>
          <ul class="cycles">${found.cycles.map(cycleView)}</ul>
          <p class="requests outcomes"><i class="hit"></i> ${t`hit`} <i class="miss"></i> ${t`miss`}</p>`
        : nothing
    }
  </div>`;
}
