import { expect, test } from "../support/engine.js";
import { axis, surfaceScene } from "../support/sweep.js";

test.skip(({ webgpu }) => !webgpu, "tests/node/sweep.spec.js holds the CPU to lone runs");

const adam = { optimizer: "Adam", options: { lr: 0.05 } };
const bowl = { name: "quadratic" };
const RATES = axis("lr", 1e-3, 0.03, 37, "log");

test("the GPU's sweeps agree with the CPU's", async ({ engine }) => {
  const scheduled = { schedule: { schedule: "StepLR", options: { step_size: 7, gamma: 0.8 } }, clip: { norm: 30 } };
  const changed = { changes: [{ step: 9, options: { weight_decay: 0.1 } }], dialect: "mindspore" };
  const plateau = { schedule: { schedule: "ReduceLROnPlateau" } };
  // biome-ignore format: one case to a line
  for (const [run, problem, x, y, steps] of [
    [{ ...adam, ...changed }, { ...bowl, noise: {} }, RATES, axis("betas[1]", 0.5, 0.999, 9), 40],
    [{ optimizer: "SGD", ...scheduled }, { ...bowl, bounds: [[-5, -1], [-3, 3]] }, RATES, axis("momentum", 0, 0.9, 5), 2400],
    [{ optimizer: "SGD", options: { momentum: "min(0.8, t/30)" } }, bowl, RATES, undefined, 40],
    [{ ...adam, ...plateau }, bowl, { ...RATES, count: 2 }, undefined, 30],
  ]) {
    const scene = surfaceScene(run, problem);
    const ours = await engine.sweep(scene, { x, y, steps });
    const theirs = await engine.sweep({ ...scene, device: { device: "cpu" } }, { x, y, steps });
    const errors = [...theirs.loss.data].map((loss, cell) => Math.abs(ours.loss.data[cell] / loss - 1));
    expect(Math.max(...errors), JSON.stringify(run)).toBeLessThan(1e-3);
  }
});

test("on the GPU, descent converges and diverges where its closed form says", async ({ engine }) => {
  const scene = surfaceScene({ optimizer: "SGD" }, { formula: "x^2 + y^2", start: [3, 4] });
  const { x, loss, steps, minimum } = await engine.sweep(scene, { x: axis("lr", 0.01, 1.21, 5), steps: 300 });
  const expected = [...x].map((lr) => Math.ceil(Math.log(1e-3 / 25) / Math.log((1 - 2 * lr) ** 2)));
  expect([...steps.data]).toEqual(expected.with(4, Infinity));
  expect([...minimum.data]).toEqual([0, 0, 0, 0, -1]);
  expect(loss.data[4]).toBe(Infinity);
});

test("a network is swept on the GPU", async ({ engine }) => {
  const problem = { kind: "network", data: { name: "iris" }, model: { kind: "logistic" }, batch_size: 16 };
  const [scene, request] = [
    { version: 1, problem, runs: [adam] },
    { x: { ...RATES, count: 2 }, steps: 6 },
  ];
  const ours = await engine.sweep(scene, request);
  const theirs = await engine.sweep({ ...scene, device: { device: "cpu" } }, request);
  for (const key of ["loss", "test_loss"])
    for (const cell of [0, 1]) expect(ours[key].data[cell]).toBeCloseTo(theirs[key].data[cell], 4);
});
