// The Worker's services that need the full wasm.

import "../engine/full-faults.js";
import { decode, provideFile, readRouting, readTable } from "../engine/files.js";
import type { Owned } from "../engine/owned.js";
import type { EngineHandle } from "../generated/optiscope.js";
import { benchmarkServices } from "./benchmark.js";
import { deviceServices } from "./device.js";
import { editorServices } from "./editor.js";
import { withExaminations } from "./examine.js";
import type { Figure } from "./figure.js";
import { fusionServices } from "./fusion.js";
import { helperServices } from "./helper.js";
import { instrumentServices } from "./instruments.js";
import type { LightServices, Services } from "./protocol.js";
import { recordingServices } from "./recording.js";
import { sweepServices } from "./sweeper.js";
import { twinServices } from "./twins.js";
import { weightServices } from "./weights.js";

const contentsOf = (source: Blob | string) => (typeof source === "string" ? source : source.arrayBuffer());

export function fullServices(
  engine: Owned<EngineHandle>,
  figureOf: (id: number) => Figure,
): Omit<Services, keyof LightServices> {
  const { runtime } = engine;
  return {
    ...withExaminations(engine, deviceServices(engine)),
    ...sweepServices(engine),
    ...twinServices(engine),
    ...helperServices,
    ...recordingServices(engine),
    ...benchmarkServices(runtime),
    ...fusionServices(engine),
    ...editorServices(engine),
    ...instrumentServices(engine),
    ...weightServices(engine, figureOf),
    readText: async (file) => (await decode(new Uint8Array(await file.arrayBuffer()))).text,
    readRouting: async (source, holds) => readRouting(runtime, await contentsOf(source), holds),
    readTable: async (source, options) => readTable(runtime, await contentsOf(source), options),
    rotate: (operands) => engine.useAsync((handle) => handle.rotate(operands)),
    exportScript: async (scene, request) => engine.use((handle) => handle.exportScript(scene, request)),
    compareRules: (request) => runtime.callAsync(() => runtime.wasm.compareRules(request)),
    exportOptimizer: (rule) => runtime.callAsync(() => runtime.wasm.exportOptimizer(rule)),
    checkLessonShape: (lesson) => runtime.callAsync(() => runtime.wasm.checkLessonShape(lesson)),
    provideFile: (name, bytes) => provideFile(runtime, name, bytes),
  };
}
