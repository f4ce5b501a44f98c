// Whole recipes against PyTorch: random ones, its own defaults, and nested schedules.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { recipeResult } from "../scripts/cases.js";
import { race, refusal, surfaceScene, train } from "../support/drive.js";
import { expectClose, fixture } from "../support/numbers.js";

const { scene, cases, pasted } = fixture("recipes");
const engine = await createEngine();
const IN_F64 = (value) => 1e-9 * Math.max(1, Math.abs(value));
const schedule = (name, options) => ({ schedule: name, options });
const sequence = (milestones, ...schedulers) => schedule("SequentialLR", { milestones, schedulers });
const rates = (config, steps) => engine.schedule({ ...config, base_lr: 0.1, steps });
const exponential = (gamma) => schedule("ExponentialLR", { gamma });

test("random recipes end where PyTorch's do", async () => {
  expect(cases.length).toBeGreaterThan(100);
  for (const { id, run, expected } of cases) {
    const { params, test_loss } = await recipeResult(engine, { ...scene, runs: [run] });
    expectClose([...params, test_loss], [...expected.params, expected.test_loss], IN_F64, `seed ${id}`);
  }
});

test("every class's pasted defaults are accepted, and change nothing", async () => {
  for (const { id, ...runs } of pasted) {
    const end = (run) => recipeResult(engine, { ...scene, runs: [run] });
    expect(await end(runs.pasted), id).toEqual(await end(runs.plain));
  }
});

test("an argument that would change the numbers is still refused", async () => {
  const cycle = (max_lr) => schedule("OneCycleLR", { max_lr, total_steps: 9 });
  const groups = [{ params: "a" }];
  for (const [recipe, path, words] of [
    [{ optimizer: "AdamW", options: { decoupled_weight_decay: false } }, "options.decoupled_weight_decay", "be true"],
    [{ optimizer: "Lion", options: { corrected_weight_decay: true } }, "options.corrected_weight_decay", "be false"],
    [{ schedule: schedule("ConstantLR", { last_epoch: 4 }) }, "schedule.options.last_epoch", "be -1"],
    [{ schedule: cycle([1, 2, 3]), groups }, "schedule.options.max_lr", "2 entries"],
    [{ schedule: cycle([]) }, "schedule.options.max_lr", ""],
    [{ state: { a: { step: 2 }, b: { step: 3 } } }, "state.b.step", "be 2"],
  ]) {
    const refused = await refusal(engine.optimizer({ optimizer: "SGD", params: { a: [0], b: [0] }, ...recipe }));
    expect(refused).toMatchObject({ path, message: expect.stringContaining(words) });
  }
});

test("a step count kept in each tensor's state, as PyTorch keeps it, resumes the run", async () => {
  const [config, gradients] = [{ optimizer: "Adam", params: { w: [1] } }, [{ w: [2] }, { w: [-1] }]];
  const { params, state } = await train(engine, config, gradients.slice(0, 1));
  const resumed = await train(engine, { ...config, params, state: { w: { ...state.w, step: 1 } } }, gradients.slice(1));
  expect(resumed).toEqual(await train(engine, config, gradients));
});

test("nested schedules share the optimizer's rate, as PyTorch's do", async () => {
  const warmUp = (total_iters) => schedule("LinearLR", { start_factor: 0.1, total_iters });
  const cosine = schedule("CosineAnnealingLR", { T_max: 2 });
  const cyclic = schedule("CyclicLR", { base_lr: 0.5, max_lr: 1, step_size_up: 2 });
  for (const [config, expected] of [
    [schedule("ChainedScheduler", { schedulers: [cosine, exponential(0.5)] }), [0.1, 0.025, 0, 0.025, 0.025]],
    [sequence([3], warmUp(3), schedule("OneCycleLR", { max_lr: 1, total_steps: 10 })), [0.004, 0.016, 0.028, 0.04]],
    [sequence([2], cyclic, exponential(0.5)), [0.5, 0.75, 0.5, 0.25]],
    [sequence([0], warmUp(0), cosine), [0.1, 0.05, 0]],
  ]) {
    expectClose(await rates(config, expected.length), expected, () => 1e-15, JSON.stringify(config));
  }
});

test("a chain keeps its rate long after its factors have run out of range", async () => {
  // 0.5^5000 is 0 in f64, but each rise of the cosine starts afresh from the base rate.
  const schedulers = [schedule("CosineAnnealingLR", { T_max: 2 }), exponential(0.5)];
  const late = (await rates(schedule("ChainedScheduler", { schedulers }), 5002)).slice(4998);
  expectClose(late, [0, 0.025, 0.025, 0.00625], () => 1e-12);
});

test("gradients at kinks are PyTorch's", async () => {
  // The first step leaves the gradient in the velocity.
  const probe = { optimizer: "SGD", options: { lr: 0, momentum: 0.5 }, device: { dtype: "f64" } };
  for (const { formula, points } of fixture("surfaces").kinks) {
    for (const { at, loss, gradient } of points) {
      const [run] = (await race(engine, surfaceScene({ formula, start: at }, [probe]), 1)).runs;
      expect(run.status, `${formula} at ${at}`).toBe("running");
      expectClose([run.loss, ...run.state.xy.momentum_buffer.data], [loss, ...gradient], IN_F64, `${formula} at ${at}`);
    }
  }
});

test("in a network a plateau cuts the rate only between epochs, however steps are sliced", async () => {
  // No epoch improves by 99%, so each after the first halves the rate. An epoch is longer than a flight.
  const options = { patience: 0, threshold: 0.99, factor: 0.5 };
  const column = Array.from({ length: 300 }, (_, row) => row % 7);
  const rows = { x: column.map((value) => [value / 7]), y: column.map((value) => value % 2) };
  const training = {
    version: 1,
    problem: {
      kind: "network",
      data: { ...rows, task: "classify", test: rows },
      model: { kind: "linear" },
      batch_size: 2,
    },
    runs: [{ optimizer: "SGD", options: { lr: 0.1 }, schedule: schedule("ReduceLROnPlateau", options) }],
  };
  const experiment = await engine.experiment(training);
  for (const [step, lr] of [
    [300, 0.1],
    [301, 0.05],
    [451, 0.025],
    [450, 0.05],
    [0, undefined],
    [333, 0.05],
    [601, 0.0125],
  ]) {
    await experiment.seek(step);
    const { runs } = await experiment.report();
    expect(runs[0].metrics.lr, `step ${step}`).toBe(lr);
    expect(runs, `step ${step}`).toEqual((await race(engine, training, step)).runs);
  }
  await experiment.dispose();
});
