// A loss of one variable as a graph, with each run's steps on it and the selected run's tangent.

import { html, nothing, type SVGTemplateResult, svg, type TemplateResult } from "lit-html";
import { roundUp, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Probe } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import { surfaceSummary } from "../views/summaries.js";
import { place, trails, withinReach } from "../views/trails.js";
import type { Landscape, Pair } from "../worker/protocol.js";
import styles from "./profile.css?inline";

addStyles(styles);

/** Pixels around the graph, for its axes. */
const [LEFT, RIGHT, TOP, BOTTOM] = [48, 28, 36, 56];
const MOST_TICKS = 9;
/** Half the tangent's length, in pixels. */
const TANGENT = 110;

function ticks([low, high]: Pair): number[] {
  const gap = roundUp((high - low) / MOST_TICKS);
  const first = Math.ceil(low / gap);
  const count = Math.min(MOST_TICKS + 1, Math.floor(high / gap) - first + 1);
  return Array.from({ length: count }, (_, at) => (first + at) * gap);
}

/** Between samples the slope is taken to change evenly, which is exact for a parabola. Past the ends it goes on so. */
function between(samples: Probe[], [left, right]: Pair, x: number): { loss: number; slope: number } {
  const gap = (right - left) / (samples.length - 1);
  const index = Math.max(0, Math.min(samples.length - 2, Math.floor((x - left) / gap)));
  const [near, far] = samples.slice(index, index + 2) as [Probe, Probe];
  const past = x - left - index * gap;
  const slope = near.gradient[0] + ((far.gradient[0] - near.gradient[0]) * past) / gap;
  return { loss: near.loss + (past * (near.gradient[0] + slope)) / 2, slope };
}

function graph(context: Context, landscape: Landscape, samples: Probe[], [width, height]: Pair): SVGTemplateResult {
  const [span] = context.view.camera.home;
  const [left, right] = span;
  const losses = samples.map(({ loss }) => loss).filter(Number.isFinite);
  const low = Math.min(0, ...losses);
  const high = Math.max(low + 1e-30, ...losses);
  const [across, up] = [(width - LEFT - RIGHT) / (right - left), (height - TOP - BOTTOM) / (high - low)];
  const pixel = (x: number, loss: number): Pair => [LEFT + (x - left) * across, TOP + (high - loss) * up];
  const onCurve = (x: number) => withinReach(pixel(x, between(samples, span, x).loss));
  const curve = samples
    .map(({ loss }, at) => pixel(left + ((right - left) * at) / (samples.length - 1), loss))
    .filter(([, down]) => Number.isFinite(down));
  const label = (at: Pair, className: string, text: string) =>
    svg`<text class=${className} transform="translate(${place(at)})">${text}</text>`;
  const floor = height - BOTTOM + 16;
  const axes = svg`<g class="axes"><path d="M${LEFT} ${TOP - 8}V${floor}H${width - RIGHT}" />
    ${ticks(span).map((x) => label([pixel(x, 0)[0], floor + 14], "middle", showNumber(x)))}
    ${ticks([low, high]).map((loss) => label([LEFT - 8, pixel(0, loss)[1]], "end", showNumber(loss)))}
    ${label([width - RIGHT + 12, floor], "variable middle", "x")}${label([LEFT, TOP - 22], "variable middle", "f (x)")}</g>`;

  const x = landscape.paths[context.view.selected]?.main.at(-2) ?? landscape.start[0];
  const [{ slope }, [headX, headY]] = [between(samples, span, x), onCurve(x)];
  const angle = Math.atan2(-slope * up, across);
  const [dx, dy] = [TANGENT * Math.cos(angle), TANGENT * Math.sin(angle)];
  const tangent = svg`<path class="tangent" d="M${place([headX - dx, headY - dy])}l${place([2 * dx, 2 * dy])}" />
    ${label([headX + (slope > 0 ? -16 : 16), headY - 20], slope > 0 ? "slope end" : "slope", t`derivative ${showNumber(slope, 3)}`)}`;
  return svg`${axes}${curve.length ? svg`<path class="curve" d="M${curve.map(place).join("L")}" />` : nothing}
    ${trails(context, landscape, { pixelFromPoint: onCurve }, Number.isFinite(headY) ? tangent : nothing)}`;
}

export function profileView(context: Context, landscape: Landscape): TemplateResult {
  const size = context.view.sizes.get("profile");
  const picture = (newest: Context) => {
    const now = newest.frame.landscape ?? landscape;
    return html`<svg aria-hidden="true">${size && now.profile ? graph(newest, now, now.profile, size) : nothing}</svg>`;
  };
  return html`<figure class="surface">
    <div class="plot profile" data-measure="profile" role="img" aria-label=${t`The graph of the loss, with each run's steps on it.`}
      aria-description=${context.paced(() => surfaceSummary(context, landscape))}>${context.smooth(picture)}</div>
  </figure>`;
}
