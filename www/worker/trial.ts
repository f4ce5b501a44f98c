// Measuring a run under some device settings, beside the page's own experiment.

import { startExperiment } from "../engine/engine.js";
import { reportOf } from "../engine/experiment.js";
import { Owned } from "../engine/owned.js";
import { travel } from "../engine/travel.js";
import type { Report, Scene } from "../engine/types.js";
import type { EngineHandle, ExperimentHandle } from "../generated/optiscope.js";

/** The most steps before weights are compared, and in a repeat. A large model takes fewer. */
const COMPARED_STEPS = 20;
const REPEATED_STEPS = 200;
/** Forward multiplications that each of those steps may average. */
const WORK_PER_STEP = 5e6;
const CURVE_POINTS = 40;
/** Steps are timed in stretches of at least this long, until there are enough or patience runs out. */
const SHORTEST_MS = 1.5;
const TIMINGS = 12;
const PATIENCE_MS = 150;

export interface Cost {
  ms: number;
  dispatches: number;
  bytesMoved: number;
}

export interface Effect {
  steps: number;
  /** The weights' distance from those of f64, over their length. Unset if either run diverged. */
  error?: number;
  /** Of one step, once warm. Unset if the run diverged too soon. */
  cost?: Cost;
  /** Of a network's weights and optimizer state. */
  bytesHeld?: number;
}

export interface Repeat {
  hash: string;
  steps: Uint32Array;
  losses: Float64Array;
}

/** Counts within its own calls alone, since other figures work between the slices. */
class Metered extends Owned<ExperimentHandle> {
  spent: Cost = { ms: 0, dispatches: 0, bytesMoved: 0 };

  override use<T>(body: (handle: ExperimentHandle) => T): T {
    const counts = () => this.runtime.call(() => this.runtime.wasm.counts());
    const [before, began] = [counts(), performance.now()];
    const result = super.use(body);
    this.spent.ms += performance.now() - began;
    const after = counts();
    this.spent.dispatches += after.dispatches - before.dispatches;
    this.spent.bytesMoved += after.bytes_uploaded + after.bytes_read - before.bytes_uploaded - before.bytes_read;
    return result;
  }

  async reach(step: number, tensors: boolean) {
    await travel(this, step, () => true);
    return (await reportOf(this, tensors, false)).runs[0] as Report["runs"][number];
  }

  /** `most`, or fewer if they would take long. */
  affordable(most: number): number {
    const summary = this.use((handle) => (handle.kind() === "network" ? handle.networkSummary(0) : undefined));
    const share = summary ? WORK_PER_STEP / (summary.work * summary.batch) : 1;
    return Math.max(3, Math.round(most * Math.min(1, share)));
  }
}

async function withRun<T>(engine: Owned<EngineHandle>, scene: Scene, body: (run: Metered) => Promise<T>): Promise<T> {
  const checked = engine.use((handle) => handle.scene(scene));
  const run = new Metered(engine.runtime, await startExperiment(engine.runtime, checked), "experiment");
  return body(run).finally(() => run.free());
}

type Weights = ArrayLike<number>[];

async function weightsAt(run: Metered, step: number): Promise<Weights | undefined> {
  const { status, params } = await run.reach(step, true);
  return status === "running" ? Object.values(params).map(({ data }) => data) : undefined;
}

function distance(found: Weights, exact: Weights): number {
  let [gaps, lengths] = [0, 0];
  for (const [tensor, values] of exact.entries()) {
    for (let at = 0; at < values.length; at++) {
      gaps += ((found[tensor]?.[at] ?? NaN) - (values[at] ?? NaN)) ** 2;
      lengths += (values[at] ?? NaN) ** 2;
    }
  }
  return gaps && Math.sqrt(gaps / lengths);
}

/** Of one step in a stretch of them. Unset if the run diverged on the way. */
async function timeStretch(run: Metered, stretch: number): Promise<Cost | undefined> {
  const [[facts], end] = run.use((handle) => [handle.devices(), handle.step() + stretch] as const);
  run.spent = { ms: 0, dispatches: 0, bytesMoved: 0 };
  const began = performance.now();
  await travel(run, end, () => true);
  const { dispatches, bytesMoved } = run.spent;
  // A GPU does its work between our calls.
  const ms = facts?.target === "webgpu" ? performance.now() - began : run.spent.ms;
  if ((await run.reach(end, false)).status !== "running") return undefined;
  return { ms: ms / stretch, dispatches: dispatches / stretch, bytesMoved: bytesMoved / stretch };
}

/** Browsers coarsen their timers, some to a whole millisecond. */
function timerTick(): number {
  const first = performance.now();
  let next = first;
  while (next === first) next = performance.now();
  return next - first;
}

/** The least of several short stretches, since other work and checkpoints only ever add. */
async function costOfStep(run: Metered): Promise<Cost | undefined> {
  const longEnough = Math.max(SHORTEST_MS, 10 * Math.min(timerTick(), timerTick()));
  // A surface's steps are so short that a few would show only the time of a call.
  let stretch = run.use((handle) => handle.kind()) === "surface" ? 256 : 2;
  let [costs, spent]: [Cost[], number] = [[], 0];
  while (costs.length < 2 || (costs.length < TIMINGS && spent < PATIENCE_MS)) {
    const cost = await timeStretch(run, stretch);
    if (!cost) break;
    spent += cost.ms * stretch;
    if (cost.ms * stretch < longEnough && stretch < 1e5) [costs, stretch] = [[], 2 * stretch];
    else costs.push(cost);
  }
  const least = (key: keyof Cost) => Math.min(...costs.map((cost) => cost[key]));
  return costs.length
    ? { ms: least("ms"), dispatches: least("dispatches"), bytesMoved: least("bytesMoved") }
    : undefined;
}

/** FNV-1a. */
function hashOf(arrays: ArrayBufferView[]): string {
  let hash = 0x811c9dc5;
  for (const { buffer } of arrays) {
    for (const byte of new Uint8Array(buffer)) hash = Math.imul(hash ^ byte, 0x01000193);
  }
  return (hash >>> 0).toString(16).padStart(8, "0");
}

/** Each scene has one run, which holds all the device settings. */
export class Trials {
  #exact: { subject: number; weights: Weights | undefined } | undefined;

  constructor(readonly engine: Owned<EngineHandle>) {}

  /** Scenes of one `subject` differ only in their device settings. */
  effect(scene: Scene, subject: number): Promise<Effect> {
    return withRun(this.engine, scene, async (run) => {
      const steps = run.affordable(COMPARED_STEPS);
      const [exact, found] = [await this.#exactWeights(scene, subject, steps), await weightsAt(run, steps)];
      const [memory] = scene.problem.kind === "network" ? run.use((handle) => handle.memoryUse()) : [];
      return {
        steps,
        error: found && exact && distance(found, exact),
        cost: await costOfStep(run),
        bytesHeld: memory?.state.reduce((sum, [, bytes]) => sum + bytes, memory.weights),
      };
    });
  }

  repeat(scene: Scene): Promise<Repeat> {
    return withRun(this.engine, scene, async (run) => {
      const last = run.affordable(REPEATED_STEPS);
      const gap = Math.ceil(last / CURVE_POINTS);
      const steps = Uint32Array.from({ length: Math.floor(last / gap) + 1 }, (_, point) => point * gap);
      const losses = new Float64Array(steps.length);
      for (const [point, step] of steps.entries()) losses[point] = (await run.reach(step, false)).loss;
      const { params, state } = await run.reach(steps.at(-1) ?? 0, true);
      // Master weights can differ while their 16-bit copies agree.
      const masters = Object.values(state).flatMap(({ master_weight }) => master_weight ?? []);
      return { hash: hashOf([...Object.values(params), ...masters].map(({ data }) => data)), steps, losses };
    });
  }

  async #exactWeights(scene: Scene, subject: number, steps: number): Promise<Weights | undefined> {
    if (this.#exact?.subject === subject) return this.#exact.weights;
    const runs = scene.runs?.map((run) => ({ ...run, device: { device: "cpu", dtype: "f64" } as const }));
    const weights = await withRun(this.engine, { ...scene, runs }, (run) => weightsAt(run, steps));
    this.#exact = { subject, weights };
    return weights;
  }
}
