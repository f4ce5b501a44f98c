// What each run writes after the reader's prompt.

import { html, nothing, type TemplateResult } from "lit-html";
import { titleTerm } from "../controls/term.js";
import { numberBox, textOf, unlessTyping } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { describe as wordingOf } from "../engine/errors.js";
import { t } from "../engine/language.js";
import type { NetworkSummary } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import type { Sample, Writing } from "../worker/writer.js";
import { ask, promptOf, questionOf, setPrompt } from "./prompt.js";

export function samples(context: Context, summary: NetworkSummary, writing: Writing | undefined): TemplateResult {
  const { shown, frame } = context;
  const fault = writing?.refused?.prompt === context.view.writing?.prompt ? writing?.refused?.fault : undefined;
  const gap = summary.tokens?.is_text ? "" : " ";
  const sample = ({ run, step, prompt, text }: Sample) => {
    const [look, label] = [lookOf(shown.runs?.[run], run), frame.runs[run]?.label];
    return html`<figure class="continuation ${look.className}">
      <figcaption>${badge(look)}<b>${label}</b><small>${t`at step ${showCount(step)}`}</small></figcaption>
      <p dir="auto" tabindex="0" translate="no"><span>${prompt}</span>${gap}${text}</p>
    </figure>`;
  };
  const heat = numberBox(
    t`Temperature`,
    questionOf(context).temperature,
    fault?.path === "temperature",
    (temperature) => ask(context, { temperature }),
  );
  return html`<section class="sampler" role="group" aria-label=${t`What it writes`}>
    <div class="heading"><h2>${titleTerm("language-model", t`What it writes`)}</h2>
      ${summary.tokens?.predicted === 1 && gap ? nothing : html`<label title=${t`At 0 the likeliest token is always taken. Higher is more varied.`}><small>${t`temperature`}</small>${heat}</label>`}</div>
    <textarea rows="1" dir="auto" spellcheck="false" autocapitalize="off" aria-label=${t`Prompt`} placeholder=${t`Type a prompt`}
      aria-invalid=${fault?.path === "prompt"} .value=${unlessTyping(promptOf(context, summary))}
      @input=${(event: Event) => setPrompt(context, textOf(event))}></textarea>
    ${fault ? html`<p class="complaint" role="alert">${wordingOf(fault)}</p>` : nothing}
    <div class="continuations">${writing?.samples.length ? writing.samples.map(sample) : fault ? nothing : html`<p class="help">${t`Writing…`}</p>`}</div>
  </section>`;
}
