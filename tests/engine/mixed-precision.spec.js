// Rounding inside a model, on each device: 16-bit activations and their gradients, FP8 and MXFP4.

import { race } from "../support/drive.js";
import { expect, test } from "../support/engine.js";
import { expectClose, fixture } from "../support/numbers.js";

const { cases, products } = fixture("mixed-precision");

/** After one step, its velocity is the first gradient, and no weight has moved. */
const PROBE = { optimizer: "SGD", options: { lr: 0, momentum: 0.5 } };
const distance = (a, b) => Math.hypot(...a.map((value, at) => value - b[at]));

async function measured(engine, problem, devices) {
  const { runs } = await race(
    engine,
    { version: 1, problem, runs: devices.map((device) => ({ ...PROBE, device })) },
    1,
  );
  return runs.map(({ loss, state, metrics }) => ({
    loss,
    skipped: metrics.skipped_steps,
    gradients: Object.keys(problem.model.weights).flatMap((name) => [...state[name].momentum_buffer.data]),
  }));
}

test("a loss and its gradients are rounded as in PyTorch and torchao", async ({ engine }) => {
  for (const { id, problem, runs } of cases) {
    const [exact, ...rounded] = runs;
    const found = await measured(
      engine,
      problem,
      rounded.map(({ device }) => device),
    );
    for (const [at, { device, expected }] of rounded.entries()) {
      const label = `${id} ${JSON.stringify(device)}`;
      // Sums in another order can move a value to its neighbour. A rounding that is left out moves them all.
      const effect = distance(exact.expected.gradients, expected.gradients);
      expect.soft(distance(found[at].gradients, expected.gradients), label).toBeLessThan(0.05 * effect);
      expect.soft(Math.abs(found[at].loss - expected.loss), label).toBeLessThan(1e-5);
    }
  }
});

test("an activation's gradient underflows in f16, unless the loss is scaled first", async ({ engine }) => {
  // The error is 2⁻¹³. So the hidden unit's gradient is 2⁻²⁶, which f16 lacks, and the first weight's 2⁻¹⁶.
  const weights = { "fc1.weight": [[2 ** -10]], "fc1.bias": [0], "fc2.weight": [[2 ** -14]], "fc2.bias": [0] };
  const data = { x: [[1024], [1024]], y: [-(2 ** -14), -(2 ** -14)], task: "regress" };
  const problem = { kind: "network", data, batch_size: 1, model: { kind: "mlp", hidden: [1], weights } };
  const f16 = { dtype: "f16", master_weights: true };
  const scaled = (initial_loss_scale) => ({ ...f16, loss_scaling: "static", initial_loss_scale });
  const runs = await measured(engine, problem, [{}, f16, scaled(1024), { ...scaled(2 ** 40), matmul_format: "fp8" }]);
  expect(runs.map(({ gradients }) => gradients[0])).toEqual([2 ** -16, 0, 2 ** -16, 0]);
  expect(runs.slice(2).map(({ skipped }) => skipped)).toEqual([0, 1]);
});

test("engine.matmul rounds its factors as torchao does", async ({ createEngine, device }) => {
  for (const [matmul_format, expected] of Object.entries(products.expected)) {
    const engine = await createEngine({ device, matmul_format, matmul_allow_tf32: true });
    const { data } = await engine.matmul(products.a, products.b);
    for (let row = 0; row < expected.length; row += 3) {
      const wanted = expected.slice(row, row + 3);
      expectClose(data.slice(row, row + 3), wanted, () => 1e-5 * Math.hypot(...wanted), matmul_format);
    }
    expect([...(await engine.matmul([[0, 0]], [[0], [0]])).data]).toEqual([0]);
  }
});

test("FP8 and MXFP4 round ties to even, and clip", async ({ createEngine, device }) => {
  for (const [matmul_format, given, expected] of [
    ["fp8", [448, 17, -19, 0.3, 2 ** -10, 3 * 2 ** -10], [448, 16, -20, 0.3125, 0, 2 ** -8]],
    ["mxfp4", [7.5, -2.5, 1.2, 0.25, 0.75, 5], [6, -2, 1, 0, 1, 4]],
  ]) {
    const identity = given.map((_, row) => given.map((_, column) => Number(row === column)));
    const engine = await createEngine({ device, matmul_format });
    expectClose((await engine.matmul([given], identity)).data, expected, (value) => 1e-6 * Math.abs(value));
  }
});
