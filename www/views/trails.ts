// The runs' paths, over either view of the surface.

import { nothing, type SVGTemplateResult, svg } from "lit-html";
import { lookOf } from "../display/palette.js";
import type { Projection } from "../state/camera.js";
import type { Context } from "../state/context.js";
import type { Landscape, Pair } from "../worker/protocol.js";

/** SVG gives up on coordinates far larger than this. */
const FARTHEST = 1e5;
/** Steps longer than this many pixels get a dot each. */
const DOT_GAP = 5;

export const place = ([x, y]: Pair): string => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** Brings a far pixel nearer, in the same direction. */
export function withinReach([x, y]: Pair): Pair {
  const shrink = Math.min(1, FARTHEST / Math.hypot(x, y));
  return [x * shrink, y * shrink];
}

interface Trail {
  seen: string;
  hidden: string;
  dots: string;
  end?: Pair;
}

function trace(points: Float32Array, view: Projection): Trail {
  const trail: Trail = { seen: "", hidden: "", dots: "" };
  let last: Pair | undefined;
  let lastPart: "seen" | "hidden" | undefined;
  for (let at = 0; at < points.length; at += 2) {
    const [x = 0, y = 0] = [points[at], points[at + 1]];
    const pixel = withinReach(view.pixelFromPoint(x, y));
    trail.end = Number.isNaN(pixel[0] + pixel[1]) ? undefined : pixel;
    const gap = last ? Math.hypot(pixel[0] - last[0], pixel[1] - last[1]) : Infinity;
    if (gap < 0.7) continue;
    const part = last && trail.end && (view.hides?.(x, y) ? "hidden" : "seen");
    if (part && last) trail[part] += `${part === lastPart ? "" : `M${place(last)}`}L${place(pixel)}`;
    if (part === "seen" && gap > DOT_GAP) trail.dots += `M${place(pixel)}h0`;
    [last, lastPart] = [trail.end, part];
  }
  return trail;
}

/** `between` is drawn over the paths and the other runs' heads, which would hide its labels. */
export function trails(
  context: Context,
  { paths, inspection }: Landscape,
  view: Projection,
  between: unknown,
): SVGTemplateResult {
  const { shown, frame } = context;
  const order = [...paths.keys()].sort((a, b) => Number(a === inspection?.run) - Number(b === inspection?.run));
  const drawn = order.map((index) => {
    const { className, marker } = lookOf(shown.runs?.[index], index);
    const { main = new Float32Array(), ema = main } = paths[index] ?? {};
    const chosen = index === inspection?.run;
    const state = `${className} ${chosen ? "chosen" : ""} ${frame.runs[index]?.status}`;
    return { index, state, marker, chosen, main: trace(main, view), ema: trace(ema, view) };
  });
  const head = (trail: Trail, marker: string, kind: string) =>
    trail.end ? svg`<path class="marker ${kind}" d=${marker} transform="translate(${place(trail.end)})" />` : nothing;
  const heads = drawn.map(
    ({ state, marker, main, ema }) => svg`<g class=${state}>${head(ema, marker, "ema")}${head(main, marker, "")}</g>`,
  );
  const earlier = context.view.ghostOn(shown)?.paths ?? [];
  return svg`
    ${earlier.map(({ main }) => svg`<path class="earlier" d=${trace(main, view).seen} />`)}
    ${drawn.map(
      ({ index, state, chosen, main, ema }) => svg`<g class="trail ${state}" data-run=${index}>
        <path class="behind" d=${main.hidden + ema.hidden} /><path class="halo" d=${main.seen} />
        <path class="line ema" d=${ema.seen} /><path class="line main" d=${main.seen} />
        <path class="dots" d=${chosen ? main.dots : ""} />
      </g>`,
    )}
    ${heads.slice(0, -1)}${between}${heads.at(-1)}`;
}
