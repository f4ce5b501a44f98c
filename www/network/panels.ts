// The panels of a network in training.

import { nothing } from "lit-html";
import { runList } from "../controls/runs.js";
import { signposts } from "../controls/signposts.js";
import { transport } from "../controls/transport.js";
import { t } from "../engine/language.js";
import type { Markup } from "../state/context.js";
import type { Panels } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";
import { addStyles } from "../styles/sheet.js";
import { shownInside } from "../views/inspector.js";
import { networkControls } from "./controls.js";
import { trainingCurves } from "./curves.js";
import { groupsEditor } from "./groups.js";
import { trainingInspector } from "./inspector.js";
import predictionStyles from "./predictions.css?inline";
import { predictions } from "./predictions.js";
import tableStyles from "./table.css?inline";
import tensorStyles from "./tensors.css?inline";
import { tensorPanels } from "./tensors.js";
import trainingStyles from "./training.css?inline";

addStyles(tableStyles + predictionStyles + tensorStyles + trainingStyles);

const expertViews = new Lazy(() => import("../experts/panels.js"));

export const controls: Panels["controls"] = (context) => {
  const { problem } = context.draft;
  return problem.kind === "network" ? [networkControls(context, problem), runList(context, groupsEditor)] : nothing;
};

export const pictures: Panels["pictures"] = (context, shows) => {
  const { training } = context.frame;
  if (!training) return [nothing];
  const plain = { predictions: () => predictions(context, training), tensors: () => tensorPanels(context, training) };
  const [stage, below, lead]: Markup[] = training.experts
    ? (context.part(expertViews)?.expertPanels(context, training, training.experts, shows, plain) ?? [])
    : [shows("network") ? plain.predictions() : nothing, shows("moments") ? plain.tensors() : nothing];
  const curves: Markup = shows("loss") ? trainingCurves(context, training) : nothing;
  const middle: Markup[] = training.experts ? [below ?? nothing, curves] : [curves, below ?? nothing];
  return [
    stage ?? nothing,
    transport(context),
    signposts(shows, t`Data`),
    ...middle,
    trainingInspector(context, training, shownInside(shows), lead),
  ];
};
