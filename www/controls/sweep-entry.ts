// Where the sweep joins a problem's panels. Everything behind this loads on demand.

import { html } from "lit-html";
import type { Context } from "../state/context.js";
import type { Panels, Shows } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";

export const part = new Lazy(() => import("../sweep/panels.js"));

/** What the sweep's own picture stands in for, and what it leaves out unless the author names it. */
const PICTURES = ["surface", "network", "routing"];
const DETAILS = ["equation", "moments", "results"];

/** A problem's panels, with the sweep as their picture if the scene has one or the author names it. */
export function withSweep(context: Context, panels: Panels | undefined, chosen: string[]): Panels | undefined {
  const { sweep, problem } = context.shown;
  if (!panels || problem.kind === "routing" || !(chosen.length ? chosen.includes("sweep") : sweep)) {
    part.loaded?.setAside(context);
    return panels;
  }
  const loaded = context.part(part);
  return {
    controls: () => [loaded?.sweepControls(context), panels.controls(context)],
    pictures(_, shows) {
      const hidden = chosen.length ? PICTURES : [...PICTURES, ...DETAILS];
      const others: Shows = (panel) => shows(panel) && !hidden.includes(panel);
      const [, ...rest] = panels.pictures(context, others);
      return [loaded?.sweepFigure(context) ?? html`<div class="sweep"></div>`, ...rest];
    },
  };
}
