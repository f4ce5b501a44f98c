// The panels of a mixture of experts in training, on top of those that every network has.

import { html, nothing } from "lit-html";
import { phrase } from "../engine/language.js";
import type { ExpertView } from "../generated/optiscope.js";
import type { RoutedBatch } from "../routing/batch.js";
import { expertLoad, expertParallel, routingStages } from "../routing/batch-views.js";
import { loadOf } from "../routing/tally.js";
import type { Context } from "../state/context.js";
import type { Shows } from "../state/kinds.js";
import { addStyles } from "../styles/sheet.js";
import type { Arrangement, Tab } from "../views/arrangement.js";
import type { Training } from "../worker/protocol.js";
import { balanceSwitch } from "./controls.js";
import layoutStyles from "./layout.css?inline";
import mapStyles from "./maps.css?inline";
import { loadOverTime, momentsOverTime } from "./over-time.js";
import { specialties } from "./specialties.js";
import tabStyles from "./tabs.css?inline";
import trendStyles from "./trends.css?inline";
import { trends } from "./trends.js";

addStyles(mapStyles + trendStyles + tabStyles + layoutStyles);

const batches = new WeakMap<ExpertView, RoutedBatch>();

export function batchOf({ frame }: Context, { run, summary }: Training, view: ExpertView): RoutedBatch {
  const classes = summary?.classes ?? [];
  const [probabilities = [], ids = [], gates = [], rows = [], targets = []] = view.batch;
  const known = batches.get(view);
  if (known) return known;
  const batch: RoutedBatch = {
    ...view,
    metrics: frame.runs[run]?.metrics ?? {},
    expert_idx: Int32Array.from(ids),
    expanded_row_idx: Int32Array.from(rows),
    probabilities: Float32Array.from(probabilities),
    gates: Float32Array.from(gates),
    token_classes: classes.length ? Array.from(targets, (target) => classes[target] ?? "") : undefined,
  };
  // The run's metrics are over all its layers, and this batch is one layer's.
  if (view.peaks.length > 1 && ids.length) batch.metrics = loadOf(batch);
  batches.set(view, batch);
  return batch;
}

export function expertPanels(
  context: Context,
  training: Training,
  view: ExpertView,
  shows: Shows,
  outputs: () => unknown,
  weights: Tab,
): Arrangement {
  const batch = batchOf(context, training, view);
  const tabs: Tab[] = [
    [
      shows("network"),
      phrase("Experts"),
      () => [specialties(context, training, view), loadOverTime(context, view), trends(context, view)],
    ],
    [shows("moments"), phrase("Moments"), () => momentsOverTime(context, view)],
    weights,
    // Beside the moments, the inspector has it.
    [shows("routing") && !shows("moments"), phrase("Load"), () => expertLoad(context, batch)],
    [shows("routing"), phrase("Ranks"), () => expertParallel(context, batch)],
    [shows("network"), phrase("Outputs"), outputs],
  ];
  const stages = (newest: Context) =>
    routingStages(newest, batchOf(newest, training, newest.frame.training?.experts ?? view));
  const stage = shows("routing") ? html`${context.smooth(stages)}` : nothing;
  const { problem } = context.draft;
  const isOffered = shows("controls") && problem.kind === "network" && context.editable("network");
  const handy = isOffered ? html`<div class="handy">${balanceSwitch(context, problem.model)}</div>` : nothing;
  return { stage, tabs, handy, className: "experts", lead: () => expertLoad(context, batch) };
}
