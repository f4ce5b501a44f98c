// The panels of a mixture of experts in training, on top of those that every network has.

import { html, nothing, type TemplateResult } from "lit-html";
import { segmented } from "../controls/widgets.js";
import { badge, lookOf } from "../display/palette.js";
import { phrase, say, t } from "../engine/language.js";
import type { ExpertView } from "../generated/optiscope.js";
import type { RoutedBatch } from "../routing/batch.js";
import { expertLoad, expertParallel, routingStages } from "../routing/batch-views.js";
import type { Context, Markup } from "../state/context.js";
import type { Shows } from "../state/kinds.js";
import { addStyles } from "../styles/sheet.js";
import type { Training } from "../worker/protocol.js";
import layoutStyles from "./layout.css?inline";
import mapStyles from "./maps.css?inline";
import { loadOverTime, momentsOverTime } from "./over-time.js";
import { specialties } from "./specialties.js";
import { stateOf } from "./state.js";
import tabStyles from "./tabs.css?inline";
import trendStyles from "./trends.css?inline";
import { trends } from "./trends.js";

addStyles(mapStyles + trendStyles + tabStyles + layoutStyles);

const batches = new WeakMap<ExpertView, RoutedBatch>();

function batchOf({ frame }: Context, { run, summary }: Training, view: ExpertView): RoutedBatch {
  const classes = summary?.classes ?? [];
  const [probabilities = [], ids = [], gates = [], rows = [], targets = []] = view.batch;
  const batch = batches.get(view) ?? {
    ...view,
    metrics: frame.runs[run]?.metrics ?? {},
    expert_idx: Int32Array.from(ids),
    expanded_row_idx: Int32Array.from(rows),
    probabilities: Float32Array.from(probabilities),
    gates: Float32Array.from(gates),
    token_classes: classes.length ? Array.from(targets, (target) => classes[target] ?? "") : undefined,
  };
  batches.set(view, batch);
  return batch;
}

/** What a plain network shows in the stage and under it. */
interface Plain {
  predictions(): Markup;
  tensors(): Markup;
}

function tabs(context: Context, training: Training, view: ExpertView, shows: Shows, plain: Plain): Markup {
  const batch = batchOf(context, training, view);
  const all: [shown: boolean, name: string, content: () => unknown][] = [
    [
      shows("network"),
      phrase("Experts"),
      () => [specialties(context, training, view), loadOverTime(context, view), trends(context, view)],
    ],
    [shows("moments"), phrase("Moments"), () => momentsOverTime(context, view)],
    [shows("moments"), phrase("Weights"), plain.tensors],
    // Beside the moments, the inspector has it.
    [shows("routing") && !shows("moments"), phrase("Load"), () => expertLoad(context, batch)],
    [shows("routing"), phrase("Ranks"), () => expertParallel(context, batch)],
    [shows("network"), phrase("Outputs"), plain.predictions],
  ];
  const [offered, state] = [all.filter(([shown]) => shown), stateOf(context)];
  const [, chosen, content] = offered.find(([, name]) => name === state.tab) ?? offered[0] ?? [];
  if (!chosen || !content) return nothing;
  const choose = (tab: string) => {
    state.tab = tab;
    context.glance();
  };
  const choices = offered.map(([, name]) => [name, say(name)] as const);
  const [{ run }, { runs }] = [training, context.frame];
  // The Worker runs the model only for the tab that is being measured.
  return html`<section class="experts" role="group" aria-label=${t`Experts`}>
    <div class="heading">${segmented(t`View of the experts`, choices, chosen, choose)}
      ${runs.length > 1 ? html`<small>${badge(lookOf(context.shown.runs?.[run], run))}${runs[run]?.label}</small>` : nothing}</div>
    <div class="tab of-${chosen.toLowerCase()}" data-measure=${chosen}>${content()}</div>
  </section>`;
}

/** The stage, what goes under it, and what leads the inspector. */
export function expertPanels(
  context: Context,
  training: Training,
  view: ExpertView,
  shows: Shows,
  plain: Plain,
): [Markup, Markup, TemplateResult] {
  const batch = batchOf(context, training, view);
  return [
    shows("routing") ? routingStages(context, batch) : nothing,
    tabs(context, training, view, shows, plain),
    expertLoad(context, batch),
  ];
}
