// Each convolution algorithm's time, workspace and error, on this scene's layers.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../../controls/per-session.js";
import { segmented } from "../../controls/widgets.js";
import { showBytes, showCount, showNumber } from "../../display/format.js";
import { describe as wordingOf } from "../../engine/errors.js";
import { phrase, say, t } from "../../engine/language.js";
import type { Algorithm, ConvolutionInUse, Direction, Measured } from "../../generated/optiscope.js";
import type { Context, Markup } from "../../state/context.js";
import { Measurement, softwareCaveat, subjectOf, timeBar } from "../kernels/exhibit.js";
import type { Section } from "../section.js";
import { showTime } from "../words.js";

const ALGORITHMS: Record<Algorithm, [name: string, idea: string]> = {
  direct: [phrase("Direct"), phrase("Plain loops")],
  im2col: [phrase("im2col"), phrase("Stores the patches, then multiplies")],
  implicit_gemm: [phrase("Implicit GEMM"), phrase("The same product, with no patches stored")],
  winograd: [phrase("Winograd"), phrase("16 multiplications in place of 36")],
  fft: [phrase("FFT"), phrase("Multiplies whole spectra")],
  tiled_fft: [phrase("Tiled FFT"), phrase("Spectra of 8 × 8 tiles")],
};
const PASSES: Record<Direction, string> = {
  fprop: phrase("Forward"),
  dgrad: phrase("Input gradient"),
  wgrad: phrase("Filter gradient"),
};

const convolutionsOf = (context: Context) => subjectOf(context).report?.choices?.convolutions ?? [];

const survey = new Measurement("surveyConvolutions", (context) => {
  const { device, dtype, conv_allow_tf32, conv_allow_hf32, op_compile } = subjectOf(context).settings;
  const { problem } = context.shown;
  const work = [convolutionsOf(context).map(({ shape }) => shape), problem.kind === "network" && problem.batch_size];
  return [work, device, dtype, conv_allow_tf32, conv_allow_hf32, op_compile];
});

const selectionOf = perSession((): Partial<ConvolutionInUse> => ({}));

function figures({ refusal, ms, workspace_bytes, error }: Measured, longest: number): TemplateResult {
  if (refusal) {
    const why = refusal.code === "no_convolution_kernel" ? t`WebGPU has no kernel for it.` : wordingOf(refusal);
    return html`<td colspan="3" class="instead">${why}</td>`;
  }
  return html`<td class="time">${timeBar(ms ?? 0, longest)}</td>
    <td>${showBytes(workspace_bytes ?? 0)}</td><td>${showNumber(error ?? 0, 2)}</td>`;
}

function reasonFor({ algorithm, setting, timings }: ConvolutionInUse, deterministic: boolean): string {
  const name = say(ALGORITHMS[algorithm][0]);
  if (setting === "normal") return t`${name} is in use, chosen by a rule on the shape.`;
  if (setting !== "performance") return t`${name} is in use, chosen by the name “${setting}”.`;
  const times = timings.map(([timed, ms]) => `${say(ALGORITHMS[timed][0])} ${showTime(ms)}`).join(", ");
  return deterministic
    ? t`${name} is in use, chosen by timing, among those that give the same bits: ${times}.`
    : t`${name} is in use, chosen by timing: ${times}.`;
}

function view(context: Context): Markup {
  const all = convolutionsOf(context);
  const wanted = selectionOf(context);
  const ofLayer = all.filter(({ layer }) => layer === (all.find((it) => it.layer === wanted.layer) ?? all[0])?.layer);
  const job = ofLayer.find(({ pass }) => pass === wanted.pass) ?? ofLayer[0];
  if (!job) return nothing;
  const select = (change: Partial<ConvolutionInUse>) => {
    Object.assign(wanted, change);
    context.glance();
  };
  const layers = [...new Set(all.map(({ layer }) => layer))].map((layer) => [layer, layer] as const);
  const passes = ofLayer.map(({ pass }) => [pass, say(PASSES[pass])] as const);
  const found = survey.result(context)?.[all.indexOf(job)];
  const longest = Math.max(...(found?.algorithms.map(({ ms }) => ms ?? 0) ?? []));
  const row = ([algorithm, [name, idea]]: [string, [string, string]]) => {
    const measured = found?.algorithms.find((it) => it.algorithm === algorithm);
    const inUse = algorithm === job.algorithm;
    return html`<tr aria-current=${inUse}>
      <th scope="row" title=${say(idea)}>${say(name)}</th>
      ${measured ? figures(measured, longest) : html`<td colspan="3" class="instead">${say(idea)}</td>`}
    </tr>`;
  };
  const { height, width, inputs, outputs } = job.shape;
  return html`<div class="kernels" role="group" aria-label=${t`Convolution algorithms`}>
    ${survey.heading(context, t`The algorithms on this scene`, t`Compare them`)}
    <div class="pickers">
      ${layers.length > 1 ? segmented(t`Layer`, layers, job.layer, (layer) => select({ layer })) : nothing}
      ${segmented(t`Pass`, passes, job.pass, (pass) => select({ pass }))}
    </div>
    <p class="help">${t`${height} × ${width} pixels, from ${showCount(inputs, "channel")} to ${outputs}.`}
      ${reasonFor(job, subjectOf(context).settings.deterministic !== false)}</p>
    <table class="effects">
      ${found ? html`<thead><tr><td></td><th scope="col" class="time">${t`Time`}</th><th scope="col">${t`Workspace`}</th><th scope="col">${t`Error`}</th></tr></thead>` : nothing}
      <tbody>${Object.entries(ALGORITHMS).map(row)}</tbody>
    </table>
    ${
      found
        ? html`<p class="help">${t`Timed on ${showCount(found.examples, "example")} of noise.`}
            ${t`Error is measured on a single pass, relative to the direct sum in f64.`}
            ${t`Drift, above, builds up in training and can be far larger: where a blank patch should sum to exactly 0, the FFT's rounding can switch a ReLU on.`}</p>${softwareCaveat(context)}`
        : nothing
    }
  </div>`;
}

export const section: Section = { group: "convolution", view };
