// A divergence is put down to what happened, and not to what the run's options make possible.

import { race, surfaceScene } from "../support/drive.js";
import { expect, test } from "../support/engine.js";

const f16 = { dtype: "f16" };
const centered = (options) => ({ optimizer: "RMSprop", options: { centered: true, eps: 1e-3, ...options } });
const sgd = (lr) => ({ optimizer: "SGD", options: { lr } });

/** The cause, the formula, its start, and the run. Each fails at step 1. */
const ON_SURFACES = [
  // The average of squares is 0.01 · 3000², which is past 65,504.
  ["f16_overflow", "3000x + y", [0, 0], { ...centered(), device: f16 }],
  ["f16_overflow", "3000x + y", [0, 0], { ...centered({ momentum: 0.9 }), device: { ...f16, fused: false } }],
  // The gradient itself is past 65,504, so the variance is ∞ − ∞.
  ["f16_overflow", "70000x + y", [0, 0], { ...centered(), device: f16 }],
  ["f16_overflow", "70000x + y", [0, 0], { ...centered(), device: { ...f16, master_weights: true } }],
  // Adam's first step is lr long. Its eps is lost, but it divides by 1.
  ["f16_overflow", "x + y", [0, 0], { optimizer: "Adam", options: { lr: 1e5 }, device: f16 }],
  ["lost_eps", "x", [0, 0], { ...centered({ eps: 1e-9 }), device: { ...f16, fused: false } }],
  // The gradient's square, 1e-60, is 0 in f32, so the step is infinite and not NaN.
  ["division_by_zero", "1e-30 x + y", [0, 0], { optimizer: "Adagrad", options: { eps: 0 } }],
  // The gradient's square, 1e50, is infinite in f32.
  ["growth", "1e25 x + y", [0, 0], centered()],
  ["growth", "1e25 x + y", [0, 0], { optimizer: "Adadelta", options: { eps: 0 } }],
  ["negative_variance", "x + y", [0, 0], { optimizer: "RMSprop", options: { alpha: 1.5 } }],
  // These step to x = 1 − 1e5, where there is no logarithm, and to x = 100, where f32 gives ∞ − ∞.
  ["no_loss", "log(x)", [1, 0], sgd(1e5)],
  // As in PyTorch, neither side of a maximum or a minimum may lack a value.
  ["no_loss", "max(-5, log(x))", [1, 0], sgd(1e5)],
  ["no_loss", "min(5, log(x))", [1, 0], sgd(1e5)],
  ["growth", "exp(x) - exp(2x)", [0, 0], sgd(100)],
];

test("on a surface, the cause is read from the step that failed", async ({ engine }) => {
  for (const [cause, formula, start, recipe] of ON_SURFACES) {
    const [run] = (await race(engine, surfaceScene({ formula, start }, [recipe]), 2)).runs;
    expect.soft(run.divergence, `${formula} ${JSON.stringify(recipe)}`).toMatchObject({ cause, step: 1 });
  }
});

test("in a network, an overflow is not taken for a lost eps or a negative variance", async ({ engine }) => {
  const problem = { kind: "network", data: { name: "digits" }, model: { kind: "mlp", hidden: [4] }, batch_size: 8 };
  // Dividing by this loss scale makes the gradients' squares pass 65,504.
  const huge = { loss_scale: 1e-7, device: f16 };
  const cases = [
    ["f16_overflow", { ...centered(), ...huge }],
    ["f16_overflow", { optimizer: "Adam", ...huge }],
    // These weights fit in f16, and the activations that they give do not.
    ["f16_overflow", { optimizer: "Lion", options: { lr: 1000 }, device: f16 }],
    // A digit's corner is always blank, so its weights have no gradient.
    ["lost_eps", { optimizer: "Adam", device: { ...f16, fused: false } }],
    ["division_by_zero", { optimizer: "Adadelta", options: { eps: 0 } }],
    ["negative_variance", { optimizer: "RMSprop", options: { alpha: 1.5 } }],
  ];
  const { runs } = await race(engine, { version: 1, problem, runs: cases.map(([, run]) => run) }, 2);
  expect(runs.map(({ divergence }) => divergence?.cause)).toEqual(cases.map(([cause]) => cause));
});
