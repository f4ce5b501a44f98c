// Every run's loss and accuracy, against steps or computing time.

import { html, nothing, type TemplateResult } from "lit-html";
import { segmented } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Chart, Part } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import { chartView, readSeries } from "../views/chart.js";
import { legendButton, scaleSwitch, skipKey } from "../views/curves.js";
import type { Training } from "../worker/protocol.js";

export function accuracyChart(context: Context, { accuracy, summary }: Training): Markup {
  // Beside a text, what the model writes says more.
  if (!summary?.classes.length || summary.tokens?.is_text) return nothing;
  return html`<figure class="accuracy"><figcaption>${t`Accuracy`}</figcaption>${chartView(context, accuracy, "accuracy", t`Accuracy`)}</figure>`;
}

/** The loss, with room for a smaller chart `beside` it and another `below`. */
export function trainingCurves(context: Context, training: Training, beside: Markup, below: Markup): TemplateResult {
  const { loss, accuracy, summary, positions } = training;
  const { view, frame } = context;
  const read = (chart: Chart | undefined, run: number, part: Part) => {
    const series = chart?.series.find((one) => one.run === run && one.part === part);
    return series && readSeries(context, series)[1];
  };
  // At rest the legend has the whole split's scores, and else the curves' own.
  const atRest = view.cursor === undefined && frame.runs.every(({ metrics }) => metrics.test_loss != null);
  const sampled = summary && summary.test.y.length < summary.test.rows ? summary.test : undefined;
  const scores = (run: number, part: Part) => {
    const { test_loss, test_accuracy, ema_test_loss } = frame.runs[run]?.metrics ?? {};
    if (!atRest) return [read(loss, run, part), read(accuracy, run, part)];
    if (part === "main") return [test_loss, test_accuracy];
    // A report has no accuracy for the average, but its curve may have the very same.
    return [ema_test_loss, !sampled && when === frame.step ? read(accuracy, run, part) : undefined];
  };
  const entry = (run: number, part: Part) => {
    const [lost, right] = scores(run, part);
    if (lost == null && part === "ema") return nothing;
    const value = showNumber(lost ?? NaN, 3) + (right == null ? "" : ` · ${(100 * right).toFixed(1)}%`);
    const behind = positions.some(({ step }) => step > (positions[run]?.step ?? 0));
    return legendButton(context, run, part, behind ? t`${value}, catching up` : value);
  };
  const against = [[false, t`Steps`] as const, [true, t`Time`] as const];
  const tested = loss?.series.filter(({ part }) => part === "main") ?? [];
  const when = Math.max(0, ...tested.map((series) => readSeries(context, series)[0] ?? 0));
  const at = view.byTime ? t`after ${showNumber(when, 3)} ms of computing` : t`at step ${atRest ? frame.step : when}`;
  const rows =
    sampled &&
    (atRest ? t`on all ${showCount(sampled.rows)} rows` : t`on a sample of ${showCount(sampled.y.length, "row")}`);
  return html`<section class="curves" role="group" aria-label=${t`Curves`}>
    <div class="heading">
      <h2>${summary?.classes.length && !summary.tokens?.is_text ? t`Test loss and accuracy` : t`Test loss`} <small>${at}${rows ? `, ${rows}` : nothing}</small></h2>
      ${segmented(t`Against`, against, view.byTime, (byTime) => context.look({ byTime, cursor: undefined }))}${scaleSwitch(context)}
    </div>
    <div class="legend">${frame.runs.map((_, run) => [entry(run, "main"), entry(run, "ema")])}</div>
    <div class="pair">
      <figure>${beside === nothing ? nothing : html`<figcaption>${t`Loss`}</figcaption>`}${chartView(context, loss, "loss", t`Loss`, view.byTime ? [] : view.earlier)}</figure>
      ${beside}
    </div>
    <p class="strokes help">
      ${view.byTime ? html`<span>${t`time in ms`}</span>` : nothing}
      <span><i class="swatch"></i>${sampled ? t`test (a sample of ${showCount(sampled.y.length, "row")})` : t`test`}</span><span><i class="swatch train"></i>${t`training`}</span><span><i class="swatch batch"></i>${t`each batch`}</span>
      ${view.earlier.length && !view.byTime ? html`<span><i class="swatch earlier"></i>${t`before the last change`}</span>` : nothing}
    </p>${skipKey(context)}
    ${below}
  </section>`;
}
