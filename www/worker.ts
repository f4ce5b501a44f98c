// The Worker that all of a page's elements share.

import { openEngine, startExperiment } from "./engine/engine.js";
import { toFault } from "./engine/errors.js";
import { takeReadings } from "./engine/lesson/readings.js";
import { Owned } from "./engine/owned.js";
import { currentRuntime, type Runtime } from "./engine/runtime.js";
import type { EngineHandle } from "./generated/optiscope.js";
import { Figure } from "./worker/figure.js";
import { fullServices } from "./worker/full-services.js";
import type { Call, LightServices, Reply, Services } from "./worker/protocol.js";
import { Spread } from "./worker/spread.js";
import type { Answer } from "./worker/twins.js";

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
      const spread = !IN_LIGHT_WORKER && scene.problem.kind === "network" ? new Spread(experiment, scene) : undefined;
      return takeReadings(experiment, scene, readings, spread?.reach).finally(() => {
        spread?.free();
        experiment.free();
      });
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
    const runtime = currentRuntime(async () => module);
    const services = runtime.then(openEngine).then(servicesOf);
    // On the page's thread every port has the same instance, and so one budget already.
    const sharesBudget = !IN_LIGHT_WORKER && "WorkerGlobalScope" in globalThis;
    let shared: Runtime | undefined;
    const reserved = () => (shared?.trap ? undefined : shared?.wasm.reservedShare());
    port.onmessage = async ({ data: { id, method, args, memory } }: MessageEvent<Call>) => {
      try {
        const service = (await services)[method] as (...given: unknown[]) => Promise<unknown>;
        if (sharesBudget) shared = await runtime;
        if (memory) shared?.call(() => shared?.wasm.shareMemory(...memory));
        const result = await service(...args);
        const transfer =
          sharesBudget && method === "help" ? (result as Answer).flatMap((bytes) => bytes?.buffer ?? []) : [];
        port.postMessage({ id, result, reserved: reserved() } satisfies Reply, transfer);
      } catch (error) {
        port.postMessage({ id, fault: toFault(error), reserved: reserved() } satisfies Reply);
      }
    };
  };
}

if ("WorkerGlobalScope" in globalThis) {
  serve(self as unknown as MessagePort);
  // A trap inside a future would otherwise leave its caller waiting for ever.
  self.onunhandledrejection = ({ reason }) => reportError(reason);
}
