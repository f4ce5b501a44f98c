// Saving a figure's runs as safetensors files, and opening such files.

import type { Owned } from "../engine/owned.js";
import { readSafetensors } from "../engine/safetensors.js";
import { contentsOf, isSavedRun, SavedRun, saveConfig, saveRun, saveWeights } from "../engine/saved-run.js";
import type { Safetensors, Scene } from "../engine/types.js";
import type { EngineHandle } from "../generated/optiscope.js";
import type { Figure } from "./figure.js";
import type { Position } from "./protocol.js";

export interface WeightServices {
  saveRun(position: Position, run: number): Promise<Uint8Array>;
  saveWeights(position: Position, run: number): Promise<Uint8Array>;
  saveConfig(position: Position, run: number): Promise<string>;
  /** A saved run stays with the figure, in place of any earlier one. Other files give their tensors. */
  openSafetensors(figure: number, file: Blob): Promise<Safetensors | { scene: Scene; step: number }>;
}

export function weightServices(engine: Owned<EngineHandle>, figureOf: (id: number) => Figure): WeightServices {
  return {
    saveRun: (position, run) => figureOf(position.figure).read(position, (it, scene) => saveRun(it, run, scene)),
    saveWeights: (position, run) => figureOf(position.figure).read(position, (it) => saveWeights(it, run)),
    saveConfig: (position, run) => figureOf(position.figure).read(position, async (it) => saveConfig(it, run)),
    async openSafetensors(id, bytes) {
      const file = await readSafetensors(engine.runtime, bytes);
      if (!isSavedRun(file)) return file;
      const [figure, contents] = [figureOf(id), contentsOf(file)];
      const saved = new SavedRun(engine, contents);
      figure.saved?.free();
      figure.saved = saved;
      return { scene: contents.scene, step: contents.step };
    },
  };
}
