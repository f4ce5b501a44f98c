// The `sweep` panel: its heading and progress, the picture, and the cell that is pointed at.

import { html, nothing, type TemplateResult } from "lit-html";
import { labelOf } from "../controls/run-edits.js";
import { titleTerm } from "../controls/term.js";
import { segmented, textButton } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { fromFault } from "../engine/errors.js";
import { phrase, say, t } from "../engine/language.js";
import type { Context } from "../state/context.js";
import { saveButton } from "../views/save.js";
import { firstRequest } from "./axes.js";
import { beside } from "./beside.js";
import { heatmap } from "./heatmap.js";
import type { Job } from "./job.js";
import { lineChart } from "./line.js";
import { requestOf, type SweepState, setAside, stateOf } from "./state.js";
import { summaryOf, tableOf } from "./summary.js";

const SHOWS = [
  ["loss", phrase("Loss")],
  ["steps", phrase("Steps")],
  ["minimum", phrase("Minimum")],
] as const;

function status(context: Context, job: Job, state: SweepState): unknown {
  const { facts, workers, fallback } = job;
  if (job.fault) return nothing;
  const { examples, steps = 0 } = job.request;
  const cells = showCount(job.total, "run");
  const length = examples === undefined ? showCount(steps, "step") : showCount(examples, "example");
  const runs = t`${facts && facts.seeds > 1 ? `${cells} × ${showCount(facts.seeds, "seed")}` : cells} of ${length}`;
  const gpu = facts?.device.adapter?.software ? t`a software WebGPU adapter` : "WebGPU";
  const where = facts?.device.target === "webgpu" ? gpu : showCount(workers, "CPU thread");
  const isAlone = facts && !facts.in_lanes && job.scene.problem.kind === "surface";
  const paced = (text: string) => (isAlone ? t`${text}, one at a time` : text);
  if (job.complete) {
    const made = paced(
      job.seconds ? t`${runs} in ${showNumber(job.seconds, 2)} s on ${where}` : t`${runs} on ${where}`,
    );
    return html`<small role="status">${fallback ? t`${made}, in place of WebGPU` : made}</small>`;
  }
  const toggle = () => {
    state.cancelled = !state.cancelled;
    if (state.cancelled) job.stop();
    context.glance();
  };
  return html`<small>${t`${paced(runs)}: ${Math.floor(100 * job.share)}%`}</small>${textButton(state.cancelled ? t`Resume` : t`Cancel`, toggle)}`;
}

function refusal(context: Context, { fault }: Job): unknown {
  if (!fault) return nothing;
  const reset = () =>
    context.edit(["sweep"], { show: context.shown.sweep?.show, ...firstRequest(context, requestOf(context).run ?? 0) });
  const retry = () => {
    setAside(context);
    context.glance();
  };
  return html`<div class="sweep-refusal"><p class="notice error" role="alert"><b>${fault.kind}</b> ${fromFault(fault).message}</p>
    ${fault.kind === "InternalError" ? textButton(t`Try again`, retry) : textButton(t`Choose axes that suit this run`, reset)}</div>`;
}

export function sweepFigure(context: Context): TemplateResult {
  const [state, request] = [stateOf(context), requestOf(context)];
  const job = state.follow(context);
  if (!job) return html`<div class="sweep"><p class="sweep-refusal help">${t`Add a run to sweep it.`}</p></div>`;
  const { y } = job.request;
  const onSurface = job.scene.problem.kind === "surface";
  const shows = SHOWS.slice(0, y ? 3 : 2).map(([name, text]) => [name, say(text)] as const);
  const [show] = shows.find(([name]) => onSurface && name === request.show) ?? SHOWS[0];
  const zoomOut = () => context.edit(["sweep"], { ...request, ...state.wider.pop() });
  const title = t`Sweep of ${labelOf(context.shown.runs?.[request.run ?? 0] ?? job.run)}`;
  const busy = !job.complete && !job.fault;
  return html`<div class="sweep ${onSurface ? "paired" : ""}" aria-busy=${busy && !state.cancelled}>
    <div class="sweep-head">
      <h2>${titleTerm("sweep", title)}</h2>
      <div class="sweep-status">${status(context, job, state)}</div>
      ${state.wider.length ? textButton(t`Zoom out`, zoomOut) : nothing}
      ${onSurface ? segmented(t`Colour by`, shows, show, (show) => context.edit(["sweep"], { ...request, show })) : nothing}
      ${busy ? html`<progress aria-label=${t`Sweep`} .value=${job.share}></progress>` : nothing}
    </div>
    <figure class="sweep-picture">
      ${y ? heatmap(context, job, y, show, state.cancelled) : lineChart(context, job, show)}
      ${refusal(context, job)}${saveButton(context, { title, summary: summaryOf(job), table: () => tableOf(job) })}
    </figure>
    ${beside(context, job, show)}
  </div>`;
}
