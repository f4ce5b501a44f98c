// A network's loss on the plane that best holds its runs' paths, in the form that the surface view draws.

import { Owned } from "../engine/owned.js";
import type { Runtime } from "../engine/runtime.js";
import type { ContourField, PlaneHandle, WeightsHandle } from "../generated/optiscope.js";
import type { Landscape, Pair, Window } from "./protocol.js";

/** About how many points the loss is computed at. The picture is interpolated between them. */
const SAMPLES = 400;
/** The picture is this many times as wide as the paths. */
const MARGIN = 1.35;
/** While the paths are still being gathered, planes take at most one part in this many of the time. */
const TIME_SHARE = 3;

export interface PlaneWants {
  size: Pair;
  /** Set once the reader has moved the view. */
  window?: Window;
  probe?: Pair;
}

export interface PlanePicture extends Pick<Landscape, "start" | "paths" | "probe"> {
  /** Left out while it is the same as in the last reply. */
  field?: Landscape["field"];
  /** What holds the paths, before any zooming. */
  home: Window;
  /** The plane's share of the paths' variance, the step that they reach, and the training rows that the loss is over. */
  captured: number;
  step: number;
  rows: number;
}

/** A run's weights at some steps. */
type Path = { step: number; weights: Owned<WeightsHandle> }[];

interface Fit {
  /** Of the runs, and of their points too. */
  runs: string;
  key: string;
  plane: Owned<PlaneHandle>;
  paths: { steps: number[]; places: Float32Array }[];
  bounds: Window;
}

interface Sampling {
  fit: Fit;
  window: Window;
  grid: Pair;
  losses: number[];
  began: number;
}

interface Finished {
  fit: Fit;
  window: Window;
  field: ContourField;
  isSent: boolean;
}

/** Widens `bounds` to the picture's shape, since both axes have one scale. */
function windowAround(bounds: Window, size: Pair): Window {
  const scale = MARGIN * Math.max(1e-9, ...bounds.map(([from, to], axis) => (to - from) / (size[axis] ?? 1)));
  return bounds.map(([from, to], axis) =>
    [-1, 1].map((side) => (from + to + side * scale * (size[axis] ?? 1)) / 2),
  ) as Window;
}

export class PlanePainter {
  /** Whether there is more to do, for what was last asked. */
  isBehind = false;
  /** The picture that is finished, and the next. They may be of one fit. */
  #shown: Finished | undefined;
  #next: Sampling | undefined;
  #restsUntil = 0;

  constructor(readonly runtime: Runtime) {}

  get isSampling(): boolean {
    return this.#next !== undefined;
  }

  #fit(runs: string, key: string, paths: Path[]): Fit {
    const points = this.runtime.call(() => new this.runtime.wasm.PointsHandle());
    for (const { weights } of paths.flat()) weights.use((handle) => points.add(handle));
    const plane = new Owned(
      this.runtime,
      this.runtime.call(() => points.fit()),
      "plane",
    );
    const all = plane.use((handle) => handle.places());
    const span = (axis: number) => [Math.min, Math.max].map((end) => end(...all.filter((_, at) => at % 2 === axis)));
    let end = 0;
    const own = (path: Path) => {
      end += 2 * path.length;
      return { steps: path.map(({ step }) => step), places: all.slice(end - 2 * path.length, end) };
    };
    return { runs, key, plane, paths: paths.map(own), bounds: [0, 1].map(span) as Window };
  }

  /** Replaces the two pictures, and frees any plane that neither is of. */
  #keep(shown: Finished | undefined, next: Sampling | undefined): void {
    for (const fit of new Set([this.#shown?.fit, this.#next?.fit]))
      if (fit !== shown?.fit && fit !== next?.fit) fit?.plane.free();
    [this.#shown, this.#next] = [shown, next];
  }

  #sample({ fit, window, grid, losses, began }: Sampling, deadline: number): void {
    const along = (axis: 0 | 1, at: number) =>
      window[axis][0] + ((window[axis][1] - window[axis][0]) * at) / (grid[axis] - 1);
    while (losses.length < grid[0] * grid[1]) {
      const [column, row] = [losses.length % grid[0], Math.floor(losses.length / grid[0])];
      losses.push(fit.plane.use((handle) => handle.loss(along(0, column), along(1, row))));
      if (performance.now() > deadline) return;
    }
    const { runtime } = this;
    const field = runtime.call(() =>
      runtime.wasm.planeField(Float64Array.from(losses), Float64Array.from(window.flat()), grid[0]),
    );
    this.#keep({ fit, window, field, isSent: false }, undefined);
    this.#restsUntil = performance.now() + (TIME_SHARE - 1) * (performance.now() - began);
  }

  #probe({ plane, bounds: [[left, right]] }: Fit, [x, y]: Pair): Landscape["probe"] {
    const [at, gap] = [(x: number, y: number) => plane.use((handle) => handle.loss(x, y)), (right - left) / 500];
    const gradient: Pair = [
      (at(x + gap, y) - at(x - gap, y)) / (2 * gap),
      (at(x, y + gap) - at(x, y - gap)) / (2 * gap),
    ];
    return { at: [x, y], loss: at(x, y), gradient, sharpness: NaN };
  }

  /** Works until the deadline, and gives the latest picture that is finished. `areWhole` is about the paths. */
  draw(
    wants: PlaneWants | undefined,
    { runs, step }: { runs: string[]; step: number },
    paths: Path[],
    areWhole: boolean,
    deadline: number,
  ): PlanePicture | undefined {
    const owners = String(runs.filter((_, run) => paths[run]?.length));
    const key = `${runs} ${paths.map((path) => [path.length, path.at(-1)?.step])}`;
    if (!wants || !paths.some((path) => path.length > 1)) {
      this.#keep(undefined, undefined);
      this.isBehind = false;
      return undefined;
    }
    const windowOf = (fit: Fit) => wants.window ?? windowAround(fit.bounds, wants.size);
    const isFramed = (it: { fit: Fit; window: Window }) => String(it.window) === String(windowOf(it.fit));
    const isCurrent = () => this.#shown?.fit.key === key && isFramed(this.#shown);
    if (this.#next && !(isFramed(this.#next) && this.#next.fit.runs === owners)) this.#keep(this.#shown, undefined);
    if (!this.#next && !isCurrent() && (areWhole || performance.now() > this.#restsUntil)) {
      const began = performance.now();
      const fit = this.#shown?.fit.key === key ? this.#shown.fit : this.#fit(owners, key, paths);
      const columns = Math.max(8, Math.min(40, Math.round(Math.sqrt((SAMPLES * wants.size[0]) / wants.size[1]))));
      this.#keep(this.#shown, {
        fit,
        window: windowOf(fit),
        grid: [columns, Math.round(SAMPLES / columns)],
        losses: [],
        began,
      });
    }
    if (this.#next) this.#sample(this.#next, deadline);
    this.isBehind = !isCurrent();
    if (!this.#shown) return undefined;
    const { fit, field, isSent } = this.#shown;
    this.#shown.isSent = true;
    const upToStep = ({ steps, places }: Fit["paths"][0]) =>
      places.slice(0, 2 * steps.filter((at) => at <= step).length);
    const [x = 0, y = 0] = fit.paths.find(({ steps }) => steps.length)?.places ?? [];
    return {
      start: [x, y],
      paths: fit.paths.map((path) => ({ main: upToStep(path), ema: new Float32Array() })),
      probe: wants.probe && this.#probe(fit, wants.probe),
      field: isSent ? undefined : { ...field, minimum: [] },
      home: windowAround(fit.bounds, wants.size),
      captured: fit.plane.use((handle) => handle.captured()),
      step: Math.max(...fit.paths.flatMap(({ steps }) => steps)),
      rows: fit.plane.use((handle) => handle.rows()),
    };
  }
}
