// Where the stages and their bands lie, in pixels, and what lies at a pixel.

import type { Pair } from "../worker/protocol.js";
import { type Band, type Bands, slotIn } from "./bands.js";
import type { Pointed } from "./batch.js";

/** Below this width, the stages' names go without their notes. */
const NARROW = 640;
/** The room for the names alone, and with their notes. */
const [LOW_HEAD, HEAD] = [24, 42];
/** The tallest that a slot is drawn. */
const TALLEST = 30;

/** Each column's width at 320 pixels and at 760. The ribbons share what is left. */
const COLUMNS = {
  token: [24, 44],
  router: [42, 122],
  choice: [18, 34],
  sort: [0, 0],
  queue: [20, 38],
  cut: [20, 44],
  row: [24, 70],
  expert: [16, 30],
  combine: [0, 0],
  output: [10, 40],
} satisfies Record<string, Pair>;

export type Column = keyof typeof COLUMNS;

/** Blocks of slots, one under another. */
interface Stack {
  tops: number[];
  heights: number[];
  /** The height of one slot. */
  unit: number;
}

export interface Geometry {
  bands: Bands;
  size: Pair;
  /** Left and right edges. */
  columns: Record<Column, Pair>;
  groups: Stack;
  lanes: Stack;
  /** Whether each slot has room for text. */
  roomy: boolean;
  narrow: boolean;
}

const headOf = (width: number) => (width < NARROW ? LOW_HEAD : HEAD);

function stack(sizes: number[], head: number, height: number): Stack {
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const gaps = sizes.length - 1;
  const unit = Math.min(TALLEST, (height - Math.min(0.16 * height, 10 * gaps)) / total);
  const gap = gaps && Math.min(36, (height - unit * total) / gaps);
  let top = head + (height - unit * total - gap * gaps) / 2;
  const tops = sizes.map((size) => {
    top += size * unit + gap;
    return top - size * unit - gap;
  });
  return { tops, heights: sizes.map((size) => size * unit), unit };
}

function columnsFor(width: number, routed: boolean): Record<Column, Pair> {
  const along = Math.max(0, Math.min(1.25, (width - 320) / 440));
  const widths = Object.entries(COLUMNS).map(([name, [least, most]]): [string, number] => [
    name,
    name === "router" && !routed ? 0 : Math.round(least + (most - least) * along),
  ]);
  const spare = Math.max(0, width - widths.reduce((sum, [, one]) => sum + one, 0));
  const ribbons: Record<string, number> = { sort: 0.54 * spare, combine: 0.46 * spare };
  let left = 0;
  const edges = widths.map(([name, one]) => {
    const from = left;
    left += Math.floor(ribbons[name] ?? one);
    return [name, [from, left]];
  });
  return Object.fromEntries(edges);
}

export function geometryOf(bands: Bands, [width, height]: Pair): Geometry {
  const { tally, span, single } = bands;
  const { tokens, choices } = tally.batch;
  const head = headOf(width);
  const room = height - head - 2;
  const sizes = Array.from({ length: bands.groups }, (_, at) => Math.min(span, tokens - at * span) * choices);
  // An expert that nobody chose keeps a place.
  const least = Math.max(single ? 1 : 0, (0.15 * tally.slots) / tally.lanes.length);
  const groups = stack(sizes, head, room);
  const lanes = stack(
    tally.lanes.map(({ chosen, rows }) => Math.max(chosen, rows, least)),
    head,
    room,
  );
  const roomy = single && Math.min(groups.unit, lanes.unit) >= 12;
  return {
    bands,
    size: [width, height],
    columns: columnsFor(width, bands.shares !== undefined),
    groups,
    lanes,
    roomy,
    narrow: width < NARROW,
  };
}

/** The top of a band among the tokens, and among the experts. */
export function endsOf({ groups, lanes }: Geometry, band: Band): { from: number; to: number } {
  return {
    from: (groups.tops[band.group] ?? 0) + band.inGroup * groups.unit,
    to: (lanes.tops[band.lane] ?? 0) + band.inLane * lanes.unit,
  };
}

/** A slot's own ribbon is slimmer than its cell, so that crossings can be followed. */
export const slimmed = ({ bands }: Geometry, height: number): number =>
  bands.single ? Math.min(0.62 * height, 12) : height;

/** The middle and the thickness of its left end, and of its right. */
export type Ribbon = [from: number, thick: number, to: number, thickThere: number];

/** A band's way to its expert, or that of its kept part back, which is as thick as its gate. */
export function ribbonOf(geometry: Geometry, band: Band, column: "sort" | "combine"): Ribbon {
  const { from, to } = endsOf(geometry, band);
  const slots = column === "sort" ? band.kept + band.lost : band.kept;
  const [here, there] = [slots * geometry.groups.unit, slots * geometry.lanes.unit];
  if (column === "sort") return [from + here / 2, slimmed(geometry, here), to + there / 2, slimmed(geometry, there)];
  const gate = band.gates / band.kept / geometry.bands.heaviest;
  return [to + there / 2, gate * slimmed(geometry, there), from + here / 2, gate * slimmed(geometry, here)];
}

/** How far a ribbon has risen or fallen at `across` its width, both from 0 to 1. */
export function riseAt(across: number): number {
  let t = across;
  for (let round = 0; round < 4; round++) t -= (t ** 3 + 1.5 * t * (1 - t) - across) / (3 * t * t - 3 * t + 1.5);
  return t * t * (3 - 2 * t);
}

function blockAt({ tops, heights }: Stack, y: number): number {
  const below = tops.findIndex((top, at) => y < (top + (heights[at] ?? 0) + (tops[at + 1] ?? Infinity)) / 2);
  return Math.max(0, below);
}

/** The band whose middle is nearest `y`, at `rise` of the way from the tokens to the experts. */
function bandNear(geometry: Geometry, among: Band[], rise: number, y: number): Band | undefined {
  const unit = geometry.groups.unit + (geometry.lanes.unit - geometry.groups.unit) * rise;
  let [nearest, least]: [Band | undefined, number] = [undefined, 10];
  for (const band of among) {
    const { from, to } = endsOf(geometry, band);
    const half = (unit * (band.kept + band.lost)) / 2;
    const distance = Math.abs(from + (to - from) * rise + half - y) - half;
    if (distance < least) [nearest, least] = [band, distance];
  }
  return nearest;
}

export function partAt(geometry: Geometry, [x, y]: Pair): Pointed | undefined {
  const { bands, columns, groups, lanes } = geometry;
  const [column, [left, right]] = Object.entries(columns).find(([, edges]) => x < edges[1]) ?? ["output", [0, 1]];
  if (y < headOf(geometry.size[0]) - 4) return undefined;
  if (["token", "router", "output"].includes(column)) return { kind: "token", index: blockAt(groups, y) * bands.span };
  if (["choice", "sort", "combine"].includes(column)) {
    const across = (x - left) / (right - left);
    const rise = column === "choice" ? 0 : riseAt(column === "sort" ? across : 1 - across);
    const among = column === "combine" ? bands.list.filter(({ kept }) => kept) : bands.list;
    const band = bandNear(geometry, among, rise, y);
    return band && { kind: bands.single ? "slot" : "band", index: bands.list.indexOf(band) };
  }
  const lane = blockAt(lanes, y);
  const { first = 0, chosen = 0, rows = 0 } = bands.tally.lanes[lane] ?? {};
  const place = Math.max(0, (y - (lanes.tops[lane] ?? 0)) / lanes.unit);
  const band = bands.list.findLast((one) => one.lane === lane && one.inLane <= place);
  if (column === "row" && place >= chosen && place < rows) return { kind: "padding", index: first };
  if (column === "expert" || !band || place >= chosen) return { kind: "expert", index: first };
  return { kind: "slot", index: slotIn(bands, band, Math.floor(place) - band.inLane) };
}
