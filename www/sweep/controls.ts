// Choosing what is swept.

import { html, nothing, type TemplateResult } from "lit-html";
import { labelOf } from "../controls/run-edits.js";
import { leadTo, rootOf } from "../controls/signposts.js";
import { type Choice, menu, numberBox, textButton } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { phrase, say, t } from "../engine/language.js";
import { type Path, pathText, withValue } from "../engine/paths.js";
import type { SweepAxis, SweepRequest } from "../engine/sweep.js";
import type { Context } from "../state/context.js";
import { axisOf, BATCH, batchOf, type Dial, dialFor, dialsOf, firstRequest } from "./axes.js";
import { shortName } from "./paths.js";
import { requestOf, stateOf } from "./state.js";

const SCALES: Choice<SweepAxis["scale"]>[] = [
  ["linear", phrase("linear")],
  ["log", phrase("log")],
  ["near_one", phrase("log 1−x")],
];
const SURFACE_COUNTS = [32, 64, 128, 256, 512, 1024];
const NETWORK_COUNTS = [5, 9, 17, 33, 65];
/** Along each of a network's two axes. */
const GRID_COUNTS = [3, 5, 7, 9, 17];
/** A surface's cells are this few when each has to be an ordinary run. */
const SLOW_COUNT = 32;

function replace(context: Context, request: SweepRequest | undefined): void {
  stateOf(context).wider = [];
  context.edit(["sweep"], request);
}

function box(context: Context, request: SweepRequest, label: string, path: Path, value: unknown): TemplateResult {
  const invalid = context.isFaulty(["sweep", ...path]) || stateOf(context).job?.fault?.path === pathText(path);
  return numberBox(label, value, invalid, (typed) => replace(context, withValue(request, path, typed)), "change");
}

/** Every run is as long as it was, counted in examples or in steps. */
function measuredIn(context: Context, request: SweepRequest, byExamples: boolean): SweepRequest {
  const { steps = context.session.lastStep, examples, ...rest } = request;
  if (byExamples === (examples !== undefined)) return request;
  const batch = batchOf(context, context.shown.runs?.[request.run ?? 0] ?? {});
  return { ...rest, ...(byExamples ? { examples: steps * batch } : { steps: Math.ceil((examples ?? 0) / batch) }) };
}

/** A new axis may make each cell far dearer, or the cells far more, so the grid starts small. */
function withAxis(context: Context, request: SweepRequest, side: "x" | "y", dial: Dial | undefined): SweepRequest {
  const onSurface = context.shown.problem.kind === "surface";
  const [mostOnSurface, mostInNetwork] = [
    dial?.name.includes(".") ? SLOW_COUNT : Infinity,
    dial && !request[side] ? 5 : Infinity,
  ];
  const fewer = (axis: SweepAxis) => ({
    ...axis,
    count: Math.min(axis.count, onSurface ? mostOnSurface : mostInNetwork),
  });
  const { x, y, ...rest } = withValue(request, [side], dial && axisOf(dial, (request[side] ?? request.x).count));
  const changed = { ...rest, x: fewer(x), ...(y && { y: fewer(y) }) };
  return dial?.name === BATCH ? measuredIn(context, changed, true) : changed;
}

function headingOf(name: string): string | undefined {
  if (name.startsWith("problem.")) return t`Problem`;
  return name.includes(".") ? t`Clipping and other extras` : undefined;
}

/** How long each run trains. */
function length(context: Context, request: SweepRequest): unknown {
  const { examples, steps = context.session.lastStep } = request;
  const amount =
    examples === undefined
      ? box(context, request, t`Steps of each run`, ["steps"], steps)
      : box(context, request, t`Examples of each run`, ["examples"], examples);
  if (context.shown.problem.kind === "surface") return html`<small>${t`steps`}</small>${amount}`;
  const units = [[false, t`steps`] as const, [true, t`examples`] as const];
  const count = (byExamples: boolean) => replace(context, measuredIn(context, request, byExamples));
  return html`<div class="row"><span class="name">${t`each`}</span>${amount}${menu(t`Length of each run`, units, examples !== undefined, count)}</div>`;
}

function axisRows(context: Context, request: SweepRequest, side: "x" | "y", dials: Dial[]): TemplateResult {
  const [axis, otherSide] = [request[side], side === "x" ? ("y" as const) : ("x" as const)];
  const chosen = dialFor(dials, axis)?.name ?? axis?.option ?? "";
  const names = new Set([...(side === "y" ? [""] : []), ...dials.map(({ name }) => name), chosen]);
  const pick = (name: string) => {
    const [dial, other] = [dials.find((it) => it.name === name), request[otherSide]];
    // Choosing what the other axis has swaps them.
    if (dial && dial === dialFor(dials, other))
      return axis && replace(context, { ...request, [side]: other, [otherSide]: axis });
    replace(context, withAxis(context, request, side, dial));
  };
  const listed = [...names].map((name) => [name, shortName(name) || t`nothing`, headingOf(name)] as const);
  // A menu's groups are made of neighbours.
  const choices = [...new Set(listed.map((it) => it[2]))].flatMap((heading) =>
    listed.filter((it) => it[2] === heading),
  );
  const scales = SCALES.map(([scale, text]) => [scale, say(text)] as const);
  const rescale = (scale: SweepAxis["scale"]) => replace(context, withValue(request, [side, "scale"], scale));
  return html`<div class="row"><span class="name">${side}</span>
      ${menu(t`${side} axis`, choices, chosen, pick)}
      ${axis ? menu(t`${side} scale`, scales, axis.scale ?? "linear", rescale) : nothing}</div>
    ${
      axis
        ? html`<div class="row span"><span class="name"></span>${box(context, request, t`${side} from`, [side, "from"], axis.from)}
            <small>${t`to`}</small>${box(context, request, t`${side} to`, [side, "to"], axis.to)}</div>`
        : nothing
    }
    ${context.complaint(["sweep", side])}`;
}

export function sweepControls(context: Context): TemplateResult {
  const { draft, shown } = context;
  const request = requestOf(context, draft);
  const run = shown.runs?.[request.run ?? 0];
  const dials = run ? dialsOf(context, run) : [];
  const onSurface = shown.problem.kind === "surface";
  const runs = (draft.runs ?? []).map((it, index) => [index, labelOf(it)] as const);
  const pickRun = (index: number) => {
    const own = dialsOf(context, shown.runs?.[index] ?? {});
    const suits = [request.x, request.y].every((axis) => !axis || dialFor(own, axis));
    replace(context, { ...request, ...(!suits && firstRequest(context, index)), run: index });
  };
  const { x, y } = request;
  const sizeOf = (count: number) => (y ? `${count} × ${count === x.count ? y.count : count}` : showCount(count));
  const counts = [...new Set([...(onSurface ? SURFACE_COUNTS : y ? GRID_COUNTS : NETWORK_COUNTS), x.count])].sort(
    (a, b) => a - b,
  );
  const resize = (count: number) =>
    replace(context, { ...request, x: { ...x, count }, ...(y && { y: { ...y, count } }) });
  const close = (event: Event) => {
    replace(context, undefined);
    leadTo(context, rootOf(event), "section:has(> .runs)");
  };
  const goal = stateOf(context).job?.facts?.goal;
  return html`<section class="sweep-controls" role="group" aria-label=${t`Sweep`}>
    <div class="heading"><h2>${t`Sweep`}</h2>${draft.sweep ? textButton(t`Close`, close) : nothing}</div>
    ${runs.length > 1 ? menu(t`Run to sweep`, runs, request.run ?? 0, pickRun) : nothing}
    ${axisRows(context, request, "x", dials)}${axisRows(context, request, "y", dials)}
    <div class="row"><span class="name">${t`runs`}</span>${menu(
      t`Runs in the sweep`,
      counts.map((count) => [count, sizeOf(count)] as const),
      x.count,
      resize,
    )}
      ${onSurface ? length(context, request) : nothing}</div>
    ${onSurface ? nothing : length(context, request)}
    ${goal == null || (request.show ?? "loss") === "loss" ? nothing : html`<p class="help">${t`A run has converged once its loss stays at or below ${showNumber(goal, 6)}.`}</p>`}
    ${context.complaint(["sweep"])}
  </section>`;
}
