// Over a network's heatmap, whose cells are few: each one's test loss, and the best in each row.

import { svg } from "lit-html";
import { showNumber } from "../display/format.js";
import type { Colouring } from "./colours.js";
import type { Job } from "./job.js";
import type { Plane } from "./plot.js";

/** The least width and height, in pixels, of a cell that has room for its number. */
export const ROOM = [38, 16] as const;

/** Takes the four bytes of a pixel. */
const isDark = (pixel: number) => 3 * (pixel & 255) + 6 * ((pixel >> 8) & 255) + ((pixel >> 16) & 255) < 1400;

export function cellMarks({ cells }: Job, plane: Plane, { pixelOf }: Colouring): unknown {
  const [columns, rows] = plane.counts;
  const [width, height] = [plane.size[0] / columns, plane.size[1] / rows];
  return Array.from({ length: rows }, (_, row) => {
    const losses = [...(cells?.test_loss.subarray(row * columns, (row + 1) * columns) ?? [])];
    // It is NaN until the whole row has been computed.
    const best = Math.min(...losses);
    return losses.map((loss, column) => {
      if (!Number.isFinite(loss)) return undefined;
      const [x, y] = plane.pixelFromCell([column, row]);
      const shade = isDark(pixelOf(row * columns + column)) ? "on-dark" : "on-light";
      return [
        loss === best &&
          svg`<rect class="best ${shade}" x=${x - width / 2 + 2} y=${y - height / 2 + 2} width=${Math.max(1, width - 4)} height=${Math.max(1, height - 4)} rx="3" />`,
        width >= ROOM[0] &&
          height >= ROOM[1] &&
          svg`<text class="value ${shade}" x=${x} y=${y}>${showNumber(loss, 3)}</text>`,
      ].filter(Boolean);
    });
  });
}
