// The panels of a language model in training, on top of those that every network has.

import { html, nothing } from "lit-html";
import { phrase, t } from "../engine/language.js";
import { loadByLayer, loadOverTime } from "../experts/over-time.js";
import { batchOf } from "../experts/panels.js";
import type { NetworkSummary } from "../generated/optiscope.js";
import { expertLoad, routingStages } from "../routing/batch-views.js";
import type { Context } from "../state/context.js";
import type { Shows } from "../state/kinds.js";
import { addStyles } from "../styles/sheet.js";
import type { Arrangement, Tab } from "../views/arrangement.js";
import type { Training } from "../worker/protocol.js";
import attentionStyles from "./attention.css?inline";
import { attentionMap, largestLogit, numberPicker } from "./attention.js";
import { ask, writingWants } from "./prompt.js";
import routedStyles from "./routed-text.css?inline";
import { batchText, promptByLayer } from "./routed-text.js";
import writingStyles from "./samples.css?inline";
import { samples } from "./samples.js";

export { languageControls } from "./controls.js";

addStyles(writingStyles + attentionStyles + routedStyles);

/** What the Worker is to write depends on the data, which is known only from a frame. */
function keepAsking(context: Context, summary: NetworkSummary): void {
  const writing = writingWants(context, summary);
  if (JSON.stringify(writing) !== JSON.stringify(context.view.writing)) context.look({ writing });
}

export function languagePanels(
  context: Context,
  training: Training,
  summary: NetworkSummary,
  shows: Shows,
  weights: Tab,
): Arrangement {
  keepAsking(context, summary);
  const { writing, experts, logit } = training;
  const outputs = () => context.paced(() => samples(context, summary, writing));
  const tabs: Tab[] = [
    weights,
    [
      shows("network"),
      phrase("Attention"),
      () => [attentionMap(context, summary, writing?.view), largestLogit(context, logit)],
    ],
  ];
  if (!experts) return { outputs, tabs, className: "experts language" };
  const batch = batchOf(context, training, experts);
  const choose = (layer: number) => ask(context, { layer });
  const picker = () => numberPicker(t`layer`, experts.peaks.length, experts.layer, choose);
  tabs.push(
    [
      shows("routing"),
      phrase("Tokens"),
      () => [promptByLayer(context, writing?.view, experts), batchText(context, summary, experts, batch)],
    ],
    [shows("routing"), phrase("Load"), () => [loadByLayer(context, experts, choose), loadOverTime(context, experts)]],
    [shows("routing"), phrase("Stages"), () => html`${picker()}${routingStages(context, batch)}`],
  );
  return {
    outputs,
    tabs,
    className: "experts language",
    lead: () => (shows("routing") ? expertLoad(context, batch, experts.layer) : nothing),
  };
}
