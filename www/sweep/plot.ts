// What the heatmap and the line chart share: axes, and pointing at a cell by mouse, touch or key.

import { html, nothing, type SVGTemplateResult, svg, type TemplateResult } from "lit-html";
import { haveSameRule } from "../controls/run-edits.js";
import { showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import type { SweepAxis } from "../engine/sweep.js";
import type { SweepFacts } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { ARROWS, pixelOf } from "../views/gestures.js";
import { place } from "../views/trails.js";
import type { Pair } from "../worker/protocol.js";
import { dialFor, dialsOf, type Span, titleOf } from "./axes.js";
import { ROOM } from "./grid.js";
import type { Job } from "./job.js";
import { requestOf, stateOf } from "./state.js";
import { summaryOf } from "./summary.js";
import { shareOf, ticksOf } from "./ticks.js";

/** A drag shorter than this many pixels is a click. */
const SHORTEST_DRAG = 8;

/** Where things lie in a plot. An axis's ends are in the middle of its first and last cells. */
export class Plane {
  readonly counts: Pair;

  constructor(
    readonly size: Pair,
    { request }: Job,
  ) {
    this.counts = [request.x.count, request.y?.count ?? 1];
  }

  pixelFromCell([column, row]: Pair): Pair {
    return [((column + 0.5) / this.counts[0]) * this.size[0], (1 - (row + 0.5) / this.counts[1]) * this.size[1]];
  }

  pixelFromShares([across, up]: Pair): Pair {
    const [x, y] = this.pixelFromCell([across * (this.counts[0] - 1), up * (this.counts[1] - 1)]);
    return [x, this.counts[1] > 1 ? y : (1 - up) * this.size[1]];
  }

  within(cell: Pair): Pair {
    return cell.map((at, axis) => Math.max(0, Math.min((this.counts[axis] ?? 1) - 1, Math.floor(at)))) as Pair;
  }

  cellFromPixel([x, y]: Pair): Pair {
    return this.within([(x / this.size[0]) * this.counts[0], (1 - y / this.size[1]) * this.counts[1]]);
  }
}

/** Where cells are few, each is labelled with its own value. */
function labelsOf(span: Span, most: number, values: ArrayLike<number> = []) {
  if (values.length < 2 || values.length > 1.5 * most) return ticksOf(span, most);
  const textOf = (value: number) => showNumber(value, Number.isInteger(value) ? 6 : 2);
  const labels = Array.from(values, (value, at) => ({ share: at / (values.length - 1), text: textOf(value) }));
  return new Set(labels.map(({ text }) => text)).size === new Set(Array.from(values)).size
    ? labels
    : ticksOf(span, most);
}

export function axes(plane: Plane, x: SweepAxis, y: Span, yTitle: string, cells?: SweepFacts): SVGTemplateResult {
  const [width, height] = plane.size;
  const across = labelsOf(x, width / 70, cells?.x).map(
    ({ share, text }) => [plane.pixelFromShares([share, 0])[0], text] as const,
  );
  const up = labelsOf(y, height / 45, cells?.y).map(
    ({ share, text }) => [plane.pixelFromShares([0, share])[1], text] as const,
  );
  const marks = [...across.map(([at]) => `M${place([at, height])}v4`), ...up.map(([at]) => `M${place([0, at])}h-4`)];
  return svg`<path class="ticks" d=${marks.join("")} />
    ${across.map(([at, text]) => svg`<text class="below" x=${at} y=${height + 7}>${text}</text>`)}
    ${up.map(([at, text]) => svg`<text class="beside" x="-7" y=${at}>${text}</text>`)}
    <text class="title below" x=${width / 2} y=${height + 22}>${titleOf(x)}</text>
    <text class="title" x="-40" y="-9">${yTitle}</text>`;
}

/** The key's entry for `runMarks`. */
export function runMarksKey({ shown }: Context, { request: { run = 0 } }: Job): TemplateResult {
  return html`<span>${badge(lookOf(shown.runs?.[run], run))} ${t`the run's own settings`}</span>`;
}

/** Marks the scene's runs of the same optimizer, where their own numbers put them. */
export function runMarks(context: Context, job: Job, plane: Plane): unknown {
  return context.shown.runs?.map((run, index) => {
    if (!haveSameRule(run, job.run)) return nothing;
    const dials = dialsOf(context, run);
    const share = (axis?: SweepAxis) => (axis ? shareOf(axis, dialFor(dials, axis)?.value ?? NaN) : 1);
    const shares: Pair = [share(job.request.x), share(job.request.y)];
    if (!shares.every((it) => it > -1e-6 && it < 1 + 1e-6)) return nothing;
    const { className, marker } = lookOf(run, index);
    const [x, y] = plane.pixelFromShares(shares);
    // In a network's heatmap, the middle of a cell holds its number.
    const lift = job.request.y && context.frame.training ? Math.min(15, plane.size[1] / plane.counts[1] / 3) : 0;
    const at = place([x, y - lift]);
    // Over a curve only its place along the axis means anything.
    const plumb = job.request.y ? nothing : svg`<path class="plumb ${className}" d="M${at}V${plane.size[1]}" />`;
    return svg`${plumb}<path class="marker ${className}" d=${marker} transform="translate(${at}) scale(1.15)" />`;
  });
}

/** Narrows the axes to the cells between two corners. */
function zoom(context: Context, job: Job, corners: [Pair, Pair]): void {
  const request = requestOf(context);
  const narrowed = (axis: SweepAxis, side: 0 | 1) => {
    const values = job.facts?.[side ? "y" : "x"] ?? [];
    const [first, last] = [Math.min, Math.max].map(
      (end) => values[end(corners[0][side], corners[1][side])] ?? 0,
    ) as Pair;
    if (first === last) return axis;
    // No more digits than tell the ends apart to a hundredth.
    const digits = Math.min(15, 3 + Math.ceil(Math.log10(1 + Math.abs(first / (last - first)))));
    const round = (value: number) =>
      value === axis.from || value === axis.to ? value : Number(value.toPrecision(digits));
    return { ...axis, from: round(first), to: round(last) };
  };
  stateOf(context).wider.push({ x: request.x, y: request.y });
  context.edit(["sweep"], { ...request, x: narrowed(request.x, 0), ...(request.y && { y: narrowed(request.y, 1) }) });
}

/** The box that is being dragged, if it is large enough to count. */
function dragged(context: Context, plane: Plane): [Pair, Pair] | undefined {
  const { anchor, cell } = stateOf(context);
  if (!anchor || !cell) return undefined;
  const [from, to] = [plane.pixelFromCell(anchor), plane.pixelFromCell(cell)];
  return Math.hypot(to[0] - from[0], to[1] - from[1]) > SHORTEST_DRAG ? [from, to] : undefined;
}

/** A large cell gets a frame instead, since lines would strike out the numbers in its row and column. */
function crossAt({ size: [width, height], counts }: Plane, [x, y]: Pair): string {
  const [across, up] = [width / counts[0], height / counts[1]];
  if (across >= ROOM[0] && up >= ROOM[1]) return `M${x - across / 2} ${y - up / 2}h${across}v${up}h${-across}z`;
  return `M${x} 0V${y - 5}m0 10V${height}M0 ${y}H${x - 5}m10 0H${width}`;
}

function cursor(context: Context, plane: Plane): unknown {
  const [{ cell }, [, height], box] = [stateOf(context), plane.size, dragged(context, plane)];
  if (!cell) return nothing;
  const [x, y] = plane.pixelFromCell(cell);
  const flat = plane.counts[1] === 1;
  const cross = flat ? `M${x} 0V${height}` : crossAt(plane, [x, y]);
  const d = box ? `M${box[0][0]} ${flat ? 0 : box[0][1]}H${x}V${flat ? height : y}H${box[0][0]}z` : cross;
  return svg`<path class="under unsaved" d=${d} /><path class="over unsaved" d=${d} />`;
}

/** `beneath` fills the plot, and `draw` gives what lies over it. */
export function plot(
  context: Context,
  job: Job,
  label: string,
  beneath: unknown,
  draw: (plane: Plane) => unknown,
): TemplateResult {
  const [state, size] = [stateOf(context), context.view.sizes.get("sweep")];
  const plane = new Plane(size ?? [1, 1], job);
  const pointAt = (cell: Pair | undefined) => {
    state.cell = cell;
    context.glance();
  };
  const move = (event: PointerEvent) => pointAt(plane.cellFromPixel(pixelOf(event, event.currentTarget as Element)));
  // A finger only points: it has the button to add a run, and must be left to scroll the page.
  const down = (event: PointerEvent) => {
    move(event);
    if (event.pointerType === "touch" || event.button) return;
    state.anchor = state.cell;
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
  };
  const up = ({ type }: PointerEvent) => {
    const [{ anchor, cell }, box] = [state, dragged(context, plane)];
    state.anchor = undefined;
    if (!anchor || !cell || type !== "pointerup") return;
    if (box) zoom(context, job, [anchor, cell]);
    else state.addPointedRun(context);
  };
  const middle = plane.within([plane.counts[0] / 2, plane.counts[1] / 2]);
  const key = (event: KeyboardEvent) => {
    const [way, from] = [ARROWS[event.key], state.cell ?? middle];
    const stride = (axis: 0 | 1) => (event.shiftKey ? 1 : Math.ceil(plane.counts[axis] / 64));
    if (way) pointAt(plane.within([from[0] + way[0] * stride(0), from[1] - way[1] * stride(1)]));
    else if (event.key === "Enter") state.addPointedRun(context);
    else return;
    event.preventDefault();
  };
  return html`<div class="sweep-plot" data-measure="sweep" tabindex="0" role="group"
    aria-label=${t`${label}. Arrow keys move between cells, one at a time with Shift. Enter adds a cell as a run.`}
    aria-description=${summaryOf(job)}
    @pointerdown=${down} @pointermove=${move} @pointerup=${up} @pointercancel=${up} @keydown=${key}
    @focus=${() => pointAt(state.cell ?? middle)}>
    ${beneath}<svg aria-hidden="true">${size ? [draw(plane), cursor(context, plane)] : nothing}</svg>
  </div>`;
}
