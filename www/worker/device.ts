// The Worker's services for the device panel.

import { type DeviceEntry, listDevices } from "../engine/devices.js";
import type { Owned } from "../engine/owned.js";
import { adoptTimings, takeTimingsFromPage, timeDevices } from "../engine/timings.js";
import type { Scene } from "../engine/types.js";
import type { Chart, Counts, EngineHandle, Lack } from "../generated/optiscope.js";
import { type Effect, type Repeat, Trials } from "./trial.js";

export interface DeviceServices {
  devices(): Promise<DeviceEntry[]>;
  counters(): Promise<Counts>;
  timeDevices(): Promise<Float64Array>;
  adoptTimings(timings: Float64Array): Promise<void>;
  /** The settings that can have no effect on a run, or on the scene's own. */
  idleSettings(scene: Scene, run: number | undefined, onGpu: boolean): Promise<[string, Lack][]>;
  effect(scene: Scene, subject: number): Promise<Effect>;
  repeat(scene: Scene): Promise<Repeat>;
  spreadChart(repeats: Repeat[], width: number, height: number): Promise<Chart>;
}

export function deviceServices(engine: Owned<EngineHandle>): DeviceServices {
  const { runtime } = engine;
  const trials = new Trials(engine);
  takeTimingsFromPage();
  return {
    devices: listDevices,
    timeDevices: () => timeDevices(runtime),
    adoptTimings: (timings) => adoptTimings(runtime, timings),
    counters: () => runtime.callAsync(() => runtime.wasm.counts()),
    async idleSettings(scene, run, onGpu) {
      const checked = engine.use((handle) => handle.scene(scene));
      const idle = runtime.call(() => checked.idleSettings(run, onGpu));
      runtime.free(checked);
      return idle;
    },
    effect: (scene, subject) => trials.effect(scene, subject),
    repeat: (scene) => trials.repeat(scene),
    spreadChart(repeats, width, height) {
      const losses = Float64Array.from(repeats.flatMap((repeat) => [...repeat.losses]));
      return runtime.callAsync(() =>
        runtime.wasm.spreadChart(repeats[0]?.steps ?? new Uint32Array(), losses, width, height),
      );
    },
  };
}
