// A saved run resumes with the same bits as one that never stopped.

import { deepStrictEqual } from "node:assert";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { everyRecipe, race, refusal } from "../support/drive.js";
import { randomFloats, seeded } from "../support/numbers.js";
import { randomScene, sceneNumbers } from "../support/random-scenes.js";

const problem = { kind: "network", data: { name: "iris" }, batch_size: 16, model: { kind: "mlp", hidden: [4] } };
const sceneOf = (run, rest) => ({ version: 1, seed: 3, problem, runs: [run], ...rest });
const ADAM = { optimizer: "Adam", options: { lr: 0.01 } };

async function savedAt(engine, scene, step, run) {
  const experiment = await engine.experiment(scene);
  await experiment.advance(step);
  return experiment.save({ run }).finally(() => experiment.dispose());
}

/** The file with some of its tensors and metadata replaced. */
async function altered(engine, bytes, tensors, metadata) {
  const file = await engine.readSafetensors(bytes);
  return engine.writeSafetensors({ ...file.tensors, ...tensors }, { ...file.metadata, ...metadata });
}

/** Compares the reports at each of `steps`, of which the first is the one saved. */
async function expectSameAsUnbroken(engine, scene, steps, run = 0) {
  const unbroken = await engine.experiment(scene);
  await unbroken.advance(steps[0]);
  // A run that has diverged is saved at its last good step.
  if ((await unbroken.report({ tensors: false })).runs[run].status === "running") {
    const resumed = await (await createEngine()).resume(await unbroken.save({ run }));
    for (const [index, step] of steps.entries()) {
      if (index) await Promise.all([unbroken.seek(step), resumed.seek(step)]);
      const [found, expected] = [await resumed.report(), await unbroken.report()];
      deepStrictEqual([found.step, found.runs], [step, [expected.runs[run]]], `${step} of ${JSON.stringify(scene)}`);
    }
    await resumed.dispose();
  }
  await unbroken.dispose();
}

test("every rule resumes exactly", async () => {
  const engine = await createEngine();
  for (const recipe of everyRecipe(await engine.catalog()).filter(({ optimizer }) => optimizer !== "Newton"))
    await expectSameAsUnbroken(engine, sceneOf(recipe), [9, 23]);
});

test("random scenes resume exactly", async () => {
  const engine = await createEngine();
  const catalog = await engine.catalog();
  const scenes = sceneNumbers(48).map((number) => randomScene(catalog, number, 0.03));
  for (const scene of scenes.filter((it) => it.problem.kind === "network"))
    await expectSameAsUnbroken(engine, scene, [5, 14], scene.runs.length - 1);
});

test("so does state on the host, in 16 bits, in a mixture and in the engine's settings, and it rewinds", async () => {
  const plateau = { schedule: "ReduceLROnPlateau", options: { patience: 0, threshold: 0.2, factor: 0.7 } };
  const scaled = { dtype: "f16", loss_scaling: "dynamic", initial_loss_scale: 2 ** 22, loss_scale_window: 7 };
  // The velocity is first used after the saved step, and dampening shows whether it was started.
  const late = { optimizer: "SGD", options: { dampening: 0.5 }, changes: [{ step: 50, options: { momentum: 0.9 } }] };
  const weights = { "fc1.weight": { data: randomFloats(seeded(1), 280), shape: [70, 4] } };
  const model = { kind: "transformer", hidden_size: 4, num_attention_heads: 1, num_local_experts: 3, balance: "bias" };
  const language = {
    kind: "network",
    data: { text: "to be, or not to be\n".repeat(4) },
    context: 4,
    batch_size: 4,
    model,
  };
  for (const [scene, settings] of [
    [sceneOf({ optimizer: "Muon", bad_batches: [38, 41] }, { problem: language })],
    [sceneOf({ ...ADAM, schedule: plateau, ema: { tau: 0.1, period: 3 } })],
    [sceneOf({ ...ADAM, device: { ...scaled, master_weights: true } })],
    [sceneOf(ADAM, { device: { stochastic_rounding: true } }), { dtype: "bf16" }],
    [sceneOf({ ...ADAM, problem: { batch_size: 8, model: { hidden: [3] } } })],
    [sceneOf(late), { dtype: "f64" }],
    [
      sceneOf(ADAM, {
        problem: { ...problem, model: { kind: "moe", hidden: [4], balance: "bias", router_noise: 0.1 } },
      }),
    ],
    [sceneOf(ADAM, { problem: { ...problem, model: { kind: "mlp", hidden: [70], weights } } })],
  ])
    await expectSameAsUnbroken(await createEngine(settings), scene, [38, 100, 39, 38, 70, 20, 0, 66]);
});

test("the file's values are used, and nothing before its step is trained", async () => {
  const engine = await createEngine();
  const bytes = await savedAt(engine, sceneOf(ADAM), 3);
  const { tensors, metadata } = await engine.readSafetensors(bytes);
  expect(metadata).toMatchObject({ optiscope_run: "1", step: "3" });
  expect(tensors["optimizer.fc1.weight.exp_avg"].shape).toEqual([4, 4]);
  const resumed = await engine.resume(await altered(engine, bytes, { "fc2.bias": [1, 2, 3] }, { step: "9000000" }));
  await resumed.advance(40);
  await resumed.seek(9e6);
  expect([...(await resumed.report()).runs[0].params["fc2.bias"].data]).toEqual([1, 2, 3]);
});

test("it carries on in a longer scene, with later changes and other runs, and in no other", async () => {
  const engine = await createEngine();
  const bytes = await savedAt(engine, sceneOf(ADAM, { steps: 10 }), 10);
  const changed = (step) => ({ ...ADAM, changes: [{ step, options: { lr: 0.1, amsgrad: true } }] });
  const longer = sceneOf(ADAM, { runs: [{ optimizer: "SGD" }, changed(10)] });
  const resumed = await engine.resume(bytes, longer);
  await resumed.advance(5);
  deepStrictEqual(await resumed.report(), await race(engine, longer, 15));
  for (const other of [sceneOf(changed(9)), sceneOf(ADAM, { seed: 4 }), sceneOf({ ...ADAM, device: { dtype: "f64" } })])
    expect((await refusal(engine.resume(bytes, other))).message).toContain(
      "No run in this scene matches the saved run",
    );
});

test("what is wrong with a file is named", async () => {
  const engine = await createEngine();
  const bytes = await savedAt(engine, sceneOf(ADAM, { steps: 10 }), 3);
  const resume = async (...changes) => engine.resume(await altered(engine, bytes, ...changes));
  const onSurface = { version: 1, problem: { kind: "surface", name: "quadratic" }, runs: [ADAM] };
  for (const [call, words] of [
    [() => resume({ "optimizer.fc1.bias.exp_avg": undefined }), "tensors.optimizer.fc1.bias.exp_avg: This is required"],
    [() => resume({ "fc1.bias": [1] }), "tensors.fc1.bias: Expected shape [4], but got [1]"],
    [() => resume({ "fc3.bias": [1] }), 'Unknown key "fc3.bias"'],
    [() => resume({}, { optiscope_run: "2" }), "newer Optiscope"],
    [() => resume({}, { optiscope_run: undefined }), "no saved run"],
    [() => resume({}, { step: "11" }), "step: 11 is out of range"],
    [() => resume({}, { step: "" }), "step: Expected a finite"],
    [() => resume({}, { scene: "{" }), "not valid JSON"],
    [() => resume({}, { scene: "[".repeat(1e5) + "]".repeat(1e5) }), "levels of nesting"],
    [() => resume({}, { scene: JSON.stringify(onSurface) }), "kind of problem"],
    [() => savedAt(engine, onSurface, 1), "kind of problem"],
    [() => savedAt(engine, sceneOf(ADAM), 1, 1), "run: 1 is out of range"],
  ])
    expect((await refusal(call())).message).toContain(words);
});
