// The key to the marks on a surface. It lists only those that the picture has.

import { html, nothing, type SVGTemplateResult, svg, type TemplateResult } from "lit-html";
import { term } from "../controls/term.js";
import { lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import type { SurfaceProblem } from "../engine/types.js";
import type { Context } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import type { Landscape } from "../worker/protocol.js";
import styles from "./surface-key.css?inline";

addStyles(styles);

/** Tab stops at the first. */
const entry = (ids: string, mark: SVGTemplateResult, text: string) =>
  html`<li><svg viewBox="-12 -9 24 18" aria-hidden="true">${mark}</svg>${term(ids, text, ids === "contour" ? 0 : -1)}</li>`;

const arrow = (kind: string) => svg`<g class="arrow ${kind}"><path class="shaft" d="M-11 0H10m-7 -4l7 4l-7 4" /></g>`;

export function surfaceKey(context: Context, { inspection }: Landscape): TemplateResult {
  const { shown, catalog, view } = context;
  const { name, bounds } = shown.problem as SurfaceProblem;
  const hasMinimum = catalog.surfaces.find((surface) => surface.name === name)?.minima.length;
  const run = inspection?.run ?? 0;
  const momentum = inspection?.explanation.momentum && inspection.buffers.find(({ role }) => role === "momentum");
  const ofStep = () => [
    entry("gradient arrows", arrow("gradient"), t`Downhill, −g`),
    momentum ? entry("momentum arrows", arrow("momentum"), t`Momentum, −${momentum.symbol}`) : nothing,
    entry("step arrows", arrow("step"), t`Latest step`),
    inspection?.explanation.rate.every(Number.isFinite)
      ? entry("ellipse", svg`<g class="arrow"><ellipse rx="10" ry="6" /></g>`, t`Rates of x and y`)
      : nothing,
  ];
  const average = svg`<path class="line ema" d="M-11 0H11" />`;
  return html`<ul class="surface-key unsaved ${lookOf(shown.runs?.[run], run).className}" aria-label=${t`Key`}>
    ${entry("contour", svg`<path class="contour" d="M-11 1Q0-11 11 1M-8 7Q0-2 8 7" />`, t`Equal loss`)}
    ${hasMinimum ? entry("minimum", svg`<path class="contour solid" d="M-8 0h5m6 0h5M0-8v5m0 6v5" />`, t`Lowest point`) : nothing}
    ${shown.runs?.some(({ ema }) => ema) ? entry("weight-average", average, t`Average weights`) : nothing}
    ${bounds ? entry("bounds", svg`<path class="contour" d="M-10-6H10V6H-10z" stroke-dasharray="4 3" />`, t`Bounds`) : nothing}
    ${view.arrows && (!view.relief || view.flatOnly) && inspection ? ofStep() : nothing}
  </ul>`;
}
