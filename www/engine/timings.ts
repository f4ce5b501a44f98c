// The timings of this machine's CPU and GPU that `auto` goes by. They are taken once, when they are first needed.

import { fromFault } from "./errors.js";
import type { Runtime } from "./runtime.js";

const measurements = new WeakMap<Runtime, Promise<Float64Array>>();
let isFromPage = false;

export function timeDevices(runtime: Runtime): Promise<Float64Array> {
  const measurement =
    measurements.get(runtime) ?? runtime.openGpu().then(() => runtime.callAsync(() => runtime.wasm.timeDevices()));
  measurements.set(runtime, measurement);
  return measurement;
}

export const adoptTimings = (runtime: Runtime, timings: Float64Array): Promise<void> =>
  runtime.callAsync(() => runtime.wasm.adoptTimings(timings));

/** A page's Workers must all choose the same device. So each asks the page for the timings, as it does for a file. */
export function takeTimingsFromPage(): void {
  isFromPage = true;
}

export async function provideTimings(runtime: Runtime): Promise<void> {
  if (isFromPage) throw fromFault({ kind: "StateError", code: "needs_file", path: "", args: [["value", "timings"]] });
  await adoptTimings(runtime, await timeDevices(runtime));
}
