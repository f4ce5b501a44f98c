// The axes of the surface in three dimensions.

import { type SVGTemplateResult, svg } from "lit-html";
import type { Pair } from "../worker/protocol.js";
import type { Relief } from "./relief.js";
import { text } from "./surface-frame.js";
import { place } from "./trails.js";

/** The floor of the model, with ticks along the two edges nearest the viewer. */
export function reliefAxes(relief: Relief): SVGTemplateResult {
  const { window, x_ticks, y_ticks } = relief.field;
  const [[left, right], [bottom, top]] = window;
  const floor = (x: number, y: number) => relief.pixelFromPoint(x, y, 0);
  const corners: Pair[] = [
    [left, bottom],
    [right, bottom],
    [right, top],
    [left, top],
  ];
  const posts = corners
    .map(([x, y]) => [floor(x, y), relief.pixelFromPoint(x, y)])
    .filter(([, end]) => !Number.isNaN(end?.[1]));
  const outline = `M${corners.map(([x, y]) => place(floor(x, y))).join("L")}z${posts.map((post) => `M${post.map(place).join("L")}`).join("")}`;
  const [towardsX, towardsY] = relief.axes[2];
  const gap = ((right - left) / relief.base[0] / relief.pixelsPerUnit) * 20;
  const edgeY = (out: number) => (towardsY < 0 ? bottom - out * gap : top + out * gap);
  const edgeX = (out: number) => (towardsX < 0 ? left - out * gap : right + out * gap);
  return svg`<g class="axes"><path class="floor" d=${outline} />
    ${x_ticks.map((tick) => text(floor(tick.at, edgeY(1)), "middle", tick.text))}
    ${y_ticks.map((tick) => text(floor(edgeX(1), tick.at), "middle", tick.text))}
    ${text(floor((left + right) / 2, edgeY(2.4)), "variable middle", "x")}
    ${text(floor(edgeX(2.4), (bottom + top) / 2), "variable middle", "y")}
  </g>`;
}
