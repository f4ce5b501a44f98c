import type { Contest, ExperimentHandle, KernelReport, Recovery, Results } from "../generated/optiscope.js";
import { failure, fromFault, toFault, describe as wordingOf } from "./errors.js";
import { t } from "./language.js";
import { byName, Owned } from "./owned.js";
import { resultsOf } from "./results.js";
import { saveConfig, saveRun, saveWeights } from "./saved-run.js";
import { nextTask, SLICE_MS, travel } from "./travel.js";
import type { DeviceSettings, GenerationRequest, Measure, Report, Scene, Supervision } from "./types.js";

type Checks = Record<string, [expected: string, holds: (value: unknown) => boolean]>;

export const SUPERVISION: Checks = {
  signal: ["an AbortSignal", (value) => typeof value === "object" && "aborted" in Object(value)],
  onProgress: ["a function", (value) => typeof value === "function"],
};
const REPORTING: Checks = { tensors: ["boolean", (value) => typeof value === "boolean"] };
const ONE_RUN: Checks = { run: ["integer", Number.isInteger] };

/** Copies the arguments that hold JavaScript's own things, which Rust cannot check. */
export function checked<T extends object>(given: T | undefined, checks: Checks): Partial<T> {
  const wrongType = (path: string, expected: string, value: unknown) =>
    fromFault({
      kind: "TypeError",
      code: "wrong_type",
      path,
      args: Object.entries({ expected, value: String(value) }),
    });
  if (typeof (given ?? {}) !== "object") throw wrongType("", "object", given);
  for (const [key, value] of Object.entries(given ?? {})) {
    const known = Object.keys(checks);
    const [expected, holds] = (known.includes(key) && checks[key]) || [];
    if (!expected || !holds) {
      const nearest = known.find((name) => name[0] === key[0]) ?? "";
      const args = Object.entries({ value: key, nearest, allowed: known.join(", ") });
      throw fromFault({ kind: "ValueError", code: "unknown_key", path: key, args });
    }
    if (value != null && !holds(value)) throw wrongType(key, expected, value);
  }
  return { ...given };
}

/** The next `work` moves an experiment off a lost device, so reading it again succeeds. */
export function despiteLoss<T>(experiment: Owned<ExperimentHandle>, read: () => Promise<T>): Promise<T> {
  return read().catch(async (error: unknown) => {
    if (toFault(error).code !== "device_lost") throw error;
    await travel(
      experiment,
      experiment.use((handle) => handle.step()),
      () => true,
    );
    return read();
  });
}

export const wordRecovery = ({ fault, step }: Recovery): string =>
  `${wordingOf(fault)} ${t`The CPU carried on from step ${step}.`}`;

/** A frame leaves out a network's test metrics, since scoring a large test split takes long. */
export async function reportOf(
  experiment: Owned<ExperimentHandle>,
  tensors: boolean,
  tested = true,
): Promise<Report<object>> {
  const report = await despiteLoss(experiment, () => readReport(experiment, tensors, tested));
  const lost = experiment.use((handle) => handle.recovery());
  return lost ? { ...report, device_lost: { step: lost.step, message: wordRecovery(lost) } } : report;
}

async function readReport(experiment: Owned<ExperimentHandle>, tensors: boolean, tested: boolean) {
  const kind = experiment.use((handle) => handle.kind());
  if (kind === "network") {
    const step = experiment.use((handle) => handle.step());
    // Even step 0 has a batch to be measured.
    await travel(experiment, step, () => true);
    const runs = await experiment.useAsync((handle) => handle.networkReports(tested, tensors));
    return { step, runs: runs.map(([run, held]) => ({ ...run, ...(tensors && byName(held)) })) };
  }
  const report = experiment.use((handle) => {
    const held = tensors ? handle.tensors() : [];
    const runs = handle
      .reports()
      .map((run, index) => ({ ...run, ...(tensors && byName(held.slice(index, index + 1))) }));
    return { step: handle.step(), runs };
  });
  return kind === "routing" ? { ...report, routing: await experiment.useAsync((handle) => handle.routing()) } : report;
}

/** One run's measure at the experiment's step, worked out in slices short enough to share the thread. */
export async function measureRun(experiment: Owned<ExperimentHandle>, name: Measure, run: number): Promise<number> {
  // Even at step 0 a network has a batch to take the gradient of.
  await travel(
    experiment,
    experiment.use((handle) => handle.step()),
    () => true,
  );
  const handle = await despiteLoss(experiment, () => experiment.useAsync((it) => it.measurement(name, run)));
  const measurement = new Owned(experiment.runtime, handle, "measurement");
  try {
    for (let lastYield = performance.now(); ; ) {
      const value = measurement.use((it) => it.work());
      if (value !== undefined) return value;
      if (performance.now() - lastYield < SLICE_MS) continue;
      await nextTask();
      lastYield = performance.now();
    }
  } finally {
    measurement.free();
  }
}

export async function measureRuns(experiment: Owned<ExperimentHandle>, name: Measure): Promise<number[]> {
  const [runs, values] = [experiment.use((handle) => handle.runsToMeasure(name)), [] as number[]];
  while (values.length < runs) values.push(await measureRun(experiment, name, values.length));
  return values;
}

export class Experiment {
  readonly #owned: Owned<ExperimentHandle>;
  readonly #scene: Scene;
  /** The engine's, which the scene may override. */
  readonly #settings: DeviceSettings | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(owned: Owned<ExperimentHandle>, scene: Scene, settings?: DeviceSettings) {
    this.#owned = owned;
    this.#scene = scene;
    this.#settings = settings;
  }

  /** Makes `steps` more updates, or as many as the scene has left. */
  async advance(steps: number, supervision?: Supervision): Promise<void> {
    return this.#go((handle) => handle.targetAfter(steps), supervision);
  }

  /** Goes to the state after exactly `step` updates. */
  async seek(step: number, supervision?: Supervision): Promise<void> {
    return this.#go((handle) => handle.targetAt(step), supervision);
  }

  report(options?: { tensors?: true }): Promise<Report>;
  report(options: { tensors?: boolean }): Promise<Report<object>>;
  async report(options?: { tensors?: boolean }): Promise<Report<object>> {
    const { tensors } = checked(options, REPORTING);
    return this.#inTurn(() => reportOf(this.#owned, tensors ?? true));
  }

  /** A network's run at this step, with its scene and its optimizer state, for `engine.resume`. */
  async save(options?: { run?: number }): Promise<Uint8Array> {
    const { run } = checked(options, ONE_RUN);
    const save = () => saveRun(this.#owned, run ?? 0, this.#scene, this.#settings);
    return this.#inTurn(() => despiteLoss(this.#owned, save));
  }

  /** What a transformer writes after a prompt. The scene's seed and the step decide it. */
  async generate(request: GenerationRequest = {}): Promise<string> {
    const copy = request?.constructor === Object ? { ...request } : request;
    return this.#inTurn(async () => {
      const experiment = this.#owned;
      const handle = experiment.use((it) => it.languageModel(copy));
      const model = new Owned(experiment.runtime, handle, "model");
      try {
        model.use((it) => it.begin(copy));
        await despiteLoss(experiment, () => experiment.useAsync((it) => handle.load(it)));
        for (let lastYield = performance.now(); ; ) {
          const text = model.use((it) => it.write());
          if (text !== undefined) return text;
          if (performance.now() - lastYield < SLICE_MS) continue;
          await nextTask();
          lastYield = performance.now();
        }
      } finally {
        model.free();
      }
    });
  }

  /** One value for each run, at this step. Measuring changes no run. */
  async measure(name: Measure): Promise<number[]> {
    return this.#inTurn(() => measureRuns(this.#owned, name));
  }

  /** How each run has done by this step, over the scene's seeds. */
  async results(): Promise<Results> {
    return this.#inTurn(async () => resultsOf(this.#owned, (await reportOf(this.#owned, false)).runs));
  }

  /** A network's weights at this step, as a safetensors file. */
  async saveWeights(options?: { run?: number }): Promise<Uint8Array> {
    const { run } = checked(options, ONE_RUN);
    return this.#inTurn(() => despiteLoss(this.#owned, () => saveWeights(this.#owned, run ?? 0)));
  }

  /** The text of a transformer's `config.json`, with which its weights load in Hugging Face's transformers. */
  async saveConfig(options?: { run?: number }): Promise<string> {
    const { run } = checked(options, ONE_RUN);
    return this.#inTurn(async () => saveConfig(this.#owned, run ?? 0));
  }

  /** For each run: the kernels that it uses, and what became of the experiment's requests to the cache. */
  async kernels(): Promise<KernelReport[]> {
    return this.#inTurn(async () => {
      // Choices by timing are made on the way to step 0.
      await reportOf(this.#owned, false, false);
      return this.#owned.use((handle) => handle.kernels());
    });
  }

  /** Times each run's candidates. The winners serve the experiments that start later. */
  async tune(): Promise<(Contest | null)[]> {
    return this.#inTurn(async () => {
      const contests = [];
      for (const run of this.#owned.use((handle) => handle.devices()).keys())
        contests.push(await this.#owned.useAsync((handle) => handle.tune(run)));
      return contests;
    });
  }

  async dispose(): Promise<void> {
    return this.#inTurn(async () => this.#owned.free());
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }

  #go(findTarget: (handle: ExperimentHandle) => number, supervision: Supervision | undefined): Promise<void> {
    const { signal, onProgress } = checked(supervision, SUPERVISION);
    return this.#inTurn(async () => {
      const target = this.#owned.use(findTarget);
      const from = this.#owned.use((handle) => handle.step());
      const stopIfAborted = (step: number) => {
        if (signal?.aborted) throw failure("aborted", "", { step: String(step) });
      };
      stopIfAborted(from);
      await travel(this.#owned, target, (step) => {
        // Going back means replaying, from as early as step 0.
        const origin = target < from ? 0 : from;
        onProgress?.({ step, done: step - origin, total: target - origin });
        if (step !== target) stopIfAborted(step);
        return true;
      });
    });
  }
}
