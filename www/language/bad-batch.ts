// Feeding the runs a bad batch, to cause a loss spike.

import { html, nothing, type TemplateResult } from "lit-html";
import { coloured, distinct, labelOf } from "../controls/run-edits.js";
import { iconButton, textButton } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Run } from "../engine/types.js";
import type { Context } from "../state/context.js";

const ascending = (steps: readonly number[]) => [...new Set(steps)].sort((a, b) => a - b);

function editSteps(context: Context, change: (steps: readonly number[]) => number[]): void {
  const edited = ({ bad_batches: before = [], ...run }: Run): Run => {
    const steps = ascending(change(before));
    return steps.length ? { ...run, bad_batches: steps } : run;
  };
  context.edit(["runs"], context.session.draft?.runs?.map(edited));
}

export function badBatchControls(context: Context): TemplateResult {
  const { session, player, view, catalog } = context;
  const runs = context.draft.runs ?? [];
  const steps = ascending(runs.flatMap((run) => run.bad_batches ?? []));
  const inject = () => {
    editSteps(context, (before) => [...before, session.target + 1]);
    player.play();
  };
  const chosen = runs[view.selected];
  const addClipped = (run: Run) => {
    const clipped = { ...run, label: t`${labelOf(run)}, clipped`, clip: { ...run.clip, norm: 1 } };
    context.edit(["runs"], [...coloured(runs), distinct(coloured(runs), clipped)]);
  };
  const mayClip = steps.length && chosen && runs.length < catalog.most_runs && !runs.some(({ clip }) => clip?.norm);
  const entry = (step: number) =>
    html`<li>${t`at step ${showCount(step)}`}${iconButton("remove", t`Remove the bad batch at step ${step}`, () => editSteps(context, (before) => before.filter((other) => other !== step)))}</li>`;
  return html`<div class="bad-batches">
    <button type="button" class="plain" ?disabled=${!runs.length || session.target >= session.lastStep} @click=${inject}
      title=${t`The next batch is one rare token, repeated, as in a corrupt file.`}>${t`Feed a bad batch`}</button>
    ${steps.length ? html`<ul>${steps.map(entry)}</ul><p class="help">${t`The bad batch is one rare token, repeated. "Sizes over time" shows what it does to the optimizer's moments.`} ${mayClip ? textButton(t`Compare with clipping`, () => addClipped(chosen)) : nothing}</p>` : nothing}
  </div>`;
}
