// Text coloured by each token's expert: the prompt in every layer, and one layer's training batch with its drops.

import { html, nothing, type TemplateResult } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { showCount } from "../display/format.js";
import { t } from "../engine/language.js";
import type { ExpertView, NetworkSummary, PromptView } from "../generated/optiscope.js";
import { fateOf, type RoutedBatch } from "../routing/batch.js";
import { expertColour } from "../routing/batch-views.js";
import type { Context, Markup } from "../state/context.js";
import { ask, visible } from "./prompt.js";

/** Of a batch. They are its last, since Drop/Pad drops the tokens that come late. */
const MOST_TOKENS = 640;

const colourOf = ({ view }: Context, expert: number, experts: number) =>
  `--colour:${expertColour(expert, experts, view.dark).css}`;

export function promptByLayer(context: Context, prompt: PromptView | undefined, view: ExpertView): Markup {
  if (!prompt) return nothing;
  const row = (experts: number[], layer: number) =>
    html`<button type="button" aria-pressed=${layer === view.layer} @click=${() => ask(context, { layer })}>
      <span class="unseen">${t`Layer ${layer}, where the prompt's tokens go to experts ${experts.join(", ")}`}</span><small>${layer}</small>${experts.map(
        (expert, at) =>
          html`<i title=${t`expert ${expert}`} .style=${colourOf(context, expert, view.experts)}>${visible(prompt.tokens[at])}</i>`,
      )}</button>`;
  return html`<figure class="by-layer">
    <figcaption>${t`The prompt, in each layer`}</figcaption>
    <div class="tokens-by-expert" translate="no">${prompt.experts.map(row)}</div>
  </figure>`;
}

export function batchText(
  context: Context,
  summary: NetworkSummary,
  view: ExpertView,
  batch: RoutedBatch,
): TemplateResult {
  const { tokens, choices, experts, expert_idx, token_classes: words = [] } = batch;
  const { pointed, dark } = context.view;
  const slotsOf = (token: number) => Array.from({ length: choices }, (_, choice) => token * choices + choice);
  const lostBy = (token: number) => slotsOf(token).filter((slot) => fateOf(batch, slot) !== "kept");
  const width = summary.features;
  const first = Math.max(0, tokens - width * Math.max(1, Math.floor(MOST_TOKENS / width)));
  const token = (at: number) => {
    const lost = lostBy(at).length;
    return html`<i data-token=${at} class=${lost === choices ? "dropped" : lost ? "part-dropped" : ""}
      .style=${colourOf(context, expert_idx[at * choices] ?? 0, experts)}>${words[at] === " " ? " " : visible(words[at])}</i>`;
  };
  const rows = () =>
    Array.from(
      { length: (tokens - first) / width },
      (_, row) => html`<span>${Array.from({ length: width }, (_, at) => token(first + row * width + at))}</span>`,
    );
  const pointAt = (index: number | undefined) =>
    context.glance({ pointed: index === undefined || Number.isNaN(index) ? undefined : { kind: "token", index } });
  const at = pointed?.kind === "token" && pointed.index < tokens ? pointed.index : undefined;
  const point = ({ target }: Event) => pointAt(Number((target as HTMLElement).dataset.token));
  const key = (event: KeyboardEvent) => {
    const way = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -width, ArrowDown: width }[event.key];
    if (!way) return;
    event.preventDefault();
    pointAt(at === undefined ? first : Math.max(first, Math.min(tokens - 1, at + way)));
  };
  const fate = (slot: number) =>
    fateOf(batch, slot) === "kept" ? t`expert ${expert_idx[slot]}` : t`expert ${expert_idx[slot]} (dropped)`;
  const droppers = Array.from({ length: tokens }, (_, token) => lostBy(token).length).filter(Boolean).length;
  const whole = droppers
    ? t`Colour shows each token's first-choice expert. ${showCount(droppers, "token")} lost an expert (underlined) or all (struck out).`
    : t`Colour shows each token's first-choice expert. No token was dropped.`;
  return html`<figure class="batch-text">
    <figcaption>${first ? t`The end of this batch, in layer ${view.layer}` : t`This batch, in layer ${view.layer}`}</figcaption>
    <div class="tokens-by-expert ${summary.tokens?.is_text ? "" : "spaced"}" tabindex="0" role="img" translate="no" aria-label=${t`${whole} Arrow keys read off values.`}
      @pointerover=${point} @click=${point} @keydown=${key} @pointerleave=${(event: PointerEvent) => event.pointerType === "touch" || pointAt(undefined)}>${guard([batch, dark], rows)}</div>
    <output>${at === undefined ? whole : t`“${visible(words[at])}” goes to ${slotsOf(at).map(fate).join(", ")}.`}</output>
  </figure>`;
}
