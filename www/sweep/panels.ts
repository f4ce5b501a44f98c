// The sweep's chunk: its panel, its controls, and tuning.

import { leadTo } from "../controls/signposts.js";
import type { Context } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import { firstRequest } from "./axes.js";
import besideStyles from "./beside.css?inline";
import controlStyles from "./controls.css?inline";
import plotStyles from "./plot.css?inline";
import sweepStyles from "./sweep.css?inline";

addStyles(plotStyles + besideStyles + controlStyles + sweepStyles);

export { sweepControls } from "./controls.js";
export { sweepFigure } from "./figure.js";
export { setAside, twinOfSwept } from "./state.js";
export { isTuning, tune, tuningNote } from "./tune.js";

export async function sweepSelectedRun(context: Context, root: ShadowRoot): Promise<void> {
  context.edit(
    ["sweep"],
    firstRequest(context, Math.min(context.view.selected, (context.shown.runs?.length ?? 1) - 1)),
  );
  await leadTo(context, root, ".sweep-head");
  root.querySelector(".controls")?.scrollTo(0, 0);
}
