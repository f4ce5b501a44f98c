// The instruments, which work in a Worker of their own. Each run is trained again there and measured on the way,
// so the figure's own runs are neither changed nor held up, and an instrument that is turned on late has the past too.

import { startExperiment } from "../engine/engine.js";
import { failure } from "../engine/errors.js";
import { despiteLoss, measureRun } from "../engine/experiment.js";
import { Owned } from "../engine/owned.js";
import { travel } from "../engine/travel.js";
import type { Measure, Scene } from "../engine/types.js";
import type { Chart, EngineHandle, ExperimentHandle, WeightsHandle } from "../generated/optiscope.js";
import { PlanePainter, type PlanePicture, type PlaneWants } from "./loss-plane.js";
import type { Pair } from "./protocol.js";

/** A reply is sent after about this long, with what there is so far. */
const PATIENCE_MS = 200;
/** A limit is left out where it is this many times its own least and the largest sharpness, as early in a warm-up. */
const FARTHEST_LIMIT = 10;

export type Trace = "sharpness" | "grad_norm" | "noise_scale";

/** The measures on each chart, and how they are drawn. */
const CURVES = {
  sharpness: [
    ["preconditioned_sharpness", "main"],
    ["sharpness_limit", "limit"],
  ],
  grad_norm: [
    ["grad_norm", "main"],
    ["clipped", "skipped"],
  ],
  noise_scale: [["noise_scale", "main"]],
} as const satisfies Record<Trace, unknown>;

export interface InstrumentWants {
  /** For each run, a text that changes whenever its numbers would. */
  runs: string[];
  step: number;
  /** Whether `step` itself is measured, even between two gaps. */
  isAtRest: boolean;
  /** The step at the charts' right edge. */
  lastStep: number;
  /** Each is measured every `gap` steps. */
  traces: { name: Trace; gap: number; size: Pair }[];
  plane?: PlaneWants & { gap: number; runs: number[] };
}

export interface Observation {
  charts: Partial<Record<Trace, Chart>>;
  plane?: PlanePicture;
  /** The step that is being measured, while some remain. */
  reached?: number;
  isFinished: boolean;
}

export interface InstrumentServices {
  /** `scenes` has one for each run. It fails with `scene_needed` if they are left out, and one is new. */
  observe(wants: InstrumentWants, scenes?: Scene[]): Promise<Observation>;
}

/** Every `gap` steps, and more often at first, when most changes. */
function stepsOf({ step, isAtRest }: InstrumentWants, gap: number): number[] {
  const steps = [0];
  for (let next = 1; next <= step; next = next < gap ? Math.min(gap, 2 * next) : next + gap) steps.push(next);
  return isAtRest && steps.at(-1) !== step ? [...steps, step] : steps;
}

/** A run, trained again. */
class Twin {
  readonly #values = new Map<string, number>();
  readonly weights = new Map<number, Owned<WeightsHandle>>();
  #experiment: Owned<ExperimentHandle> | undefined;

  constructor(
    readonly engine: Owned<EngineHandle>,
    readonly scene: Scene,
  ) {}

  value(name: Measure, step: number): number | undefined {
    return this.#values.get(`${name} ${step}`);
  }

  has(name: Measure | "weights", step: number): boolean {
    return name === "weights" ? this.weights.has(step) : this.value(name, step) !== undefined;
  }

  /** Gives up if it cannot get to `step` by the deadline. */
  async take(name: Measure | "weights", step: number, deadline: number): Promise<void> {
    const { runtime } = this.engine;
    if (!this.#experiment) {
      const checked = this.engine.use((handle) => handle.scene(this.scene));
      this.#experiment = new Owned(runtime, await startExperiment(runtime, checked), "experiment");
    }
    const experiment = this.#experiment;
    await travel(experiment, step, () => performance.now() < deadline);
    if (experiment.use((handle) => handle.step()) !== step) return;
    if (name !== "weights") this.#values.set(`${name} ${step}`, await measureRun(experiment, name, 0));
    else {
      const weights = await despiteLoss(experiment, () => experiment.useAsync((handle) => handle.weights(0)));
      this.weights.set(step, new Owned(runtime, weights, "weights"));
    }
  }

  keepWeights(isKept: (step: number) => boolean): void {
    for (const [step, weights] of this.weights) if (!isKept(step) && this.weights.delete(step)) weights.free();
  }

  free(): void {
    this.keepWeights(() => false);
    this.#experiment?.free();
  }
}

function chartOf(
  engine: Owned<EngineHandle>,
  twins: Twin[],
  wants: InstrumentWants,
  trace: InstrumentWants["traces"][0],
): Chart {
  const { runtime } = engine;
  const steps = stepsOf(wants, trace.gap);
  return runtime.call(() => {
    const curves = new runtime.wasm.CurvesHandle();
    twins.forEach((twin, run) => {
      let highest = 0;
      for (const [name, part] of CURVES[trace.name]) {
        const values = steps.map((step) => twin.value(name, step) ?? NaN);
        const finite = values.filter(Number.isFinite);
        const most = part === "limit" ? FARTHEST_LIMIT * Math.max(highest, Math.min(...finite)) : Infinity;
        highest = Math.max(0, ...finite);
        const samples = values.flatMap((value, at) => (value <= most ? [steps[at] ?? 0, value] : []));
        curves.add(run, part, Float64Array.from(samples));
      }
    });
    return curves.draw(...trace.size, wants.lastStep, true);
  });
}

export function instrumentServices(engine: Owned<EngineHandle>): InstrumentServices {
  const [known, painter] = [new Map<string, Twin>(), new PlanePainter(engine.runtime)];
  const twinsOf = ({ runs }: InstrumentWants, scenes: Scene[] | undefined) => {
    for (const [key, twin] of known) if (!runs.includes(key) && known.delete(key)) twin.free();
    return runs.map((key, run) => {
      const scene = scenes?.[run];
      const twin = known.get(key) ?? (scene && new Twin(engine, scene));
      if (!twin) throw failure("scene_needed");
      known.set(key, twin);
      return twin;
    });
  };
  return {
    async observe(wants, scenes) {
      const [twins, { traces, plane }, deadline] = [twinsOf(wants, scenes), wants, performance.now() + PATIENCE_MS];
      const due = (names: (Measure | "weights")[], gap: number, of: Twin[]) =>
        stepsOf(wants, gap).flatMap((step) => of.flatMap((twin) => names.map((name) => ({ step, twin, name }))));
      const [pictured, pathSteps] = [
        twins.filter((_, run) => plane?.runs.includes(run)),
        stepsOf(wants, plane?.gap ?? Infinity),
      ];
      // Later points are kept for when the timeline comes back to them.
      const isPoint = (step: number) =>
        pathSteps.includes(step) || step % (plane?.gap ?? 1) === 0 || step < (plane?.gap ?? 0);
      for (const twin of twins) twin.keepWeights((step) => plane !== undefined && isPoint(step));
      const tasks = [
        ...traces.flatMap(({ name, gap }) =>
          due(
            CURVES[name].map(([measure]) => measure),
            gap,
            twins,
          ),
        ),
        ...(plane ? due(["weights"], plane.gap, pictured) : []),
      ].sort((a, b) => a.step - b.step);
      const isLacking = ({ twin, name, step }: (typeof tasks)[0]) => !twin.has(name, step);
      for (const task of painter.isSampling ? [] : tasks) {
        if (performance.now() > deadline) break;
        if (isLacking(task)) await task.twin.take(task.name, task.step, deadline);
      }
      const reached = tasks.find(isLacking)?.step;
      const paths = twins.map((twin, run) =>
        pathSteps.flatMap((step) => {
          const weights = plane?.runs.includes(run) && step < (reached ?? Infinity) && twin.weights.get(step);
          return weights ? { step, weights } : [];
        }),
      );
      const picture = painter.draw(plane, wants, paths, reached === undefined, performance.now() + PATIENCE_MS);
      return {
        charts: Object.fromEntries(traces.map((trace) => [trace.name, chartOf(engine, twins, wants, trace)])),
        plane: picture,
        reached,
        isFinished: reached === undefined && !painter.isBehind,
      };
    },
  };
}
