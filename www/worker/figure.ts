// One element's experiment, kept in step with its scene.

import { startExperiment } from "../engine/engine.js";
import { type Fault, failure, toFault } from "../engine/errors.js";
import { despiteLoss, reportOf } from "../engine/experiment.js";
import { Owned } from "../engine/owned.js";
import { travel } from "../engine/travel.js";
import type { Report, Scene } from "../engine/types.js";
import type { EngineHandle, ExperimentHandle } from "../generated/optiscope.js";
import { drawLandscape } from "./landscape.js";
import type { Frame, Position, Wants } from "./protocol.js";
import { TrainingPainter } from "./training.js";

/** A frame is sent after this long even if it is short of its step, so that edits get a turn. */
const PATIENCE_MS = 120;

function onCpu(scene: Scene): Scene {
  const moved = <T extends Pick<Scene, "device">>(part: T): T => ({
    ...part,
    device: { ...part.device, device: "cpu" },
  });
  return { ...moved(scene), runs: scene.runs?.map(moved) };
}

export class Figure {
  #experiment: Owned<ExperimentHandle> | undefined;
  #scene: Scene | undefined;
  #painter: TrainingPainter | undefined;
  #revision = -1;
  #fallback: Fault | undefined;
  #fieldSent = "";
  /** Calls take turns, since each moves the one experiment. */
  #last: Promise<unknown> = Promise.resolve();

  constructor(readonly engine: Owned<EngineHandle>) {}

  frame(position: Position, wants: Wants): Promise<Frame> {
    return this.#at(position, PATIENCE_MS, async (experiment, { problem }) => {
      const { step, runs, routing } = await reportOf(experiment, false, false);
      const frame: Frame = {
        step,
        runs,
        routing,
        fallback: this.#fallback,
        recovery: experiment.use((it) => it.recovery()),
        devices: experiment.use((it) => it.devices()),
        kernels: experiment.use((it) => it.kernels?.()),
      };
      if (problem.kind !== "surface") {
        this.#fieldSent = "";
        return { ...frame, training: await this.#painter?.draw(runs.length, wants) };
      }
      const landscape = experiment.use((handle) => {
        const time = handle.changesWithTime() && step;
        const key = JSON.stringify([problem.name, problem.formula, problem.options, wants.field, time]);
        const field = key === this.#fieldSent ? undefined : wants.field;
        this.#fieldSent = key;
        return drawLandscape(handle, runs.length, { ...wants, field }, this.engine.runtime.wasm);
      });
      return { ...frame, landscape };
    });
  }

  report(position: Position): Promise<Report<object>> {
    return this.#at(position, Infinity, (experiment) => reportOf(experiment, true));
  }

  async release(): Promise<void> {
    await this.#last;
    this.#experiment?.free();
  }

  #at<T>(
    position: Position,
    patience: number,
    read: (experiment: Owned<ExperimentHandle>, scene: Scene) => Promise<T>,
  ): Promise<T> {
    const attempt = async (scene: Scene, fallback?: Fault) => {
      if (!this.#experiment || fallback || position.revision !== this.#revision) {
        // The old experiment goes only once the new scene has been accepted.
        const { runtime } = this.engine;
        const checked = this.engine.use((handle) => handle.scene(scene));
        const started = new Owned(runtime, await startExperiment(runtime, checked), "experiment");
        this.#experiment?.free();
        [this.#experiment, this.#scene, this.#revision, this.#fallback] = [started, scene, position.revision, fallback];
        this.#painter = scene.problem.kind === "network" ? new TrainingPainter(started) : undefined;
      }
      const deadline = performance.now() + patience;
      await travel(
        this.#experiment,
        Math.min(position.step, scene.steps ?? Infinity),
        () => performance.now() < deadline,
      );
      const experiment = this.#experiment;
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
