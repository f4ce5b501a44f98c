// The selected run's rule as one kernel and as one for each operator: its graph, and what each costs.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../../controls/per-session.js";
import { showCount, showNumber } from "../../display/format.js";
import { badge, lookOf } from "../../display/palette.js";
import { marked, t } from "../../engine/language.js";
import type { Diagram, Trial } from "../../generated/optiscope.js";
import { type Context, complaintAbout } from "../../state/context.js";
import { addStyles } from "../../styles/sheet.js";
import { saveButton } from "../../views/save.js";
import { type Answer, areSame, settle, standingQuestion } from "../answers.js";
import styles from "../fusion.css?inline";
import { operatorGraph, operatorSummary, operatorTable } from "../operator-graph.js";
import type { Section } from "../section.js";

addStyles(styles);

const askGraph = standingQuestion<{ diagram: Diagram; picture: () => TemplateResult } | null>();
/** The latest measurement, which holds for one run of one scene. */
const measuredOf = perSession((): { inputs?: unknown[]; answer?: Answer<Trial | null> } => ({}));

function graphOf(context: Context, run: number) {
  const { session, shown } = context;
  return askGraph(context, [shown, run], async () => {
    const diagram = await session.connection.call("operatorGraph", shown, run);
    return diagram && { diagram, picture: operatorGraph(diagram.vertices) };
  });
}

async function measure(context: Context, run: number): Promise<void> {
  const { session, shown, frame } = context;
  const inputs = [shown, run];
  const measured = Object.assign(measuredOf(context), { inputs, answer: undefined });
  context.glance();
  const answer = await settle(session.connection.call("tryFusion", shown, run, frame.runs[run]?.device === "webgpu"));
  if (measured.inputs === inputs) Object.assign(measured, { answer });
  context.glance();
}

function costs({ fused, unfused }: Diagram, trial?: Trial | null): TemplateResult {
  const row = (name: string, values: number[], unit = "") => {
    const cell = (value: number) =>
      html`<td><span>${showNumber(value, 3)}${unit}</span><i .style=${`width:${(100 * value) / Math.max(...values)}%`}></i></td>`;
    return html`<tr><th scope="row">${name}</th>${values.map(cell)}</tr>`;
  };
  return html`<table>
    <thead><tr><td></td><th scope="col">${t`Fused`}</th><th scope="col">${t`Unfused`}</th></tr></thead>
    <tbody>
      ${row(t`Passes over memory`, [fused.kernels, unfused.kernels])}
      ${row(t`Tensors read`, [fused.reads, unfused.reads])}
      ${row(t`Tensors written`, [fused.writes, unfused.writes])}
      ${trial ? row(t`Time of a step`, trial.ms, " ms") : nothing}
    </tbody>
  </table>`;
}

function finding(
  { frame }: Context,
  run: number,
  { weights, steps, differing, largest_difference }: Trial,
): TemplateResult {
  const { target, dtype = "", adapter } = frame.devices[run] ?? {};
  const software = t`a software adapter, which says nothing of a GPU's speed`;
  const place = target === "cpu" ? t`the CPU` : adapter?.software ? software : t`the GPU`;
  const half = dtype.endsWith("16");
  const same = half
    ? t`Both made the same roundings.`
    : t`Both made the same roundings: choose bf16 to see stored intermediates lose digits.`;
  const largest = html`<b>${showNumber(largest_difference, 3)}</b>`;
  return html`<p role="status">${marked`Largest difference after ${steps} steps: ${largest}`}</p>
    <p class="help">${t`Measured on ${showCount(weights)} random weights, in ${dtype} on ${place}.`}
      ${differing ? t`${showCount(differing)} of them differ.` : same}
      ${half ? t`The times include emulating the rounding.` : ""}</p>`;
}

function saving(context: Context, { vertices }: Diagram): TemplateResult {
  const table = () => operatorTable(vertices);
  return saveButton(context, { title: t`Operator graph`, summary: operatorSummary(vertices), table });
}

export const section: Section = {
  group: "fusion",
  view(context) {
    const run = context.inspected;
    if (run === undefined) return nothing;
    const { value: graph, fault: refusal } = graphOf(context, run);
    const { inputs, answer } = measuredOf(context);
    const asked = inputs !== undefined && areSame(inputs, [context.shown, run]);
    const { value: trial, fault = refusal } = (asked && answer) || {};
    const running = asked && !answer;
    return html`<div class="fusion">
      <h3>${badge(lookOf(context.shown.runs?.[run], run))}${t`${context.frame.runs[run]?.label}, operator by operator`}</h3>
      <figure>
        <div tabindex="0" role="group" aria-label=${t`Operator graph`}>${graph?.picture()}</div>
        ${graph ? saving(context, graph.diagram) : nothing}
        <figcaption class="help"><span><i class="swatch"></i>${t`a tensor, through memory`}</span>
          <span><i class="swatch depend"></i>${marked`${html`<code>depend</code>`}: must finish first`}</span></figcaption>
      </figure>
      <div class="costs">
        <p class="help">${t`Unfused, each box is a kernel that reads its inputs and writes a whole tensor. Fused, one kernel keeps them all in registers.`}</p>
        ${graph ? costs(graph.diagram, trial) : nothing}
        ${trial ? finding(context, run, trial) : nothing}${fault ? complaintAbout(fault) : nothing}
        <button type="button" class="plain" aria-disabled=${running} @click=${() => running || measure(context, run)}>${running ? t`Measuring…` : t`Measure both`}</button>
      </div>
    </div>`;
  },
};
