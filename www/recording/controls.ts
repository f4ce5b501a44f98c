// The list of recordings, and the replay of their routing.

import { html, nothing, type TemplateResult } from "lit-html";
import { filePicker } from "../controls/file-picker.js";
import { holderAt, optionControl } from "../controls/option.js";
import { titleTerm } from "../controls/term.js";
import { iconButton, menu } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { marked, t } from "../engine/language.js";
import { type RecordedRun, recorded } from "../engine/recording/scene.js";
import type { OptionSpec } from "../generated/optiscope.js";
import { sized } from "../routing/sized.js";
import type { Context, Markup } from "../state/context.js";
import { layers, type RecordedFrame } from "./frame.js";
import { openRecordings } from "./open.js";

export function chooseLayer(context: Context, layer: number): void {
  layers.set(context.session, layer);
  context.look({ pointed: undefined });
}

export const capacityFactor = (): OptionSpec => ({
  ...sized(
    "capacity_factor",
    t`Shows what this capacity would have dropped. The recorded run may have had another capacity, or none.`,
    1,
    1,
    false,
  ),
  kind: "number",
  slider: { scale: "linear", from: 0.25, to: 4 },
});

function card(context: Context, { recordings }: RecordedFrame, run: RecordedRun, index: number): TemplateResult {
  const [{ runs }, recording, look] = [recorded(context.shown), recordings[index], lookOf(run, index)];
  const remove = () => {
    const kept = runs.map((one, at) => ({ ...one, color: one.color ?? at })).toSpliced(index, 1);
    const steps = Math.max(...recordings.toSpliced(index, 1).map(({ steps }) => steps));
    context.look({ selected: 0 });
    context.edit([], { ...context.shown, steps, runs: kept });
  };
  const tensors = Object.keys(recording?.tensors ?? {}).length;
  return html`<li class="run ${look.className}" aria-current=${index === context.inspected}>
    <div class="run-head">
      <button type="button" class="pick" aria-label=${t`Inspect ${run.label}`} aria-pressed=${index === context.inspected}
        @click=${() => context.look({ selected: index })}>${badge(look)}<b>${run.label}</b></button>
      <small></small>${runs.length > 1 ? iconButton("remove", t`Remove ${run.label}`, remove) : nothing}
    </div>
    <p class="help">${t`${showCount(tensors)} tensors, up to step ${recording?.steps}.`}
      ${recording?.cut_short ? t`The file ends inside a record, as when a run is killed or still going. All before that is shown.` : nothing}</p>
  </li>`;
}

function routingControls(context: Context, { recordings, loads, replay, routing }: RecordedFrame): Markup {
  if (!loads) return nothing;
  const names = Object.keys(recordings[context.inspected ?? 0]?.routers ?? {});
  const choices = names.map((name, layer) => [layer, `${layer}: ${name}`] as const);
  const tokens = routing?.expert_idx.shape[0] ?? 0;
  const source = !replay
    ? nothing
    : !routing
      ? t`The logits at step ${replay.step} are not finite, so they cannot be routed.`
      : tokens < replay.tokens
        ? t`The replay is of a sample: ${showCount(tokens)} of the ${showCount(replay.tokens)} tokens at step ${replay.step}.`
        : t`The replay is of all ${showCount(tokens)} tokens at step ${replay.step}.`;
  return html`<section role="group" aria-label=${t`Routing`}>
    <h2>${titleTerm("router", t`Routing`)}</h2>
    <div class="row"><span class="name">${t`layer`}</span>${menu(t`Layer`, choices, loads.layer, (layer) => chooseLayer(context, layer))}</div>
    ${optionControl(context, capacityFactor(), holderAt(context, ["problem"]))}
    <p class="help">${source}</p>
  </section>`;
}

export function recordingControls(context: Context, frame: RecordedFrame): TemplateResult {
  const invitation = marked`Drop or ${html`<span>${t`choose`}</span>`} a recording, to see it on the same charts. It never leaves this browser.`;
  return html`<section role="group" aria-label=${t`Recordings`}>
    <h2>${t`Recordings`}</h2>
    <ul class="runs">${recorded(context.shown).runs.map((run, index) => card(context, frame, run, index))}</ul>
    ${filePicker(invitation, t`Recording file`, (_, all) => openRecordings(context, all), ".optiscope", true)}
    <p class="help">${marked`Make one with ${html`<code>optiscope.record</code>`}, in Python. Curves, statistics and the map are exact. Heatmaps and histograms are of samples.`}</p>
  </section>${routingControls(context, frame)}`;
}
