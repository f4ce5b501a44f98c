// A run that another wasm instance trains for a while comes back just as it would have been.

import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { createGlue } from "../../www/generated/glue.js";

const module = await WebAssembly.compile(readFileSync(new URL("../../dist/optiscope.wasm", import.meta.url)));

async function instance() {
  const wasm = createGlue();
  await wasm.default({ module_or_path: module });
  return { wasm, engine: new wasm.EngineHandle({ device: "cpu" }) };
}

const [own, other] = [await instance(), await instance()];
const figureOf = (scene) => own.engine.sceneOfFigure(scene, 1).start();

const adam = (rest) => ({ optimizer: "Adam", options: { lr: 0.01 }, ...rest });
const moons = { kind: "network", data: { name: "moons" }, batch_size: 16, model: { hidden: [4] } };
const experts = {
  kind: "transformer",
  hidden_size: 4,
  num_attention_heads: 1,
  num_hidden_layers: 1,
  num_local_experts: 3,
  balance: "bias",
};
const language = {
  kind: "network",
  data: { text: "to be, or not to be\n".repeat(4) },
  context: 4,
  batch_size: 2,
  model: experts,
};
const RUNS = [
  adam({
    schedule: { schedule: "ReduceLROnPlateau", options: { patience: 0, threshold: 0.2 } },
    ema: { tau: 0.1, period: 3 },
  }),
  adam({ device: { dtype: "f16", loss_scaling: "dynamic", initial_loss_scale: 2 ** 22, loss_scale_window: 7 } }),
  adam({ device: { dtype: "bf16", stochastic_rounding: true } }),
  adam({ device: { dtype: "f64" }, sam: {} }),
  { optimizer: "Sophia", options: { lr: 0.01 } },
  { optimizer: "SGD", options: { lr: 0.1, dampening: 0.5 }, changes: [{ step: 33, options: { momentum: 0.9 } }] },
];

/** What frames and reports show of every run. Opening a run that was handed back takes its last step again. */
async function everything(experiment, step) {
  const charts = ["loss", "accuracy", "lr", "logit"].map((topic) =>
    experiment.trainingChart(topic, undefined, [300, 200, step], false, "gradients"),
  );
  const seen = [charts, await experiment.networkReports(true, true), experiment.memoryUse()];
  for (const run of experiment.runPositions().keys()) {
    experiment.openRun(run);
    experiment.work(step);
    experiment.openTensor(run, 0);
    seen.push(experiment.tensorView(run, 0, 1), await experiment.expertView(run, 0, new Float32Array(), step));
  }
  return seen;
}

/** Gives the runs that did not come back. */
function trainElsewhere(experiment, twins, stop) {
  const lost = [];
  for (const { run, gap } of experiment.workAhead(stop)) {
    const handover = experiment.lend(run, stop, true);
    if (handover) twins.receive(run, handover);
    const back = twins.train(run, stop, gap);
    if (!back) lost.push(run);
    else {
      experiment.takeBack(run, back);
      experiment.takeScores(run, twins.test(run, 0));
    }
  }
  experiment.work(stop);
  return lost;
}

test("lent runs have the same state, curves and checkpoints, forwards and back", async () => {
  // From step 1,024 on, a curve keeps the extremes of several steps together.
  for (const [scene, stops] of [
    [{ problem: moons, runs: RUNS }, [1, 2, 32, 33, 34, 100, 70, 1025, 1031, 1060, 1040]],
    [{ problem: language, runs: [adam({ bad_batches: [9] })], seeds: 2 }, [9, 10, 40, 35]],
  ]) {
    const [alone, lending] = [figureOf({ version: 1, ...scene }), figureOf({ version: 1, ...scene })];
    const twins = new other.wasm.TwinsHandle(other.engine.scene({ version: 1, ...scene }));
    lending.work(0);
    for (const [index, stop] of stops.entries()) {
      alone.work(stop);
      expect(trainElsewhere(lending, twins, stop)).toEqual([]);
      // Every other time the twins are left level with their runs, and go on from where they are.
      if (index % 2 === 0)
        deepStrictEqual(await everything(lending, stop), await everything(alone, stop), `step ${stop}`);
    }
  }
});

test("a run that diverges elsewhere does not come back, and diverges here at the same step", async () => {
  const runs = [adam(), adam({ changes: [{ step: 20, options: { lr: 1e32 } }] })];
  const scene = { version: 1, problem: moons, runs };
  const [alone, lending] = [figureOf(scene), figureOf(scene)];
  alone.work(40);
  expect(trainElsewhere(lending, new other.wasm.TwinsHandle(other.engine.scene(scene)), 40)).toEqual([1]);
  expect((await lending.networkReports(false, false))[1][0].diverged_at).toBe(21);
  deepStrictEqual(await everything(lending, 40), await everything(alone, 40));
});

test("a preview has the checkpoint's weights and loss, and leaves every step as it would be", async () => {
  const scene = { version: 1, problem: moons, runs: RUNS };
  const [direct, previewed] = [figureOf(scene), figureOf(scene)];
  // After the preview of step 64, the reader may ask for the same step, or for the checkpoint's own.
  for (const step of [70, 64]) {
    previewed.work(100);
    previewed.openRun(0);
    expect(previewed.preview(70)).toBe(64);
    direct.work(100);
    direct.work(64);
    deepStrictEqual(await previewed.networkReports(false, true), await direct.networkReports(false, true));
    previewed.skipRuns([]);
    for (const experiment of [direct, previewed]) experiment.work(step);
    deepStrictEqual(await everything(previewed, step), await everything(direct, step));
  }
});
