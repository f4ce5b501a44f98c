// Which part of the plane is in view. Both axes share one scale, so that angles are true.

import type { Catalog, SurfaceProblem } from "../engine/types.js";
import type { Pair, Window } from "../worker/protocol.js";

const MOST_ZOOM = 1e5;
const LEAST_ZOOM = 1e-4;
/** The pixels that the picture's tools and the start's label need above the start. */
const HEADROOM = 72;
/** In widths of the picture. */
const FARTHEST_END = 20;

/** Maps between the plane and the pixels of a picture. */
export interface Projection {
  pixelFromPoint(x: number, y: number): Pair;
  /** Whether something stands in front of a point. */
  hides?(x: number, y: number): boolean;
}

export class Camera {
  /** What is in view before any zooming. */
  home: Window = [
    [-3, 3],
    [-3, 3],
  ];
  /** The same, before it was widened to hold anything more. */
  #least = this.home;
  /** The typed formula last seen, and the minimum that it leads to. */
  #formula: string | undefined;
  #minimum: readonly number[] = [];
  #startHeight = -Infinity;
  #shift: Pair = [0, 0];
  #zoom = 1;
  /** In radians, for the 3-D view. */
  turn = -0.5;
  tilt = 0.95;

  /** Goes home, to the surface's own window widened to hold the start and its label. */
  frame(problem: SurfaceProblem, catalog: Catalog, start = problem.start): void {
    const own = catalog.surfaces.find(({ name }) => name === problem.name)?.window;
    const reach = (axis: number) => Math.max(start ? 1 : 3, 1.3 * Math.abs(start?.[axis] ?? 0));
    this.home = [0, 1].map((axis) => {
      const [from, to] = own?.[axis] ?? [-reach(axis), reach(axis)];
      const [at = (from + to) / 2, margin] = [start?.[axis], (to - from) / 10];
      return [Math.min(from, at - margin), Math.max(to, at + margin)];
    }) as Window;
    this.#startHeight = start?.[1] ?? -Infinity;
    this.recentre();
    this.#least = this.home;
    if (problem.formula !== this.#formula) [this.#formula, this.#minimum] = [undefined, []];
    this.#hold([this.#minimum]);
  }

  /** Makes `window` home, in place of what `frame` chose. */
  settle(window: Window): void {
    this.#least = this.home = window;
  }

  protected recentre(): void {
    [this.#shift, this.#zoom] = [[0, 0], 1];
  }

  /** Widens home, with a margin, along each axis on which one of `points` lies outside it. */
  #hold(points: readonly ArrayLike<number>[]): void {
    this.home = this.home.map(([from, to], axis) => {
      const places = points.flatMap((point) => point[axis] ?? []);
      const [low, high] = [Math.min(from, ...places), Math.max(to, ...places)];
      const margin = (high - low) / 4;
      return [low < from ? low - margin : from, high > to ? high + margin : to];
    }) as Window;
  }

  /**
   * A typed formula has no window of its own, so home is widened to the minimum of each new one, unless the reader
   * has moved the view. Says whether that changed it.
   */
  follow({ formula }: SurfaceProblem, minimum: readonly number[]): boolean {
    if (formula === undefined) return false;
    const [before, isNew] = [String(this.home), formula !== this.#formula];
    [this.#formula, this.#minimum] = [formula, minimum];
    if (!isNew || this.#zoom !== 1 || this.#shift.some(Boolean)) return false;
    this.home = this.#least;
    this.#hold([minimum]);
    return String(this.home) !== before;
  }

  /** Widens home to the runs' starts and ends. An end very far out is on its way to diverging, and is left out. */
  holdRuns(starts: ArrayLike<number>[], ends: ArrayLike<number>[]): void {
    const isNear = (end: ArrayLike<number>) =>
      this.home.every(([from, to], axis) => Math.abs((end[axis] ?? 0) - from) < FARTHEST_END * (to - from));
    this.#hold([...starts, ...ends.filter(isNear)]);
  }

  #homeIn([, height]: Pair): Window {
    const [across, [bottom, top]] = this.home;
    const share = Math.min(0.3, HEADROOM / height);
    return [across, [bottom, Math.max(top, bottom + (this.#startHeight - bottom) / (1 - share))]];
  }

  #unitsPerPixel(size: Pair): number {
    const [[left, right], [bottom, top]] = this.#homeIn(size);
    return Math.max((right - left) / size[0], (top - bottom) / size[1]) / this.#zoom;
  }

  window(size: Pair): Window {
    const span = (axis: 0 | 1): Pair => {
      const [from, to] = this.#homeIn(size)[axis];
      const middle = (from + to) / 2 + this.#shift[axis];
      const half = (this.#unitsPerPixel(size) * size[axis]) / 2;
      return [middle - half, middle + half];
    };
    return [span(0), span(1)];
  }

  projection(size: Pair): Projection {
    const [[[left], [, top]], scale] = [this.window(size), this.#unitsPerPixel(size)];
    return { pixelFromPoint: (x, y) => [(x - left) / scale, (top - y) / scale] };
  }

  /** Rounded to no more digits than a pixel can tell. */
  pointFromPixel(size: Pair, [across, down]: Pair): Pair {
    const [[[left], [, top]], scale] = [this.window(size), this.#unitsPerPixel(size)];
    const decimals = Math.min(20, Math.max(0, Math.ceil(-Math.log10(scale))));
    return [left + across * scale, top - down * scale].map((at) => Number(at.toFixed(decimals))) as Pair;
  }

  pan(size: Pair, [right, down]: Pair): void {
    const scale = this.#unitsPerPixel(size);
    this.#shift = [this.#shift[0] - right * scale, this.#shift[1] + down * scale];
  }

  /** The point under `pixel` stays where it is. */
  zoom(size: Pair, factor: number, pixel: Pair = [size[0] / 2, size[1] / 2]): void {
    const offset: Pair = [pixel[0] - size[0] / 2, pixel[1] - size[1] / 2];
    this.pan(size, [-offset[0], -offset[1]]);
    this.#zoom = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, this.#zoom * factor));
    this.pan(size, offset);
  }

  orbit([right, down]: Pair): void {
    this.turn += right / 150;
    this.tilt = Math.min(Math.PI / 2, Math.max(0.08, this.tilt + down / 200));
  }
}
