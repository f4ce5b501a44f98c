import { expect, test } from "../support/engine.js";
import { expectClose, fixture } from "../support/numbers.js";

const { cases } = fixture("networks");

const adam = { optimizer: "Adam", options: { lr: 0.01 } };
const moons = (model = {}, more = {}) => ({
  kind: "network",
  data: { name: "moons" },
  batch_size: 32,
  model: { kind: "mlp", hidden: [8], ...model },
  ...more,
});
const sceneOf = (problem, ...runs) => ({ version: 1, problem, runs });

async function trained(engine, scene, steps) {
  const experiment = await engine.experiment(scene);
  await experiment.advance(steps);
  const { runs } = await experiment.report();
  await experiment.dispose();
  return runs;
}

test("twenty steps match PyTorch's", async ({ engine, device }) => {
  const near = (value) => 1e-4 * Math.max(1, Math.abs(value));
  for (const { id, scene, steps, expected } of cases) {
    const [run] = await trained(engine, scene, steps);
    expect(run.device).toBe(device);
    const prefix = scene.runs[0].ema ? "0." : "";
    for (const [name, values] of Object.entries(expected.params)) {
      expectClose(run.params[prefix + name].data, values, near, `${id} ${name}`);
      for (const [buffer, held] of Object.entries(expected.state[name] ?? {})) {
        // Second moments are tiny, so each buffer is held to its own size.
        const size = Math.max(1e-12, ...held.map(Math.abs));
        expectClose(
          run.state[prefix + name][buffer].data,
          held,
          () => 1e-4 * size + 1e-8 * Math.sqrt(size),
          `${id} ${name} ${buffer}`,
        );
      }
    }
    for (const metric of ["test_loss", "test_accuracy", "ema_test_loss"].filter((name) => name in expected)) {
      expectClose([run.metrics[metric]], [expected[metric]], near, `${id} ${metric}`);
    }
  }
});

test("runs start from the same weights and see the same batches", async ({ engine }) => {
  const runs = await trained(engine, sceneOf(moons(), adam, { optimizer: "SGD" }, adam), 30);
  expect(runs[2]).toEqual(runs[0]);
  const [first, second] = await trained(engine, sceneOf(moons(), adam, { optimizer: "SGD" }), 0);
  expect([second.params, second.loss]).toEqual([first.params, first.loss]);
  const [reseeded] = await trained(engine, { ...sceneOf(moons(), adam), seed: 1 }, 0);
  expect(reseeded.params).not.toEqual(first.params);
});

test("a shuffled epoch takes every row once", async ({ engine }) => {
  // With one-hot inputs and no bias step, each row's visit moves one weight by the same amount.
  const x = Array.from({ length: 12 }, (_, row) => Array.from({ length: 12 }, (_, column) => Number(row === column)));
  const model = { kind: "linear", weights: { "fc1.weight": [Array(12).fill(0)] } };
  const problem = { kind: "network", data: { x, y: Array(12).fill(1), task: "regress" }, batch_size: 4, model };
  const scene = sceneOf(problem, { optimizer: "SGD", options: { lr: 1 }, groups: [{ params: "*.bias", lr: 0 }] });
  const weights = async (steps) => [...(await trained(engine, scene, steps))[0].params["fc1.weight"].data];
  expect(await weights(3)).toEqual(Array(12).fill(0.5));
  expect(await weights(6)).toEqual(Array(12).fill(0.75));
  expect((await weights(1)).slice(0, 4)).not.toEqual(Array(4).fill(0.5));
});

test("Kaiming and Xavier weights have their variances", async ({ engine }) => {
  for (const [init, variance] of [
    ["kaiming", 2 / 300],
    ["xavier", 2 / 400],
  ]) {
    const [{ params }] = await trained(engine, sceneOf(moons({ hidden: [300, 100], init }), adam), 0);
    const { data, shape } = params["fc2.weight"];
    expect(shape).toEqual([100, 300]);
    expect(data.reduce((sum, value) => sum + value * value, 0) / data.length / variance).toBeCloseTo(1, 1);
  }
});

test("a model and its moving average are named as a list", async ({ engine }) => {
  const [{ params, state }] = await trained(
    engine,
    sceneOf(moons({ layer_norm: true }), { ...adam, ema: { tau: 0.1 } }),
    2,
  );
  const names = ["fc1", "norm1", "fc2"].flatMap((layer) => [`${layer}.weight`, `${layer}.bias`]);
  expect(Object.keys(params)).toEqual([0, 1].flatMap((member) => names.map((name) => `${member}.${name}`)));
  expect(Object.keys(state["0.fc1.weight"])).toEqual(["exp_avg", "exp_avg_sq"]);
});

test("every optimizer lowers a network's test loss", async ({ engine }) => {
  const optimizers = (await engine.catalog()).optimizers.filter(({ dialects }) => !dialects[0].surface_only);
  const lrOf = ({ pace }) => pace.in_network * { gradient: 0.1, length: 0.01, fixed: 1 }[pace.kind];
  const runs = optimizers.map(({ name, dialects }) => ({ optimizer: name, options: { lr: lrOf(dialects[0]) } }));
  const [before, after] = [
    await trained(engine, sceneOf(moons(), ...runs), 0),
    await trained(engine, sceneOf(moons(), ...runs), 25),
  ];
  for (const [at, { label, metrics }] of after.entries())
    expect(metrics.test_loss, label).toBeLessThan(before[at].metrics.test_loss);
});

test("seeking gives the same bits as an unbroken run, however steps are batched", async ({ engine }) => {
  const scene = sceneOf(
    moons({ activation: "tanh" }),
    { optimizer: "NAdam", ema: { tau: 0.2, period: 3 }, changes: [{ step: 40, options: { weight_decay: 0.1 } }] },
    {
      optimizer: "SGD",
      options: { lr: 0.5 },
      schedule: { schedule: "ReduceLROnPlateau", options: { patience: 2, factor: 0.8 } },
    },
  );
  const experiment = await engine.experiment(scene);
  for (const steps of [1, 30, 7, 42]) await experiment.advance(steps);
  for (const step of [80, 64, 45, 0, 33, 70]) {
    await experiment.seek(step);
    expect((await experiment.report()).runs, `step ${step}`).toEqual(await trained(engine, scene, step));
  }
});

test("a diverging run keeps its last good state, and the others go on", async ({ engine }) => {
  const problem = {
    kind: "network",
    data: { x: [[1]], y: [1], task: "regress" },
    model: { kind: "linear", weights: { "fc1.weight": [[0]] } },
  };
  const [wild, calm] = await trained(
    engine,
    sceneOf(problem, ...[2.75, 0.1].map((lr) => ({ optimizer: "SGD", options: { lr } }))),
    60,
  );
  // The error is multiplied by −10 at each step, so the loss is 100^step.
  expect([15, 16]).toContain(wild.diverged_at);
  expect(Math.log10(wild.loss)).toBeCloseTo(2 * (wild.diverged_at - 1), 3);
  expect(Math.abs(wild.params["fc1.bias"].data[0]) / 10 ** (wild.diverged_at - 1)).toBeCloseTo(0.5, 3);
  expect([calm.status, calm.loss < 1e-10]).toEqual(["running", true]);
});

test("a scene that cannot be trained is refused, before anything is allocated", async ({ engine }) => {
  const digits = (model) => ({ kind: "network", data: { name: "digits" }, model });
  for (const [problem, kind, path, ...runs] of [
    [moons({ hidden: [8, 0] }), "ValueError", "problem.model.hidden[1]"],
    [moons({ hidden: [1e5, 1e5] }), "LimitError", "problem.model.hidden"],
    [moons({ hidden: [1e300] }), "LimitError", "problem.model.hidden"],
    [moons({ hidden: [4000, 4000] }), "LimitError", "runs", ...Array(8).fill(adam)],
    [moons({ hidden: [1e6] }, { batch_size: 400 }), "LimitError", "problem.batch_size"],
    [moons({ activation: "swish" }), "ValueError", "problem.model.activation"],
    [moons({ kind: "cnn" }), "ValueError", "problem.model.kind"],
    [moons({ kind: "linear" }), "ValueError", "problem.model.hidden"],
    [moons({ weights: { "fc1.bias": [1] } }), "ShapeError", "problem.model.weights.fc1.bias"],
    [moons({}, { batch_size: 0 }), "ValueError", "problem.batch_size"],
    [moons({}, { data: { name: "regression" }, loss: "cross_entropy" }), "ValueError", "problem.loss"],
    [digits({ kind: "cnn", channels: [2, 2, 2, 2] }), "ValueError", "problem.model.channels"],
    [moons(), "ValueError", "runs[0].groups[0].params", { ...adam, groups: [{ params: "fc9.*" }] }],
  ]) {
    await expect(engine.experiment(sceneOf(problem, ...(runs.length ? runs : [adam])))).rejects.toMatchObject({
      kind,
      path,
    });
  }
});
