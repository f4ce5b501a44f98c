// The selected run of a network: one weight's update, its tensor's sizes over time, and its memory.

import { html, nothing, type TemplateResult } from "lit-html";
import { term, titleTerm } from "../controls/term.js";
import { showBytes, showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { marked, t } from "../engine/language.js";
import type { Chart } from "../generated/optiscope.js";
import { roundingSection } from "../precision/rounding.js";
import type { Context, Markup } from "../state/context.js";
import { chartView, readSeries } from "../views/chart.js";
import { equationList } from "../views/equations.js";
import { bufferTitle, inspectorFrame, type Shown } from "../views/inspector.js";
import { lighting } from "../views/lighting.js";
import type { Training } from "../worker/protocol.js";
import { cellName } from "./cells.js";

export function weightUpdate(context: Context, { summary, view, tensor }: Training): TemplateResult {
  const spec = summary?.tensors[tensor];
  const cell = html`<code>${spec && view ? cellName(spec, view, view.cell) : ""}</code>`;
  return html`<section class="update" role="group" aria-label=${t`Equations`}>
    <h2>${titleTerm("step equations", t`Step ${Math.max(0, context.lastGoodStep)}`)} <small>${marked`for ${cell}`}</small></h2>
    ${view?.equations.length ? equationList(context, view.equations) : html`<p class="help">${t`Take a step to see its equations.`}</p>`}
  </section>`;
}

/** A small chart with a curve for each run. */
export function runsCard(
  context: Context,
  chart: Chart | undefined,
  title: unknown,
  label: string,
  slot?: number,
): TemplateResult {
  const light = slot === undefined ? undefined : lighting(context, slot);
  const values = chart?.series.map((series) => {
    const [, value] = readSeries(context, series);
    return html`<span>${badge(lookOf(context.shown.runs?.[series.run], series.run))}<b>${Number.isNaN(value) ? "–" : showNumber(value, 2)}</b></span>`;
  });
  return html`<figure class="buffer ${light?.className}" @pointerenter=${light?.enter} @pointerleave=${light?.leave}>
    <figcaption><span class="title">${title}</span><span class="values">${values}</span></figcaption>
    ${chartView(context, chart, "buffer", label)}
  </figure>`;
}

/** The open tensor's sizes in every run, so that what one run does to a moment can be set against another. */
export function sizesOverTime(context: Context, { sizeCharts, summary, tensor, view }: Training): TemplateResult {
  const card = (name: string, title: unknown, label: string, slot?: number) =>
    context.paced(() => runsCard(context, sizeCharts[name], title, label, slot));
  const buffers = view?.panels.map(({ buffer, slot }) =>
    buffer
      ? card(buffer[0], bufferTitle(buffer[1], buffer[0], buffer[2]), t`Size of ${buffer[0]}`, slot ?? undefined)
      : nothing,
  );
  return html`<section class="sizes" role="group" aria-label=${t`Sizes over time`}>
    <h2>${titleTerm("rms", t`Sizes over time`)} <small>${marked`RMS of ${html`<code>${summary?.tensors[tensor]?.name}</code>`}`}</small></h2>
    <div class="cards">
      ${buffers}${card("grad", term("gradient rms", t`Gradient size`), t`Gradient size`, context.catalog.slots.gradient)}
      ${card("update_ratio", term("update-ratio", t`Update-to-weight ratio`), t`Update-to-weight ratio`)}
    </div>
  </section>`;
}

function memory({ shown, frame }: Context, { memory, run }: Training): TemplateResult {
  const stateOf = ({ state }: Training["memory"][number]) => state.reduce((sum, [, bytes]) => sum + bytes, 0);
  const most = Math.max(...memory.map((use) => use.weights + stateOf(use)));
  const segment = (kind: string, name: string, bytes: number) =>
    html`<i class=${kind} title="${name}: ${showBytes(bytes)}" .style=${`width:${(100 * bytes) / most}%`}></i>`;
  const row = (use: Training["memory"][number], index: number) => {
    const look = lookOf(shown.runs?.[index], index);
    return html`<li class=${look.className}>${badge(look)}<span>${frame.runs[index]?.label}</span>
      <div>${segment("weights", t`weights`, use.weights)}${use.state.map(([name, bytes]) => segment("", name, bytes))}</div>
      <b>+${showBytes(stateOf(use))}</b></li>`;
  };
  const { weights = 0, checkpoints = 0 } = memory[run] ?? {};
  return html`<section role="group" aria-label=${t`Memory`}>
    <h2>${titleTerm("state", t`Memory`)}</h2>
    <p class="help">${t`The model's weights take ${showBytes(weights)}, in grey. Each of an optimizer's buffers adds a block.`}</p>
    <ul class="memory">${memory.map(row)}</ul>
    ${memory.some((use) => use.emulated) ? html`<p class="help">${t`Formats below 32 bits are emulated, and are counted as the real ones would be.`}</p>` : nothing}
    <p class="help">${t`Checkpoints for rewinding this run hold ${showBytes(checkpoints)} more.`}</p>
  </section>`;
}

/** `lead` goes above the rest. */
export function trainingInspector(context: Context, training: Training, shows: Shown, lead?: () => Markup): Markup {
  const section = (isShown: boolean, draw: (() => unknown) | undefined) =>
    isShown && draw ? context.paced(draw) : nothing;
  return inspectorFrame(context, shows, () => [
    section(shows.moments, lead),
    section(shows.equation, () => weightUpdate(context, training)),
    section(shows.moments, () => training.rounding && roundingSection(context, training.rounding)),
    section(shows.moments, () => sizesOverTime(context, training)),
    section(shows.moments, () => memory(context, training)),
  ]);
}
