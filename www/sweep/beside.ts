// Beside the sweep: the cell that is pointed at, in numbers and as a path on the surface.

import { html, nothing, svg, type TemplateResult } from "lit-html";
import { textButton } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { byTouch } from "../display/touch.js";
import { marked, t } from "../engine/language.js";
import type { Context } from "../state/context.js";
import { surfaceView } from "../views/surface.js";
import { place, withinReach } from "../views/trails.js";
import type { Frame, Landscape } from "../worker/protocol.js";
import { titleOf } from "./axes.js";
import { minimumColours, type Show } from "./colours.js";
import { chip } from "./heatmap.js";
import type { Job } from "./job.js";
import { stateOf } from "./state.js";
import { showCell, showMinimum } from "./summary.js";

/** Ties each basin's colour to its place. */
function basinMarks({ view }: Context, { facts }: Job): unknown {
  const size = view.sizes.get("surface");
  if (!facts || !size || view.relief) return nothing;
  const [projection, colours] = [view.camera.projection(size), minimumColours(facts.minima)];
  const marks = facts.minima.map(({ at }, index) => {
    const pixel = place(withinReach(projection.pixelFromPoint(...at)));
    return svg`<circle r=${facts.minima.length > 8 ? 5 : 12} stroke="rgb(${colours[index]?.join(" ")})" transform="translate(${pixel})" />`;
  });
  return html`<svg class="basins" aria-hidden="true">${marks}</svg>`;
}

const bold = (text: string) => html`<b>${text}</b>`;

function hint({ request }: Job, onSurface: boolean): string {
  if (byTouch()) return t`Tap the picture to read one whole run, which you can then add to the race.`;
  if (request.y && !onSurface)
    return t`Each cell is a whole run. Point at one to read it, or click to add it to the race.`;
  if (request.y)
    return t`Each pixel is a whole run. Point at one to see its path, click to add it to the race, or drag to zoom in.`;
  return onSurface
    ? t`Each point is a whole run. Point at one to see its path, click to add it to the race, or drag to zoom in.`
    : t`Each point is a whole run. Point at one to read it, click to add it to the race, or drag to zoom in.`;
}

function outcome({ cells, facts, scene }: Job, cell: number, preview: Frame | undefined): unknown {
  const [loss = NaN, steps = NaN] = [cells?.loss[cell], cells?.steps[cell]];
  const stop = preview?.runs[0]?.diverged_at;
  if (!cells || !facts || Number.isNaN(loss)) return t`Not computed yet.`;
  if (loss === Infinity) {
    const diverged = html`<b>${t`Diverged`}</b>`;
    return stop == null ? marked`${diverged}.` : marked`${diverged} at step ${stop}.`;
  }
  if (scene.problem.kind !== "surface")
    return marked`Test loss ${bold(showNumber(cells.test_loss[cell] ?? NaN))}, batch loss ${bold(showNumber(loss))}.`;
  const index = cells.minimum[cell] ?? -1;
  const [minimum, colour] = [facts.minima[index], minimumColours(facts.minima)[index]];
  const pace = steps === Infinity ? t`not converged` : marked`converged in ${bold(showCount(steps, "step"))}`;
  const end = minimum && colour ? html`<span>${chip(colour)}${t`at ${showMinimum(minimum)}`}</span>` : t`at no minimum`;
  return marked`Loss ${bold(showNumber(loss))}, ${pace}, ${end}`;
}

export function beside(context: Context, job: Job, show: Show): TemplateResult {
  const [state, { landscape }] = [stateOf(context), context.frame];
  const [{ cell, values }, run] = [state, state.pointedRun(context)];
  const preview = landscape && run && state.previewer.frameFor(job, run);
  const paths = preview?.frame?.landscape?.paths ?? [];
  const named = [job.request.x, job.request.y].map(
    (axis, side) =>
      axis && html`<span><code>${titleOf(axis)}</code> <b>${showNumber(values?.[side] ?? NaN, 6)}</b></span>`,
  );
  const full = (context.draft.runs?.length ?? 0) >= context.catalog.most_runs;
  const reading =
    cell && values
      ? html`<p class="where">${named}${textButton(t`Add as a run`, () => state.addPointedRun(context), full)}</p>
          <output><span class="unseen">${showCell(job, cell[1] * job.request.x.count + cell[0])}. </span>${outcome(job, cell[1] * job.request.x.count + cell[0], preview?.exact ? preview.frame : undefined)}</output>`
      : html`<p class="help">${hint(job, Boolean(landscape))}</p>`;
  const previewed = (own: Landscape) => ({ ...own, inspection: undefined, paths: [...own.paths, ...paths] });
  const surface =
    landscape &&
    html`<div class="sweep-surface ${paths.length ? "previewing" : ""}">
      ${surfaceView(context, previewed(landscape), previewed)}
      ${show === "minimum" ? basinMarks(context, job) : nothing}
    </div>`;
  return html`${surface}<div class="sweep-cell">${reading}</div>`;
}
