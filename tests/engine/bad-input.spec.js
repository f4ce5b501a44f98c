// Every mistake gets a typed error that names its place, and changes nothing.

import { refusal, surfaceScene } from "../support/drive.js";
import { expect, test } from "../support/engine.js";

const params = { "fc.weight": [[1, 2]], "fc.bias": [0] };
const adam = (rest) => ({ optimizer: "Adam", params, ...rest });
const scheduled = (schedule, options) => adam({ schedule: { schedule, options } });
const withRun = (run) => surfaceScene({ name: "beale" }, [{ optimizer: "SGD" }, { optimizer: "Adam", ...run }]);
const withProblem = (problem) => surfaceScene(problem, [{ optimizer: "SGD" }]);
const oneToken = (rest) => ({ x: [[1]], expert_idx: [[0]], ...rest });
const STEP_LR = { schedule: "StepLR", options: { step_size: 1 }, base_lr: 1 };

/** For each method: its argument, then the error's kind, its path and a part of its message. */
const MISTAKES = {
  optimizer: [
    [undefined, "ValueError", "", "give an object"],
    [adam({ optimizer: "adamw" }), "ValueError", "optimizer", 'Did you mean "AdamW"?'],
    [adam({ option: {} }), "ValueError", "option", 'Did you mean "options"?'],
    [adam({ options: { beta: [0, 0] } }), "ValueError", "options.beta", 'Did you mean "betas"?'],
    [adam({ options: { lr: -0.5 } }), "ValueError", "options.lr", "-0.5 is out of range: it must be ≥ 0"],
    [adam({ options: { eps: -1.5e-8 } }), "ValueError", "options.eps", "-1.5e-8 is out"],
    [adam({ options: { lr: Number.NaN } }), "ValueError", "options.lr", "but got NaN"],
    [adam({ options: { lr: "0.1" } }), "TypeError", "options.lr", 'Expected a number, but got "0.1"'],
    [adam({ options: { betas: [0.9, 1] } }), "ValueError", "options.betas[1]", "in [0, 1)"],
    [adam({ options: { betas: [0.9] } }), "ValueError", "options.betas", "Expected 2 entries"],
    [adam({ options: { amsgrad: 1 } }), "TypeError", "options.amsgrad", "true or false"],
    [adam({ optimizer: "SGD", options: { nesterov: true } }), "ValueError", "options.nesterov", "needs momentum"],
    [adam({ optimizer: "SGD", dialect: "mindspore" }), "ValueError", "options.lr", "required"],
    [adam({ optimizer: "Lion", dialect: "mindspore" }), "ValueError", "dialect", "Allowed: torch"],
    [adam({ optimizer: "Muon" }), "ShapeError", "params.fc.bias", "Expected rank 2"],
    [adam({ params: {} }), "ValueError", "params", "empty"],
    [adam({ params: { w: [[1, 2], [3]] } }), "ShapeError", "params.w[1]", "shape [1]"],
    [adam({ params: { w: [1, 1e39] } }), "ValueError", "params.w[1]", "finite f32 number, but got 1e39"],
    [adam({ params: { w: { data: [1], shape: [2] } } }), "ShapeError", "params.w", "holds 2 values"],
    [adam({ params: Array(2).fill(["w", [1]]) }), "ValueError", "params[1][0]", '"w" repeats'],
    [adam({ params: { w: { data: [], shape: [1e6, 1e6] } } }), "LimitError", "params.w", "33,554,432"],
    [adam({ groups: [{ params: "fc.bais" }] }), "ValueError", "groups[0].params", 'Did you mean "fc.bias"?'],
    [adam({ groups: [{ params: "*" }, { params: "*.bias" }] }), "ValueError", "groups[1].params", "in groups[0]"],
    [adam({ groups: [{ params: "*", betas: [2, 2] }] }), "ValueError", "groups[0].betas[0]", "out of range"],
    [adam({ params: { w: [1] }, state: { w: { exp_avg: [1] } } }), "ValueError", "state.w.exp_avg_sq", "required"],
    [adam({ ema: { tau: 2 } }), "ValueError", "ema.tau", "in [0, 1]"],
    [scheduled("StepLR", { step_size: 0 }), "ValueError", "schedule.options.step_size", "≥ 1"],
    [scheduled("Formula", { formula: "sqrt(-t)" }), "ValueError", "schedule.options.formula", "step 1 would be NaN"],
  ],
  schedule: [
    [{ ...STEP_LR, steps: 1.5 }, "TypeError", "steps", "a whole number"],
    [{ ...STEP_LR, steps: 1e12 }, "LimitError", "steps", "10,000,000"],
  ],
  moeInitRoutingV2: [
    [oneToken({ expert_idx: [[2 ** 31]] }), "ValueError", "expert_idx[0][0]", "out of range"],
    [oneToken({ expert_num: 2e9, expert_tokens_count_or_cumsum_flag: 1 }), "LimitError", "expert_num", "experts"],
    [
      oneToken({ x: [Array(199).fill(1)], expert_num: 1e6, drop_pad_mode: 1, expert_capacity: 1 }),
      ...["LimitError", "expert_capacity", "199,000,000 values"],
    ],
    [oneToken({ x: { data: [7e4], shape: [1, 1], dtype: "f16" } }), "ValueError", "x[0][0]", "finite f16"],
  ],
  experiment: [
    [{ ...withRun({}), version: 2, novelty: 1 }, "ValueError", "version", "newer"],
    [{ ...withRun({}), steps: 1e9 }, "LimitError", "steps", "10,000,000"],
    [{ ...withRun({}), runs: Array(33).fill({ optimizer: "SGD" }) }, "LimitError", "runs", "limit of 32"],
    [withRun({ options: { betas: [1, 0.9] } }), "ValueError", "runs[1].options.betas[0]", "1 is out of range"],
    [withRun({ device: { dtype: "f23" } }), "ValueError", "runs[1].device.dtype", 'Did you mean "f32"?'],
    [
      withRun({ changes: Array(2).fill({ step: 5, options: {} }) }),
      "ValueError",
      "runs[1].changes[1].step",
      "greater than 5",
    ],
    [withProblem({ name: "rosenbrok" }), "ValueError", "problem.name", 'Did you mean "rosenbrock"?'],
    [withProblem({ formula: "x + sni(y)" }), "ValueError", "problem.formula", 'column 5. Did you mean "sin"?'],
    [withProblem({ formula: "x+".repeat(600) }), "LimitError", "problem.formula", "1,200 characters"],
    [withProblem({ formula: "x", start: [0, Infinity] }), "ValueError", "problem.start[1]", "Infinity"],
  ],
};

async function expectRefused(call, kind, path, words) {
  expect.soft(await refusal(call)).toMatchObject({ kind, path, message: expect.stringContaining(words) });
}

for (const [method, mistakes] of Object.entries(MISTAKES)) {
  test(`${method} names each mistake`, async ({ engine }) => {
    for (const [argument, ...error] of mistakes) await expectRefused(engine[method](argument), ...error);
  });
}

test("a mistake in a formula carries its column", async ({ engine }) => {
  expect((await refusal(engine.experiment(withProblem({ formula: "x² + $" })))).column).toBe(6);
});

test("a refused step changes nothing", async ({ engine }) => {
  const config = adam({ schedule: { schedule: "ReduceLROnPlateau" }, ema: { tau: 0.5 } });
  const [optimizer, untroubled] = [await engine.optimizer(config), await engine.optimizer(config)];
  const good = { "fc.weight": [[1, -1]], "fc.bias": [2] };
  const withBias = (bias) => ({ "fc.weight": [[9, 9]], "fc.bias": bias });
  for (const [gradients, ...error] of [
    [withBias(Float32Array.of(Number.NaN)), "ValueError", "grads.fc.bias[0]", "NaN"],
    [withBias([1, 2]), "ShapeError", "grads.fc.bias", "Expected shape [1], but got [2]"],
    [withBias(undefined), "ValueError", "grads.fc.bias", "required"],
    [withBias({ indices: [1], values: [1] }), "ValueError", "grads.fc.bias.indices[0]", "in [0, 1)"],
    [{ ...good, "fc.bais": [1] }, "ValueError", "grads.fc.bais", 'Did you mean "fc.bias"?'],
  ]) {
    await expectRefused(optimizer.step(gradients, { loss: 1 }), ...error);
  }
  await expectRefused(optimizer.step(good), "ValueError", "loss", "required");
  for (const each of [optimizer, untroubled]) await each.step(good, { loss: 1 });
  expect(await optimizer.read()).toEqual(await untroubled.read());
});

test("a step is refused once its schedule has no usable rate", async ({ engine }) => {
  const schedule = { schedule: "Formula", options: { formula: "1.5 - t" } };
  const optimizer = await engine.optimizer({ optimizer: "SGD", schedule, params: { w: [0] } });
  await optimizer.step({ w: [1] });
  await expectRefused(optimizer.step({ w: [1] }), "ValueError", "schedule.options.formula", "step 2 would be -0.5");
  const { step, params } = await optimizer.read();
  expect([step, ...params.w.data]).toEqual([1, -0.5]);
});

test("a value that is not finite is found anywhere in a long tensor, and huge ones pass", async ({ engine }) => {
  const huge = new Float32Array(40_003).fill(3e38);
  const optimizer = await engine.optimizer({ optimizer: "SGD", params: { w: huge } });
  for (const [index, at] of [0, 31, 32_767, 32_768, 39_999, 40_002].entries()) {
    const value = [Number.NaN, Infinity, -Infinity][index % 3];
    const w = new Float32Array(huge.length).with(at, value);
    await expectRefused(optimizer.step({ w }), "ValueError", `grads.w[${at}]`, String(value));
  }
});

test("a refused move leaves an experiment where it was", async ({ engine }) => {
  const experiment = await engine.experiment({ ...withRun({}), steps: 20 });
  await experiment.advance(5);
  const before = await experiment.report();
  await expectRefused(experiment.advance(-1), "ValueError", "steps", "≥ 0");
  await expectRefused(experiment.advance("3"), "TypeError", "steps", "a whole number");
  await expectRefused(experiment.seek(21), "ValueError", "step", "in [0, 20]");
  await expectRefused(experiment.seek(1, { signl: 1 }), "ValueError", "signl", 'Did you mean "signal"?');
  await expectRefused(experiment.report({ tensors: "no" }), "TypeError", "tensors", "true or false");
  expect(await experiment.report()).toEqual(before);
});
