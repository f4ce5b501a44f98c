// Faults that other tools have shipped, and figures measured in the frameworks.

import { race, refusal, surfaceScene, train } from "../support/drive.js";
import { expect, test } from "../support/engine.js";
import { expectClose, PARAMETER, relative } from "../support/numbers.js";

/** One weight that starts at `from`, after a step with each of `slopes`. */
async function oneWeight(engine, recipe, slopes, from = 0) {
  const gradients = slopes.map((slope) => ({ w: [slope] }));
  const { params, state } = await train(engine, { ...recipe, params: { w: [from] } }, gradients);
  return Object.fromEntries(Object.entries({ ...state.w, p: params.w }).map(([name, { data }]) => [name, data[0]]));
}

const torch = (optimizer, options) => ({ optimizer, dialect: "torch", options: { lr: 1, ...options } });
const mindspore = (optimizer, options) => ({ ...torch(optimizer, options), dialect: "mindspore" });
const DAMPENED = { momentum: 0.9, dampening: 0.9 };
const AMSGRAD = { betas: [0.9, 0.5], amsgrad: true };

/** What each shows, the optimizer, its gradients, and the weight or buffers afterwards. */
const ONE_WEIGHT = [
  ["bias correction is the right way up", torch("Adam", { lr: 0.1 }), [1], { p: -0.1 }],
  ["AMSGrad keeps its maximum", torch("Adam", { amsgrad: true }), [10, 0], { exp_avg_sq: 0.0999, max_exp_avg_sq: 0.1 }],
  ["the first step is not dampened", torch("SGD", DAMPENED), [1], { p: -1 }],
  ["the second step is dampened", torch("SGD", DAMPENED), [1, 1], { p: -2 }],
  ["RAdam's rho is still below 5 at step 5", torch("RAdam"), Array(5).fill(1), { p: -5 }],
  ["RAdam rectifies step 6", torch("RAdam"), Array(6).fill(1), { p: -5.025821 }],
  ["and with a slower beta", torch("RAdam", { betas: [0.9, 0.9999] }), Array(6).fill(1), { p: -5.008165 }],
  ["Adan's first step", torch("Adan", { lr: 0.1 }), [1], { p: -0.1 }],
  ["Adamax keeps eps inside the maximum", torch("Adamax"), [1e-8], { p: -0.5 }],
  ["Adagrad's eps is outside the root", torch("Adagrad"), [1e-10], { p: -0.5 }],
  ["Adagrad's first step is undecayed", mindspore("Adagrad", { lr_decay: 1 }), [1, 1, 1], { p: -1.546004 }],
  ["PyTorch's eps at 1e-8", torch("Adam"), [1e-8], { p: -0.5 }],
  ["PyTorch's eps at 1e-6", torch("Adam"), [1e-6], { p: -0.990099 }],
  ["MindSpore's eps at 1e-8", mindspore("Adam"), [1e-8], { p: -0.0306532 }],
  ["MindSpore's eps at 1e-6", mindspore("Adam"), [1e-6], { p: -0.759746 }],
  ["PyTorch obeys amsgrad", torch("Adam", AMSGRAD), [10, 0.1, 0.1], { p: -1.991262 }],
  ["MindSpore ignores it", mindspore("Adam", AMSGRAD), [10, 0.1, 0.1], { p: -2.638582, max_exp_avg_sq: 0 }],
  ["PyTorch's 1 − β is exact", torch("Adam"), [1, 1], { exp_avg_sq: 0.001999 }],
  ["MindSpore's is from f32", mindspore("Adam"), [1, 1], { exp_avg_sq: 0.00199897 }],
];

test("single weights move as measured in the frameworks", async ({ engine }) => {
  for (const [what, recipe, slopes, expected] of ONE_WEIGHT) {
    const found = await oneWeight(engine, recipe, slopes);
    const values = Object.keys(expected).map((name) => found[name]);
    expectClose(values, Object.values(expected), relative(3e-6), what);
  }
});

test("Adan's betas are not mirrored", async ({ engine }) => {
  expect((await oneWeight(engine, torch("Adan", { lr: 0.1 }), [1, 0.5])).p).toBeCloseTo(-0.17195, 5);
});

test("mindcv's Adan decays per weight, and restarts after gradients that cancel", async ({ engine }) => {
  const decayed = await oneWeight(engine, mindspore("Adan", { lr: 1e-3, weight_decay: 0.02 }), [0], 1);
  expect(decayed.p).toBeCloseTo(0.0005, 6);
  const changeAfter = async (sign) => {
    const gradients = [1, 3].map((size) => ({ w: [size, sign * size] }));
    return (await train(engine, { ...mindspore("Adan"), params: { w: [0, 0] } }, gradients)).state.w.moment2.data[0];
  };
  expect(await changeAfter(-1)).toBe(0);
  expect(await changeAfter(1)).toBeCloseTo(1.84, 6);
});

test("a gradient is scaled before it is squared, as in PyTorch", async ({ engine }) => {
  expect((await oneWeight(engine, torch("Adam", { lr: 0.1 }), [1e20, 1e20], 1)).p).toBeCloseTo(0.8, 5);
  expect((await oneWeight(engine, torch("RMSprop", { lr: 0.1 }), [1e20, 1e20], 1)).p).toBeCloseTo(-0.708881, 5);
});

test("AdamWeightDecay gives MindSpore's worked example, and corrects no bias", async ({ engine }) => {
  for (const [weight_decay, expected] of [
    [0.9, [0.9963869, 1.9925227, 2.99488, 3.9925601]],
    [0, [0.9972869, 1.9943227, 2.99758, 3.99616]],
  ]) {
    const config = {
      optimizer: "AdamWeightDecay",
      options: { learning_rate: 1e-3, beta1: 0.9, beta2: 0.999, eps: 1e-8, weight_decay },
      params: { w: [1, 2, 3, 4] },
      state: { w: { adam_m: [5, 6, 7, 8], adam_v: [3, 1, 7, 4] } },
    };
    const { params, state } = await train(engine, config, [{ w: [2, 3, 1, 5] }]);
    expectClose(params.w.data, expected, relative(1e-6), "p");
    expectClose(state.w.adam_m.data, [4.7, 5.7, 6.3999996, 7.7], relative(1e-6), "m");
    expectClose(state.w.adam_v.data, [3.001, 1.0079999, 6.994, 4.021], relative(1e-6), "v");
  }
  expect((await oneWeight(engine, mindspore("AdamWeightDecay", { lr: 0.1 }), [1])).p).toBeCloseTo(-0.3162, 4);
});

test("Muon's iteration leaves the momentum buffer alone", async ({ engine }) => {
  const ones = { w: { data: Array(40).fill(1), shape: [8, 5] } };
  const { state } = await train(engine, { ...torch("Muon", { momentum: 0.9, nesterov: false }), params: ones }, [ones]);
  expectClose(state.w.momentum_buffer.data, Array(40).fill(0.1), relative(1e-6));
});

test("an average keeps its period past step 2^24", async ({ engine }) => {
  // 2^24 + 2 is a multiple of 3, so the average is due at once, and then at every third step.
  const config = { ...torch("SGD"), ema: { tau: 0.2, period: 3 }, state: { w: { ema: [0] } }, step: 2 ** 24 + 2 };
  for (const [made, expected] of [0.2, 0.2, 0.2, 0.36, 0.36, 0.36, 0.488].entries()) {
    expect((await oneWeight(engine, config, Array(made + 1).fill(0), 1)).ema).toBeCloseTo(expected, 6);
  }
});

test("centered RMSprop turns NaN as in the frameworks, and an experiment says why", async ({ engine }) => {
  const recipe = torch("RMSprop", { lr: 1e-3, alpha: 0.9, centered: true });
  // Only some constant gradients round the wrong way, and the frameworks' first NaN is near step 131.
  const slopes = Array.from({ length: 200 }, (_, i) => Math.fround(3 * Math.sin(i + 1)));
  const spoiledAfter = async (steps) => {
    const { params } = await train(engine, { ...recipe, params: { w: slopes } }, Array(steps).fill({ w: slopes }));
    return slopes.filter((_, i) => Number.isNaN(params.w.data[i]));
  };
  expect(await spoiledAfter(120)).toEqual([]);
  const spoiled = await spoiledAfter(140);
  expect(spoiled).not.toEqual([]);

  const [run] = (await race(engine, surfaceScene({ formula: `${spoiled[0]}x` }, [recipe]), 200)).runs;
  expect(run.divergence.cause).toBe("negative_variance");
  expect(Math.abs(run.diverged_at - 131)).toBeLessThanOrEqual(10);
  expect(run.params.xy.data.every(Number.isFinite)).toBe(true);
});

test("a schedule phase of no length is a clear error", async ({ engine }) => {
  const options = { max_lr: 1, total_steps: 2, pct_start: 0.5 };
  expect(await refusal(engine.schedule({ schedule: "OneCycleLR", options, base_lr: 1, steps: 2 }))).toMatchObject({
    kind: "ValueError",
    path: "options.pct_start",
    message: expect.stringContaining("a phase with no steps"),
  });
});

/** A formula, a point, and the loss there. */
const HARD_FOR_SHADERS = [
  ["tanh(x) - 2tanh(y)", [50, -500], 3],
  ["x^floor(y)", [-2, 3], -8],
  ["x^floor(y)", [-2, -2], 0.25],
  ["x^17", [-1.5, 0], (-1.5) ** 17],
  ["x^y", [0, 2], 0],
  ["sigmoid(x) + softplus(y)", [-200, 200], 200],
  ["exp(x) + y", [-200, 1], 1],
  ["sin(x) + cos(y)", [1000, -777], Math.sin(1000) + Math.cos(777)],
  ["1e6 (expm1(x) + log1p(y))", [1e-6, 2e-6], 1e6 * (Math.expm1(1e-6) + Math.log1p(2e-6))],
  ["atan2(y, x)", [-1, 0], Math.PI],
  ["mod(x, y)", [-7, 3], 2],
  ["-x^2 + 2^3^y - (x - y)/2x", [3, 2], -9 + 512 - 1.5],
];

/** The loss as the device measures it, after a step of no length. */
async function lossAt(engine, formula, start) {
  const [run] = (await race(engine, surfaceScene({ formula, start }, [torch("SGD", { lr: 0 })]), 1)).runs;
  expect(run.status, `${formula} at ${start}`).toBe("running");
  return run.loss;
}

test("functions are right where WGSL's built-ins overflow or are undefined", async ({ engine }) => {
  for (const [formula, start, loss] of HARD_FOR_SHADERS) {
    expectClose([await lossAt(engine, formula, start)], [loss], PARAMETER, `${formula} at ${start}`);
  }
});

test("a sine stays between −1 and 1 however far out", async ({ engine }) => {
  for (const x of [1e8, 3e9, 1e12, -1e20, 1e29]) {
    expect(Math.abs(await lossAt(engine, "sin(x)", [x, 0])), `sin(${x})`).toBeLessThanOrEqual(1);
  }
});

test("the rule with the most buffers runs with every transform, within default limits", async ({ engine }) => {
  const options = { lr: 0.1, weight_decay: 0.1, no_prox: true };
  const around = { ema: { tau: 0.5 }, clip: { value: 9, norm: 9 }, loss_scale: 2 };
  const { p, ema } = await oneWeight(engine, { ...torch("Adan", options), ...around }, [2], 1);
  expectClose([p, ema], [0.99 - 0.1, (1 + 0.89) / 2], PARAMETER);
});

test("a tensor of more than 65,535 × 256 values is updated to its end", async ({ host, device }) => {
  const wrong = await host.evaluate(async (device) => {
    const engine = await createEngine({ device });
    const w = new Float32Array(2 ** 24 + 3).map((_, i) => i % 1000);
    const sgd = await engine.optimizer({ optimizer: "SGD", options: { lr: 0.5 }, params: { w } });
    await sgd.step({ w });
    const { data } = (await sgd.read()).params.w;
    await engine.dispose();
    return w.findIndex((value, i) => data[i] !== value / 2);
  }, device);
  expect(wrong).toBe(-1);
});
