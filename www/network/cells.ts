// The cells of a heatmap: their names, and choosing one by pointer or by key.

import { html, type TemplateResult } from "lit-html";
import type { TensorView } from "../generated/optiscope.js";
import { ARROWS, pixelOf } from "../views/gestures.js";
import type { Mosaic } from "./heatmap.js";

/** A cell's index in the whole tensor, such as `fc1.weight[3, 17]`. */
export function cellName(
  { name, shape }: { name: string; shape: number[] },
  { grid, gaps }: Pick<TensorView, "grid" | "gaps">,
  cell: number,
): string {
  const rowLength = shape.slice(shape.length > 1 ? 1 : 0).reduce((product, side) => product * side, 1);
  let position = Math.floor(cell / grid[1]) * gaps[0] * rowLength + (cell % grid[1]) * gaps[1];
  const indices = shape.toReversed().map((side) => {
    const index = position % side;
    position = Math.floor(position / side);
    return index;
  });
  return `${name}[${indices.reverse().join(", ")}]`;
}

export function cellMark(mosaic: Mosaic, cell: number, kind = ""): TemplateResult {
  const [[x, y], [width, height]] = [mosaic.placeOf(cell), mosaic.size];
  return html`<i class=${kind} .style=${`left:${(100 * x) / width}%;top:${(100 * y) / height}%;width:${100 / width}%;height:${100 / height}%`}></i>`;
}

/** Each gets no cell in a gap between tiles, and `point` gets none when the pointer leaves. */
type CellActions = Record<"point" | "choose", (cell?: number) => void>;

/** Arrow keys move on from the cell `chosen`. */
export function cellGestures(mosaic: Mosaic, chosen: number, { point, choose }: CellActions) {
  const cellUnder = (event: MouseEvent) => {
    const box = event.currentTarget as Element;
    const [x, y] = pixelOf(event, box);
    const within = (at: number, whole: number, cells: number) =>
      Math.max(0, Math.min(cells - 1, Math.floor((at / whole) * cells)));
    return mosaic.cellAt(within(x, box.clientWidth, mosaic.size[0]), within(y, box.clientHeight, mosaic.size[1]));
  };
  return {
    move: (event: PointerEvent) => point(cellUnder(event)),
    leave: () => point(),
    click: (event: MouseEvent) => choose(cellUnder(event)),
    key(event: KeyboardEvent) {
      const way = ARROWS[event.key];
      if (!way) return;
      event.preventDefault();
      const [x, y] = mosaic.placeOf(chosen);
      // A second try steps over the gap between two tiles.
      const tries = [1, 2].map((far) => [x + far * way[0], y + far * way[1]] as const);
      const inside = tries.filter(([x, y]) => x >= 0 && y >= 0 && x < mosaic.size[0] && y < mosaic.size[1]);
      choose(inside.map((place) => mosaic.cellAt(...place)).find((cell) => cell !== undefined) ?? chosen);
    },
  };
}
