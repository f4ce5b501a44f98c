// The Worker that all of a page's elements share.

import { openEngine, startExperiment } from "./engine/engine.js";
import { toFault } from "./engine/errors.js";
import { takeReadings } from "./engine/lesson/readings.js";
import { Owned } from "./engine/owned.js";
import { currentRuntime } from "./engine/runtime.js";
import type { EngineHandle } from "./generated/optiscope.js";
import { Figure } from "./worker/figure.js";
import { fullServices } from "./worker/full-services.js";
import type { Call, LightServices, Reply, Services } from "./worker/protocol.js";

function servicesOf(engine: Owned<EngineHandle>): LightServices & Partial<Services> {
  const { runtime } = engine;
  const figures = new Map<number, Figure>();
  const figure = (id: number) => {
    const found = figures.get(id) ?? new Figure(engine, id);
    figures.set(id, found);
    return found;
  };
  return {
    ping: async () => {},
    fitMemoryBudget: (bytes) => runtime.callAsync(() => runtime.wasm.fitMemoryBudget(bytes)),
    frame: (position, wants) => figure(position.figure).frame(position, wants),
    report: (position) => figure(position.figure).report(position),
    async takeReadings(scene, readings) {
      const checked = engine.use((handle) => handle.scene(scene));
      const experiment = new Owned(runtime, await startExperiment(runtime, checked), "experiment");
      return takeReadings(experiment, scene, readings).finally(() => experiment.free());
    },
    release: async (id) => {
      const released = figures.get(id);
      figures.delete(id);
      await released?.release();
    },
    ...(!IN_LIGHT_WORKER && fullServices(engine, figure)),
  };
}

/** A page that may not start a Worker calls this itself. */
export function serve(port: Pick<MessagePort, "onmessage" | "postMessage">): void {
  port.onmessage = ({ data: module }: MessageEvent<WebAssembly.Module>) => {
    const services = currentRuntime(async () => module)
      .then(openEngine)
      .then(servicesOf);
    port.onmessage = async ({ data: { id, method, args } }: MessageEvent<Call>) => {
      try {
        const service = (await services)[method] as (...given: unknown[]) => Promise<unknown>;
        port.postMessage({ id, result: await service(...args) } satisfies Reply);
      } catch (error) {
        port.postMessage({ id, fault: toFault(error) } satisfies Reply);
      }
    };
  };
}

if ("WorkerGlobalScope" in self) {
  serve(self as unknown as MessagePort);
  // A trap inside a future would otherwise leave its caller waiting for ever.
  self.onunhandledrejection = ({ reason }) => reportError(reason);
}
