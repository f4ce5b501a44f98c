// Generic shaders against shaders compiled for this scene's shapes.

import { html, nothing } from "lit-html";
import { showCount } from "../../display/format.js";
import { t } from "../../engine/language.js";
import type { Candidate } from "../../generated/optiscope.js";
import type { Context, Markup } from "../../state/context.js";
import { showTime } from "../words.js";
import { Measurement, subjectOf, timeBar } from "./exhibit.js";

const comparison = new Measurement("compareCompilation", (context) => {
  const { scene, settings } = subjectOf(context);
  const summary = context.frame.training?.summary;
  const work = [summary?.tensors, summary?.batch, scene.runs?.[0]?.source ?? scene.runs?.[0]?.optimizer];
  return [work, { ...settings, op_compile: undefined }];
});

function verdict(generic: Candidate, specialised: Candidate): string {
  const [cost, gain] = [specialised.first_ms - generic.first_ms, generic.ms - specialised.ms];
  if (gain <= 0) return t`Specialising gained nothing here.`;
  if (cost <= 0) return t`Specialising was ahead from the first step.`;
  return t`Specialising pays for itself after about ${showCount(Number(Math.ceil(cost / gain).toPrecision(2)), "step")}.`;
}

export function compilationExhibit(context: Context): Markup {
  const { onGpu, report } = subjectOf(context);
  if (!onGpu || !report?.choices) return nothing;
  const [generic, specialised] = comparison.result(context)?.candidates ?? [];
  const row = (name: string, { variant, pipelines, first_ms, ms }: Candidate) => {
    const inUse = variant.op_compile === report.choices?.variant.op_compile;
    return html`<tr aria-current=${inUse}>
      <th scope="row">${name}</th>
      <td class="time">${timeBar(ms, Math.max(generic?.ms ?? 0, specialised?.ms ?? 0))}</td>
      <td>${showTime(first_ms)}</td><td>${pipelines}</td>
    </tr>`;
  };
  return html`<div class="kernels" role="group" aria-label=${t`Shader compilation`}>
    ${comparison.heading(context, t`Generic or specialised shaders`, t`Compare them`)}
    ${
      generic && specialised
        ? html`<table class="effects">
            <thead><tr><td></td><th scope="col" class="time">${t`Each step`}</th><th scope="col">${t`First step`}</th><th scope="col">${t`Shaders`}</th></tr></thead>
            <tbody>${row(t`Generic`, generic)}${row(t`Specialised`, specialised)}</tbody>
          </table>
          <p class="help">${verdict(generic, specialised)} ${t`The browser remembers shaders too, which shortens a first step.`}</p>`
        : html`<p class="help">${t`A shader with its sizes built in may run faster, but each shape needs its own.`}</p>`
    }
  </div>`;
}
