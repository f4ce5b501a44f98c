// One element's experiment, kept in step with its scene.

import { startExperiment } from "../engine/engine.js";
import { type Fault, failure, fromFault, toFault } from "../engine/errors.js";
import { despiteLoss, reportOf } from "../engine/experiment.js";
import { Owned } from "../engine/owned.js";
import { resultsOf } from "../engine/results.js";
import type { Runtime } from "../engine/runtime.js";
import type { SavedRun } from "../engine/saved-run.js";
import { travel } from "../engine/travel.js";
import type { Report, Scene } from "../engine/types.js";
import type { EngineHandle, ExperimentHandle } from "../generated/optiscope.js";
import { drawLandscape } from "./landscape.js";
import type { Frame, OwnRule, Position, Wants } from "./protocol.js";
import { TrainingPainter } from "./training.js";

/** A frame is sent after this long even if it is short of its step, so that edits get a turn. */
const PATIENCE_MS = 120;
/** The same during fast playback, where most frames cost little and the curves must keep moving. */
const PLAYING_PATIENCE_MS = 25;

function onCpu(scene: Scene): Scene {
  const moved = <T extends Pick<Scene, "device">>(part: T): T => ({
    ...part,
    device: { ...part.device, device: "cpu" },
  });
  return { ...moved(scene), runs: scene.runs?.map(moved) };
}

function ownRulesOf({ runs }: Scene, runtime: Runtime): OwnRule[] {
  const parts = (runs ?? []).flatMap((run) => [run, ...(run.groups ?? [])]);
  return parts.flatMap(({ optimizer, source, dialect }) => {
    if (source == null) return [];
    return [
      { source, dialect, variant: runtime.call(() => runtime.wasm.describeRule({ optimizer, source, dialect })) },
    ];
  });
}

export class Figure {
  /** A run from a file, which any of its experiments may set out from. */
  saved: SavedRun | undefined;
  #experiment: Owned<ExperimentHandle> | undefined;
  #scene: Scene | undefined;
  #painter: TrainingPainter | undefined;
  #ownRules: OwnRule[] = [];
  #revision = -1;
  #fallback: Fault | undefined;
  #fieldSent = "";
  /** Calls take turns, since each moves the one experiment. */
  #last: Promise<unknown> = Promise.resolve();

  constructor(
    readonly engine: Owned<EngineHandle>,
    readonly id: number,
  ) {}

  frame(position: Position, wants: Wants): Promise<Frame> {
    return this.#at(position, wants, async (experiment, { problem, steps, seeds, target_loss }) => {
      const { step, runs, routing } = await reportOf(experiment, false, false);
      const frame: Frame = {
        step,
        runs,
        routing,
        ownRules: this.#ownRules,
        fallback: this.#fallback,
        recovery: experiment.use((it) => it.recovery()),
        devices: experiment.use((it) => it.devices()),
        kernels: experiment.use((it) => it.kernels?.()),
      };
      // This opens the tensor whose values the lines give.
      const training = await this.#painter?.draw(runs.length, wants);
      if (!IN_LIGHT_WORKER && wants.lines) {
        const cell = problem.kind === "surface" ? wants.weight : wants.cell;
        frame.lines = experiment.use((it) => it.lines(Math.min(wants.run, runs.length - 1), wants.tensor, cell));
      }
      if (problem.kind !== "surface") {
        this.#fieldSent = "";
        if (training && wants.wholeTestSplit && step === Math.min(position.step, steps ?? Infinity)) {
          frame.runs = (await this.#painter?.testedRuns(training, PATIENCE_MS)) ?? runs;
        }
        return {
          ...frame,
          training,
          results: training && !IN_LIGHT_WORKER ? resultsOf(experiment, frame.runs) : undefined,
        };
      }
      const landscape = experiment.use((handle) => {
        const time = handle.changesWithTime() && step;
        const key = JSON.stringify([problem.name, problem.formula, problem.options, wants.field, time]);
        const field = key === this.#fieldSent ? undefined : wants.field;
        this.#fieldSent = key;
        return drawLandscape(handle, runs.length, { ...wants, field });
      });
      if (!IN_LIGHT_WORKER && (seeds ?? target_loss) != null) frame.results = resultsOf(experiment, runs);
      return { ...frame, landscape };
    });
  }

  async report(position: Position): Promise<Report<object>> {
    if (!IN_LIGHT_WORKER && String(position.scene?.problem.kind) === "recording")
      throw fromFault({ kind: "StateError", code: "wrong_problem", path: "problem", args: [] });
    return this.read(position, (experiment) => reportOf(experiment, true));
  }

  /** Goes all the way to a position, however long that takes, and reads something there. */
  read<T>(position: Position, read: (experiment: Owned<ExperimentHandle>, scene: Scene) => Promise<T>): Promise<T> {
    return this.#at(position, undefined, read);
  }

  async release(): Promise<void> {
    await this.#last;
    this.#painter?.free();
    this.#experiment?.free();
    if (!IN_LIGHT_WORKER) this.saved?.free();
    const { runtime } = this.engine;
    runtime.call(() => runtime.wasm.forgetRetiredRuns(this.id));
  }

  /** The old experiment goes once the new scene has been checked. Its runs are kept, even if the new one cannot start. */
  async #start(scene: Scene): Promise<Owned<ExperimentHandle>> {
    const { runtime } = this.engine;
    const checked = this.engine.use((handle) => handle.sceneOfFigure(scene, this.id));
    this.#painter?.free();
    this.#experiment?.use((handle) => handle.retire());
    this.#experiment?.free();
    [this.#experiment, this.#revision] = [undefined, -1];
    return new Owned(runtime, await startExperiment(runtime, checked), "experiment");
  }

  /** Without `wants` it is for a report, which waits for its step however long that takes. */
  #at<T>(
    position: Position,
    wants: Wants | undefined,
    read: (experiment: Owned<ExperimentHandle>, scene: Scene) => Promise<T>,
  ): Promise<T> {
    const patience = wants?.playing ? PLAYING_PATIENCE_MS : wants ? PATIENCE_MS : Infinity;
    const attempt = async (scene: Scene, fallback?: Fault) => {
      if (!this.#experiment || fallback || position.revision !== this.#revision) {
        const started = await this.#start(scene);
        [this.#experiment, this.#scene, this.#revision, this.#fallback] = [started, scene, position.revision, fallback];
        this.#ownRules = ownRulesOf(scene, this.engine.runtime);
        this.#painter =
          !IN_LIGHT_WORKER && scene.problem.kind === "network" ? new TrainingPainter(started, scene) : undefined;
      }
      const [experiment, deadline] = [this.#experiment, performance.now() + patience];
      const step = Math.min(position.step, scene.steps ?? Infinity);
      if (!IN_LIGHT_WORKER) this.saved?.offerTo(experiment, scene);
      experiment.use((handle) => handle.headFor(step));
      await (this.#painter?.travel(step, patience, wants) ??
        travel(experiment, step, () => performance.now() < deadline));
      return despiteLoss(experiment, () => read(experiment, scene));
    };
    const result = this.#last.then(() => {
      if (!("scene" in position) && position.revision !== this.#revision) throw failure("scene_needed");
      const scene = ("scene" in position ? position.scene : this.#scene) as Scene;
      return attempt(scene).catch((error: unknown) => {
        const fault = toFault(error);
        if (fault.kind !== "DeviceError") throw error;
        return attempt(onCpu(scene), fault);
      });
    });
    this.#last = result.catch(() => {});
    return result;
  }
}
