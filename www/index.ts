// The package's main entry: the engine, with no DOM, on the calling thread.

import "./engine/full-faults.js";
import { Engine, snapshot } from "./engine/engine.js";
import { currentRuntime } from "./engine/runtime.js";
import type { DeviceSettings } from "./engine/types.js";
import { compileBytes, loadFile } from "./engine/wasm-file.js";

export type { DeviceTensor } from "./engine/device-tensor.js";
export type { DeviceEntry } from "./engine/devices.js";
export type { Engine } from "./engine/engine.js";
export type { ErrorKind, OptiscopeError } from "./engine/errors.js";
export type { Experiment } from "./engine/experiment.js";
export type { Verdict } from "./engine/lesson/check.js";
export type { Lesson } from "./engine/lesson/format.js";
export type { Optimizer } from "./engine/optimizer.js";
export type * from "./engine/recording/types.js";
export type { SweepAxis, SweepRequest, SweepResult, SweepSupervision } from "./engine/sweep.js";
export type * from "./engine/types.js";

export async function createEngine(settings?: DeviceSettings): Promise<Engine> {
  // Copied now, since loading takes a while. Anything else is left for the engine to refuse.
  const copy = settings?.constructor === Object ? snapshot(settings) : settings;
  return Engine.start(await currentRuntime(() => loadFile("optiscope.wasm").then(compileBytes)), copy);
}
