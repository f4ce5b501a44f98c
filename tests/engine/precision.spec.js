// 16-bit formats, master weights, stochastic rounding and loss scaling.

import { race, refusal, surfaceScene, train } from "../support/drive.js";
import { expect, test } from "../support/engine.js";
import { EXACT, expectClose, fixture, PARAMETER } from "../support/numbers.js";

const recorded = fixture("precision");
const each = (rows) => rows.map((w) => ({ w }));
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const AMP = { dtype: "f16", master_weights: true, loss_scaling: "dynamic" };
const moons = (device, run) => ({
  version: 1,
  device,
  problem: { kind: "network", data: { name: "moons" }, batch_size: 32, model: { kind: "mlp", hidden: [4] } },
  runs: [run],
});

/** `count` equal steps, made inside the page. */
const repeated = (host, settings, config, gradient, count) =>
  host.evaluate(
    async ([settings, config, gradient, count]) => {
      const engine = await createEngine(settings);
      const optimizer = await engine.optimizer(config);
      for (let step = 0; step < count; step++) await optimizer.step({ w: gradient });
      return optimizer.read().finally(() => engine.dispose());
    },
    [settings, config, gradient, count],
  );

test("values are stored with PyTorch's bits, and tensors carry the dtype", async ({ createEngine, device }) => {
  for (const { id: dtype, given, bits } of recorded.conversions) {
    const engine = await createEngine({ device, dtype });
    const { params, state } = await train(engine, { optimizer: "Adam", params: { w: given } }, []);
    expect([...new Int32Array(Float32Array.from(params.w.data).buffer)]).toEqual(bits);
    expect([params.w.dtype, state.w.exp_avg.dtype]).toEqual([dtype, dtype]);
  }
});

test("eight steps give the bits of PyTorch's 16-bit tensors, fused and unfused", async ({ createEngine, device }) => {
  for (const { id, device: settings, optimizer, options, expected } of recorded.cases) {
    const engine = await createEngine({ device, ...settings });
    const config = { optimizer, options, params: { w: recorded.weights } };
    const { params, state } = await train(engine, config, each(recorded.gradients));
    for (const [name, values] of Object.entries(expected)) {
      expectClose({ ...params, ...state.w }[name].data, values.map(Math.fround), EXACT, `${id} ${name}`);
    }
  }
});

test("bf16 stalls, and master weights or stochastic rounding get it moving", async ({ host, device }) => {
  const ones = Array(256).fill(1);
  const add = [{ optimizer: "SGD", options: { lr: 0.001 }, params: { w: ones } }, ones.map(() => -1)];
  const state = { w: { square_avg: ones } };
  const decay = [{ optimizer: "RMSprop", options: { alpha: 0.999 }, params: { w: ones }, state }, ones.map(() => 0)];
  const means = async (settings) => {
    const run = (job) => repeated(host, { device, dtype: "bf16", ...settings }, ...job, 1000);
    return [mean((await run(add)).params.w.data), mean((await run(decay)).state.w.square_avg.data)];
  };
  expect(await means({})).toEqual([1, 1]);
  // Three standard deviations of a mean of 256 random walks.
  expectClose(await means({ stochastic_rounding: true }), [2, 0.3677], () => 0.016);
  const { params, state: held } = await repeated(host, { device, dtype: "bf16", master_weights: true }, ...add, 100);
  expect([params.w.dtype, held.w.master_weight.dtype, params.w.data[0]]).toEqual(["bf16", "f32", 141 / 128]);
  expect(held.w.master_weight.data[0]).toBeCloseTo(1.1, 4);
});

test("f16 loses epsilon, unless the update is fused", async ({ createEngine, engine, device }) => {
  const first = async (settings) => {
    const config = { optimizer: "Adam", options: { eps: 1e-8 }, params: { w: [1] } };
    return (await train(await createEngine({ device, ...settings }), config, [{ w: [0] }])).params.w.data[0];
  };
  for (const fused of [true, false]) {
    expect(await first({ dtype: "f16", fused })).toBe(recorded.after_zero_gradient[fused ? "fused" : "unfused"] ?? NaN);
  }
  expect(await first({ dtype: "f16", master_weights: true })).toBe(1);
  expect(await first({ dtype: "bf16" })).toBe(1);

  const runs = [
    { optimizer: "Adam", device: { fused: false } },
    { optimizer: "SGD", options: { lr: 6 } },
    { optimizer: "Adam", start: [5e3, 1] },
  ];
  const scene = surfaceScene({ formula: "x^2 + y^2", start: [1, 0] }, runs, { device: { dtype: "f16" } });
  // x is multiplied by −11 at each step, and 11⁵ is past 65,504.
  expect((await race(engine, scene, 9)).runs.map(({ divergence }) => divergence)).toMatchObject([
    { step: 1, cause: "lost_eps" },
    { step: 5, cause: "f16_overflow" },
    { step: 1, cause: "f16_overflow", quantity: "exp_avg_sq" },
  ]);
});

test("stochastic rounding is a fixed function of seed, step, tensor and index", async ({ createEngine, device }) => {
  const [ones, settings] = [Array(300).fill(1), { dtype: "f16", stochastic_rounding: true }];
  // Down through f16's subnormal numbers, to below the least of them.
  const fading = ones.map((_, at) => 2 ** -(at % 20));
  const config = { optimizer: "SGD", options: { lr: 2 ** -12 }, params: { a: fading, b: fading } };
  const gradients = Array(6).fill({ a: fading, b: fading });
  const [engine, cpu] = await Promise.all([device, "cpu"].map((device) => createEngine({ device, ...settings })));
  const whole = await train(engine, config, gradients);
  expect(await train(cpu, config, gradients)).toEqual(whole);
  const saved = await train(engine, config, gradients.slice(2));
  expect(await train(engine, { ...config, ...saved }, gradients.slice(4))).toEqual(whole);
  expect(whole.params.a).not.toEqual(whole.params.b);
  expect((await train(engine, { ...config, seed: 1 }, gradients)).params.a).not.toEqual(whole.params.a);
});

test("dynamic loss scaling follows GradScaler, and resumes", async ({ createEngine, device }) => {
  const { gradients, scales, updates, expected } = recorded.scaled;
  const engine = await createEngine({ device, ...AMP, loss_scale_window: 2 });
  const config = { optimizer: "Adam", options: { lr: 0.05 }, params: { w: recorded.weights } };
  let saved = {};
  for (const [step, w] of gradients.entries()) {
    saved = await train(engine, { ...config, ...saved }, [{ w }]);
    expect(saved.state.w.loss_scaler.data[0], `after step ${step + 1}`).toBe(scales[step]);
  }
  expect(saved.step - saved.state.w.loss_scaler.data[2]).toBe(updates);
  expectClose(saved.state.w.master_weight.data, expected.master_weight, PARAMETER);
  expectClose(saved.params.w.data, expected.w.map(Math.fround), EXACT);
  expect(await train(engine, config, each(gradients))).toEqual(saved);

  const state = { w: { ...saved.state.w, loss_scaler: [0, 0, 0] } };
  expect(await refusal(engine.optimizer({ ...config, ...saved, state }))).toMatchObject({
    kind: "ValueError",
    path: "state.w.loss_scaler[0]",
  });
});

test("a static scale saves a tiny gradient, and skips a large one", async ({ createEngine, device }) => {
  const after = async (settings, gradient) => {
    const engine = await createEngine({ device, ...AMP, initial_loss_scale: 1024, ...settings });
    const config = { optimizer: "SGD", options: { lr: 1 }, params: { w: [0] } };
    return (await train(engine, config, [{ w: [gradient] }])).state.w;
  };
  expect((await after({ loss_scaling: "off" }, 2 ** -30)).master_weight.data[0]).toBe(0);
  expect((await after({ loss_scaling: "static" }, 2 ** -30)).master_weight.data[0]).toBe(-(2 ** -30));
  const { master_weight, loss_scaler } = await after({ loss_scaling: "static" }, 64);
  expect([master_weight.data[0], ...loss_scaler.data]).toEqual([0, 1024, 0, 1]);
});

test("a skipped step on a surface is no divergence, and is not counted by the rule", async ({ engine }) => {
  // 3 · 2¹⁶ and 3 · 2¹⁵ overflow. Adam's first real step then has the length of its rate.
  const run = { optimizer: "Adam", options: { lr: 0.5 }, device: AMP };
  const [skipping] = (await race(engine, surfaceScene({ formula: "3x - y", start: [0, 0] }, [run]), 3)).runs;
  expect(skipping).toMatchObject({ status: "running", metrics: { skipped_steps: 2, loss_scale: 2 ** 14 } });
  expect([...skipping.params.xy.data]).toEqual([-0.5, 0.5]);
});

test("a model sees rounded weights, not the master's", async ({ engine, createEngine }) => {
  const device = { dtype: "bf16", master_weights: true };
  const scene = surfaceScene({ formula: "x", start: [1.001, 0] }, [{ optimizer: "SGD" }], { device });
  expect((await race(engine, scene, 0)).runs[0].loss).toBe(1);
  const scores = async (settings) => {
    const [run] = (await race(await createEngine({}), moons(settings, { optimizer: "SGD" }), 0)).runs;
    return [run.loss, run.metrics.test_loss];
  };
  const [master, rounded, exact] = [await scores(device), await scores({ dtype: "bf16" }), await scores({})];
  expect(master).toEqual(rounded);
  expect(master[0]).not.toBe(exact[0]);
});

test("seeking gives the same bits, through skips and stochastic rounding", async ({ engine }) => {
  const scaling = { loss_scaling: "dynamic", initial_loss_scale: 2 ** 22, loss_scale_window: 4 };
  const adam = { optimizer: "Adam", options: { lr: 0.02, eps: 1e-3 } };
  const noisy = { name: "himmelblau", noise: { scale: 0.5 } };
  for (const device of [
    { ...AMP, ...scaling },
    { dtype: "f16", stochastic_rounding: true, ...scaling },
  ]) {
    for (const scene of [surfaceScene(noisy, [adam], { device }), moons(device, adam)]) {
      const experiment = await engine.experiment(scene);
      await experiment.advance(36);
      const straight = await experiment.report();
      expect(straight.runs[0].status).toBe("running");
      expect(straight.runs[0].metrics.skipped_steps).toBeGreaterThan(4);
      expect(straight.runs[0].metrics.skipped_steps).toBeLessThan(24);
      // Back to the start, and then to a network's first checkpoint.
      for (const step of [3, 34]) {
        await experiment.seek(step);
        await experiment.seek(36);
        expect(await experiment.report()).toEqual(straight);
      }
    }
  }
});
