// The main picture: the surface as contours or in relief, with the runs on it.

import { html, nothing, type TemplateResult } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { keyed } from "lit-html/directives/keyed.js";
import { ref } from "lit-html/directives/ref.js";
import { checkbox, iconButton, segmented } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { marked, t } from "../engine/language.js";
import type { SurfaceProblem } from "../engine/types.js";
import type { ContourField } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import { Lazy } from "../state/lazy.js";
import type { Landscape, Pair } from "../worker/protocol.js";
import { arrows } from "./arrows.js";
import { densityOf, paintContours } from "./contour-canvas.js";
import { plotGestures, startGestures, ZOOM_STEP } from "./gestures.js";
import type { Relief } from "./relief.js";
import { saveButton } from "./save.js";
import { surfaceSummary } from "./summaries.js";
import { colourBar, flatAxes, landmarks } from "./surface-frame.js";
import { trails } from "./trails.js";

const VIEWS = [
  [false, "2D"],
  [true, "3D"],
] as const;

const solid = new Lazy(() => import("./relief.js"));
export const keys = new Lazy(() => import("./surface-key.js"));

/** What each canvas was last painted with. */
const painted = new WeakMap<Element, [ContourField, string]>();

function ground(context: Context, field: ContourField, size: Pair, relief: Relief | undefined): unknown {
  const { camera, dark } = context.view;
  const paint = (element?: Element) => {
    if (!element) return;
    const key = JSON.stringify([size, dark, densityOf(element), relief?.axes ?? camera.window(size)]);
    const before = painted.get(element);
    if (before?.[0] === field && before[1] === key) return;
    painted.set(element, [field, key]);
    const canvas = element as HTMLCanvasElement;
    if (!relief) paintContours(canvas, field, size, camera.projection(size), dark);
    else if (!solid.loaded?.paintRelief(canvas, relief, dark)) context.glance({ flatOnly: true });
  };
  // A canvas keeps the first kind of context that it is given.
  return keyed(Boolean(relief), html`<canvas aria-hidden="true" ${ref(paint)}></canvas>`);
}

function startHandle(context: Context, size: Pair, pixel: Pair, movable: boolean): Markup {
  if (!(Math.hypot(...pixel) < 1e5)) return nothing;
  const { down, move, key } = startGestures(context, size, pixel);
  return html`<button type="button" class="start ${pixel[1] < 32 ? "high" : ""}" aria-label=${t`Start point: drag it, or use the arrow keys`} ?disabled=${!movable}
    .style=${`left:${pixel[0]}px;top:${pixel[1]}px`} @pointerdown=${down} @pointermove=${move} @keydown=${key}><span>${t`start`}</span></button>`;
}

function contents(
  context: Context,
  newest: Context,
  landscape: Landscape,
  field: ContourField,
  size: Pair,
  inRelief: boolean,
): TemplateResult {
  const { view } = context;
  const relief = inRelief && solid.loaded ? new solid.loaded.Relief(field, size, view.camera) : undefined;
  const projection = relief ?? view.camera.projection(size);
  const { inspection } = landscape;
  // Between whole renders, only a surface that changes with time moves what lies under the paths.
  const still = (draw: () => unknown) => guard([context, field], draw);
  return html`<svg class="beneath" aria-hidden="true">${still(() => relief && solid.loaded?.reliefAxes(relief))}</svg>
    ${still(() => ground(context, field, size, relief))}
    <svg aria-hidden="true">
      ${still(() => [landmarks(context, projection, size), relief ? nothing : flatAxes(field, projection, size)])}
      ${trails(newest, landscape, projection, inspection && view.arrows && !relief ? arrows(newest, inspection, projection) : nothing)}
    </svg>
    ${still(() => startHandle(context, size, projection.pixelFromPoint(...landscape.start), !relief && context.offers(["problem", "start"])))}`;
}

function readout({ probe }: Landscape): Markup {
  if (!probe) return nothing;
  const pair = (values: Pair, digits: number) => values.map((value) => showNumber(value, digits)).join(", ");
  const [loss, gradient] = [showNumber(probe.loss, 5), `(${pair(probe.gradient, 3)})`].map((it) => html`<b>${it}</b>`);
  return html`<output class="readout">${marked`at (${pair(probe.at, 8)}) loss ${loss} gradient ${gradient}`}</output>`;
}

/** On a small picture, the tools stay out of the way until this is pressed. */
function toolsOpener(): TemplateResult {
  const toggle = ({ currentTarget }: Event) => {
    const button = currentTarget as HTMLElement;
    button.ariaExpanded = String(button.ariaExpanded === "false");
  };
  return html`<button type="button" class="icon more" aria-label=${t`View options`} aria-expanded="false" @click=${toggle}>
    <svg viewBox="0 0 16 16" aria-hidden="true"><path d="M2.5 5h11M2.5 11h11M6 3v4M10 9v4" /></svg></button>`;
}

/**
 * `moving` gives what to draw of the newest frame's landscape. Without it, the picture is a detail.
 * `isKeyed` says that another panel has the key to its marks. Otherwise it is behind a button.
 */
export function surfaceView(
  context: Context,
  landscape: Landscape,
  moving?: (newest: Landscape) => Landscape,
  isKeyed = false,
): TemplateResult {
  const { view, catalog, shown, frame } = context;
  const { field } = landscape;
  const size = view.sizes.get("surface");
  const inRelief = view.relief && !view.flatOnly && context.plainPart(solid) !== undefined;
  const on = plotGestures(context, size ?? [1, 1], inRelief);
  const problem = shown.problem as SurfaceProblem;
  if (field && problem === context.draft.problem && view.camera.follow(problem, field.minimum)) context.look();
  const fit = () => {
    const paths = landscape.paths.map(({ main }) => main);
    const ends = paths.filter((_, run) => !frame.runs[run]?.divergence).map((path) => path.slice(-2));
    view.camera.frame(problem, catalog, landscape.start);
    view.camera.holdRuns(paths, ends);
    context.look();
  };
  const picture = (newest: Context) => {
    const now = (newest.frame.landscape && moving?.(newest.frame.landscape)) ?? landscape;
    return now.field && size ? contents(context, newest, now, now.field, size, inRelief) : nothing;
  };
  const label = inRelief
    ? t`The loss surface, with each run's path. Arrow keys turn it, plus and minus zoom.`
    : t`The loss surface, with each run's path. Arrow keys pan it, plus and minus zoom.`;
  const summary = () => surfaceSummary(context, landscape);
  return html`<figure class="surface">
    <div class="plot ${inRelief ? "relief" : "flat"}" data-measure="surface" tabindex="0" role="group"
      aria-label=${label} aria-description=${context.paced(summary)}
      @pointerdown=${on.down} @pointermove=${on.move} @pointerup=${on.up} @pointercancel=${on.up}
      @pointerleave=${on.leave} @wheel=${on.wheel} @keydown=${on.key}>
      ${context.smooth(picture)}
    </div>
    ${toolsOpener()}
    <div class="tools">
      ${isKeyed ? nothing : html`<button type="button" class="unfold" aria-expanded=${view.keyOpen} @click=${() => context.glance({ keyOpen: !view.keyOpen })}>${t`Key`}</button>`}
      ${inRelief || !landscape.inspection ? nothing : checkbox(t`Arrows`, view.arrows, (shows) => context.glance({ arrows: shows }))}
      ${segmented(t`View`, VIEWS, view.relief, (relief) => context.look({ relief, flatOnly: false, probe: undefined }))}
      <div class="joined">
        ${iconButton("minus", t`Zoom out`, () => on.zoom(1 / ZOOM_STEP))}
        ${iconButton("plus", t`Zoom in`, () => on.zoom(ZOOM_STEP))}${iconButton("fit", t`Reset the zoom`, fit)}
      </div>
    </div>
    ${view.relief && view.flatOnly ? html`<output class="readout">${t`3D needs WebGL2, which is not available here. Showing contours.`}</output>` : readout(landscape)}
    ${view.keyOpen && !isKeyed ? context.part(keys)?.surfaceKey(context, landscape) : nothing}
    ${field ? colourBar(field, view.dark) : nothing}
    ${context.paced(() => saveButton(context, { title: t`Loss surface`, summary: summary(), runs: true, paths: true }))}
  </figure>`;
}
