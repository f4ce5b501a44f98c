// Ribbons painted pixel by pixel. A browser takes several times as long to fill hundreds of crossing curves.

import { html, type TemplateResult } from "lit-html";
import type { Rgb } from "../views/contour-canvas.js";
import { bitmap } from "../views/pixels.js";
import { expertColour } from "./colours.js";
import { type Geometry, ribbonOf, riseAt } from "./geometry.js";

/** Up to this many bands are drawn as paths, which stay sharp in a saved picture. */
const MOST_TRACED = 128;
/** The work grows with its square, and a ribbon has no sharp edge to show for more. */
const MOST_SCALE = 1.5;
/** Of 256. */
const OPACITY = 140;
/** Two of a pixel's four channels, which one multiplication can scale together. */
const PAIR = 0xff00ff;
/** Rounds both to the nearest. */
const HALVES = 0x800080;
/** In pixels. One slot's ribbon may be too thin to see. */
const SLOT_OUTLINE = 0.4;

export const needsPixels = ({ bands }: Geometry): boolean => bands.list.length > MOST_TRACED;

/** With no branch, since none here could be predicted. */
const least = (a: number, b: number) => b + ((a - b) & ((a - b) >> 31));

/**
 * Lays a ribbon over premultiplied pixels. Its lengths are in 256ths of a pixel, and `rises` are
 * in 4,096ths, at each column's right edge.
 */
function paint(words: Int32Array, rises: Int32Array, ribbon: Int32Array, [red, green, blue]: Rgb): void {
  const [from = 0, thick = 0, to = 0, thickThere = 0] = ribbon;
  const [even, odd, width] = [red | (blue << 16), green | 0xff0000, rises.length];
  for (let x = 0, left = from; x < width; x++) {
    const rise = rises[x] as number;
    const right = from + ((((to - from) >> 2) * rise) >> 10);
    const thickness = thick + ((((thickThere - thick) >> 2) * rise) >> 10);
    // Within this column, each edge sweeps over so many rows, and blurs across them.
    const sweep = -least(-256, -Math.abs(right - left));
    const reach = (thickness + sweep) >> 1;
    const middle = (left + right) >> 1;
    const most = least(sweep, thickness);
    const strength = ((OPACITY << 16) / sweep) | 0;
    const first = -least(0, -((middle - reach + 128) >> 8));
    for (let at = first * width + x, off = (first << 8) + 128 - middle; off < reach; off += 256, at += width) {
      const alpha = (least(most, reach - (off ^ (off >> 31))) * strength) >> 16;
      const under = words[at] ?? 0;
      const evens = Math.imul(even, alpha) + Math.imul(under & PAIR, 256 - alpha) + HALVES;
      const odds = Math.imul(odd, alpha) + Math.imul((under >>> 8) & PAIR, 256 - alpha) + HALVES;
      words[at] = ((evens >>> 8) & PAIR) | (odds & ~PAIR);
    }
    left = right;
  }
}

const INVERSES = Int32Array.from({ length: 256 }, (_, alpha) => (255 << 8) / (alpha || 1));

function unpremultiply(words: Int32Array): void {
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as number;
    const inverse = INVERSES[word >>> 24] as number;
    const evens = (Math.imul(word & PAIR, inverse) >>> 8) & PAIR;
    words[at] = (word & 0xff000000) | evens | ((((word >> 8) & 0xff) * inverse) & 0xff00);
  }
}

export function ribbonPixels(geometry: Geometry, column: "sort" | "combine", dark: boolean): TemplateResult {
  const { bands, columns, size } = geometry;
  const [[left, right], scale] = [columns[column], Math.min(MOST_SCALE, devicePixelRatio)];
  const outline = bands.single ? SLOT_OUTLINE : 0;
  const fill = (image: ImageData) => {
    const [words, unit] = [new Int32Array(image.data.buffer), (256 * image.height) / size[1]];
    const rises = Int32Array.from({ length: image.width }, (_, x) => 4096 * riseAt((x + 1) / image.width));
    const colours = bands.tally.lanes.map((_, lane, { length }) => expertColour(lane, length, dark).rgb);
    for (const band of bands.list.toSorted((a, b) => a.lane - b.lane)) {
      if (column === "combine" && !band.kept) continue;
      const [from, thick, to, thickThere] = ribbonOf(geometry, band, column);
      const lengths = [from, thick + outline, to, thickThere + outline];
      paint(words, rises, new Int32Array(lengths.map((length) => unit * length)), colours[band.lane] as Rgb);
    }
    unpremultiply(words);
  };
  const pixels = (length: number) => Math.max(1, Math.round(scale * length));
  return html`<div class="painted" .style=${`left:${left}px;width:${right - left}px;height:${size[1]}px`}
    >${bitmap([pixels(right - left), pixels(size[1])], [geometry, dark, scale], fill)}</div>`;
}
