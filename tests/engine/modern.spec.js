// The newer rules, `caution` and `sam`: against their packages, and where rounding could decide the result.

import { race, refusal, surfaceScene, train } from "../support/drive.js";
import { expect, test } from "../support/engine.js";
import { expectClose, fixture, PARAMETER, randomFloats, seeded } from "../support/numbers.js";

const CASES = fixture("modern").cases;
const STEPPED = CASES.filter(({ optimizer }) => !["Sophia", "SAM"].includes(optimizer));
const within = (gap) => () => gap;
const largest = (values) => Math.max(...Array.from(values, Math.abs));
const inF64 = (createEngine) => createEngine({ device: "cpu", dtype: "f64" });

test("in f64, each rule ends where its package does", { tag: "@cpu" }, async ({ createEngine }) => {
  const engine = await inF64(createEngine);
  expect(STEPPED).toHaveLength(26);
  for (const { id, optimizer, options, params, grads, expected } of STEPPED) {
    const found = await train(engine, { optimizer, options, params }, grads);
    // The package's QR is in f32.
    const tolerance = within(optimizer === "SOAP" ? 1e-4 : 1e-10);
    for (const [tensor, { GG = [], Q = [], ...held }] of Object.entries(expected.state)) {
      const state = found.state[tensor];
      expectClose(found.params[tensor].data, expected.params[tensor].data, tolerance, `${id} ${tensor}`);
      for (const [axis, factor] of GG.entries()) held[`GG_${axis}`] = factor;
      for (const [name, { data }] of Object.entries(held).filter(([, value]) => value.data)) {
        expectClose(state[name]?.data, data, tolerance, `${id} ${tensor} ${name}`);
      }
      // An eigenvector's sign is free.
      for (const [axis, { data }] of [...Q.entries()].filter(([, basis]) => basis.data)) {
        expectClose(state[`Q_${axis}`].data.map(Math.abs), data.map(Math.abs), tolerance, `${id} Q_${axis}`);
      }
      for (const name of ["d", "d_max", "d_numerator", "k"].filter((name) => name in expected.shared)) {
        expectClose(state[name].data, [expected.shared[name]], tolerance, `${id} ${name}`);
      }
    }
  }
});

test("in f32, each stays within a few thousandths of the way that it travels", async ({ engine }) => {
  for (const { id, optimizer, options, params, grads, expected } of STEPPED) {
    const found = await train(engine, { optimizer, options, params }, grads);
    for (const [tensor, { data }] of Object.entries(expected.params)) {
      const travelled = largest(data.map((value, at) => value - params[tensor].data[at]));
      // Prodigy's first steps of 3e-6 keep only two digits beside a weight of 1.
      const share = optimizer === "Prodigy" ? 5e-3 : 5e-4;
      expectClose(found.params[tensor].data, data, within(share * travelled), `${id} ${tensor}`);
    }
  }
});

test("Sophia's text steps as its package does, given the same estimates", { tag: "@cpu" }, async ({ createEngine }) => {
  const engine = await inF64(createEngine);
  const text = await engine.ruleSource({ optimizer: "Sophia" });
  // The estimate comes in as state, which each step resumes with.
  const source = text
    .replace("yield curvature()", "s.given")
    .replace("    return p", "    s.given = g * 0\n    return p");
  for (const { id, options, params, grads, bs, hessian_grads, expected } of CASES.filter((it) => it.bs)) {
    const period = Number(Object.keys(hessian_grads)[0]);
    const config = { source, options: { ...options, update_period: period }, params };
    let saved = {};
    for (const [at, gradient] of grads.entries()) {
      for (const [tensor, { data, shape }] of Object.entries(hessian_grads[at + 1] ?? {})) {
        saved.state[tensor].given = { data: data.map((value) => bs * value * value), shape };
      }
      saved = await train(engine, { ...config, ...saved }, [gradient]);
    }
    for (const [tensor, { data }] of Object.entries(expected.params)) {
      expectClose(saved.params[tensor].data, data, within(1e-10), `${id} ${tensor}`);
      const hessian = expected.state[tensor].hessian.data.map((value) => bs * value);
      expectClose(saved.state[tensor].hessian.data, hessian, within(1e-10), `${id} ${tensor} hessian`);
    }
  }
});

test("with more axes and switches, and in scenes, runs end where PyTorch's do", async ({ engine, createEngine }) => {
  const { stepped, scenes } = fixture("newer");
  for (const [each, gap] of [
    [await inF64(createEngine), 1e-9],
    [engine, 1e-4],
  ]) {
    for (const { id, grads, scene, steps, expected, ...config } of [...stepped, ...scenes]) {
      const { params } = scene ? (await race(each, scene, steps)).runs[0] : await train(each, config, grads);
      // These two packages work partly in f32.
      const tolerance = within(Math.max(gap, id.includes("SOAP") ? 1e-4 : id.includes("sam") ? 1e-6 : 0));
      for (const [name, values] of Object.entries(expected)) {
        expectClose(params[name].data, values, tolerance, `${id} ${name}`);
      }
    }
  }
});

test("Muon's spectral_unclamped scales a wide matrix's step down too", { tag: "@cpu" }, async ({ engine }) => {
  for (const [what, factor] of Object.entries({ tall: 1, wide: Math.sqrt(2 / 7) })) {
    const { config, steps, expected } = fixture("features").cases.find(({ id }) => id === `torch/Muon/${what}`);
    const options = { ...config.options, lr: config.options.lr / factor, adjust_lr_fn: "spectral_unclamped" };
    const gradients = steps.map(({ grads }) => grads);
    const { params } = await train(engine, { ...config, options }, gradients);
    expectClose(params.w.data, expected.params.w, PARAMETER, what);
  }
});

test("null is Python's None, and undefined is the default", { tag: "@cpu" }, async ({ engine }) => {
  const after = async (optimizer, options) =>
    (await train(engine, { optimizer, options, params: { w: [1, 2] } }, [{ w: [3, 4] }])).state.w;
  const average = async (options) => (await after("LAMB", options)).exp_avg.data;
  expectClose(await average({ max_grad_norm: null }), [0.3, 0.4], PARAMETER);
  expectClose(await average({ max_grad_norm: undefined }), [0.06, 0.08], PARAMETER);
  expect(await after("Adafactor", { eps: [null, 1e-3] })).toEqual(await after("Adafactor", {}));
});

function drawn(shape, steps, change = (value) => value) {
  const [random, length] = [seeded(5), shape.reduce((a, b) => a * b)];
  const tensor = () => ({ w: { data: Array.from(randomFloats(random, length), change), shape } });
  return [tensor(), Array.from({ length: steps }, tensor)];
}

test("SOAP picks the same basis where the factors leave it open", async ({ engine, createEngine }) => {
  const precise = await inF64(createEngine);
  const options = { lr: 0.05, precondition_frequency: 2, precondition_1d: true };
  const isDead = (value, at) => (at < 4 || at % 4 === 1 ? 0 : value);
  for (const [shape, change] of [[[6, 4]], [[3, 16]], [[7]], [[4, 2, 3, 3]], [[6, 4], isDead]]) {
    // Along a row that never has a gradient, later steps would only scale rounding errors up.
    const [params, gradients] = drawn(shape, change ? 1 : 6, change);
    const nudge = (value, at) => value * (1 + 1e-15 * ((at % 5) - 2));
    const nudged = gradients.map(({ w }) => ({ w: { shape, data: w.data.map(nudge) } }));
    const config = { optimizer: "SOAP", options, params };
    const expected = await train(precise, config, gradients);
    for (const [found, gap] of [
      [await train(precise, config, nudged), 1e-9],
      [await train(engine, config, gradients), 2e-3],
    ]) {
      expectClose(found.params.w.data, expected.params.w.data, within(gap), `${shape} weights`);
      for (const axis of shape.keys()) {
        const name = `Q_${axis}`;
        expectClose(found.state.w[name].data, expected.state.w[name].data, within(gap), `${shape} ${name}`);
      }
    }
  }
});

test("Shampoo's first step has length lr, however large the gradient is beside matrix_eps", async ({ engine }) => {
  for (const length of [2, 9]) {
    for (const scale of [1, 1e3, 1e6]) {
      const [, [gradient]] = drawn([length], 1, (value) => scale * value);
      const config = { optimizer: "Shampoo", options: { lr: 1 }, params: { w: Array(length).fill(0) } };
      const { data } = gradient.w;
      const direction = data.map((value) => -value / Math.hypot(...data));
      expectClose(
        (await train(engine, config, [gradient])).params.w.data,
        direction,
        within(2e-3),
        `${length} ${scale}`,
      );
    }
  }
});

const newton = async (engine, formula, options, steps = 1) =>
  (await race(engine, surfaceScene({ formula, start: [3, -2] }, [{ optimizer: "Newton", options }]), steps)).runs[0];

test("Newton solves a quadratic in one step, and goes to a saddle unless told not to", async ({ engine }) => {
  for (const [formula, options, end] of [
    ["(x + 2y - 7)^2 + (2x + y - 5)^2", {}, [1, 3]],
    ["x^2 - y^2", {}, [0, 0]],
    ["x y", {}, [0, 0]],
    ["x^2 - y^2", { saddle_free: true }, [0, -4]],
    // The eigenvalues are 1 and −1, so the step is the gradient's.
    ["x y", { saddle_free: true }, [5, -5]],
    ["x^2", { damping: 1 }, [1, -2]],
  ]) {
    expectClose((await newton(engine, formula, options)).params.xy.data, end, PARAMETER, formula);
  }
});

test("a singular Hessian is a divergence with its own cause", async ({ engine }) => {
  for (const formula of ["x^2", "x + y", "(x + y)^2", "(0.1x + 0.3y)^2 + x"]) {
    const { status, divergence } = await newton(engine, formula, {}, 3);
    expect([status, divergence?.step, divergence?.cause], formula).toEqual(["diverged", 1, "singular_hessian"]);
  }
  // It climbs away, until the curvature is too small for f32.
  expect((await newton(engine, "-exp(-x^2 - y^2)", {}, 300)).divergence?.cause).toBe("singular_hessian");
});

const network = (problem, runs, rest) => ({ version: 1, problem: { kind: "network", ...problem }, runs, ...rest });
const IRIS = { data: { name: "iris" }, model: { kind: "mlp", hidden: [5], activation: "tanh" }, batch_size: 16 };

test("a rule is refused by name where the problem cannot answer it", { tag: "@cpu" }, async ({ engine }) => {
  const inNetwork = await refusal(engine.experiment(network(IRIS, [{ optimizer: "Newton" }])));
  expect(inNetwork).toMatchObject({ path: "runs[0].optimizer", message: expect.stringContaining("only a surface") });
  const alone = await refusal(engine.optimizer({ optimizer: "Sophia", params: { w: [1] } }));
  expect(alone).toMatchObject({ path: "optimizer", message: expect.stringContaining("only in a scene") });
  expect(await refusal(engine.optimizer({ optimizer: "SGD", sam: {}, params: { w: [1] } }))).toMatchObject({
    path: "sam",
  });
});

test("on a surface, Sophia averages the exact diagonal, floored at zero", async ({ engine }) => {
  const run = { optimizer: "Sophia", options: { betas: [0.9, 0.75], update_period: 2 } };
  const [{ state }] = (await race(engine, surfaceScene({ formula: "3x^2 - y^2 + x y", start: [1, 1] }, [run]), 3)).runs;
  expectClose(state.xy.hessian.data, [1.5, 0], PARAMETER);
});

test("in a network, the estimates of curvature average to the Hessian's diagonal", async ({ engine, device }) => {
  const source = "def step(p, g, s, t):\n    s.sum = s.sum + (yield curvature())\n    return p\n";
  const x = [1, -2, 0.5, 3, -1, 2].map((value) => [value]);
  const [weight, bias, steps] = [[0.5, -0.25, 0], [0, 0.3, -0.2], device === "cpu" ? 4000 : 400];
  const model = { kind: "linear", weights: { "fc1.weight": weight.map((value) => [value]), "fc1.bias": bias } };
  // A linear model's Hessian is its Gauss-Newton matrix.
  const spread = (input, at) => {
    const odds = weight.map((value, label) => Math.exp(value * input + bias[label]));
    const chance = odds[at] / odds.reduce((a, b) => a + b);
    return chance * (1 - chance);
  };
  for (const [loss, curvature] of [
    ["cross_entropy", spread],
    ["mse", () => 2 / 3],
  ]) {
    const data = { x, y: [0, 1, 2, 0, 1, 2], task: "classify" };
    const [{ state }] = (await race(engine, network({ data, model, loss }, [{ source }]), steps)).runs;
    for (const [name, power] of Object.entries({ "fc1.weight": 2, "fc1.bias": 0 })) {
      const mean = (at) => x.reduce((sum, [input]) => sum + input ** power * curvature(input, at), 0) / x.length;
      const expected = [0, 1, 2].map((at) => steps * mean(at));
      // Four standard errors of a squared normal number.
      expectClose(state[name].sum.data, expected, (value) => 4 * Math.sqrt(2 / steps) * value, `${loss} ${name}`);
    }
  }
});

test("on a surface, SAM steps with the gradient from uphill, in any form of the step", async ({ engine }) => {
  // The gradient at (3, 1) is (3, 4). With adaptive, it is scaled to (9, 4), and moves the point by ρ(27, 4)/√97.
  const length = 0.5 / Math.sqrt(97);
  for (const [adaptive, [x, y]] of [
    [false, [3.3, 1.4]],
    [true, [3 + 27 * length, 1 + 4 * length]],
  ]) {
    const run = { optimizer: "SGD", options: { lr: 0.1 }, sam: { rho: 0.5, adaptive } };
    const scene = surfaceScene({ formula: "t x^2/2 + 2y^2", start: [3, 1] }, [
      run,
      { ...run, device: { fused: false } },
    ]);
    for (const { params } of (await race(engine, scene, 1)).runs) {
      expectClose(params.xy.data, [3 - 0.1 * x, 1 - 0.4 * y], PARAMETER, `adaptive ${adaptive}`);
    }
  }
});

test("second passes rewind exactly, and leave the first pass's loss and routing alone", async ({ engine }) => {
  const model = { kind: "moe", experts: 3, top_k: 2, hidden: [4], balance: "bias", router_noise: 0.5 };
  const adam = { optimizer: "Adam", options: { lr: 0.02 } };
  const changes = [{ step: 32, options: { update_period: 3 } }];
  const sophia = { optimizer: "Sophia", options: { lr: 0.01 }, changes, sam: { adaptive: true } };
  const scene = network({ ...IRIS, model }, [adam, { ...adam, sam: { rho: 0 } }, { ...adam, sam: {} }, sophia]);
  const numbers = ({ runs }) => runs.map(({ loss, params, state }) => ({ loss, params, state }));
  const experiment = await engine.experiment(scene);
  const first = numbers(await experiment.report());
  expect(first[2].loss).toBe(first[0].loss);
  await experiment.advance(40);
  await experiment.seek(35);
  const unbroken = numbers(await race(engine, scene, 35));
  expect(numbers(await experiment.report())).toEqual(unbroken);
  expect(unbroken[1]).toEqual(unbroken[0]);
  expect(unbroken[2].params).not.toEqual(unbroken[0].params);
});
