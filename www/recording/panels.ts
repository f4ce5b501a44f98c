// The panels of recordings: a network's own, with the spike and whatever was logged.

import { html, nothing } from "lit-html";
import { transport } from "../controls/transport.js";
import { marked, phrase, t } from "../engine/language.js";
import type { Recording } from "../engine/recording/types.js";
import { loadByLayer, loadOverTime } from "../experts/over-time.js";
import "../experts/panels.js";
import type { RoutingReport } from "../generated/optiscope.js";
import { runsCard, sizesOverTime } from "../network/inspector.js";
import { details, weightsTab } from "../network/layout.js";
import "../network/panels.js";
import { batchOf, type RoutedBatch } from "../routing/batch.js";
import { expertLoad, routingStages } from "../routing/batch-views.js";
import type { Context, Markup } from "../state/context.js";
import type { Panels } from "../state/kinds.js";
import { addStyles } from "../styles/sheet.js";
import type { Tab } from "../views/arrangement.js";
import { curves } from "../views/curves.js";
import { inspectorFrame, shownInside } from "../views/inspector.js";
import { capacityFactor, chooseLayer, recordingControls } from "./controls.js";
import type { RecordedFrame } from "./frame.js";
import styles from "./recording.css?inline";
import { spikeSection } from "./spike.js";
import { statisticsSection } from "./statistics.js";

addStyles(styles);

export { frame } from "./frame.js";

export const controls: Panels["controls"] = (context) => recordingControls(context, context.frame as RecordedFrame);

export const options: Panels["options"] = () => [capacityFactor()];

const batches = new WeakMap<RoutingReport, RoutedBatch>();

function batchFor({ routing }: RecordedFrame): RoutedBatch | undefined {
  if (routing && !batches.has(routing)) batches.set(routing, batchOf(routing));
  return routing && batches.get(routing);
}

function logged(context: Context, { scalarCharts }: RecordedFrame): Markup {
  const cards = Object.entries(scalarCharts).map(([name, chart]) =>
    runsCard(context, chart, html`<code>${name}</code>`, name),
  );
  if (!cards.length) return nothing;
  return html`<section class="sizes" role="group" aria-label=${t`Logged`}><h2>${t`Logged`}</h2><div class="cards">${cards}</div></section>`;
}

export const pictures: Panels["pictures"] = (context, shows) => {
  const frame = context.frame as RecordedFrame;
  const { training, recordings, loads, replay } = frame;
  const [own, batch] = [recordings[training.run] as Recording, batchFor(frame)];
  const hasTensors = Boolean(training.summary?.tensors.length);
  const isSample = Boolean(batch && replay && batch.tokens < replay.tokens);
  const replayed = html`<p class="help replayed">${isSample ? t`A replay of a sample of layer ${loads?.layer}'s logits, from step ${replay?.step}.` : t`A replay of layer ${loads?.layer}'s logits, from step ${replay?.step}.`}</p>`;
  const choose = (layer: number) => chooseLayer(context, layer);
  const tabs: Tab[] = [
    weightsTab(context, training, (panel) => hasTensors && shows(panel)),
    [shows("routing") && Boolean(batch), phrase("Stages"), () => batch && [routingStages(context, batch), replayed]],
    [
      shows("routing") && Boolean(loads),
      phrase("Load"),
      () => loads && [loadByLayer(context, loads, choose), loadOverTime(context, loads)],
    ],
  ];
  const inspector = inspectorFrame(context, { ...shownInside(shows), equation: false }, () => [
    spikeSection(context, own),
    batch && shows("routing")
      ? html`<section class="replay">${expertLoad(context, batch)}${replayed}</section>`
      : nothing,
    statisticsSection(context, own, training),
    hasTensors && Object.values(own.tensors)[0]?.step[1] !== undefined ? sizesOverTime(context, training) : nothing,
    logged(context, frame),
  ]);
  const tabbed = details(context, training, { tabs, className: "experts recorded" });
  // A lone checkpoint has no time to move through.
  const isStill = recordings.every(({ scalars, tensors }) =>
    [...Object.values(scalars), ...Object.values(tensors)].every(({ step }) => step.length < 2),
  );
  if (isStill && hasTensors) return [html`<div class="still">${tabbed}</div>`, inspector];
  const seek = ({ target }: Event) => {
    const { cursor } = context.view;
    if (cursor !== undefined && (target as Element).closest(".chart")) context.player.seek(cursor);
  };
  const hasLoss = recordings.some(({ scalars }) => scalars.loss);
  const charts = curves(context, { loss: hasLoss ? training.loss : undefined, lr: training.lr }, () => false);
  const advice = html`<p class="help unlogged">${marked`No loss was logged. Call ${html`<code>run.log(loss=loss)</code>`} after each step.`}</p>`;
  const stage = html`<div class="overview recorded" @click=${seek}>${charts}${hasLoss ? nothing : advice}</div>`;
  return [shows("loss") ? stage : nothing, transport(context), tabbed, inspector];
};
