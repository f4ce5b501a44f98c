// The cells and ribbons of the stages. The browser's work goes by the number of paths that change, so they are few.

import { type SVGTemplateResult, svg } from "lit-html";
import type { Band } from "./bands.js";
import { endsOf, type Geometry, ribbonOf, slimmed } from "./geometry.js";
import { box, Pile, ribbonsAcross, short } from "./outlines.js";
import { needsPixels } from "./ribbon-pixels.js";
import { laneStyle } from "./tally.js";

/** In the order of painting. The first list are in a lane's colour. */
const COLOURED = ["ribbons", "unchosen", "choices", "slots", "expert"] as const;
const PLAIN = ["padding", "lost", "crosses", "limit"] as const;
type Inks = Record<(typeof COLOURED)[number] | (typeof PLAIN)[number], string>;

/** Among more than twice this many lanes, neighbours are too close in hue to tell apart, and share their paths. */
const HUES = 16;
/** An expert is drawn plainly below this height, in pixels. */
const SLIVER = 11;

/** The part of the picture to draw. */
export interface Selection {
  bands: Band[];
  /** Those whose probabilities are drawn in full. */
  groups: number[];
  /** Those whose expert is drawn, and those whose padding is. */
  lanes: number[];
  padded: number[];
}

/** Where a lane's share of a group's probability starts. */
export function shareEdge({ bands, columns: { router } }: Geometry, group: number, lane: number): number {
  const share = bands.shares?.[group * (bands.tally.lanes.length + 1) + lane] ?? 0;
  return router[0] + (router[1] - router[0] - 6) * share;
}

function shareBox(geometry: Geometry, group: number, lane: number): string {
  const { tops, heights } = geometry.groups;
  const left = shareEdge(geometry, group, lane);
  const right = shareEdge(geometry, group, lane + 1);
  if (right - left < 0.05) return "";
  const inset = geometry.roomy ? 1 : 0;
  const top = (tops[group] ?? 0) + inset;
  return box(left, Math.max(left + 0.2, right - inset), top, (heights[group] ?? 0) - 2 * inset, 2 * inset);
}

/** Gives what draws the bands of one lane, with their ribbons if those are `traced`. */
function bandPainter(geometry: Geometry, traced: boolean): (bands: Band[], inks: Inks) => void {
  const { columns, groups, lanes, roomy } = geometry;
  const { single } = geometry.bands;
  const [sorting, combining] = [ribbonsAcross(columns.sort), ribbonsAcross(columns.combine)];
  const stop = columns.cut[0] + (columns.cut[1] - columns.cut[0]) * (roomy ? 0.3 : 0.55);
  const [near, far] = columns.output;
  const cells = (left: number, right: number) => new Pile(left, right, roomy ? 4 : 0);
  const [choice, queue, output] = [cells(...columns.choice), cells(...columns.queue), cells(near, far)];
  const [row, missing] = [cells(columns.row[0], columns.row[1] - 2), cells(roomy ? near : (near + far) / 2, far)];
  const [passed, stopped] = [new Pile(...columns.cut), new Pile(columns.cut[0], stop)];
  const cell = (pile: Pile, top: number, height: number) => {
    const inset = roomy ? 1 : single && height >= 4 ? 0.4 : 0;
    pile.add(top + inset, height - 2 * inset);
  };
  const slim = (height: number) => slimmed(geometry, height);
  const strip = (pile: Pile, top: number, height: number) => pile.add(top + (height - slim(height)) / 2, slim(height));
  const draw = (band: Band, inks: Inks) => {
    const { kept, lost } = band;
    const { from, to } = endsOf(geometry, band);
    // Heights among the tokens and among the experts: of the band, and of its kept part.
    const here = (kept + lost) * groups.unit;
    const there = (kept + lost) * lanes.unit;
    const keptHere = kept * groups.unit;
    const keptThere = kept * lanes.unit;
    inks.choices += shareBox(geometry, band.group, band.lane);
    cell(choice, from, here);
    cell(queue, to, there);
    if (traced) inks.ribbons += sorting(ribbonOf(geometry, band, "sort"));
    if (kept) {
      strip(passed, to, keptThere);
      cell(row, to, keptThere);
      if (traced) inks.ribbons += combining(ribbonOf(geometry, band, "combine"));
      cell(output, from, keptHere);
    }
    if (lost) {
      strip(stopped, to + keptThere, there - keptThere);
      cell(missing, from + keptHere, here - keptHere);
      if (roomy) inks.crosses += `M${short(stop + 4)} ${short(to + there / 2 - 3.5)}l7 7m0-7l-7 7`;
    }
  };
  return (bands, inks) => {
    for (const band of bands) draw(band, inks);
    inks.choices += choice.take();
    inks.ribbons += passed.take();
    inks.slots += queue.take() + row.take() + output.take();
    inks.lost += stopped.take() + missing.take();
  };
}

function drawExpert({ columns, lanes, roomy, bands }: Geometry, lane: number, inks: Inks): void {
  const { chosen = 0, kept = 0, rows = 0 } = bands.tally.lanes[lane] ?? {};
  const [top = 0, inset] = [lanes.tops[lane], roomy ? 1 : 0];
  const height = rows ? rows * lanes.unit : Math.min(lanes.heights[lane] ?? 0, 20);
  // A sliver has no room for an outline, and cannot be told from a ribbon.
  const [idle, busy] = height < SLIVER ? (["unchosen", "ribbons"] as const) : (["padding", "expert"] as const);
  const ink = rows ? busy : idle;
  inks[ink] += box(...columns.expert, top + inset, height - 2 * inset, height < SLIVER ? 0 : 4);
  if (kept < chosen && chosen * lanes.unit >= 4)
    inks.limit += `M${columns.queue[0] - 2} ${short(top + kept * lanes.unit)}H${columns.cut[1]}`;
}

function drawPadding({ columns, lanes, roomy, bands }: Geometry, lane: number, inks: Inks): void {
  const { kept = 0, rows = 0 } = bands.tally.lanes[lane] ?? {};
  const [top = 0, inset, step] = [lanes.tops[lane], roomy ? 1 : 0, roomy ? 1 : rows - kept];
  const [left, right] = [columns.row[0] + 0.5, columns.row[1] - 2.5];
  for (let row = kept; row < rows; row += step)
    inks.padding += box(left, right, top + row * lanes.unit + 1.5 * inset, step * lanes.unit - 3 * inset, 4 * inset);
}

/** The lane whose colour an ink of `lane` takes. Cells keep their alternating shades, which a ribbon is too thin to show. */
function tintOf(ink: keyof Inks, lane: number, lanes: number): number {
  if (lanes <= 2 * HUES) return lane;
  const span = 2 * Math.ceil(lanes / HUES / 2);
  return lane - (lane % span) + 2 * Math.floor(span / 4) + (ink === "ribbons" ? 0 : lane % 2);
}

export function shapes(geometry: Geometry, selection: Selection, dark: boolean): SVGTemplateResult[] {
  const { tally } = geometry.bands;
  const byLane = tally.lanes.map((): Band[] => []);
  for (const band of selection.bands) byLane[band.lane]?.push(band);
  const drawBands = bandPainter(geometry, selection.bands !== geometry.bands.list || !needsPixels(geometry));
  const inks = Object.fromEntries(PLAIN.map((ink) => [ink, ""])) as Inks;
  const coloured = COLOURED.map((ink) => ({ ink, byTint: new Map<number, string>() }));
  byLane.forEach((bands, lane) => {
    for (const ink of COLOURED) inks[ink] = "";
    drawBands(bands, inks);
    for (const group of selection.groups) {
      if (!bands.some((band) => band.group === group)) inks.unchosen += shareBox(geometry, group, lane);
    }
    if (selection.lanes.includes(lane)) drawExpert(geometry, lane, inks);
    if (selection.padded.includes(lane)) drawPadding(geometry, lane, inks);
    // The choices have paths of their own only in the whole picture, where they outlast a change of capacity.
    if (selection.bands !== geometry.bands.list) {
      inks.slots += inks.choices;
      inks.choices = "";
    }
    for (const { ink, byTint } of coloured) {
      const tint = tintOf(ink, lane, byLane.length);
      if (inks[ink]) byTint.set(tint, (byTint.get(tint) ?? "") + inks[ink]);
    }
  });
  const path = (ink: string, d: string, style = "") => svg`<path class=${ink} d=${d} .style=${style} />`;
  return [
    ...coloured.map(
      ({ ink, byTint }) => svg`${Array.from(byTint, ([tint, d]) => path(ink, d, laneStyle(tally, tint, dark)))}`,
    ),
    ...PLAIN.map((ink) => path(ink, inks[ink])),
  ];
}
