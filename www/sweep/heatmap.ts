// A sweep over two numbers: one pixel to a run.

import { html, nothing, svg, type TemplateResult } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { showNumber } from "../display/format.js";
import { say, t } from "../engine/language.js";
import type { SweepAxis } from "../engine/sweep.js";
import type { Minimum } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import type { Rgb } from "../views/contour-canvas.js";
import { gradientOf } from "../views/pixels.js";
import { place } from "../views/trails.js";
import { titleOf } from "./axes.js";
import { type Colouring, colouringOf, minimumColours, type Show } from "./colours.js";
import { cellMarks } from "./grid.js";
import type { Job } from "./job.js";
import { axes, type Plane, plot, runMarks, runMarksKey } from "./plot.js";
import { MOST_BASINS, showMinimum } from "./summary.js";
import { ticksOf } from "./ticks.js";

/** While cells are arriving, painting takes at most this share of the page's time. */
const PAINTING_SHARE = 0.2;

/** The grey of a network's cell that is yet to come. */
const PENDING = 0xff9c948e;

const isOfNetwork = ({ scene }: Job) => scene.problem.kind === "network";

interface Picture {
  show: Show;
  done: number;
  colouring: Colouring;
  image: ImageData;
  /** When it may next be redrawn. */
  due: number;
}

const pictures = new WeakMap<Job, Picture>();
const painted = new WeakMap<Element, ImageData>();

/** A cell that is yet to come takes the colour of the nearest coarser one, or is left `blank`. */
function draw(
  losses: ArrayLike<number>,
  { pixelOf }: Colouring,
  width: number,
  height: number,
  blank?: number,
): ImageData {
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++) {
      const [cell, at] = [row * width + column, (height - 1 - row) * width + column];
      if (!Number.isNaN(losses[cell])) pixels[at] = pixelOf(cell);
      else if (blank) pixels[at] = blank;
      else if (cell) {
        const grain = (column | row) & -(column | row);
        pixels[at] = pixels[(height - 1 - (row & ~grain)) * width + (column & ~grain)] ?? 0;
      }
    }
  }
  return image;
}

function pictureOf(job: Job, show: Show, settled: boolean): Picture | undefined {
  const [{ cells, facts, done }, known, began] = [job, pictures.get(job), performance.now()];
  if (!cells || !facts || !done) return undefined;
  if (known?.show === show && (known.done === done || (began < known.due && !settled && !isOfNetwork(job))))
    return known;
  const colouring = colouringOf(show, cells, facts);
  const blank = isOfNetwork(job) ? PENDING : undefined;
  const image = draw(cells.loss, colouring, facts.x.length, facts.y.length, blank);
  const picture = { show, done, colouring, image, due: began + (performance.now() - began) / PAINTING_SHARE };
  pictures.set(job, picture);
  return picture;
}

function boundary({ facts }: Job, plane: Plane): unknown {
  const points = facts?.boundary?.points ?? [];
  const d = points.length > 1 ? `M${points.map((shares) => place(plane.pixelFromShares(shares))).join("L")}` : "";
  return svg`<path class="under boundary" d=${d} /><path class="over boundary" d=${d} />`;
}

export const chip = (colour: Rgb): TemplateResult =>
  html`<i class="chip" .style=${`background:rgb(${colour.join(" ")})`}></i>`;

/** So that the picture can be read without the surface beside it. */
function basinKey(minima: Minimum[]): unknown {
  if (minima.length > MOST_BASINS) return nothing;
  const colours = minimumColours(minima);
  return minima.map((minimum, index) => html`<span>${chip(colours[index] as Rgb)}${showMinimum(minimum)}</span>`);
}

/** The boundary's equation, with dampening and weight decay only where they take part. */
function boundaryEquation({ run, request }: Job): string {
  const has = (name: string) => Boolean(run.options?.[name]) || [request.x.option, request.y?.option].includes(name);
  const gain = `lr·${has("dampening") ? "(1 − dampening)·" : ""}${has("weight_decay") ? "(L + weight_decay)" : "L"}`;
  return `${gain} = 2(1 + μ)${has("nesterov") ? "/(1 + 2μ)" : ""}`;
}

function key(job: Job, { show, colouring: { scale, ramp, neutral } }: Picture): TemplateResult {
  const { facts } = job;
  const theory = facts?.boundary?.points.length ? facts.boundary : undefined;
  return html`<span class="bar" role="img" aria-label=${t`${scale.title()}, from ${showNumber(scale.from)} to ${showNumber(scale.to)}`}>
      <span>${scale.title()}</span>
      <span class="ramp"><i .style=${gradientOf(ramp)}></i>
        ${ticksOf(scale, 4).map(({ share, text }) => html`<b .style=${`left:${100 * share}%`}>${text}</b>`)}</span>
    </span>
    ${show === "minimum" ? basinKey(facts?.minima ?? []) : nothing}
    ${neutral ? html`<span>${chip(neutral[1])}${say(neutral[0])}</span>` : nothing}
    <span><i class="chip hatched"></i>${t`diverged`}</span>
    ${isOfNetwork(job) ? html`<span><i class="chip ringed"></i>${t`best in its row`}</span>` : nothing}
    ${isOfNetwork(job) && !job.complete ? html`<span>${chip([142, 148, 156])}${t`to come`}</span>` : nothing}
    ${theory ? html`<span><i class="dashes"></i>${t`theory: ${boundaryEquation(job)}, L = ${showNumber(theory.sharpness)}`}</span>` : nothing}`;
}

export function heatmap(context: Context, job: Job, y: SweepAxis, show: Show, cancelled: boolean): TemplateResult {
  const picture = pictureOf(job, show, job.complete || cancelled);
  // Until the first cells come, the picture before stays, faded, so that a slider does not flash.
  const paint = (canvas?: Element) => {
    if (!(canvas instanceof HTMLCanvasElement) || !picture || painted.get(canvas) === picture.image) return;
    painted.set(canvas, picture.image);
    [canvas.width, canvas.height] = [picture.image.width, picture.image.height];
    canvas.getContext("2d")?.putImageData(picture.image, 0, 0);
  };
  const { x } = job.request;
  const [width = 0, height = 0] = context.view.sizes.get("sweep") ?? [];
  const crisp = 2 * Math.max(x.count, y.count) <= devicePixelRatio * Math.min(width, height);
  const canvas = html`<canvas class="hatched ${picture ? "" : "stale"} ${crisp ? "crisp" : ""}" aria-hidden="true" ${ref(paint)}></canvas>`;
  const over = (plane: Plane) => [
    axes(plane, x, y, titleOf(y), job.facts),
    boundary(job, plane),
    picture && isOfNetwork(job) ? cellMarks(job, plane, picture.colouring) : nothing,
    runMarks(context, job, plane),
  ];
  return html`${plot(context, job, t`A heatmap over ${titleOf(x)} and ${titleOf(y)}`, canvas, over)}
    <div class="sweep-key">${picture ? [key(job, picture), runMarksKey(context, job)] : nothing}</div>`;
}
