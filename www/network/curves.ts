// Every run's loss and accuracy, against steps or what they cost.

import { html, nothing, type TemplateResult } from "lit-html";
import { term, titleTerm } from "../controls/term.js";
import { showCount, showNumber } from "../display/format.js";
import { say, t } from "../engine/language.js";
import type { Chart, Part } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import { chartView, readSeries } from "../views/chart.js";
import { legendButton, scaleSwitch, skipKey } from "../views/curves.js";
import type { Training } from "../worker/protocol.js";
import { acrossMenu } from "./across.js";

export function accuracyChart(context: Context, { summary }: Training): Markup {
  // Beside a text, what the model writes says more.
  if (!summary?.classes.length || summary.tokens?.is_text) return nothing;
  const chart = (newest: Context) => chartView(newest, newest.frame.training?.accuracy, "accuracy", t`Accuracy`);
  return html`<figure class="accuracy"><figcaption>${term("accuracy", t`Accuracy`)}</figcaption>${context.smooth(chart)}</figure>`;
}

/** The loss, with room for a smaller chart `beside` it and another `below`. */
export function trainingCurves(context: Context, training: Training, beside: Markup, below: Markup): TemplateResult {
  const { loss, accuracy, summary, positions } = training;
  const { view, frame } = context;
  const seeds = context.shown.seeds ?? 1;
  const read = (chart: Chart | undefined, run: number, part: Part) => {
    const series = chart?.series.find((one) => one.run === run && one.part === part);
    return series && readSeries(context, series)[1];
  };
  // At rest the legend has the whole split's scores, and else the curves' own.
  const atRest = view.cursor === undefined && frame.runs.every(({ metrics }) => metrics.test_loss != null);
  const sampled = summary && summary.test.y.length < summary.test.rows ? summary.test : undefined;
  const scores = (run: number, part: Part) => {
    const { test_loss, test_accuracy, ema_test_loss } = frame.runs[run]?.metrics ?? {};
    const result = seeds > 1 ? frame.results?.runs[run] : undefined;
    if (atRest && result && part === "main") return [result.loss.median, result.accuracy?.median];
    if (!atRest || result) return [read(loss, run, part), read(accuracy, run, part)];
    if (part === "main") return [test_loss, test_accuracy];
    // A report has no accuracy for the average, but its curve may have the very same.
    return [ema_test_loss, !sampled && when === frame.step ? read(accuracy, run, part) : undefined];
  };
  const entry = (run: number, part: Part) => {
    const [lost, right] = scores(run, part);
    if (lost == null && part === "ema") return nothing;
    const value = showNumber(lost ?? NaN, 3) + (right == null ? "" : ` · ${(100 * right).toFixed(1)}%`);
    const behind = positions.some(({ step }) => step > (positions[run]?.slowest ?? 0));
    const stopped = seeds > 1 && frame.results?.runs[run]?.diverged;
    const count = t`${stopped} of ${seeds} diverged`;
    const told = !stopped ? value : 2 * stopped >= seeds ? count : `${value}, ${count}`;
    return legendButton(context, run, part, behind ? t`${told}, catching up` : told);
  };
  const tested = loss?.series.filter(({ part }) => part === "main") ?? [];
  const when = Math.max(0, ...tested.map((series) => readSeries(context, series)[0] ?? 0));
  // Runs are at one step, but need not have spent the same on getting there.
  const step = atRest || view.across ? frame.step : when;
  const at = view.across && view.cursor !== undefined ? t`after ${view.across.moment(when)}` : t`at step ${step}`;
  const rows =
    sampled &&
    (atRest ? t`on all ${showCount(sampled.rows)} rows` : t`on a sample of ${showCount(sampled.y.length, "row")}`);
  return html`<section class="curves" role="group" aria-label=${t`Curves`}>
    <div class="heading">
      <h2>${titleTerm("test-loss", summary?.classes.length && !summary.tokens?.is_text ? t`Test loss and accuracy` : t`Test loss`)} <small>${at}${rows ? `, ${rows}` : nothing}${seeds > 1 ? `, ${t`median of ${showCount(seeds, "seed")}`}` : nothing}</small></h2>
      ${acrossMenu(context)}${scaleSwitch(context)}
    </div>
    <div class="legend">${frame.runs.map((_, run) => [entry(run, "main"), entry(run, "ema")])}</div>
    <div class="pair">
      <figure>${beside === nothing ? nothing : html`<figcaption>${t`Loss`}</figcaption>`}${context.smooth((newest) => chartView(newest, newest.frame.training?.loss, "loss", t`Loss`, view.across ? [] : view.earlier))}</figure>
      ${beside}
    </div>
    <p class="strokes help">
      ${view.across ? html`<span>${say(view.across.name)}</span>` : nothing}
      <span><i class="swatch"></i>${sampled ? t`test (a sample of ${showCount(sampled.y.length, "row")})` : t`test`}</span><span><i class="swatch train"></i>${t`training`}</span>
      ${seeds > 1 ? html`<span><i class="swatch band"></i>${t`range of ${showCount(seeds, "seed")}`}</span>` : html`<span><i class="swatch batch"></i>${t`each batch`}</span>`}
      ${view.earlier.length && !view.across ? html`<span><i class="swatch earlier"></i>${t`before the last change`}</span>` : nothing}
    </p>${skipKey(context)}
    ${below}
  </section>`;
}
