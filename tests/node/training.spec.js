import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

async function metricsOf(problem, runs, steps, seed = 0) {
  const engine = await createEngine();
  const experiment = await engine.experiment({ version: 1, seed, problem: { kind: "network", ...problem }, runs });
  await experiment.advance(steps);
  const report = await experiment.report({ tensors: false });
  await engine.dispose();
  return report.runs.map((run) => run.metrics);
}

const adam = [{ optimizer: "Adam", options: { lr: 0.01 } }];

test("an MLP reads at least 96% of held-out digits, over five seeds", async () => {
  const problem = {
    data: { name: "digits" },
    batch_size: 64,
    model: { kind: "mlp", hidden: [64], activation: "relu" },
  };
  const results = [];
  for (let seed = 0; seed < 5; seed++) results.push(...(await metricsOf(problem, adam, 1000, seed)));
  expect(mean(results.map((metrics) => metrics.test_accuracy))).toBeGreaterThanOrEqual(0.96);
  expect(Math.max(...results.map((metrics) => metrics.test_loss))).toBeLessThan(0.5);
});

test("every data set can be learnt, and the digits by a CNN too", async () => {
  const mlp = { kind: "mlp", hidden: [32, 32] };
  for (const name of ["iris", "wine", "spirals", "moons", "circles", "xor", "clusters"]) {
    const [{ test_accuracy }] = await metricsOf({ data: { name }, model: mlp }, adam, 600);
    expect(test_accuracy, name).toBeGreaterThanOrEqual(0.85);
  }
  const [regression] = await metricsOf({ data: { name: "regression" }, model: mlp }, adam, 600);
  expect(regression.test_loss).toBeLessThan(0.3);
  expect(regression).not.toHaveProperty("test_accuracy");
  const [cnn] = await metricsOf({ data: { name: "digits" }, model: { kind: "cnn" } }, adam, 400);
  expect(cnn.test_accuracy).toBeGreaterThan(0.94);
});

test("on rare features, Adagrad at its best rate beats SGD at its best", async () => {
  const problem = { data: { name: "rare_features" }, batch_size: 32, model: { kind: "logistic" } };
  const best = async (optimizer) => {
    const runs = [0.03, 0.1, 0.3, 1, 3].map((lr) => ({ optimizer, options: { lr } }));
    return Math.min(...(await metricsOf(problem, runs, 300)).map((metrics) => metrics.test_loss));
  };
  expect(await best("Adagrad")).toBeLessThan((await best("SGD")) / 2);
});

test("a table of 100,000 rows is read and learnt", async () => {
  const lines = Array.from({ length: 100_000 }, (_, row) => {
    const [size, kind] = [(row * 7919) % 1000, row % 3];
    return `${size};${"abc"[kind]};${size > 300 + 200 * kind ? "yes" : "no"}`;
  });
  const engine = await createEngine();
  const { columns } = await engine.readTable(`size;kind;sold\r\n${lines.join("\r\n")}`);
  const [{ test_accuracy }] = await metricsOf(
    { data: { columns, target: "sold" }, model: { kind: "logistic" } },
    adam,
    2000,
  );
  expect(test_accuracy).toBeGreaterThan(0.97);
});

test("five million parameters train, rewind with progress, and stop when aborted", async () => {
  const engine = await createEngine();
  const problem = {
    kind: "network",
    data: { name: "digits" },
    batch_size: 8,
    model: { kind: "mlp", hidden: [2200, 2200] },
  };
  const experiment = await engine.experiment({
    version: 1,
    problem,
    runs: [{ optimizer: "Adam", options: { lr: 1e-4 } }],
  });
  const stop = new AbortController();
  const onProgress = ({ step }) => step >= 6 && stop.abort();
  await expect(experiment.advance(1000, { signal: stop.signal, onProgress })).rejects.toMatchObject({
    kind: "AbortError",
  });
  const { step, runs } = await experiment.report();
  expect(Object.values(runs[0].params).reduce((sum, { data }) => sum + data.length, 0)).toBeGreaterThan(5e6);
  await experiment.advance(3);
  const seen = [];
  await experiment.seek(step, { onProgress: (progress) => seen.push(progress.done / progress.total) });
  expect([seen.length > 1, seen.at(-1)]).toEqual([true, 1]);
  expect((await experiment.report({ tensors: false })).runs[0].loss).toBe(runs[0].loss);
  await engine.dispose();
});

test("the reported rate is the run's own, unless every parameter has another", async () => {
  const problem = { data: { name: "iris" }, model: { kind: "moe", experts: 2, hidden: [2] } };
  const withGroups = (...groups) => ({ optimizer: "SGD", options: { lr: 0.5 }, groups });
  const router = { params: "router.*", lr: 0.125 };
  const runs = [
    withGroups(router),
    withGroups(router, { params: ["experts.*", "head.*"], weight_decay: 0.1 }),
    { ...withGroups(router), schedule: { schedule: "ExponentialLR", options: { gamma: 0.5 } } },
    withGroups({ params: "*", lr: 0.0625 }),
  ];
  expect((await metricsOf(problem, runs, 2)).map(({ lr }) => lr)).toEqual([0.5, 0.5, 0.25, 0.0625]);
});
