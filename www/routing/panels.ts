// The panels of a routing layout.

import { html, nothing } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { segmented } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import type { Panels } from "../state/kinds.js";
import { addStyles } from "../styles/sheet.js";
import { bandsOf } from "./bands.js";
import { batchOf } from "./batch.js";
import { expertLoad, expertParallel, routingStages } from "./batch-views.js";
import { routingControls, routingOptions } from "./controls.js";
import figureStyles from "./figure.css?inline";
import { routingOutputs } from "./outputs.js";
import rotaryStyles from "./rotary.css?inline";
import { rotaryPairs } from "./rotary.js";
import styles from "./routing.css?inline";
import { story } from "./story.js";
import { tallyOf } from "./tally.js";

addStyles(styles + rotaryStyles + figureStyles);

const stateOf = perSession((): { tab?: string } => ({}));

export { routingKnob as knob } from "./controls.js";
export { shortcut } from "./shortcut.js";

export const controls: Panels["controls"] = (context) => {
  const { problem } = context.draft;
  return problem.kind === "routing" ? routingControls(context, problem) : nothing;
};

export const options: Panels["options"] = ({ draft: { problem }, frame: { routing } }) =>
  problem.kind === "routing" && routing ? routingOptions(problem, routing) : [];

export const pictures: Panels["pictures"] = (context, shows) => {
  const { routing } = context.frame;
  if (!routing || !shows("routing")) return [shows("rotary") ? rotaryPairs(context) : nothing];
  const batch = batchOf(routing);
  const { pointed } = context.view;
  const state = stateOf(context);
  const names = { load: t`Load`, outputs: t`Outputs`, ranks: t`Ranks`, ...(shows("rotary") && { rotary: t`Rotary` }) };
  // An author who gives `x` is showing what becomes of it.
  const first = "x" in context.shown.problem ? "outputs" : "load";
  const tab = state.tab && state.tab in names ? state.tab : first;
  const choose = (chosen: string) => {
    state.tab = chosen;
    context.glance();
  };
  return [
    html`<div class="flow">${routingStages(context, batch)}
      ${pointed ? html`<p class="notice at-hand" aria-hidden="true">${story(bandsOf(context, tallyOf(batch)), pointed)}</p>` : nothing}
    </div>`,
    html`<div class="inspector routed on-${tab}" role="group" aria-label=${t`Outputs`}>
      ${segmented(t`View of the experts`, Object.entries(names), tab, choose)}
      ${expertLoad(context, batch)}${routingOutputs(context, routing, batch)}${expertParallel(context, batch)}
      ${shows("rotary") ? rotaryPairs(context) : nothing}
    </div>`,
  ];
};
