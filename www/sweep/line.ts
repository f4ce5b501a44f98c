// A sweep over one number, as a curve.

import { html, nothing, svg, type TemplateResult } from "lit-html";
import { t } from "../engine/language.js";
import type { Context } from "../state/context.js";
import { place } from "../views/trails.js";
import { titleOf } from "./axes.js";
import { lossScale, type Scale, type Show, stepsScale } from "./colours.js";
import type { Job } from "./job.js";
import { axes, type Plane, plot, runMarks } from "./plot.js";
import { shareOf, ticksOf } from "./ticks.js";

/** More points than this are not dotted. */
const MOST_DOTS = 80;

function curve(values: ArrayLike<number>, scale: Scale, plane: Plane, className: string): unknown {
  let [line, dots, joined] = ["", "", false];
  for (let column = 0; column < values.length; column++) {
    const value = values[column] ?? NaN;
    // One that is yet to come is bridged, and one that diverged breaks the line.
    if (value === Infinity) joined = false;
    if (!Number.isFinite(value)) continue;
    const share = Math.min(1, shareOf(scale, Math.max(scale.from, value - scale.floor)));
    const at = place([plane.pixelFromCell([column, 0])[0], (1 - share) * plane.size[1]]);
    [line, dots, joined] = [`${line}${joined ? "L" : "M"}${at}`, `${dots}M${at}h0`, true];
  }
  return svg`<g class=${className}><path class="line" d=${line} /><path class="line dots" d=${values.length > MOST_DOTS ? "" : dots} /></g>`;
}

export function lineChart(context: Context, job: Job, show: Show): TemplateResult {
  const { cells, facts, request } = job;
  const onSurface = job.scene.problem.kind === "surface";
  const bySteps = onSurface && show === "steps";
  const over = (plane: Plane) => {
    if (!cells || !facts) return nothing;
    const scale = bySteps
      ? stepsScale(cells.steps, facts.steps)
      : lossScale([...cells.loss, ...cells.test_loss], facts.minima, [0, 0.9]);
    const [width, height] = plane.size;
    const grid = ticksOf(scale, height / 45).map(({ share }) => `M0 ${(1 - share) * height}H${width}`);
    const gap = width / cells.loss.length;
    const shade = (applies: (loss: number, column: number) => boolean) =>
      [...cells.loss]
        .map((loss, column) => (applies(loss, column) ? `M${column * gap} 0h${gap}V${height}h${-gap}z` : ""))
        .join("");
    const unfinished = shade((loss, column) => bySteps && Number.isFinite(loss) && cells.steps[column] === Infinity);
    return svg`<path class="diverged" d=${shade((loss) => loss === Infinity)} /><path class="unfinished" d=${unfinished} />
      <path class="grid" d=${grid.join("")} />
      ${axes(plane, request.x, scale, scale.title())}
      ${onSurface ? curve(bySteps ? cells.steps : cells.loss, scale, plane, "") : [curve(cells.loss, scale, plane, "batch"), curve(cells.test_loss, scale, plane, "")]}
      ${runMarks(context, job, plane)}`;
  };
  return html`${plot(context, job, t`A curve over ${titleOf(request.x)}`, nothing, over)}
    <div class="sweep-key">
      ${onSurface ? nothing : html`<span><i class="stroke"></i>${t`test loss`}</span><span class="batch"><i class="stroke"></i>${t`loss on the next batch`}</span>`}
      ${bySteps ? html`<span><i class="chip unfinished"></i>${t`not converged`}</span>` : nothing}
      <span><i class="chip diverged"></i>${t`diverged`}</span>
    </div>`;
}
