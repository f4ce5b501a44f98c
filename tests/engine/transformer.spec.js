// The transformer on each device, against Hugging Face's Llama and Mixtral.

import { expect, test } from "../support/engine.js";
import { expectClose, fixture } from "../support/numbers.js";

const { cases } = fixture("transformer");

async function sceneOf(engine, { config, safetensors_base64, sequences, run }, model = {}) {
  const { tensors } = await engine.readSafetensors(new Uint8Array(Buffer.from(safetensors_base64, "base64")));
  const problem = {
    kind: "network",
    data: { sequences },
    model: { kind: "transformer", ...config, weights: tensors, ...model },
  };
  return { version: 1, problem, runs: [run] };
}

test("it trains as transformers does", async ({ engine, device }) => {
  for (const [index, recorded] of cases.entries()) {
    const { name, losses, last_weights } = recorded;
    const experiment = await engine.experiment(await sceneOf(engine, recorded));
    // A report is slow on a software adapter, so there the later cases are judged by where they end.
    const [first, found] = [device === "webgpu" && index > 2 ? losses.length - 1 : 0, []];
    for (let step = first; step < losses.length; step++) {
      await experiment.seek(step);
      found.push((await experiment.report({ tensors: false })).runs[0].loss);
    }
    expectClose(found, losses.slice(first), () => 5e-4, name);
    const [run] = (await experiment.report()).runs;
    expect(run.device).toBe(device);
    expect(Object.keys(run.params).sort()).toEqual(Object.keys(last_weights).sort());
    for (const [key, values] of Object.entries(last_weights)) {
      expectClose(run.params[key].data.slice(0, values.length), values, () => 1e-3, `${name} ${key}`);
    }
  }
});

test("with text, drops, noise and a bias in every layer it rewinds, and agrees with f64", async ({ engine }) => {
  const routing = { num_local_experts: 3, capacity_factor: 0.9, balance: "bias", router_noise: 0.1 };
  const model = { kind: "transformer", hidden_size: 8, num_attention_heads: 2, qk_norm: true, ...routing };
  const data = { text: "the quick brown fox jumps over the lazy dog. ".repeat(3) };
  const run = { optimizer: "SGD", options: { lr: 0.05 }, bad_batches: [2] };
  const experiment = await engine.experiment({
    version: 1,
    problem: { kind: "network", data, context: 6, batch_size: 8, model },
    runs: [run, { ...run, device: { device: "cpu", dtype: "f64" } }],
  });
  await experiment.advance(5);
  const [unbroken, sample] = [await experiment.report(), await experiment.generate({ length: 12 })];
  const [own, exact] = unbroken.runs.map(({ loss, metrics }) => [loss, ...Object.values(metrics)]);
  expectClose(own, exact, () => 1e-4);
  expect(unbroken.runs[0].metrics.dropped).toBeGreaterThan(0);
  expect(await experiment.generate({ run: 1, length: 12 })).toBe(sample);
  await experiment.advance(2);
  await experiment.seek(5);
  expect(await experiment.report()).toEqual(unbroken);
});
