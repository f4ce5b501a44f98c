// What a mixture of experts learns. It takes thousands of steps, so it runs on the CPU alone.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { EXPERTS_SCENE } from "../../www/experts/opening-scene.ts";

const SEEDS = [0, 1, 2, 3];
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/** The metrics of each of the last `count` steps. */
async function lastMetrics(scene, count) {
  const engine = await createEngine();
  const experiment = await engine.experiment(scene);
  await experiment.advance(scene.steps - count);
  const metrics = [];
  while (metrics.length < count) {
    await experiment.advance(1);
    metrics.push((await experiment.report({ tensors: false })).runs[0].metrics);
  }
  await engine.dispose();
  return metrics;
}

async function busiest(seed, balance) {
  const { problem } = EXPERTS_SCENE;
  const scene = { ...EXPERTS_SCENE, seed, problem: { ...problem, model: { ...problem.model, balance } } };
  return mean((await lastMetrics(scene, 50)).map(({ max_load }) => max_load));
}

test("the opening scene collapses without balancing, and either method cures it", async () => {
  for (const seed of SEEDS) {
    expect(await busiest(seed, "none")).toBeGreaterThanOrEqual(2.5);
    expect(await busiest(seed, "switch")).toBeLessThan(1.5);
    expect(await busiest(seed, "bias")).toBeLessThan(1.5);
  }
});

test("eight experts read held-out digits", async () => {
  const model = { kind: "moe", experts: 8, top_k: 2, hidden: [32], capacity_factor: 1.25, balance: "switch" };
  const problem = { kind: "network", data: { name: "digits" }, batch_size: 64, model };
  const scene = { version: 1, steps: 300, problem, runs: [{ optimizer: "Adam", options: { lr: 0.01 } }] };
  const reached = await Promise.all(SEEDS.map((seed) => lastMetrics({ ...scene, seed }, 1)));
  expect(mean(reached.map(([{ test_accuracy }]) => test_accuracy))).toBeGreaterThanOrEqual(0.94);
});

test("every optimizer trains a mixture, and so does every table", async () => {
  const engine = await createEngine();
  const { optimizers, datasets } = await engine.catalog();
  const model = { kind: "moe", experts: 3, top_k: 2, hidden: [4], capacity_factor: 1 };
  const able = optimizers.filter(({ dialects }) => !dialects[0].surface_only);
  const trials = [
    ...able.map(({ name }) => ["iris", name]),
    ...datasets.filter(({ features }) => features).map(({ name }) => [name, "Adam"]),
  ];
  for (const [name, optimizer] of trials) {
    const problem = { kind: "network", data: { name }, model };
    const experiment = await engine.experiment({ version: 1, problem, runs: [{ optimizer }] });
    const testLoss = async () => (await experiment.report({ tensors: false })).runs[0].metrics.test_loss;
    const before = await testLoss();
    await experiment.advance(30);
    expect.soft(await testLoss(), `${optimizer} on ${name}`).toBeLessThan(before);
  }
  await engine.dispose();
});
