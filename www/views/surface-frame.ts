// What surrounds the paths: axes, minima, bounds and the colour bar.

import { html, nothing, type SVGTemplateResult, svg, type TemplateResult } from "lit-html";
import { t } from "../engine/language.js";
import type { SurfaceProblem } from "../engine/types.js";
import type { ContourField } from "../generated/optiscope.js";
import type { Projection } from "../state/camera.js";
import type { Context } from "../state/context.js";
import type { Pair } from "../worker/protocol.js";
import { groundColours } from "./contour-canvas.js";
import { place, withinReach } from "./trails.js";

export const text = (at: Pair, className: string, content: string) =>
  svg`<text class=${className} transform="translate(${place(at)})">${content}</text>`;

/** Ticks inside the bottom and left edges, so that the picture fills its panel. */
export function flatAxes(field: ContourField, view: Projection, [width, height]: Pair): SVGTemplateResult {
  const across = field.x_ticks.map(({ at, text }) => [view.pixelFromPoint(at, 0)[0], text] as const);
  const down = field.y_ticks.map(({ at, text }) => [view.pixelFromPoint(0, at)[1], text] as const);
  const xs = across.filter(([x]) => x > 30 && x < width - 40);
  const ys = down.filter(([y]) => y > 34 && y < height - 30);
  const ticks = [...xs.map(([x]) => `M${place([x, height])}v-5`), ...ys.map(([y]) => `M${place([0, y])}h5`)];
  return svg`<g class="axes"><path d=${ticks.join("")} />
    ${xs.map(([x, label]) => text([x, height - 13], "middle", label))}${ys.map(([y, label]) => text([9, y], "", label))}
    ${text([width - 14, height - 13], "variable middle", "x")}${text([10, 14], "variable", "y")}
  </g>`;
}

export function landmarks({ shown, catalog }: Context, view: Projection, size: Pair): SVGTemplateResult {
  const { name, bounds } = shown.problem as SurfaceProblem;
  const minima = catalog.surfaces.find((surface) => surface.name === name)?.minima ?? [];
  const crosses = minima.map((at) => withinReach(view.pixelFromPoint(...at))).filter(([, y]) => !Number.isNaN(y));
  const [[left = 0, right = 0] = [], [bottom = 0, top = 0] = []] = bounds ?? [];
  const corner = (x: number, y: number) =>
    view.pixelFromPoint(x, y).map((at) => Math.max(-9, Math.min(1e4, at))) as Pair;
  const [[x0, y0], [x1, y1]] = [corner(left, top), corner(right, bottom)];
  return svg`
    ${bounds && !view.hides ? svg`<path class="bounds" d="M-9-9H${size[0] + 9}V${size[1] + 9}H-9zM${x0} ${y0}H${x1}V${y1}H${x0}z" />` : nothing}
    <path class="minimum" data-term="minimum" d=${crosses.map((at) => `M${place(at)}m-9 0h5m8 0h5m-9-9v5m0 8v5`).join("")} />`;
}

export function colourBar(field: ContourField, dark: boolean): TemplateResult {
  const ramp = groundColours(dark)
    .slice(0, 3)
    .map((colour) => `rgb(${colour.join(" ")})`);
  return html`<div class="colour-bar" role="img" aria-label=${t`Loss from ${field.scale[0]?.text} to ${field.scale.at(-1)?.text}`}>
    <span>${t`loss`}</span>
    <div><i .style=${`background:linear-gradient(90deg,${ramp})`}></i>${field.scale.map((tick) => html`<b>${tick.text}</b>`)}</div>
  </div>`;
}
