import type { Comparison, Counts, EngineHandle, ExperimentHandle, SceneHandle } from "../generated/optiscope.js";
import { type DeviceTensor, move, multiply, type Operand } from "./device-tensor.js";
import { type DeviceEntry, listDevices, reasonFor } from "./devices.js";
import { failure, fileWanted } from "./errors.js";
import { checked as checkedKeys, Experiment, SUPERVISION } from "./experiment.js";
import { provideFile, readRouting, readTable } from "./files.js";
import { type Verdict, verify } from "./lesson/check.js";
import type { Lesson } from "./lesson/format.js";
import { takeReadings } from "./lesson/readings.js";
import { recordedReadings } from "./lesson/recorded.js";
import type { Reader } from "./lesson/steps.js";
import { decodeLink, encodeLink } from "./link.js";
import { wordNote } from "./notes.js";
import { Optimizer } from "./optimizer.js";
import { Owned } from "./owned.js";
import { readRecording } from "./recording/read.js";
import { EXAMPLE, isRecorded, type RecordedRun } from "./recording/scene.js";
import type { Recording } from "./recording/types.js";
import type { Runtime } from "./runtime.js";
import { readSafetensors } from "./safetensors.js";
import { contentsOf, SavedRun } from "./saved-run.js";
import { type SweepRequest, type SweepResult, type SweepSupervision, wholeSweep } from "./sweep.js";
import { provideTimings } from "./timings.js";
import type {
  BinaryFile,
  Catalog,
  CombineArguments,
  ComparisonRequest,
  DeviceInfo,
  DeviceSettings,
  FileContents,
  Gates,
  GatingArguments,
  OptimizerConfig,
  RotaryArguments,
  Routed,
  RoutingArguments,
  RoutingTable,
  RuleChoice,
  RuleRequest,
  Safetensors,
  Scene,
  ScheduleRequest,
  ScriptRequest,
  Table,
  TableOptions,
  Tensor,
  TensorLike,
} from "./types.js";
import { loadFile } from "./wasm-file.js";

export async function openEngine(runtime: Runtime, settings?: DeviceSettings): Promise<Owned<EngineHandle>> {
  const engine = new Owned(
    runtime,
    runtime.call(() => new runtime.wasm.EngineHandle(settings)),
    "engine",
  );
  try {
    if (engine.use((handle) => handle.wantsGpu())) await runtime.openGpu();
    engine.use((handle) => handle.device());
    return engine;
  } catch (error) {
    engine.free();
    throw error;
  }
}

/** What cannot be copied is left for the engine to refuse. */
export function snapshot<T>(input: T): T {
  try {
    return structuredClone(input);
  } catch {
    return input;
  }
}

export async function startExperiment(runtime: Runtime, checked: SceneHandle): Promise<ExperimentHandle> {
  if (runtime.call(() => checked.wantsGpu())) await runtime.openGpu();
  if (!IN_LIGHT_WORKER && runtime.call(() => checked.wantsTimings())) {
    await provideTimings(runtime).catch((error: unknown) => {
      runtime.free(checked);
      throw error;
    });
  }
  return runtime.call(() => checked.start());
}

export class Engine {
  readonly #owned: Owned<EngineHandle>;
  readonly #children = new Set<{ free(): void }>();
  readonly #settings: DeviceSettings | undefined;

  private constructor(owned: Owned<EngineHandle>, settings: DeviceSettings | undefined) {
    this.#owned = owned;
    this.#settings = snapshot(settings);
  }

  static async start(runtime: Runtime, settings?: DeviceSettings): Promise<Engine> {
    return new Engine(await openEngine(runtime, settings), settings);
  }

  async catalog(): Promise<Catalog> {
    return this.#owned.use(() => this.#owned.runtime.wasm.catalog());
  }

  /** What is really in use, and why. */
  async device(): Promise<DeviceInfo> {
    const facts = this.#owned.use((handle) => handle.device());
    return { ...facts, reason: reasonFor(facts) };
  }

  /** The CPU and WebGPU, whether or not they are in use. */
  async devices(): Promise<DeviceEntry[]> {
    return this.#owned.use(listDevices);
  }

  /** Running totals, for every engine on this thread. */
  async counters(): Promise<Counts> {
    return this.#owned.use(() => this.#owned.runtime.wasm.counts());
  }

  /** Copies a tensor. With `blocking: false`, a copy to the GPU is enqueued and not waited for. */
  moveTo(tensor: Operand, to: "cpu", options?: { blocking?: boolean }): Promise<Tensor>;
  moveTo(tensor: Operand, to: "webgpu", options?: { blocking?: boolean }): Promise<DeviceTensor>;
  moveTo(tensor: Operand, to: string, options?: object): Promise<Tensor | DeviceTensor> {
    return move(this.#owned, [tensor, to, options], (handle) => this.#adopt(handle, "tensor"));
  }

  /** Obeys the precision settings. */
  matmul(a: Operand, b: Operand): Promise<Tensor> {
    return multiply(this.#owned, a, b);
  }

  async optimizer(config: OptimizerConfig): Promise<Optimizer> {
    return new Optimizer(
      this.#adopt(
        this.#owned.use((handle) => handle.optimizer(config)),
        "optimizer",
      ),
    );
  }

  /** The text that a built-in rule runs. It can be changed, and given as a recipe's `source`. */
  async ruleSource(request: RuleRequest): Promise<string> {
    return this.#owned.use(() => this.#owned.runtime.wasm.ruleSource(request));
  }

  /** Gives two rules the same gradients, and finds the first step and buffer in which they part. */
  async compareRules(request: ComparisonRequest): Promise<Comparison> {
    return this.#owned.use(() => this.#owned.runtime.wasm.compareRules(request));
  }

  /** The rate of each step. */
  async schedule(request: ScheduleRequest): Promise<Float64Array> {
    return this.#owned.use((handle) => handle.schedule(request));
  }

  async moeInitRoutingV2(operands: RoutingArguments): Promise<Routed> {
    return this.#owned.useAsync((handle) => handle.route(operands));
  }

  /** Softmax over the experts, then each token's `k` largest. Ties go to the lower expert. */
  async moeGatingTopKSoftmax(operands: GatingArguments): Promise<Gates> {
    return this.#owned.useAsync((handle) => handle.gate(operands));
  }

  /** Sums each token's rows, weighted by `probs`. It takes the index of `moeInitRoutingV2` as it is. */
  async moeTokenUnpermute(operands: CombineArguments): Promise<Tensor> {
    return this.#owned.useAsync((handle) => handle.combine(operands));
  }

  async rotaryPositionEmbedding(operands: RotaryArguments): Promise<Tensor> {
    return this.#owned.useAsync((handle) => handle.rotate(operands));
  }

  /** Reads expert ids or router logits. Without `holds`, whole numbers are taken for ids. */
  async readRouting(bytes: FileContents, holds?: RoutingTable["holds"]): Promise<RoutingTable> {
    const file = await this.#owned.use(() => readRouting(this.#owned.runtime, bytes, holds, loadFile));
    return { holds: file.holds, tensor: file.tensor, notes: file.notes.map(wordNote) };
  }

  /** Reads CSV or TSV. The notes say what was assumed. */
  async readTable(bytes: FileContents, options?: TableOptions): Promise<Table> {
    const { header, encoding: told } = checkedKeys(options, {
      header: ["boolean", (value) => typeof value === "boolean"],
      encoding: ["text", (value) => typeof value === "string"],
    });
    const read = () => readTable(this.#owned.runtime, bytes, { header, encoding: told }, loadFile);
    const { columns, notes, encoding } = await this.#owned.use(read);
    return { columns, notes: notes.map(wordNote), ...(encoding && { encoding }) };
  }

  /** The tensors are fit for a model's `weights`, or an optimizer's `params`. */
  async readSafetensors(bytes: BinaryFile): Promise<Safetensors> {
    const runtime = this.#owned.use(() => this.#owned.runtime);
    return readSafetensors(runtime, bytes);
  }

  /** Reads the file that `optiscope.record` or `optiscope.snapshot` wrote in Python. */
  async readRecording(bytes: BinaryFile): Promise<Recording> {
    const runtime = this.#owned.use(() => this.#owned.runtime);
    return readRecording(runtime, bytes);
  }

  /** Stores each tensor in its own dtype. */
  async writeSafetensors(tensors: Record<string, TensorLike>, metadata?: Record<string, string>): Promise<Uint8Array> {
    return this.#owned.use(() => this.#owned.runtime.wasm.writeSafetensors(tensors, metadata));
  }

  async experiment(scene: Scene): Promise<Experiment> {
    return new Experiment(...(await this.#start(scene)), this.#settings);
  }

  /** Carries on from what `experiment.save` gave: in the file's own scene, or in another that has the same run. */
  async resume(bytes: BinaryFile, scene?: Scene): Promise<Experiment> {
    const [given, contents] = [snapshot(scene), contentsOf(await this.readSafetensors(bytes))];
    // This loads any data set that the scene needs.
    await this.#accepted(contents.scene);
    const saved = new SavedRun(this.#owned, contents);
    let started: [Owned<ExperimentHandle>, Scene] | undefined;
    try {
      started = await this.#start(given ?? contents.scene);
      if (!saved.offerTo(...started)) throw failure("not_the_saved_run", "runs", { step: `${contents.step}` });
      const experiment = new Experiment(...started, this.#settings);
      await experiment.seek(contents.step);
      return experiment;
    } catch (error) {
      started?.[0].free();
      throw error;
    } finally {
      saved.free();
    }
  }

  /** Makes one run many times over. Without a request, it takes the scene's own `sweep`. */
  async sweep(scene: Scene, request?: SweepRequest, supervision?: SweepSupervision): Promise<SweepResult> {
    const [watchers, copies] = [checkedKeys(supervision, SUPERVISION), snapshot([scene, request])];
    return this.#withChecked(scene, async (runtime, checked) => {
      runtime.free(checked);
      const handle = this.#owned.use((it) => it.sweep(copies[0], copies[1]));
      const sweep = this.#adopt(handle, "engine");
      return wholeSweep(sweep, watchers).finally(() => sweep.free());
    });
  }

  /** Text for a URL's fragment. */
  async toLink(scene: Scene): Promise<string> {
    return encodeLink(await this.#accepted(snapshot(scene)));
  }

  /** Takes a link's text, or a whole address. */
  async fromLink(text: string): Promise<Scene> {
    return this.#accepted((await decodeLink(text)) as Scene);
  }

  /** Python source that repeats the scene's runs in a framework. */
  async exportScript(scene: Scene, request: ScriptRequest): Promise<string> {
    const copy = snapshot(request);
    const accepted = await this.#accepted(snapshot(scene));
    return this.#owned.use((handle) => handle.exportScript(accepted, copy));
  }

  /** A Python module that holds the rule as a `torch.optim.Optimizer`. */
  async exportOptimizer(rule: RuleChoice): Promise<string> {
    return this.#owned.use(() => this.#owned.runtime.wasm.exportOptimizer(rule));
  }

  /** Checks a lesson file, and runs each of its claims and challenges. */
  async checkLesson(lesson: Lesson): Promise<Verdict[]> {
    const checkShape = async (given: unknown) =>
      this.#owned.use(() => this.#owned.runtime.wasm.checkLessonShape(given));
    const example = async ({ file, label }: RecordedRun) => {
      if (file !== EXAMPLE) throw failure("recording_not_stored", "runs", { name: label });
      return this.readRecording(await loadFile(`data/${EXAMPLE}`));
    };
    const read: Reader = async (scene, readings) => {
      if (isRecorded(scene)) return recordedReadings(scene, readings, example);
      const experiment = this.#adopt(await this.#withChecked(scene, startExperiment), "experiment");
      return takeReadings(experiment, scene, readings).finally(() => experiment.free());
    };
    return verify({ checkShape, read }, snapshot(lesson));
  }

  /** Also frees every optimizer and experiment that the engine made. */
  async dispose(): Promise<void> {
    for (const child of this.#children) child.free();
    this.#owned.free();
  }

  async #accepted(scene: Scene): Promise<Scene> {
    await this.#withChecked(scene, async (runtime, checked) => runtime.call(() => checked.free()));
    return scene;
  }

  /** With a copy of its scene, for saving a run. */
  async #start(scene: Scene): Promise<[Owned<ExperimentHandle>, Scene]> {
    return this.#withChecked(scene, async (runtime, checked, accepted) => {
      const copy = accepted.problem?.kind === "routing" ? accepted : snapshot(accepted);
      const experiment = this.#adopt(await startExperiment(runtime, checked), "experiment");
      // The engine may have been disposed while a GPU was being opened.
      if (this.#owned.freed) experiment.free();
      return [experiment, copy];
    });
  }

  /** Loads a data set's file the first time that a scene needs it. */
  async #withChecked<T>(
    scene: Scene,
    use: (runtime: Runtime, checked: SceneHandle, accepted: Scene) => Promise<T>,
  ): Promise<T> {
    const { runtime } = this.#owned;
    let checked: SceneHandle;
    try {
      checked = this.#owned.use((handle) => handle.scene(scene));
    } catch (error) {
      const file = fileWanted(error);
      if (!file) throw error;
      const copy = snapshot(scene);
      await provideFile(runtime, file, await loadFile(`data/${file}`));
      return this.#withChecked(copy, use);
    }
    return use(runtime, checked, scene);
  }

  #adopt<Handle extends { free(): void }>(handle: Handle, what: string): Owned<Handle> {
    const child: Owned<Handle> = new Owned(this.#owned.runtime, handle, what, () => this.#children.delete(child));
    this.#children.add(child);
    return child;
  }
}
