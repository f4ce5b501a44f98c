// The panels of a race on a surface.

import { nothing } from "lit-html";
import { signposts } from "../controls/signposts.js";
import { transport } from "../controls/transport.js";
import { t } from "../engine/language.js";
import type { Panels } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";
import { curves } from "./curves.js";
import { keys, surfaceView } from "./surface.js";

const editors = new Lazy(() => import("../controls/surface-controls.js"));
const insides = new Lazy(() => import("./inspector.js"));

export const controls: Panels["controls"] = (context) => {
  const { problem } = context.draft;
  return problem.kind === "surface" ? context.part(editors)?.surfaceControls(context, problem) : nothing;
};

export const pictures: Panels["pictures"] = (context, shows) => {
  const { landscape } = context.frame;
  if (!landscape) return [nothing];
  const inside = shows("equation") || shows("moments") ? context.part(insides) : undefined;
  // A sweep draws the surface its own way.
  const isWhole = shows("any panel at all") && !context.shown.sweep;
  const key = isWhole ? context.part(keys)?.surfaceKey(context, landscape) : nothing;
  return [
    shows("surface")
      ? (context.view.inPlaceOfSurface ?? surfaceView)(context, landscape, (newest) => newest, isWhole)
      : nothing,
    transport(context),
    signposts(shows, t`Surface`),
    shows("loss") || shows("results") ? curves(context, landscape, shows, key) : nothing,
    inside?.inspector(context, landscape, inside.shownInside(shows)) ?? nothing,
  ];
};
