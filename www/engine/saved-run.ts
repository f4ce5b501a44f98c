// A run with its optimizer state as one safetensors file, which docs/weights.md describes.

import type { EngineHandle, ExperimentHandle, SavedRunHandle } from "../generated/optiscope.js";
import { fromFault } from "./errors.js";
import { Owned } from "./owned.js";
import { readScene, writeScene } from "./scene-text.js";
import type { DeviceSettings, Safetensors, Scene, Tensor } from "./types.js";

const VERSION = "1";
/** As many characters as a file's header holds. */
const LONGEST_SCENE = 2 ** 24;
/** The scene's arrays from this length on are stored as tensors, which are a third the size of their digits. */
const LONG_ARRAY = 256;
/** The engine refuses a scene that is nested this deeply. */
const DEEPEST = 100;
const DTYPES: Record<string, Tensor["dtype"]> = { Float32Array: "f32", Float64Array: "f64", Int32Array: "i32" };

interface Contents {
  /** With that run alone. It may be anything, until the engine has checked it. */
  scene: Scene;
  step: number;
  tensors: Map<string, Tensor>;
}

export const isSavedRun = ({ metadata }: Safetensors): boolean => "optiscope_run" in metadata;

/** A copy in which `replace` has had its say on every object, outermost first. */
function replaced(value: unknown, replace: (part: object) => unknown, depth = 0): unknown {
  if (typeof value !== "object" || !value || depth > DEEPEST) return value;
  const other = replace(value);
  if (other || ArrayBuffer.isView(value)) return other ?? value;
  if (Array.isArray(value)) return value.map((item) => replaced(item, replace, depth + 1));
  const entries = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(entries.map(([key, part]) => [key, replaced(part, replace, depth + 1)]));
}

/** One run of a scene, with the engine's settings written in, apart from its choice of device. */
function sceneOfRun(given: Scene, run: number, outer: DeviceSettings = {}): Scene {
  const [scene, settings] = replaced([given, outer], () => undefined) as [Scene, DeviceSettings];
  const entries = [{ ...settings, device: undefined }, scene.device ?? {}].flatMap(Object.entries);
  const set = entries.filter(([, value]) => value != null);
  const device = set.length ? Object.fromEntries(set) : undefined;
  return { ...scene, device, runs: scene.runs?.slice(run, run + 1), seeds: undefined, sweep: undefined };
}

export async function saveRun(
  experiment: Owned<ExperimentHandle>,
  run: number,
  scene: Scene,
  settings?: DeviceSettings,
): Promise<Uint8Array> {
  const { step, weights, state } = await experiment.useAsync((handle) => handle.saveRun(run));
  const arrays: [string, Tensor][] = [];
  const alone = replaced(sceneOfRun(scene, run, settings), (part) => {
    const [dtype, data] = [DTYPES[Reflect.get(part, Symbol.toStringTag)], part as Float64Array];
    // A table's missing values are NaN, which no tensor may hold.
    if (!dtype || data.length < LONG_ARRAY || !data.every(Number.isFinite)) return undefined;
    const name = `scene.${arrays.length}`;
    arrays.push([name, { data, shape: [data.length], dtype }]);
    return { $: "tensor", name };
  });
  const metadata = {
    optiscope_run: VERSION,
    step: String(step),
    scene: writeScene(alone, { exact: true, limit: LONGEST_SCENE }),
  };
  const tensors = Object.fromEntries([...weights, ...state, ...arrays]);
  return experiment.use(() => experiment.runtime.wasm.writeSafetensors(tensors, metadata));
}

/** The run's weights alone, under the names that its `config.json` calls for. */
export async function saveWeights(experiment: Owned<ExperimentHandle>, run: number): Promise<Uint8Array> {
  const { weights } = await experiment.useAsync((handle) => handle.saveRun(run));
  const names = experiment.use((handle) => handle.namesInFile(run));
  const tensors = new Map(weights.map(([, tensor], index) => [names[index], tensor]));
  return experiment.use(() => experiment.runtime.wasm.writeSafetensors(tensors, undefined));
}

export const saveConfig = (experiment: Owned<ExperimentHandle>, run: number): string =>
  experiment.use((handle) => handle.transformerConfig(run));

export function contentsOf(file: Safetensors): Contents {
  const { optiscope_run: version = "", step: count = "", scene: text = "" } = file.metadata;
  if (version !== VERSION) {
    const args = Object.entries({ value: version.slice(0, 20), allowed: VERSION });
    const code = isSavedRun(file) ? "newer_version" : "not_a_saved_run";
    throw fromFault({ kind: "ValueError", code, path: "bytes", args });
  }
  const tensors = new Map(Object.entries(file.tensors));
  const scene = replaced(readScene(text, "metadata.scene"), (part) => {
    const { $: tag, name } = part as { $?: unknown; name: string };
    const array = tag === "tensor" ? tensors.get(name)?.data : undefined;
    if (array) tensors.delete(name);
    return array;
  }) as Scene;
  return { scene, step: /^\d+$/.test(count) ? Number(count) : NaN, tensors };
}

/** A saved run that has been checked, in wasm memory. The experiments that take it keep it after it is freed. */
export class SavedRun {
  readonly #owned: Owned<SavedRunHandle>;
  readonly #offered = new WeakSet<object>();

  constructor(
    readonly engine: Owned<EngineHandle>,
    { scene, step, tensors }: Contents,
  ) {
    const { runtime } = engine;
    const handle = engine.use(() => new runtime.wasm.SavedRunHandle(scene, step, tensors));
    this.#owned = new Owned(runtime, handle, "saved run");
  }

  /** Says whether any run of the experiment, whose scene this is, has taken it. Only the first offer counts. */
  offerTo(experiment: Owned<ExperimentHandle>, scene: Scene): boolean {
    if (this.#offered.has(experiment)) return false;
    this.#offered.add(experiment);
    return this.#owned.use((saved) =>
      this.engine.use((engine) => experiment.use((handle) => handle.offerSavedRun(saved, engine, scene))),
    );
  }

  free(): void {
    this.#owned.free();
  }
}
