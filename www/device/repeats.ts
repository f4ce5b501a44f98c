// "Run five times": the hash of each repeat's weights, and how the losses spread.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { textButton } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import type { Fault } from "../engine/errors.js";
import { t } from "../engine/language.js";
import type { Chart } from "../generated/optiscope.js";
import { complaintAbout } from "../state/context.js";
import { chartView, readSeries } from "../views/chart.js";
import type { Repeat } from "../worker/trial.js";
import { settle, standingQuestion } from "./answers.js";
import { measurementsOf } from "./measurements.js";
import type { Scope } from "./scope.js";

const TIMES = 5;

interface Series {
  /** The run and the settings that it is of. */
  key: string;
  repeats: Repeat[];
  fault?: Fault;
}

const stateOf = perSession((): { series?: Series } => ({}));
const askChart = standingQuestion<Chart>();

const keyOf = (scope: Scope) => JSON.stringify([measurementsOf(scope.context).subject, scope.inForce]);

async function start(scope: Scope): Promise<void> {
  const { context } = scope;
  const [state, scene] = [stateOf(context), scope.trial(scope.inForce)];
  const series: Series = { key: keyOf(scope), repeats: [] };
  state.series = series;
  context.glance();
  while (series.repeats.length < TIMES && state.series === series && !series.fault) {
    const { value, fault } = await settle(context.session.connection.call("repeat", scene));
    Object.assign(series, value ? { repeats: [...series.repeats, value] } : { fault });
    context.glance();
  }
}

function results({ context }: Scope, repeats: Repeat[]): TemplateResult {
  const hashes = new Set(repeats.map(({ hash }) => hash));
  const [width = 0, height = 0] = context.view.sizes.get("spread") ?? [];
  const ask = () => context.session.connection.call("spreadChart", repeats, width, height);
  const chart = hashes.size > 1 && width ? askChart(context, [repeats, width, height], ask).value : undefined;
  const row = ({ hash, losses }: Repeat, index: number) => {
    const curve = chart?.series[index - 1];
    const last = losses.at(-1) ?? NaN;
    const gap = curve ? readSeries(context, curve)[1] : last - (repeats[0]?.losses.at(-1) ?? NaN);
    return html`<tr><th scope="row">${curve ? html`<i class="swatch n${index - 1}"></i>` : nothing}${index + 1}</th>
      <td><code class="hash">${hash}</code></td><td>${showNumber(last, 8)}</td>
      <td>${showNumber(gap, 2)}</td></tr>`;
  };
  const title = t`Loss minus the first repeat's loss`;
  const [distinct, runs] = [showCount(hashes.size, "hash", "hashes"), showCount(repeats.length, "run")];
  return html`<table class="effects" aria-label=${t`Repeats`}>
      <thead><tr><td></td><th scope="col">${t`Weights' hash`}</th><th scope="col">${t`Last loss`}</th><th scope="col">${t`Difference from the first`}</th></tr></thead>
      <tbody>${repeats.map(row)}</tbody>
    </table>
    <p role="status">${t`${distinct} from ${runs} of ${repeats[0]?.steps.at(-1)} steps.`}</p>
    ${hashes.size > 1 ? html`<p class="help">${t`${title}, by step`}</p>${chartView(context, chart, "spread", title)}` : nothing}`;
}

export function repeats(scope: Scope): TemplateResult {
  const state = stateOf(scope.context);
  if (state.series?.key !== keyOf(scope)) state.series = undefined;
  const { series } = state;
  const running = series !== undefined && !series.fault && series.repeats.length < TIMES;
  const how =
    scope.inForce.device === "webgpu"
      ? t`With deterministic off, the GPU adds partial sums in whatever order they finish. Runs may still happen to match.`
      : t`With deterministic off, a GPU's lack of order is emulated by starting each sum at a random term. The CPU also uses fused multiply-add if the browser has it, which is faster.`;
  return html`<div class="repeats">
    <p class="help">${how}</p>
    ${textButton(running ? t`Running…` : t`Run five times`, () => running || start(scope))}
    ${series?.fault ? complaintAbout(series.fault) : nothing}
    ${series?.repeats.length ? results(scope, series.repeats) : nothing}
  </div>`;
}
