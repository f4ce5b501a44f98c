// `experiment.measure`, against PyTorch's own second derivatives and against closed forms.

import { expect, test } from "../support/engine.js";
import { expectClose, fixture, relative } from "../support/numbers.js";

const recorded = fixture("instruments");
const networkOf = (id) => fixture("networks").cases.find((it) => it.id === id).scene;

async function expectMeasures(experiment, expected, label) {
  for (const [name, value] of Object.entries(expected))
    expectClose(await experiment.measure(name), [value], relative(1e-3), `${label}: ${name}`);
}

test("networks' measures are PyTorch's", async ({ engine, webgpu }) => {
  for (const { id, expected } of recorded.networks.slice(0, webgpu ? 2 : undefined)) {
    const experiment = await engine.experiment(networkOf(id));
    await experiment.advance(recorded.steps);
    await expectMeasures(experiment, expected, id);
  }
});

test("transformers' measures are PyTorch's @cpu", async ({ engine }) => {
  for (const { name, expected } of recorded.transformers) {
    const { config, safetensors_base64, sequences, run } = fixture("transformer").cases.find((it) => it.name === name);
    const { tensors } = await engine.readSafetensors(new Uint8Array(Buffer.from(safetensors_base64, "base64")));
    const problem = {
      kind: "network",
      data: { sequences },
      model: { kind: "transformer", ...config, weights: tensors },
    };
    await expectMeasures(await engine.experiment({ version: 1, problem, runs: [run] }), expected, name);
  }
});

test("units that sit on their kinks do not spoil the sharpness @cpu", async ({ engine }) => {
  const scene = networkOf(recorded.on_kinks.id);
  const { model, data } = scene.problem;
  for (const [name, tensor] of Object.entries(model.weights)) if (name.endsWith("bias")) tensor.data.fill(0);
  const [, height, width] = data.x.shape;
  data.x.data = data.x.data.map((value, at) => (Math.floor(at / width) % height < 4 ? 0 : value));
  await expectMeasures(await engine.experiment(scene), recorded.on_kinks.expected, "on kinks");
});

test("each rule's limit is where it starts to bounce on a quadratic @cpu", async ({ engine }) => {
  const rules = [
    ["SGD", {}],
    ["SGD", { momentum: 0.8 }],
    ["SGD", { momentum: 0.8, dampening: 0.5 }],
    ["SGD", { momentum: 0.8, nesterov: true }],
    // An eps this large is all of the divisor, which makes the rule linear.
    ["Adam", { eps: 1e9 }],
    ["AdamWeightDecay", { eps: 1e9, betas: [0.5, 0.9] }, "mindspore"],
    ["RMSprop", { eps: 1e9, momentum: 0.5 }],
    ["Adagrad", { eps: 1e9 }],
  ];
  const problem = { kind: "surface", formula: "2*x^2 - 3*y^2", start: [1e-30, 0] };
  const start = async (rates) => {
    const runs = rules.map(([optimizer, options, dialect], at) => ({
      optimizer,
      dialect,
      options: { ...options, lr: rates[at] },
    }));
    const experiment = await engine.experiment({ version: 1, problem, runs, device: { dtype: "f64" } });
    await experiment.advance(200);
    return experiment;
  };
  const slow = await start(rules.map(() => 1e-3));
  // The largest eigenvalue is 4, although another is larger in size.
  expect(await slow.measure("sharpness")).toEqual(rules.map(() => 4));
  const [sharpness, limits] = [await slow.measure("preconditioned_sharpness"), await slow.measure("sharpness_limit")];
  for (const share of [0.99, 1.01]) {
    const experiment = await start(limits.map((limit, at) => (share * 1e-3 * limit) / sharpness[at]));
    const before = await experiment.measure("grad_norm");
    await experiment.advance(20);
    const grown = (await experiment.measure("grad_norm")).map((norm, at) => norm > before[at]);
    expect(grown).toEqual(rules.map(() => share > 1));
  }
});

test("a surface's gradient, noise and clipping have their closed forms @cpu", async ({ engine }) => {
  const problem = { kind: "surface", formula: "x^2 + y^2", start: [3, 4], noise: { scale: 0.5 } };
  const runs = [5, 20].map((norm) => ({ optimizer: "Lion", clip: { norm } }));
  const experiment = await engine.experiment({ version: 1, problem, runs });
  await expectMeasures(await engine.experiment({ version: 1, problem, runs: [runs[0]] }), {
    grad_norm: 10,
    noise_scale: 0.005,
  });
  expect(await experiment.measure("clipped")).toEqual([1, 0]);
  expect(await experiment.measure("sharpness_limit")).toEqual([NaN, NaN]);
  await expect(experiment.measure("sharpnes")).rejects.toMatchObject({ kind: "ValueError", path: "name" });
});

test("measuring changes no run, in any format, and a diverged run gives NaN @cpu", async ({ engine }) => {
  const model = { kind: "moe", experts: 3, hidden: [4], balance: "bias", router_noise: 0.5 };
  const runs = [
    { optimizer: "Adam", device: { dtype: "f16", master_weights: true, loss_scaling: "dynamic" } },
    { optimizer: "SGD", sam: { rho: 0.05 }, device: { dtype: "bf16" } },
    { optimizer: "SGD", options: { lr: 1e30 } },
  ];
  const scene = { version: 1, problem: { kind: "network", data: { name: "iris" }, model }, runs };
  const [measured, left] = [await engine.experiment(scene), await engine.experiment(scene)];
  await measured.advance(12);
  for (const name of ["sharpness", "preconditioned_sharpness", "grad_norm", "noise_scale"])
    expect(
      (await measured.measure(name)).map((value) => value > 0 || String(value)),
      name,
    ).toEqual([true, true, "NaN"]);
  await Promise.all([measured.advance(3), left.advance(15)]);
  expect(await measured.report()).toEqual(await left.report());
});

test("a lesson reads that descent settles at the edge of stability @cpu", async ({ engine }) => {
  const model = { hidden: [16], activation: "tanh" };
  const problem = { kind: "network", data: { name: "iris" }, batch_size: 120, loss: "mse", model };
  const step = {
    title: "The edge",
    scene: { version: 1, steps: 200, problem, runs: [{ optimizer: "SGD", options: { lr: 0.45 } }] },
    panels: "loss sharpness",
    values: { sharpness: { read: "sharpness" }, limit: { read: "sharpness_limit" } },
    checks: ["sharpness", "limit"].map((value) => ({ value, near: 2 / 0.45, within: 0.1 })),
  };
  const verdicts = await engine.checkLesson({ lesson: 1, id: "edge", title: "The edge", steps: [step] });
  expect(verdicts.map(({ holds }) => holds)).toEqual([true, true]);
});
