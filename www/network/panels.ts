// The panels of a network in training.

import { nothing } from "lit-html";
import { runList } from "../controls/runs.js";
import type { Panels } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";
import { addStyles } from "../styles/sheet.js";
import { modelSize, networkControls, orderControls } from "./controls.js";
import { groupsEditor } from "./groups.js";
import layoutStyles from "./layout.css?inline";
import { arrange, weightsTab } from "./layout.js";
import mapStyles from "./map.css?inline";
import { givenWeights } from "./open-weights.js";
import predictionStyles from "./predictions.css?inline";
import { predictions } from "./predictions.js";
import progressStyles from "./progress.css?inline";
import { recordingEntry } from "./recording-entry.js";
import tableStyles from "./table.css?inline";
import tensorStyles from "./tensors.css?inline";
import trainingStyles from "./training.css?inline";

addStyles(tableStyles + predictionStyles + tensorStyles + mapStyles + trainingStyles + progressStyles + layoutStyles);

const expertViews = new Lazy(() => import("../experts/panels.js"));
const languageViews = new Lazy(() => import("../language/panels.js"));

export const controls: Panels["controls"] = (context) => {
  const { problem } = context.draft;
  if (problem.kind !== "network") return nothing;
  const given = givenWeights(context, problem.model);
  const own =
    problem.model.kind === "transformer"
      ? context
          .part(languageViews)
          ?.languageControls(context, problem, modelSize(context), () => orderControls(context))
      : networkControls(context, problem);
  return own ? [given, own, runList(context, groupsEditor), recordingEntry(context)] : nothing;
};

export const pictures: Panels["pictures"] = (context, shows) => {
  const { training } = context.frame;
  if (!training) return [nothing];
  // A decision boundary is a main picture, and moves with every frame.
  const outputs = () =>
    training.plane && !training.experts
      ? context.smooth((newest) => predictions(newest, newest.frame.training ?? training))
      : context.paced(() => predictions(context, training));
  const weights = weightsTab(context, training, shows);
  const own = training.summary?.tokens
    ? context.part(languageViews)?.languagePanels(context, training, training.summary, shows, weights)
    : training.experts
      ? context.part(expertViews)?.expertPanels(context, training, training.experts, shows, outputs, weights)
      : { outputs, tabs: [weights] };
  return arrange(context, training, shows, own ?? { stage: nothing, tabs: [] });
};
