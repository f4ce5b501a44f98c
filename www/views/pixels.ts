// Small pictures with one canvas pixel to a value, and the colours for them.

import { html, type TemplateResult } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import type { Pair } from "../worker/protocol.js";
import type { Rgb } from "./contour-canvas.js";

/** Colours at equal distances from 0 to 1. */
export type Ramp = Rgb[];

// biome-ignore format: one ramp to a line
export const divergingRamp = (dark: boolean): Ramp => dark
  ? [[160, 215, 255], [40, 125, 195], [22, 28, 36], [205, 95, 25], [255, 205, 150]]
  : [[8, 62, 120], [80, 160, 215], [250, 250, 248], [238, 140, 70], [150, 45, 0]];

// biome-ignore format: one ramp to a line
export const magnitudeRamp = (dark: boolean): Ramp => dark
  ? [[22, 28, 36], [70, 55, 130], [30, 150, 140], [245, 232, 90]]
  : [[253, 251, 228], [120, 200, 160], [45, 115, 150], [55, 20, 90]];

export function colourAt(ramp: Ramp, share: number): Rgb {
  const along = Math.max(0, Math.min(1, share || 0)) * (ramp.length - 1);
  const index = Math.min(Math.floor(along), ramp.length - 2);
  const from = ramp[index] as Rgb;
  const to = ramp[index + 1] as Rgb;
  const rest = along - index;
  return [from[0] + (to[0] - from[0]) * rest, from[1] + (to[1] - from[1]) * rest, from[2] + (to[2] - from[2]) * rest];
}

export const gradientOf = (ramp: Ramp): string =>
  `background:linear-gradient(90deg,${ramp.map((colour) => `rgb(${colour.join(" ")})`)})`;

const painted = new WeakMap<Element, unknown[]>();

/** Repainted only when one of `sources` changes. */
export function bitmap([width, height]: Pair, sources: unknown[], fill: (image: ImageData) => void): TemplateResult {
  const paint = (canvas?: Element) => {
    if (!(canvas instanceof HTMLCanvasElement) || painted.get(canvas)?.every((source, at) => source === sources[at]))
      return;
    painted.set(canvas, sources);
    const image = new ImageData(width, height);
    fill(image);
    // Setting a size lays the page out again, even if it is the same.
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
    canvas.getContext("2d")?.putImageData(image, 0, 0);
  };
  return html`<canvas aria-hidden="true" ${ref(paint)}></canvas>`;
}

/** A pixel with no colour stays clear. */
export function pixels(
  size: Pair,
  sources: unknown[],
  colour: (x: number, y: number) => Rgb | undefined,
): TemplateResult {
  return bitmap(size, sources, ({ data, width, height }) => {
    for (let at = 0; at < width * height; at++) {
      const rgb = colour(at % width, Math.floor(at / width));
      if (!rgb) continue;
      // Several times as fast as `set`.
      for (let channel = 0; channel < 3; channel++) data[4 * at + channel] = rgb[channel] as number;
      data[4 * at + 3] = 255;
    }
  });
}
