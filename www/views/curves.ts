// Every run's loss, with its learning rate underneath.

import { html, nothing, type TemplateResult } from "lit-html";
import { comparing } from "../controls/compare-entry.js";
import { titleTerm } from "../controls/term.js";
import { segmented } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import type { Chart, Part, Series } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import type { Shows } from "../state/kinds.js";
import type { Landscape } from "../worker/protocol.js";
import { chartView, readSeries } from "./chart.js";

export function legendButton(context: Context, run: number, part: Part, value: string): TemplateResult {
  const report = context.frame.runs[run];
  const look = lookOf(context.shown.runs?.[run], run);
  // With several seeds, the report is of the first alone.
  const stopped =
    report?.diverged_at != null && !report.seeds?.[1] && (context.view.cursor ?? Infinity) >= report.diverged_at;
  return html`<button type="button" aria-pressed=${run === context.inspected && part === "main"}
    @click=${() => context.look({ selected: run })}>
    ${badge({ ...look, className: `${look.className} ${part}` })}<span>${report?.label}${part === "ema" ? ` ${t`average`}` : ""}</span>
    <b>${stopped ? t`diverged at ${report.diverged_at}` : value}</b>
  </button>`;
}

/** Explains the ticks along the top of a loss chart. */
export function skipKey({ frame }: Context): Markup {
  const scaled = frame.runs.filter(({ metrics }) => metrics.loss_scale);
  const counts = scaled.map(
    ({ label, metrics }) =>
      t`${metrics.skipped_steps} in ${label} (scale now ${showNumber(metrics.loss_scale ?? 1, 6)})`,
  );
  return counts.length
    ? html`<p class="help skips">${t`Ticks at the top mark steps skipped by loss scaling: ${counts.join(", ")}.`}</p>`
    : nothing;
}

export function scaleSwitch(context: Context): TemplateResult {
  const scales = [[true, t`Log`] as const, [false, t`Linear`] as const];
  return segmented(t`Loss scale`, scales, context.view.logLoss, (logLoss) => context.look({ logLoss }));
}

/** Shown once some run's rate may vary. */
export function rateChart(context: Context, lr: Chart | undefined): Markup {
  if (!lr?.series.length && !context.shown.runs?.some((run) => run.schedule || run.changes?.length)) return nothing;
  const rate = lr?.series.find(({ run }) => run === context.inspected) ?? lr?.series[0];
  const now = rate ? readSeries(context, rate)[1] : NaN;
  return html`<div class="heading"><h2>${titleTerm("learning-rate schedule", t`Learning rate`)}</h2>
      <small>${rate && Number.isFinite(now) ? `${context.frame.runs[rate.run]?.label} ${showNumber(now)}` : ""}</small></div>
    ${chartView(context, lr, "lr", t`Learning rate`)}`;
}

/** `key` explains the picture above. */
export function curves(
  context: Context,
  { loss, lr }: Pick<Landscape, "loss" | "lr">,
  shows: Shows,
  key?: unknown,
): TemplateResult {
  const { view } = context;
  const legend = () =>
    loss?.series
      .filter(({ part }) => part === "main" || part === "ema")
      .map((series) => legendButton(context, series.run, series.part, showNumber(readSeries(context, series)[1], 3)));
  const earlier = view.ghostOn(context.shown)?.loss?.series;
  const longest = loss?.series.reduce<Series | undefined>(
    (a, b) => (a && a.samples.length >= b.samples.length ? a : b),
    undefined,
  );
  return html`<section class="curves" role="group" aria-label=${t`Curves`}>${key}
    <div class="heading">
      <h2>${titleTerm("loss", t`Loss`)}${view.cursor !== undefined && longest ? html` <small>${t`at step ${readSeries(context, longest)[0]}`}</small>` : nothing}</h2>
      ${view.logLoss && loss && !loss.backdrop.y.log ? html`<small>${t`Linear, as the loss goes below zero`}</small>` : nothing}
      ${earlier ? html`<small><i class="swatch earlier"></i>${t`before the device change`}</small>` : nothing}
      ${scaleSwitch(context)}
    </div>
    <div class="legend">${context.paced(legend)}</div>
    ${context.smooth((newest) => chartView(newest, loss && (newest.frame.landscape ?? newest.frame.training)?.loss, "loss", t`Loss`, earlier))}${skipKey(context)}
    ${context.paced(() => [rateChart(context, lr), shows("results") ? comparing(context)?.resultsTable(context) : nothing])}
  </section>`;
}
