// μP, by the coordinate check of Yang et al.: the sizes of activations, and of their change in a few steps, by width.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { race, refusal } from "../support/drive.js";
import { randomFloats, seeded } from "../support/numbers.js";

const engine = await createEngine({ device: "cpu" });
const [BASE, WIDE, STEPS] = [32, 256, 3];

const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
const rms = (values) => Math.sqrt(dot(values, values) / values.length);
const plus = (a, b) => a.map((value, at) => value + b[at]);
const scaled = (values, factor) => values.map((value) => value * factor);
const rowOf = ({ data, shape }, row) => [...data.subarray(row * shape[1], (row + 1) * shape[1])];
const times = (matrix, x) => Array.from({ length: matrix.shape[0] }, (_, row) => dot(rowOf(matrix, row), x));
const crossEntropy = (logits, target) => Math.log(logits.reduce((sum, it) => sum + Math.exp(it), 0)) - logits[target];

const random = seeded(1);
const inputs = Array.from({ length: 4 }, () => [...randomFloats(random, 6)]);
const TARGETS = [2, 0, 3, 1];

/** Each has its problem, and its activations for one example, where the width is `ratio` times the base's. */
const MODELS = {
  mlp: {
    problem: (width, own) => ({
      data: { x: inputs, y: TARGETS, task: "classify" },
      model: { hidden: [width, width], ...own },
    }),
    forward(params, example, ratio) {
      const layer = (name, x) => plus(times(params[`${name}.weight`], x), params[`${name}.bias`].data);
      const relu = (x) => x.map((value) => Math.max(0, value));
      const first = layer("fc1", inputs[example]);
      const second = layer("fc2", relu(first));
      return { first, second, logits: layer("fc3", scaled(relu(second), 1 / ratio)) };
    },
  },
  // With one token, attention gives that token's value.
  transformer: {
    problem: (hidden_size, own) => ({
      data: { sequences: TARGETS.map((target, id) => [id, target]) },
      model: {
        kind: "transformer",
        hidden_size,
        intermediate_size: hidden_size,
        num_hidden_layers: 1,
        num_attention_heads: 1,
        initializer_range: 0.15,
        ...own,
      },
    }),
    forward(params, example, ratio) {
      const of = (name) => params[`model.layers.0.${name}.weight`];
      const normed = (x, { data }) => x.map((value, at) => (value * data[at]) / Math.sqrt(rms(x) ** 2 + 1e-6));
      const embedded = rowOf(params["model.embed_tokens.weight"], example);
      const [q, k, v] = [..."qkv"].map((it) =>
        times(of(`self_attn.${it}_proj`), normed(embedded, of("input_layernorm"))),
      );
      const attended = plus(embedded, times(of("self_attn.o_proj"), v));
      const [gate, up] = ["gate", "up"].map((it) =>
        times(of(`mlp.${it}_proj`), normed(attended, of("post_attention_layernorm"))),
      );
      const last = plus(
        attended,
        times(
          of("mlp.down_proj"),
          gate.map((it, at) => (it * up[at]) / (1 + Math.exp(-it))),
        ),
      );
      const logits = times(params["lm_head.weight"], scaled(normed(last, params["model.norm.weight"]), 1 / ratio));
      return { embedded, v, attended, gate, last, logits, attention: [dot(q, k) / Math.sqrt(q.length * ratio)] };
    },
  },
};

const sceneOf = (model, width, own, runs) => ({
  version: 1,
  problem: { kind: "network", ...MODELS[model].problem(width, own) },
  runs,
});

/** Each activation's first size and the size of its change. The engine's loss shows that they are its own. */
async function sizes(model, width, mup, run) {
  const scene = sceneOf(model, width, { mup, mup_base_width: BASE }, [run]);
  const activations = async (steps) => {
    const [{ params, loss, metrics }] = (await race(engine, scene, steps)).runs;
    const each = TARGETS.map((_, example) => MODELS[model].forward(params, example, mup ? width / BASE : 1));
    const { attention, ...all } = Object.fromEntries(
      Object.keys(each[0]).map((key) => [key, each.flatMap((it) => it[key])]),
    );
    expect(loss).toBeCloseTo(
      each.reduce((sum, it, at) => sum + crossEntropy(it.logits, TARGETS[at]) / 4, 0),
      4,
    );
    if (attention) expect(metrics.max_attention_logit).toBeCloseTo(Math.max(...attention), 3);
    return all;
  };
  const [before, after] = [await activations(0), await activations(STEPS)];
  return Object.entries(before).flatMap(([name, values]) => [
    [name, rms(values)],
    [`change of ${name}`, rms(plus(after[name], scaled(values, -1)))],
  ]);
}

const RUNS = [
  { optimizer: "SGD", options: { lr: 0.001 } },
  {
    optimizer: "AdamW",
    options: { lr: 1e-4 },
    schedule: { schedule: "CosineAnnealingLR", options: { T_max: 2, eta_min: 1e-4 } },
  },
  { optimizer: "Muon", options: { lr: 1e-3, ns_steps: 1 } },
  { optimizer: "Muon", options: { lr: 1e-4, ns_steps: 1, adjust_lr_fn: "match_rms_adamw" } },
  { optimizer: "LAMB", options: { lr: 1e-3 } },
];

for (const model of Object.keys(MODELS)) {
  test(`under μP, the ${model}'s activations and their changes keep their size at 8 times the width`, async () => {
    for (const run of RUNS) {
      const base = new Map(await sizes(model, BASE, true, run));
      const growth = async (mup) =>
        (await sizes(model, WIDE, mup, run)).map(([name, size]) => [name, size / base.get(name)]);
      for (const [name, factor] of await growth(true)) {
        // The first logits are meant to fade as the root of the width.
        const [least, most] = name === "logits" ? [0, 0.5] : [0.4, 1.25];
        expect(factor, `${run.optimizer}: ${name}`).toBeGreaterThan(least);
        expect(factor, `${run.optimizer}: ${name}`).toBeLessThan(most);
      }
      if (run.optimizer === "AdamW") expect(new Map(await growth(false)).get("change of logits")).toBeGreaterThan(5);
    }
  });
}

test("at the base width μP changes nothing", async () => {
  for (const [model, own] of [
    ["mlp", { init: "xavier", layer_norm: true }],
    ["transformer", { num_local_experts: 2, qk_norm: true, tie_word_embeddings: true }],
  ]) {
    const after = async (mup) =>
      (await race(engine, sceneOf(model, 16, { ...own, mup, mup_base_width: 16 }, RUNS), STEPS)).runs;
    expect(await after(true)).toEqual(await after(false));
  }
});

test("μP keeps the product of the rate and the decay", async () => {
  // Inputs of zero give no matrix a gradient, so only decay moves them.
  const data = { x: [[0], [0]], y: [0, 0], task: "regress" };
  const problem = { kind: "network", data, model: { hidden: [8, 8], mup: true, mup_base_width: 2 } };
  const scene = { version: 1, problem, runs: [{ optimizer: "AdamW", options: { lr: 0.5, weight_decay: 1 } }] };
  const [[before], [after]] = [(await race(engine, scene, 0)).runs, (await race(engine, scene, 1)).runs];
  expect([...after.params["fc2.weight"].data]).toEqual(scaled([...before.params["fc2.weight"].data], 0.5));
});

test("the sharpness that is held against the limit counts each tensor's own rate", async () => {
  // At 4 times the width, SGD's rate is 4 times as high for all but the last bias, and the group makes that up.
  const run = { optimizer: "SGD", options: { lr: 0.01 }, groups: [{ params: "fc2.bias", lr: 0.04 }] };
  const own = { hidden: [8], activation: "tanh", mup: true, mup_base_width: 2 };
  const experiment = await engine.experiment(sceneOf("mlp", 8, own, [run]));
  const [[plain], [rescaled]] = [
    await experiment.measure("sharpness"),
    await experiment.measure("preconditioned_sharpness"),
  ];
  expect(rescaled / plain).toBeCloseTo(4, 3);
  await experiment.dispose();
});

test("what μP cannot scale is refused", async () => {
  const wide = (run) => sceneOf("mlp", 8, { mup: true }, [run]);
  for (const [call, path, words] of [
    [engine.experiment(wide({ optimizer: "Prodigy" })), "runs[0].optimizer", "Prodigy finds its own step"],
    [engine.experiment(sceneOf("mlp", 8, { kind: "moe", mup: true }, RUNS)), "problem.model.mup", "no such setting"],
    [engine.exportScript(wide(RUNS[0]), { framework: "torch", steps: 1 }), "problem.model.mup", "base width"],
  ].map(([call, ...rest]) => [refusal(call), ...rest])) {
    expect(await call).toMatchObject({ kind: "ValueError", path, message: expect.stringContaining(words) });
  }
});
