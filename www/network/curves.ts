// Every run's loss and accuracy, against steps or computing time.

import { html, nothing, type TemplateResult } from "lit-html";
import { segmented } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Chart, Part, Series } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { chartView, readSeries } from "../views/chart.js";
import { legendButton, rateChart, scaleSwitch, skipKey } from "../views/curves.js";
import type { Training } from "../worker/protocol.js";

export function trainingCurves(context: Context, { loss, accuracy, lr, summary }: Training): TemplateResult {
  const { view, frame } = context;
  const read = (chart: Chart | undefined, run: number, part: Part) => {
    const series = chart?.series.find((one) => one.run === run && one.part === part);
    return series && readSeries(context, series)[1];
  };
  const entry = (run: number, part: Part) => {
    const [lost, right] = [read(loss, run, part), read(accuracy, run, part)];
    if (lost === undefined && part === "ema") return nothing;
    return legendButton(
      context,
      run,
      part,
      showNumber(lost ?? NaN, 3) + (right === undefined ? "" : ` · ${(100 * right).toFixed(1)}%`),
    );
  };
  const partly = summary?.rows_scored && summary.rows_scored < summary.test.rows;
  const against = [[false, t`Steps`] as const, [true, t`Time`] as const];
  const titled = (chart: Chart | undefined, measure: string, title: string, earlier?: Series[]) =>
    html`<figure><figcaption>${title}</figcaption>${chartView(context, chart, measure, title, earlier)}</figure>`;
  const tested = loss?.series.filter(({ part }) => part === "main") ?? [];
  const when = Math.max(0, ...tested.map((series) => readSeries(context, series)[0] ?? 0));
  const at = view.byTime ? t`after ${showNumber(when, 3)} ms of computing` : t`at step ${when}`;
  return html`<section class="curves" role="group" aria-label=${t`Curves`}>
    <div class="heading">
      <h2>${summary?.classes.length ? t`Test loss and accuracy` : t`Test loss`} <small>${at}</small></h2>
      ${segmented(t`Against`, against, view.byTime, (byTime) => context.look({ byTime, cursor: undefined }))}${scaleSwitch(context)}
    </div>
    <div class="legend">${frame.runs.map((_, run) => [entry(run, "main"), entry(run, "ema")])}</div>
    <div class="pair">
      ${titled(loss, "loss", t`Loss`, view.byTime ? [] : view.earlier)}
      ${summary?.classes.length ? titled(accuracy, "accuracy", t`Accuracy`) : nothing}
    </div>
    <p class="strokes help">
      ${view.byTime ? html`<span>${t`time in ms`}</span>` : nothing}
      <span><i class="swatch"></i>${partly ? t`test (${showCount(summary.rows_scored)} rows)` : t`test`}</span><span><i class="swatch train"></i>${t`training`}</span><span><i class="swatch batch"></i>${t`each batch`}</span>
      ${view.earlier.length && !view.byTime ? html`<span><i class="swatch earlier"></i>${t`before the last change`}</span>` : nothing}
    </p>${skipKey(context)}
    ${rateChart(context, lr)}
  </section>`;
}
