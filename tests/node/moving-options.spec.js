// Options that are formulas in t, groups with rules of their own, and transformers' schedules.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { race, refusal, surfaceScene, train } from "../support/drive.js";
import { expectClose, fixture } from "../support/numbers.js";

const engine = await createEngine();
const BOWL = { formula: "0.1*x^2 + 2*y^2", start: [-5, -2] };
const IRIS = { kind: "network", data: { name: "iris" }, model: { kind: "mlp", hidden: [5, 4] } };
const onBowl = (run, rest) => surfaceScene(BOWL, [run], rest);
const onIris = (run, rest) => ({ version: 1, problem: IRIS, runs: [run], ...rest });
const runOf = async (scene, steps) => (await race(engine, scene, steps)).runs[0];
const weights = async (scene, steps) =>
  Object.values((await runOf(scene, steps)).params).flatMap(({ data }) => [...data]);
const refused = (scene) => refusal(engine.experiment(scene));

/** The run with `optionsAt(t)` given by a change before each of its first updates. */
const byChanges = (run, steps, optionsAt) => ({
  ...run,
  options: optionsAt(1),
  changes: Array.from({ length: steps - 1 }, (_, at) => ({ step: at + 1, options: optionsAt(at + 2) })),
});

test("a formula gives the same bits as a change before every update", async () => {
  const schedule = { schedule: "StepLR", options: { step_size: 7, gamma: 0.5 } };
  for (const [run, options, optionsAt] of [
    [
      { optimizer: "Muon" },
      { lr: "0.05 / t", momentum: "min(0.95, 0.85 + t/100)", weight_decay: "t/64" },
      (t) => ({ lr: 0.05 / t, momentum: Math.min(0.95, 0.85 + t / 100), weight_decay: t / 64 }),
    ],
    [
      { optimizer: "Adam", schedule, device: { dtype: "bf16" } },
      { lr: "t/256", betas: [0.8, "1 - 1/(t + 1)"], eps: "0.1/t" },
      (t) => ({ lr: t / 256, betas: [0.8, 1 - 1 / (t + 1)], eps: 0.1 / t }),
    ],
    [{ optimizer: "AdamWeightDecay" }, { beta1: "t/32" }, (t) => ({ beta1: t / 32 })],
  ]) {
    for (const scene of [onBowl, onIris]) {
      const expected = await weights(scene(byChanges(run, 20, optionsAt)), 20);
      expect(await weights(scene({ ...run, options }), 20), run.optimizer).toEqual(expected);
    }
  }
});

test("every numeric option of every rule takes a formula, unless it decides a loop", async () => {
  const fixed = [];
  for (const { name, dialects } of (await engine.catalog()).optimizers) {
    for (const { dialect, options } of dialects) {
      for (const option of options.filter(({ kind }) => kind === "number" || kind === "integer")) {
        const values = option.default.length ? option.default : option.example;
        if (!values.every(Number.isFinite)) continue;
        const withEntries = (entries) =>
          onBowl({
            optimizer: name,
            dialect,
            options: { lr: 0.01, [option.name]: entries[1] == null ? entries[0] : entries },
          });
        const moving = withEntries(values.map((value) => `t < 99 ? ${value} : 0.5`));
        const { kind, message } = await refused(moving);
        if (message?.includes("decides a loop")) fixed.push(option.name);
        else {
          expect(kind, `${name} ${option.name}: ${message}`).toBe("none");
          expectClose(
            await weights(moving, 6),
            await weights(withEntries(values), 6),
            () => 1e-6,
            `${name} ${option.name}`,
          );
        }
      }
    }
  }
  expect(fixed).toContain("ns_steps");
  expect(fixed.filter((name) => /^(lr|betas|eps|momentum|weight_decay)$/.test(name))).toEqual([]);
});

test("groups, changes and rules of your own take formulas, and a number ends one", async () => {
  const source = "def step(p, g, s, t, push=0.0):\n    return p + push";
  const { params } = await train(
    engine,
    {
      source,
      options: { push: "t" },
      groups: [
        { params: "b", push: "t^2" },
        { params: "c", push: "1/4" },
      ],
      params: { a: [0], b: [0], c: [0] },
    },
    Array(4).fill({ a: [0], b: [0], c: [0] }),
  );
  expect(Object.values(params).map(({ data }) => data[0])).toEqual([10, 30, 1]);

  const changes = [
    { step: 2, options: { push: "8 / (t - 2)" } },
    { step: 4, options: { push: 100 } },
  ];
  const experiment = await engine.experiment(onBowl({ source, options: { push: "t" }, changes, start: [0, 0] }));
  for (const [step, x] of [
    [6, 215],
    [2, 3],
    [4, 15],
  ]) {
    await experiment.seek(step);
    expect((await experiment.report()).runs[0].params.xy.data[0]).toBe(x);
  }
  await experiment.dispose();
});

test("a sweep's cells follow a formula as single runs do", async () => {
  const run = (lr) => ({ optimizer: "SGD", options: { lr, momentum: "min(0.9, t/20)" } });
  const x = { option: "lr", from: 0.01, to: 0.05, count: 2 };
  const { loss } = await engine.sweep(onBowl(run("0.1/t")), { x, steps: 30 });
  const alone = [await runOf(onBowl(run(0.01)), 30), await runOf(onBowl(run(0.05)), 30)];
  expectClose(
    loss.data ?? loss,
    alone.map((it) => it.loss),
    (value) => 1e-5 * value,
  );
});

test("a formula that leaves its range is refused, or later stops the run and is named", async () => {
  const adam = (options, rest) => ({ optimizer: "Adam", options, ...rest });
  const cycle = { schedule: "OneCycleLR", options: { max_lr: 0.1, total_steps: 9 } };
  for (const [run, path, words] of [
    [adam({ betas: ["t/8", 0.9] }), "options.betas[0]", "1 (t = 8) is out of range"],
    [adam({ eps: "sqrt(3 - t)" }), "options.eps", "NaN (t = 4)"],
    [adam({ eps: "1e-8 * x" }), "options.eps", 'Unknown name "x" at column 8'],
    [adam({}, { groups: [{ params: "fc2.*", lr: "2 - t" }] }), "groups[0].lr", "-1 (t = 3)"],
    [adam({}, { changes: [{ step: 5, options: { lr: "5 - t" } }] }), "changes[0].options.lr", "-1 (t = 6)"],
    [adam({ betas: ["t/99", 0.9] }, { schedule: cycle }), "options.betas[0]", "cycle_momentum"],
    [{ optimizer: "Muon", options: { ns_steps: "t/2" } }, "options.ns_steps", "a whole number"],
    [{ optimizer: "Muon", options: { momentum: "t/99", ns_steps: "t" } }, "options.ns_steps", "decides a loop"],
  ]) {
    const expected = { kind: "ValueError", path: `runs[0].${path}`, message: expect.stringContaining(words) };
    expect(await refused(onIris(run, { steps: 20 }))).toMatchObject(expected);
  }
  const late = { weight_decay: "(4.5 - t)/100" };
  for (const scene of [onBowl(adam(late)), onIris(adam({}, { groups: [{ params: "fc2.bias", ...late }] }))]) {
    expect((await runOf(scene, 9)).divergence).toEqual({
      step: 5,
      cause: "bad_option",
      quantity: "weight_decay",
      value: -0.005,
    });
  }
  const optimizer = await engine.optimizer({ ...adam({ eps: "1.5 - t" }), params: { w: [1] } });
  await optimizer.step({ w: [1] });
  expect(await refusal(optimizer.step({ w: [1] }))).toMatchObject({ kind: "ValueError", path: "options.eps" });
  expect((await optimizer.read()).step).toBe(1);
});

test("a group's option acts, or is refused", async () => {
  const muon = (group, rest) => onIris({ optimizer: "Muon", options: { lr: 0.02 }, groups: [group], ...rest });
  const own = { eps: 0.1, betas: [0.5, 0.6] };
  expect(await weights(muon({ params: "*.bias", ...own }), 5)).toEqual(
    await weights(muon({ params: "*.bias", optimizer: "AdamW", lr: 0.02, weight_decay: 0.1, ...own }), 5),
  );
  const changes = [{ step: 1, options: { lr: 0 } }];
  for (const [scene, path] of [
    [muon({ params: "*.bias", momentum: 0.5 }), "runs[0].groups[0].momentum"],
    [muon({ params: "*", optimizer: "SGD" }, { changes }), "runs[0].changes[0].options"],
  ]) {
    expect(await refused(scene)).toMatchObject({ path, message: expect.stringContaining("no effect") });
  }
  // A change passes over a group with a rule of its own, even if that is the run's rule too.
  const stopped = onIris({ optimizer: "SGD", groups: [{ params: "fc3.*", optimizer: "SGD", lr: 0.1 }], changes });
  const [early, later] = [await runOf(stopped, 1), await runOf(stopped, 3)];
  expect(later.params["fc2.weight"]).toEqual(early.params["fc2.weight"]);
  expect(later.params["fc3.weight"]).not.toEqual(early.params["fc3.weight"]);
});

test("transformers' schedules give its rates", async () => {
  const { cases } = fixture("warm-ups");
  expect(cases.length).toBeGreaterThan(30);
  for (const { id, expected, ...request } of cases) {
    expectClose(await engine.schedule({ ...request, steps: expected.length }), expected, () => 1e-15, id);
  }
});

test("num_training_steps is the scene's steps, in a sweep too, and is required without them", async () => {
  const run = (options) => ({ optimizer: "SGD", options: { lr: 0.1 }, schedule: { schedule: "cosine", options } });
  const [open, told] = [run({ num_warmup_steps: 3 }), run({ num_warmup_steps: 3, num_training_steps: 12 })];
  const expected = await runOf(onBowl(told), 10);
  expect((await runOf(onBowl(open, { steps: 12 }), 10)).params).toEqual(expected.params);
  const { loss } = await engine.sweep(onBowl(open, { steps: 12 }), {
    x: { option: "lr", from: 0.1, to: 0.1, count: 1 },
    steps: 10,
  });
  expectClose(loss.data ?? loss, [expected.loss], (value) => 1e-5 * value);
  expect(await refused(onBowl(open))).toMatchObject({ path: "runs[0].schedule.options.num_training_steps" });
});
