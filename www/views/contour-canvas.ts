// Painting a contour field.

import type { ContourField } from "../generated/optiscope.js";
import type { Projection } from "../state/camera.js";
import type { Pair } from "../worker/protocol.js";
import { zoomOf } from "./gestures.js";

export type Rgb = [number, number, number];

/** Quiet colours, so that the runs stand out: the lowest ground, the middle, the highest, and the lines. */
export function groundColours(dark: boolean): [Rgb, Rgb, Rgb, Rgb] {
  // biome-ignore format: one ramp to a line
  return dark
    ? [[8, 12, 18], [26, 40, 55], [58, 78, 99], [170, 200, 230]]
    : [[255, 253, 246], [219, 232, 241], [146, 174, 205], [36, 70, 104]];
}

const images = new WeakMap<ContourField, [dark: boolean, OffscreenCanvas]>();

function imageOf(field: ContourField, dark: boolean): OffscreenCanvas {
  const known = images.get(field);
  if (known?.[0] === dark) return known[1];
  const [low, middle, high] = groundColours(dark);
  const image = new ImageData(...field.grid);
  field.heights.forEach((height, sample) => {
    const [from, to, share] = height < 0.5 ? [low, middle, 2 * height] : [middle, high, 2 * height - 1];
    for (const channel of [0, 1, 2] as const) {
      image.data[4 * sample + channel] = from[channel] + (to[channel] - from[channel]) * share;
    }
    // The hatching behind the canvas shows wherever the loss has no value.
    image.data[4 * sample + 3] = Number.isNaN(height) ? 0 : 255;
  });
  const canvas = new OffscreenCanvas(...field.grid);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  images.set(field, [dark, canvas]);
  return canvas;
}

/** Screen pixels to a CSS pixel, under any CSS zoom. */
export const densityOf = (element: Element): number => Math.min(devicePixelRatio, 2) * zoomOf(element);

/** Gives a canvas as many pixels as the screen has there, and returns how many that is to a CSS pixel. */
export function sharpen(canvas: HTMLCanvasElement, size: Pair): number {
  const density = densityOf(canvas);
  [canvas.width, canvas.height] = [Math.round(size[0] * density), Math.round(size[1] * density)];
  return density;
}

/** A field for another window is moved into place, until the right one arrives. */
export function paintContours(
  canvas: HTMLCanvasElement,
  field: ContourField,
  size: Pair,
  view: Projection,
  dark: boolean,
): void {
  const density = sharpen(canvas, size);
  const pen = canvas.getContext("2d");
  if (!pen) return;
  const [left, bottom] = view.pixelFromPoint(field.window[0][0], field.window[1][0]);
  const [right, top] = view.pixelFromPoint(field.window[0][1], field.window[1][1]);
  const [across, up] = [(right - left) / (field.grid[0] - 1), (top - bottom) / (field.grid[1] - 1)];
  pen.setTransform(density * across, 0, 0, density * up, density * left, density * bottom);
  pen.drawImage(imageOf(field, dark), -0.5, -0.5);

  const ends = field.contours;
  pen.strokeStyle = `rgb(${groundColours(dark)[3].join(" ")} / ${dark ? 0.26 : 0.3})`;
  pen.lineWidth = 0.8 / across;
  pen.beginPath();
  for (let at = 0; at < ends.length; at += 4) {
    pen.moveTo(ends[at] ?? 0, ends[at + 1] ?? 0);
    pen.lineTo(ends[at + 2] ?? 0, ends[at + 3] ?? 0);
  }
  pen.stroke();
}
