// Who learned what: the input plane coloured by expert, or experts against classes.

import { html, svg, type TemplateResult } from "lit-html";
import { titleTerm } from "../controls/term.js";
import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { ExpertView, NetworkSummary } from "../generated/optiscope.js";
import { percent } from "../routing/bars.js";
import { expertColour } from "../routing/batch-views.js";
import { joined } from "../routing/story.js";
import type { Context } from "../state/context.js";
import type { Rgb } from "../views/contour-canvas.js";
import { colourAt, divergingRamp, pixels } from "../views/pixels.js";
import { saveButton } from "../views/save.js";
import type { Pair, Plane, Training } from "../worker/protocol.js";
import { pointableGrid } from "./grid-pointer.js";
import { expertRows } from "./rows.js";
import { pointedExpert, stateOf } from "./state.js";

/** A number to predict is split into this many groups of equal size. */
const TARGET_GROUPS = 5;
const MOST_NAMED = 12;
const MOST_TOLD = 4;

/** An expert's colour at a strength from 0 to 1. */
const tint = (expert: number, { experts }: ExpertView, dark: boolean, strength: number) =>
  colourAt([divergingRamp(dark)[2] as Rgb, expertColour(expert, experts, dark).rgb], strength);

const firstChoice = ({ chosen, choices }: ExpertView, input: number) => chosen[input * choices] ?? 0;

/** A tapped cell outlasts its picture, which may since have shrunk. */
function pointedCell(context: Context, [columns, rows]: Pair): Pair | undefined {
  const cell = stateOf(context).specialty;
  return cell && cell[0] < columns && cell[1] < rows && pointedExpert(context) !== undefined ? cell : undefined;
}

/** Who is first for how many of `inputs`, the commonest first. */
function standings(view: ExpertView, inputs: number): string {
  const counts = new Map<number, number>();
  for (let input = 0; input < inputs; input++)
    counts.set(firstChoice(view, input), (counts.get(firstChoice(view, input)) ?? 0) + 1);
  const leaders = [...counts].sort((a, b) => b[1] - a[1]).slice(0, MOST_TOLD);
  return joined(leaders.map(([expert, count]) => t`expert ${expert} for ${percent(count, inputs)}`));
}

/** Pointing at a cell also lights its expert in the other pictures. */
function grid(
  context: Context,
  summary: string,
  size: Pair,
  expertAt: (cell: Pair) => number,
  content: unknown,
): TemplateResult {
  const state = stateOf(context);
  const point = (cell: Pair | undefined) => {
    state.specialty = cell;
    context.glance({ pointed: cell && { kind: "expert", index: expertAt(cell) } });
  };
  return pointableGrid(
    { label: t`Who learned what`, summary, size, pointed: pointedCell(context, size), point },
    content,
  );
}

function onPlane(context: Context, summary: NetworkSummary, { side, reach }: Plane, view: ExpertView): TemplateResult {
  const [{ dark }, lit, cell] = [context.view, pointedExpert(context), pointedCell(context, [side, side])];
  const expertAt = ([x, y]: Pair) => firstChoice(view, y * side + x);
  const tints = Array.from({ length: view.experts }, (_, expert) =>
    tint(expert, view, dark, (lit ?? expert) === expert ? 0.75 : 0.2),
  );
  const picture = pixels([side, side], [view, dark, lit], (x, y) => tints[expertAt([x, y])]);
  const { x, y } = summary.train;
  const dots = ["", ""];
  y.forEach((target, row) => {
    const [across, down] = [x[2 * row] ?? 0, -(x[2 * row + 1] ?? 0)].map((at) => (50 + (50 * at) / reach).toFixed(1));
    dots[summary.classes.length ? target % 2 : Number(target > 0)] += `M${across} ${down}h0`;
  });
  const points = html`<svg viewBox="0 0 100 100" aria-hidden="true">${dots.map((d) => svg`<path d=${d || "M0 0"} />`)}</svg>`;
  const [across, up] = summary.feature_names;
  const end = showNumber(reach, 2);
  const title = t`Who learned what`;
  const told = t`Across the plane, the commonest first choices are: ${standings(view, side * side)}.`;
  const middle = (index: number) => Number((reach * ((2 * index + 1) / side - 1)).toPrecision(3));
  const table = () => [
    [across, up, t`expert`],
    ...Array.from({ length: side * side }, (_, at) => [
      middle(at % side),
      -middle(Math.floor(at / side)),
      firstChoice(view, at),
    ]),
  ];
  return html`<figure class="plane">
    <figcaption class="unsaved">${titleTerm("specialties", title)}</figcaption>
    ${grid(context, told, [side, side], expertAt, [picture, points])}
    <div class="ticks"><span>−${end}</span><span class="axes">${across} → ${up} ↑</span><span>${end}</span></div>
    <output>${cell ? t`Here, expert ${expertAt(cell)} is first.` : t`Each point's first expert.`}</output>
    ${saveButton(context, { title, summary: told, table })}
  </figure>`;
}

/** The names of the columns, and the column of each test row. */
function groupsOf({ classes, test }: NetworkSummary): [names: string[], columns: ArrayLike<number>] {
  if (classes.length) return [classes, test.y];
  const sorted = test.y.toSorted();
  const names = [t`low`, t`lower`, t`middle`, t`higher`, t`high`];
  return [names, test.y.map((target) => Math.floor((TARGET_GROUPS * sorted.indexOf(target)) / sorted.length))];
}

function byClass(context: Context, summary: NetworkSummary, view: ExpertView): TemplateResult {
  const [names, columns] = groupsOf(summary);
  const size: Pair = [names.length, view.experts];
  const [{ dark }, cell] = [context.view, pointedCell(context, size)];
  const counts = names.map(() => new Uint16Array(view.experts + 1));
  for (let row = 0; row < columns.length; row++) {
    const column = counts[columns[row] ?? 0] ?? [];
    // The last entry is the column's total.
    for (const entry of [firstChoice(view, row), view.experts]) column[entry] = (column[entry] ?? 0) + 1;
  }
  const count = (column: number, expert: number) => counts[column]?.[expert] ?? 0;
  const picture = pixels(size, [view, dark], (column, expert) =>
    tint(expert, view, dark, count(column, expert) / count(column, view.experts)),
  );
  const reading = ([column, expert]: Pair) =>
    t`${names[column]} → expert ${expert}: ${count(column, expert)} of ${showCount(count(column, view.experts), "test row")}`;
  const labels = names.length > MOST_NAMED ? [t`${names.length} classes`] : names;
  const title = t`Who learned what`;
  const told = t`Among the test rows, the commonest first choices are: ${standings(view, columns.length)}.`;
  const table = () => [
    [t`expert`, ...names],
    ...Array.from({ length: view.experts }, (_, expert) => [
      expert,
      ...names.map((_, column) => count(column, expert)),
    ]),
  ];
  const hint = summary.classes.length ? t`First choices, by class.` : t`First choices, by target.`;
  return html`<figure class="by-expert by-class">
    <figcaption class="unsaved">${titleTerm("specialties", title)}</figcaption>
    ${expertRows(context, view.experts)}${grid(context, told, size, ([, expert]) => expert, picture)}
    <div class="ticks">${labels.map((name) => html`<span title=${name}>${name}</span>`)}</div>
    <output>${cell ? reading(cell) : hint}</output>
    ${saveButton(context, { title, summary: told, table })}
  </figure>`;
}

export function specialties(context: Context, { summary, plane }: Training, view: ExpertView): TemplateResult {
  // The choices come a frame after the tab has opened. Until then, their place is held.
  if (!summary || !view.chosen.length) return html`<div class=${plane ? "plane" : "by-class"}></div>`;
  return plane ? onPlane(context, summary, plane, view) : byClass(context, summary, view);
}
