// What the view of a recording needs of the wasm. The page holds the recording, so nothing is kept here.

import { startExperiment } from "../engine/engine.js";
import { reportOf } from "../engine/experiment.js";
import { Owned } from "../engine/owned.js";
import { readRecording } from "../engine/recording/read.js";
import type { Recording } from "../engine/recording/types.js";
import type { RoutingProblem } from "../engine/types.js";
import type { Chart, EngineHandle, RoutingReport } from "../generated/optiscope.js";

export interface CurvesRequest {
  /** For each run: step, value, step, value, … */
  curves: Float64Array[];
  size: [width: number, height: number, lastStep: number];
  log: boolean;
}

export interface RecordingServices {
  readRecording(file: Blob): Promise<Recording>;
  drawCurves(requests: CurvesRequest[]): Promise<Chart[]>;
  route(problem: RoutingProblem): Promise<RoutingReport | undefined>;
}

export function recordingServices(engine: Owned<EngineHandle>): RecordingServices {
  const { runtime } = engine;
  const draw = ({ curves, size, log }: CurvesRequest) => runtime.wasm.drawCurves(curves, Uint32Array.from(size), log);
  return {
    readRecording: (file) => readRecording(runtime, file),
    drawCurves: async (requests) => runtime.call(() => requests.map(draw)),
    async route(problem) {
      const checked = engine.use((handle) => handle.scene({ version: 1, problem, device: { device: "cpu" } }));
      const experiment = new Owned(runtime, await startExperiment(runtime, checked), "experiment");
      return (await reportOf(experiment, false, false).finally(() => experiment.free())).routing;
    },
  };
}
