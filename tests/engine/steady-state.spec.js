// What the GPU is asked to do once it is warm, as counts. Speed itself belongs to the benchmark.

import { expect, test } from "../support/engine.js";
import { axis, surfaceScene } from "../support/sweep.js";

test.skip(({ webgpu }) => !webgpu, "these are counts of GPU calls");

const adam = { optimizer: "Adam", options: { lr: 0.01 } };

/** Of the second time that `work` is done. */
async function countsOf(engine, work) {
  await work();
  const before = await engine.counters();
  await work();
  const after = await engine.counters();
  return Object.fromEntries(Object.entries(after).map(([name, total]) => [name, total - before[name]]));
}

test("an optimizer's step is one dispatch for all its tensors, and reads back no weight", async ({ engine }) => {
  const params = { w: new Float32Array(1000).fill(1), b: [1, 2, 3] };
  const optimizer = await engine.optimizer({ ...adam, params });
  const counts = await countsOf(engine, async () => {
    for (let step = 0; step < 16; step++) await optimizer.step(params);
  });
  // One word says that the queue has drained.
  expect(counts).toMatchObject({ dispatches: 16, buffers: 0, pipelines: 0, bytes_read: 4 });
});

test("a network takes many steps to a submit, in few dispatches each, and reads back only its log", async ({
  engine,
}) => {
  const model = { kind: "mlp", hidden: [8], activation: "tanh" };
  const problem = { kind: "network", data: { name: "iris" }, model, batch_size: 32 };
  // Without eps, the update leaves 0 / 0 in the gaps between the packed tensors. That is no divergence.
  const runs = [{ optimizer: "Adam", options: { lr: 0.01, eps: 0 } }];
  const experiment = await engine.experiment({ version: 1, problem, runs });
  await experiment.advance(8);
  // These steps span several epochs, each with a new order of rows, and lie before the first checkpoint.
  const counts = await countsOf(engine, () => experiment.advance(8));
  const [batch, layers, loss, gradients, update, log] = [2, 2, 2, 5, 1, 1 + 3];
  const dispatches = batch + layers + loss + gradients + update + log;
  expect(counts).toMatchObject({
    dispatches: 8 * dispatches,
    submits: 1,
    buffers: 0,
    pipelines: 0,
    bytes_read: 8 * 20,
  });
  expect((await experiment.report()).runs).toMatchObject([{ device: "webgpu", status: "running", dispatches }]);
});

test("more experts take no more dispatches", async ({ engine }) => {
  const problem = { kind: "network", data: { name: "iris" }, model: { kind: "moe", hidden: [4] }, batch_size: 8 };
  const runs = [2, 7].map((experts) => ({ ...adam, problem: { model: { experts } } }));
  const experiment = await engine.experiment({ version: 1, problem, runs });
  await experiment.advance(1);
  const [few, many] = (await experiment.report()).runs.map(({ dispatches }) => dispatches);
  expect([few > 0, many]).toEqual([true, few]);
});

test("a long training makes no buffer, and waits for the GPU only once in many steps", async ({ engine }) => {
  // Its weights and state are too large for the pool of small buffers.
  const problem = { kind: "network", data: { name: "digits" }, model: { kind: "mlp", hidden: [300] }, batch_size: 2 };
  const experiment = await engine.experiment({ version: 1, problem, runs: [adam] });
  await experiment.advance(33);
  const counts = await countsOf(engine, () => experiment.advance(32));
  const checkpointBytes = 3 * 4 * (65 * 300 + 301 * 10);
  expect(counts).toMatchObject({ buffers: 0, pipelines: 0, bytes_read: 32 * 20 + checkpointBytes });
  // Each readback submits: a log for every eight steps or more, one cut short, and the checkpoint.
  expect(counts.submits).toBeLessThanOrEqual(32 / 8 + 2);
});

test("a surface takes hundreds of steps in one dispatch", async ({ engine }) => {
  const experiment = await engine.experiment(surfaceScene(adam));
  const counts = await countsOf(engine, () => experiment.advance(256));
  expect(counts).toMatchObject({ dispatches: 1, buffers: 0, pipelines: 0 });
});

test("a sweep loops in its shader, in dispatches of bounded length, whatever its ranges", async ({ engine }) => {
  let to = 0.1;
  const sweep = (steps) => () => {
    to *= 2;
    return engine.sweep(surfaceScene(adam), { x: axis("lr", 1e-3, to, 8), y: axis("betas[0]", 0.5, 0.9, 8), steps });
  };
  const [short, long] = [await countsOf(engine, sweep(256)), await countsOf(engine, sweep(1024))];
  expect(short).toMatchObject({ dispatches: 1, buffers: 0, pipelines: 0 });
  expect(long).toMatchObject({ dispatches: 4, buffers: 0, pipelines: 0, bytes_read: short.bytes_read });
});

test("the tiled product is exact at every edge of its tiles", async ({ engine }) => {
  const filled = (rows, columns) =>
    Array.from({ length: rows }, (_, row) =>
      Array.from({ length: columns }, (_, at) => ((row * 7 + at * at) % 11) - 5),
    );
  // biome-ignore format: one shape to a triple
  for (const [rows, depth, columns] of [[1, 1, 1], [33, 17, 31], [32, 16, 64], [3, 70, 66], [65, 1, 2]]) {
    const [a, b] = [filled(rows, depth), filled(depth, columns)];
    const expected = a.flatMap((row) => b[0].map((_, at) => row.reduce((sum, value, k) => sum + value * b[k][at], 0)));
    expect([...(await engine.matmul(a, b)).data]).toEqual(expected);
  }
});
