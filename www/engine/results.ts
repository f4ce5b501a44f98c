// The results table of an experiment.

import type { ExperimentHandle, Results, RunReport } from "../generated/optiscope.js";
import type { Owned } from "./owned.js";

/** `runs` are its reports at this step. Where they lack a network's test metrics, its curves stand in for those. */
export function resultsOf(experiment: Owned<ExperimentHandle>, runs: readonly RunReport[]): Results {
  const seeds = runs.flatMap((run): Pick<RunReport, "metrics">[] => run.seeds ?? [run]);
  const scores = seeds.flatMap(({ metrics }) =>
    metrics.test_loss == null ? [] : [metrics.test_loss, metrics.test_accuracy ?? NaN],
  );
  return experiment.use((handle) => handle.results(Float64Array.from(scores)));
}
