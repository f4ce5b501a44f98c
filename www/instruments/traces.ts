// The instruments that are a curve over the steps.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { titleTerm } from "../controls/term.js";
import { showCount, showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import type { Chart, Part } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { chartView, readSeries } from "../views/chart.js";
import type { Trace } from "../worker/instruments.js";
import { apart } from "./apart.js";

/** While the other charts are not against steps, these have a cursor of their own. */
const ownAxisOf = perSession(() => ({ across: undefined, cursor: undefined }));

const TERMS: Record<Trace, string> = {
  sharpness: "sharpness curvature",
  grad_norm: "gradient norm",
  noise_scale: "noise-scale",
};

function helpOf({ frame }: Context, name: Trace, chart: Chart | undefined, gap: number): string {
  const has = (run: number, part: Part) => chart?.series.some((it) => it.run === run && it.part === part);
  if (name === "noise_scale") {
    const batch = showCount(frame.training?.summary?.batch ?? 0);
    return t`The batch size at which a gradient has as much noise as signal. Much larger batches save few steps. The batch size here is ${batch}.`;
  }
  if (name === "grad_norm") {
    const sampled = gap > 1 ? ` ${t`One step in ${showCount(gap)} is measured.`}` : "";
    return (
      t`The size of each batch's gradient, before clipping. Ticks at the top mark the steps that were clipped.` +
      sampled
    );
  }
  const unknown = frame.runs.filter((_, run) => has(run, "main") && !has(run, "limit")).map(({ label }) => label);
  const note = unknown.length ? ` ${t`No limit is known for ${unknown.join(", ")}.`}` : "";
  return (
    t`The loss's largest curvature, rescaled as an adaptive rule sees it. Above the dashed limit, each step overshoots more than the last.` +
    note
  );
}

export function traceCard(
  shared: Context,
  name: Trace,
  title: string,
  chart: Chart | undefined,
  gap: number,
): TemplateResult {
  const context = shared.view.across ? apart(shared, ownAxisOf(shared)) : shared;
  const values = context.frame.runs.map(({ label }, run) => {
    const [main, limit, clipped] = (["main", "limit", "skipped"] as const).map((part) =>
      chart?.series.find((it) => it.run === run && it.part === part),
    );
    if (!main) return nothing;
    const beside = limit
      ? `/ ${showNumber(readSeries(context, limit)[1], 3)}`
      : clipped && t`${showCount(clipped.samples.length / 2)} clipped`;
    return html`<span title=${label}>${badge(lookOf(context.shown.runs?.[run], run))}<b>${showNumber(readSeries(context, main)[1], 3)}</b>${beside}</span>`;
  });
  return html`<figure class="instrument">
    <figcaption><h3>${titleTerm(TERMS[name], title)}</h3><span class="values">${values}</span></figcaption>
    ${chartView(context, chart, name, title)}
    <p class="help">${helpOf(context, name, chart, gap)}</p>
  </figure>`;
}
