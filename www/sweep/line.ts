// A sweep over one number, as a curve.

import { html, nothing, svg, type TemplateResult } from "lit-html";
import { t } from "../engine/language.js";
import type { Context } from "../state/context.js";
import { place } from "../views/trails.js";
import { titleOf } from "./axes.js";
import { lossScale, type Scale, type Show, stepsScale, testLossScale } from "./colours.js";
import type { Job } from "./job.js";
import { axes, type Plane, plot, runMarks, runMarksKey } from "./plot.js";
import { shareOf, ticksOf } from "./ticks.js";

/** More points than this are not dotted. */
const MOST_DOTS = 80;

function curve(values: ArrayLike<number>, scale: Scale, plane: Plane, className: string): unknown {
  let [line, dots, beyond, joined, wasBeyond] = ["", "", "", false, false];
  for (let column = 0; column < values.length; column++) {
    const value = values[column] ?? NaN;
    // One that is yet to come is bridged, and one that diverged breaks the line.
    if (value === Infinity) joined = false;
    if (!Number.isFinite(value)) continue;
    const share = shareOf(scale, Math.max(scale.from, value - scale.floor));
    const at = place([plane.pixelFromCell([column, 0])[0], Math.max(0, 1 - share) * plane.size[1]]);
    // Values above the scale point upwards, and are not joined, which would show a plateau.
    const isBeyond = share > 1 + 1e-6;
    line += `${joined && !(isBeyond && wasBeyond) ? "L" : "M"}${at}`;
    if (isBeyond) beyond += `M${at}m-4 5l4 -5l4 5`;
    else dots += `M${at}h0`;
    [joined, wasBeyond] = [true, isBeyond];
  }
  const marks = svg`<path class="line beyond" d=${beyond} /><path class="line dots" d=${dots} />`;
  return svg`<g class=${className}><path class="line" d=${line} />${values.length > MOST_DOTS ? nothing : marks}</g>`;
}

export function lineChart(context: Context, job: Job, show: Show): TemplateResult {
  const { cells, facts, request } = job;
  const onSurface = job.scene.problem.kind === "surface";
  const bySteps = onSurface && show === "steps";
  const over = (plane: Plane) => {
    if (!cells || !facts) return nothing;
    const scale = bySteps
      ? stepsScale(cells.steps, facts.steps)
      : onSurface
        ? lossScale(cells.loss, facts.minima, [0, 0.9])
        : { ...testLossScale([...cells.loss, ...cells.test_loss], 0.9), title: () => t`Final loss` };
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
      <span><i class="chip diverged"></i>${t`diverged`}</span>${runMarksKey(context, job)}
    </div>`;
}
