// Reading a lesson's numbers off an experiment, in one pass forwards.

import type { ExperimentHandle } from "../../generated/optiscope.js";
import { failure, fromFault } from "../errors.js";
import { measureRuns, reportOf } from "../experiment.js";
import type { Owned } from "../owned.js";
import { resultsOf } from "../results.js";
import { nextTask, SLICE_MS, travel } from "../travel.js";
import type { Measure, Report, Scene } from "../types.js";
import type { Reading } from "./format.js";
import { Gatherer, lookUp } from "./gatherer.js";

const MEASURES = /^((preconditioned_)?sharpness(_limit)?|grad_norm|clipped|noise_scale)$/;

/** Those of the matrix that `read` names, at the step that the experiment is at. */
async function singularValues(experiment: Owned<ExperimentHandle>, run: number, read: string): Promise<unknown> {
  const step = experiment.use((handle) => handle.step());
  const { tensors } = experiment.use((handle) => handle.networkSummary(run));
  const tensor = tensors.findIndex(({ name }) => read.startsWith(`singular_values.${name}.`));
  if (tensor < 0) return undefined;
  // A run keeps only a sample of a large matrix, and makes the step again to keep all of it.
  experiment.use((handle) => handle.prepareSpectra(run));
  await travel(experiment, step, () => true);
  return { [String(tensors[tensor]?.name)]: await experiment.useAsync((handle) => handle.spectra(run, tensor)) };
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
      const found = [];
      for (const index of sources) {
        const isSpectral = !IN_LIGHT_WORKER && read.startsWith("singular_values") && scene.problem.kind === "network";
        const singular_values = isSpectral && runs[index] && (await singularValues(experiment, index, read));
        const value = lookUp({ ...readable(index, read), scene, singular_values }, read);
        if (value !== undefined) found.push(value);
      }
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
