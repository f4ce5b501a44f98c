// Reading a lesson's numbers off an experiment, in one pass forwards.

import type { ExperimentHandle } from "../../generated/optiscope.js";
import { failure, fromFault } from "../errors.js";
import { measureRuns, reportOf } from "../experiment.js";
import type { Owned } from "../owned.js";
import { resultsOf } from "../results.js";
import { nextTask, SLICE_MS, travel } from "../travel.js";
import type { Measure, Report, Scene } from "../types.js";
import type { Reading } from "./format.js";

type Numbers = number | ArrayLike<number>;

const MEASURES = /^((preconditioned_)?sharpness(_limit)?|grad_norm|clipped|noise_scale)$/;

/** Follows a path whose keys, such as `fc1.weight`, may have dots of their own. */
function lookUp(holder: unknown, path: string): Numbers | undefined {
  const inner = (holder as { data?: unknown } | undefined)?.data;
  const found = ArrayBuffer.isView(inner) ? inner : holder;
  if (!path && (typeof found === "number" || typeof found === "boolean")) return Number(found);
  if (!path) return ArrayBuffer.isView(found) ? (found as Float32Array) : undefined;
  if (typeof found !== "object" || !found) return undefined;
  const key =
    /^\[(\d+)\]/.exec(path)?.[1] ??
    Object.keys(found).find((name) => path.startsWith(name) && /^($|[.[])/.test(path.slice(name.length)));
  if (key === undefined) return undefined;
  const rest = path.slice(key.length + (path.startsWith("[") ? 2 : 0));
  return lookUp(Reflect.get(found, key), rest.replace(/^\./, ""));
}

/** Gathers one reading from the steps that it spans. */
class Gatherer {
  readonly first: number;
  readonly last: number;
  result = Number.NaN;
  #previous: Numbers | undefined;

  constructor(
    readonly name: string,
    readonly reading: Reading,
    steps: number,
  ) {
    const { at = steps, over, take, settles_below, change } = reading;
    const whole = take !== undefined || settles_below !== undefined;
    [this.first, this.last] = over ?? (whole ? [change ? 1 : 0, steps] : [at, at]);
    if (this.last > steps)
      throw failure("read_past_end", `values.${name}`, { value: String(this.last), limit: String(steps) });
  }

  wants(step: number): boolean {
    return step >= this.first - (this.reading.change ? 1 : 0) && step <= this.last;
  }

  /** A tensor gives its length as a vector. */
  #reduce(found: Numbers, other: Numbers | undefined): number {
    const origin = this.reading.change ? (this.#previous ?? found) : (other ?? this.reading.from);
    this.#previous = found;
    const at = (index: number) => (typeof origin === "number" ? origin : (origin?.[index] ?? 0));
    if (typeof found === "number") return found - at(0);
    return Math.sqrt(Array.from(found).reduce((sum, value, index) => sum + (value - at(index)) ** 2, 0));
  }

  note(step: number, [found = 0, other]: Numbers[], diverged: boolean): void {
    const { take = "mean", settles_below, read } = this.reading;
    const value = diverged && !read.startsWith("diverged") ? Infinity : this.#reduce(found, other);
    if (step < this.first) return;
    const before = step === this.first ? undefined : this.result;
    if (settles_below !== undefined) this.result = value < settles_below ? Math.min(before ?? step, step) : Infinity;
    else if (take === "mean") this.result = (before ?? 0) + value / (this.last - this.first + 1);
    else this.result = Math[take](before ?? value, value);
  }
}

/** `reach` may get to a step more quickly, but leaves no gradient there to measure. */
export async function takeReadings(
  experiment: Owned<ExperimentHandle>,
  scene: Scene,
  readings: Readonly<Record<string, Reading>>,
  reach?: (step: number, isTested: boolean) => Promise<void>,
): Promise<[name: string, value: number][]> {
  const gatherers = Object.entries(readings).map(([name, reading]) => new Gatherer(name, reading, scene.steps ?? 0));
  const end = Math.max(...gatherers.map(({ last }) => last));
  const measures = gatherers.some(({ reading: { read } }) => MEASURES.test(read) || read === "dispatches");
  const launched = () => experiment.runtime.call(() => experiment.runtime.wasm.counts().dispatches);
  let [lastYield, dispatches] = [performance.now(), 0];
  for (let step = 0; step <= end; step++) {
    const due = gatherers.filter((gatherer) => gatherer.wants(step));
    if (!due.length) continue;
    const reads = (pattern: RegExp) => due.some(({ reading }) => pattern.test(reading.read));
    if (reads(/^dispatches$/) && step > 0) {
      // One step does not yield, so no other figure's work is counted.
      await travel(experiment, step - 1, () => true);
      const before = launched();
      experiment.use((handle) => handle.work(step));
      dispatches = launched() - before;
    }
    if (!measures) await reach?.(step, reads(/test_|^results/));
    await travel(experiment, step, () => true);
    const { runs, routing } = (await reportOf(
      experiment,
      reads(/^(params|state|sharpness)/),
      reads(/test_|^results/),
    )) as Report;
    if (IN_LIGHT_WORKER && reads(/^results/))
      throw fromFault({ kind: "StateError", code: "needs_full_build", path: "", args: [] });
    const results = !IN_LIGHT_WORKER && reads(/^results/) ? resultsOf(experiment, runs) : undefined;
    // The light build has a surface's sharpness, and no other measure.
    const measured: Record<string, number[]> = {};
    for (const { read } of due.map(({ reading }) => reading)) {
      if (!MEASURES.test(read) || (read === "sharpness" && scene.problem.kind === "surface") || routing) continue;
      if (IN_LIGHT_WORKER) throw fromFault({ kind: "StateError", code: "needs_full_build", path: "", args: [] });
      measured[read] ??= await measureRuns(experiment, read as Measure);
    }
    const readable = (index: number, read: string) => {
      const run = runs[index];
      if (!run) return routing && { ...routing, ...routing.outputs };
      const [x = 0, y = 0] = run.params?.xy?.data ?? [];
      const sharpness =
        read === "sharpness" && run.params.xy ? experiment.use((it) => it.probe(x, y).sharpness) : undefined;
      return {
        ...run,
        diverged: run.status === "diverged",
        diverged_at: run.diverged_at ?? Infinity,
        sharpness,
        results: results?.runs[index],
        dispatches,
        ...(measured[read] && { [read]: measured[read][index] }),
      };
    };
    for (const gatherer of due) {
      const { read, run = 0, versus } = gatherer.reading;
      const sources = versus === undefined ? [run] : [run, versus];
      const diverged =
        !/^(scene|results|seeds)\b/.test(read) && sources.some((index) => runs[index]?.status === "diverged");
      const found = sources
        .map((index) => lookUp({ ...readable(index, read), scene }, read))
        .filter((it) => it !== undefined);
      if (found.length < sources.length && !diverged) {
        throw failure("nothing_to_read", `values.${gatherer.name}`, { value: read, step: String(step) });
      }
      gatherer.note(step, found, diverged);
    }
    if (performance.now() - lastYield < SLICE_MS) continue;
    await nextTask();
    lastYield = performance.now();
  }
  return gatherers.map(({ name, result }) => [name, result]);
}
