// The parts of one update, drawn where it began.

import { nothing, type SVGTemplateResult, svg } from "lit-html";
import { roundUp, showNumber } from "../display/format.js";
import { lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import type { Projection } from "../state/camera.js";
import type { Context } from "../state/context.js";
import type { Inspection, Pair } from "../worker/protocol.js";
import { lighting } from "./lighting.js";
import { place } from "./trails.js";

/** In pixels. Gradients and rates have no length on the plane, so only their proportions are true. */
const LONGEST_ARROW = 84;
const ELLIPSE_RADIUS = 30;
const SHORTEST_STEP = 30;
/** A run whose step needs more magnifying than this is all but at rest, and its arrows fade. */
const RESTING = 2000;
/** Generous, since a label is placed before it can be measured. */
const LETTER_WIDTH = 8.6;

/**
 * `side` puts the label to the left (1) or right (−1) of the tip, so that parallel arrows keep theirs apart. It stays
 * between `edges`, since "×2000" with its end cut off is another number.
 */
function arrow([x, y]: Pair, label: string, side: number, edges: Pair): SVGTemplateResult | typeof nothing {
  const length = Math.hypot(x, y);
  if (!(length > 3 && length < 1e5)) return nothing;
  const shape = `M0 0H${(length - 1).toFixed(1)}m-7 -4l7 4l-7 4`;
  const turn = `rotate(${((Math.atan2(y, x) * 180) / Math.PI).toFixed(1)})`;
  const [along, across] = [side ? -2 : 14, 14 * side];
  const away: Pair = [(x * along + y * across) / length, (y * along - x * across) / length];
  const anchor = away[0] > 6 ? "start" : away[0] < -6 ? "end" : "middle";
  const width = LETTER_WIDTH * label.length;
  const before = width * { start: 0, middle: 0.5, end: 1 }[anchor];
  const left = Math.max(edges[0] + before, Math.min(x + away[0] * 0.7, edges[1] - width + before));
  return svg`<path class="halo" d=${shape} transform=${turn} /><path class="shaft" d=${shape} transform=${turn} />
    <text class="label" text-anchor=${anchor} transform="translate(${place([left, y + away[1]])})">${label}</text>`;
}

export function arrows(context: Context, inspection: Inspection, view: Projection): SVGTemplateResult | typeof nothing {
  const { from, to, gradient, momentum, rate } = inspection.explanation;
  const { slots } = context.catalog;
  const [origin, end] = [view.pixelFromPoint(...from), view.pixelFromPoint(...to)];
  if (!(Math.hypot(...origin) < 1e5) || context.frame.runs[inspection.run]?.diverged_at === 0) return nothing;

  const scale = LONGEST_ARROW / Math.max(Math.hypot(...gradient), Math.hypot(...(momentum ?? [0])));
  const downhill = ([x, y]: Pair): Pair => [-x * scale, y * scale];
  const step: Pair = [end[0] - origin[0], end[1] - origin[1]];
  const times = roundUp(Math.max(1, SHORTEST_STEP / Math.hypot(...step)));
  const radii = rate.map((size) => Math.max(1, (ELLIPSE_RADIUS * Math.abs(size)) / Math.max(...rate.map(Math.abs))));
  const buffer = inspection.buffers.find(({ role }) => role === "momentum");

  const [width = 0] = context.view.sizes.get("surface") ?? [];
  const inPicture = origin[0] >= 0 && origin[0] <= width;
  const edges: Pair = inPicture ? [-origin[0], width - origin[0]] : [-Infinity, Infinity];

  // The two longer arrows take their labels to their outer sides.
  const side = momentum && gradient[0] * momentum[1] < gradient[1] * momentum[0] ? -1 : 1;
  const part = (kind: string, slot: number, body: unknown) => {
    const { className, enter, leave } = lighting(context, slot);
    return svg`<g class="arrow ${kind} ${className}" @pointerenter=${enter} @pointerleave=${leave}>${body}</g>`;
  };
  return svg`<g class="arrows ${times <= RESTING ? "" : "resting"} ${lookOf(context.shown.runs?.[inspection.run], inspection.run).className}" transform="translate(${place(origin)})">
    ${radii.every(Number.isFinite) ? part("scaling", slots.rate, svg`<ellipse rx=${radii[0]} ry=${radii[1]} />`) : nothing}
    ${part("gradient", slots.gradient, arrow(downhill(gradient), "−g", momentum ? -side : 0, edges))}
    ${momentum && buffer ? part("momentum", buffer.slot, arrow(downhill(momentum), `−${buffer.symbol}`, side, edges)) : nothing}
    ${part("step", slots.parameter, arrow([step[0] * times, step[1] * times], times > 1 ? t`step ×${showNumber(times)}` : t`step`, -1.6 * side, edges))}
  </g>`;
}
