// Language models: what they learn, what they can see, their data, and what is refused.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";

const engine = await createEngine({ device: "cpu" });
const TINY = { kind: "transformer", hidden_size: 16, num_hidden_layers: 1, num_attention_heads: 2 };
const TEXT = "to be, or not to be: that is the question.\n".repeat(8);
const ADAMW = { optimizer: "AdamW", options: { lr: 0.02 } };

const sceneOf = ({ model, runs = [ADAMW], device, ...problem } = {}) => ({
  version: 1,
  device,
  problem: {
    kind: "network",
    data: { text: TEXT },
    context: 8,
    batch_size: 8,
    ...problem,
    model: { ...TINY, ...model },
  },
  runs,
});

async function after(steps, scene, read = async (experiment) => (await experiment.report()).runs) {
  const experiment = await engine.experiment(scene);
  await experiment.advance(steps);
  return read(experiment).finally(() => experiment.dispose());
}

test("the character model of 90,688 parameters learns Shakespeare to a test loss under 2", async () => {
  const model = { hidden_size: 64, intermediate_size: 128, num_hidden_layers: 2, num_attention_heads: 4 };
  const schedule = { schedule: "cosine", options: { num_warmup_steps: 50 } };
  const runs = [{ optimizer: "AdamW", options: { lr: 6e-3, betas: [0.9, 0.95] }, clip: { norm: 1 }, schedule }];
  const scene = sceneOf({ data: { name: "shakespeare" }, context: 32, batch_size: 16, model, runs });
  const [{ params, metrics }] = await after(1000, { ...scene, steps: 1000 });
  expect(Object.values(params).reduce((sum, { data }) => sum + data.length, 0)).toBe(90_688);
  expect(metrics.test_loss).toBeLessThan(2);
  // PyTorch gets 1.89 to 1.91, so anything far lower would be cheating.
  expect(metrics.test_loss).toBeGreaterThan(1.8);
});

// If the next token leaves the earlier losses alone, then what it adds is one position's cross-entropy,
// and the probabilities that this gives to its targets sum to 1.
test("no position sees the future", async () => {
  const ids = [2, 0, 1, 1, 2, 0];
  for (const more of [{}, { num_local_experts: 3, num_key_value_heads: 1, qk_norm: true }]) {
    const model = { num_hidden_layers: 2, vocab_size: 3, initializer_range: 0.5, ...more };
    const summed = async (row) => {
      const scene = sceneOf({ data: { sequences: [row] }, context: undefined, model, device: { dtype: "f64" } });
      return (await after(0, scene))[0].loss * (row.length - 1);
    };
    for (let length = 2; length <= ids.length; length++) {
      const [start, shares] = [ids.slice(0, length), []];
      for (const next of [0, 1, 2]) shares.push(Math.exp((await summed(start)) - (await summed([...start, next]))));
      expect(shares[0] + shares[1] + shares[2]).toBeCloseTo(1, 10);
    }
  }
});

test("weights start as in transformers", async () => {
  const [{ params }] = await after(0, sceneOf({ model: { hidden_size: 128, pad_token_id: 1 } }));
  const moment = (data, power) => data.reduce((sum, value) => sum + (value / 0.02) ** power, 0) / data.length;
  for (const [name, { data }] of Object.entries(params).filter(([name]) => name.includes("layers"))) {
    if (name.includes("norm")) expect(new Set(data), name).toEqual(new Set([1]));
    // The moments of a normal distribution.
    else
      for (const [power, expected] of [
        [1, 0],
        [2, 1],
        [4, 3],
      ])
        expect(Math.abs(moment(data, power) - expected), name).toBeLessThan(0.03 * power ** 2);
  }
  expect(new Set(params["model.embed_tokens.weight"].data.slice(128, 256))).toEqual(new Set([0]));
});

test("rules for matrices leave the embeddings and the head to AdamW, unless a group names them", async () => {
  const runs = ["AdamW", "Muon", "Shampoo", "SOAP"].map((optimizer) => ({
    optimizer,
    options: { lr: 0.01, weight_decay: 0.1 },
  }));
  const own = { optimizer: "Muon", groups: [{ params: "lm_head.*", optimizer: "Muon" }] };
  const [adamw, ...others] = await after(1, sceneOf({ runs: [...runs, own] }));
  expect(Object.keys(others.pop().state["lm_head.weight"])).toEqual(["momentum_buffer"]);
  for (const { params } of others) {
    for (const name of ["model.embed_tokens.weight", "lm_head.weight"])
      expect(params[name]).toEqual(adamw.params[name]);
    expect(params["model.layers.0.mlp.up_proj.weight"]).not.toEqual(adamw.params["model.layers.0.mlp.up_proj.weight"]);
  }
});

test("every rule and every device setting trains it", async () => {
  const { optimizers } = await engine.catalog();
  const rules = optimizers.filter(({ dialects }) => !dialects[0].surface_only).map(({ name }) => ({ optimizer: name }));
  const devices = [
    { dtype: "bf16", stochastic_rounding: true },
    { dtype: "f16", master_weights: true, loss_scaling: "dynamic", initial_loss_scale: 256 },
    { matmul_allow_tf32: true },
    { deterministic: false },
    { fused: false },
    { aoe_tune_mode: "online" },
  ];
  const others = [...devices.map((device) => ({ ...ADAMW, device })), { ...ADAMW, sam: {}, ema: { tau: 0.1 } }];
  for (const runs of [rules, others]) {
    const scene = sceneOf({ runs, batch_size: 100, shuffle: false, model: { num_local_experts: 2 } });
    const [[first], last] = [await after(0, scene), await after(4, scene)];
    for (const [at, { loss }] of last.entries()) expect(loss, JSON.stringify(runs[at])).toBeLessThan(first.loss + 1e-3);
    for (const { params } of last) expect(params).not.toEqual(first.params);
  }
});

test("it writes back a text in any script, and the seed and step decide what it draws", async () => {
  const line = "学而时习之🙂, שלום!\n";
  await after(80, sceneOf({ data: { text: line.repeat(20) } }), async (experiment) => {
    const write = (request) => experiment.generate(request);
    expect(await write({ prompt: "学而", length: 26, temperature: 0 })).toBe([...line.repeat(3)].slice(2, 28).join(""));
    const hot = await write({ temperature: 5 });
    expect([...hot]).toHaveLength(200);
    expect(hot).not.toContain(line.repeat(2));
    await experiment.seek(3);
    expect(await write({ temperature: 5 })).not.toBe(hot);
    await experiment.seek(80);
    expect(await write({ temperature: 5 })).toBe(hot);
    await expect(write({ prompt: "学z" })).rejects.toMatchObject({
      path: "prompt",
      message: expect.stringContaining('"z"'),
    });
    await expect(write({ run: 1 })).rejects.toMatchObject({ path: "run" });
    await expect(write({ length: 1e9 })).rejects.toMatchObject({ kind: "LimitError" });
  });
});

test("line endings and a byte order mark change nothing, and the last tenth is held out", async () => {
  const clean = await after(3, sceneOf());
  expect(await after(3, sceneOf({ data: { text: `\ufeff${TEXT.replaceAll("\n", "\r\n")}` } }))).toEqual(clean);
  const cut = Math.floor(TEXT.length * 0.9);
  const text = TEXT.slice(0, cut) + [...TEXT.slice(cut)].reverse().join("");
  const [[same], [changed]] = [await after(20, sceneOf()), await after(20, sceneOf({ data: { text } }))];
  expect(changed.params).toEqual(same.params);
  expect(changed.metrics.test_loss).toBeGreaterThan(same.metrics.test_loss);
});

test("modular addition scores only the answer", async () => {
  const data = { name: "modular_addition", options: { modulus: 5, train_fraction: 0.99 } };
  await after(
    300,
    sceneOf({ data, batch_size: 24, model: { hidden_size: 32 }, runs: [{ optimizer: "Muon", options: { lr: 0.01 } }] }),
    async (experiment) => {
      expect((await experiment.report()).runs[0].loss).toBeLessThan(0.1);
      let right = 0;
      for (let pair = 0; pair < 25; pair++) {
        const [a, b] = [Math.floor(pair / 5), pair % 5];
        right +=
          (await experiment.generate({ prompt: `${a} ${b} =`, length: 1, temperature: 0 })) === String((a + b) % 5);
      }
      expect(right).toBeGreaterThanOrEqual(24);
    },
  );
});

test("a bad batch makes a spike, and clipping keeps it out of the second moment", async () => {
  const runs = [ADAMW, { ...ADAMW, bad_batches: [40] }, { ...ADAMW, bad_batches: [40], clip: { norm: 1 } }];
  const [before, at, later] = await Promise.all([39, 40, 41].map((steps) => after(steps, sceneOf({ runs }))));
  expect(before[1].params).toEqual(before[0].params);
  expect(at[1].loss).toBeGreaterThan(3 * at[0].loss);
  const total = ({ state }) =>
    Object.values(state)
      .flatMap(({ exp_avg_sq }) => [...exp_avg_sq.data])
      .reduce((a, b) => a + b);
  // v gains (1 − β₂) times the gradient's squared norm.
  const squaredNorm = (run) => (total(later[run]) - 0.999 * total(at[run])) / 0.001;
  expect(squaredNorm(1)).toBeGreaterThan(10 * squaredNorm(0));
  expect(squaredNorm(2)).toBeCloseTo(1, 2);
});

test("what does not fit is refused, with its numbers", async () => {
  const many = String.fromCodePoint(...Array.from({ length: 7000 }, (_, at) => 0x4e00 + at));
  for (const [problem, path, words] of [
    [{ model: { hidden_size: 30, num_attention_heads: 4 } }, "model.num_attention_heads", /30.*4/],
    [{ model: { num_attention_heads: 4, num_key_value_heads: 3 } }, "model.num_key_value_heads", /4.*3/],
    [{ model: { hidden_size: 6 } }, "model.num_attention_heads", /even.*3/],
    [{ model: { vocab_size: 4 } }, "model.vocab_size", /17 kinds.*4/],
    [{ model: { hidden_act: "gelu" } }, "model.hidden_act", /gelu.*silu/],
    [{ model: { attention_dropout: 0.1 } }, "model.attention_dropout", /0\.1/],
    [{ model: { sliding_window: 4 } }, "model.sliding_window", /4.*8/],
    [{ model: { rope_scaling: { rope_type: "llama3", factor: 8 } } }, "model.rope_scaling.rope_type", /llama3/],
    [{ model: { model_type: "llama", hiden_size: 8 } }, "model.hiden_size", /hidden_size/],
    [{ model: { balance: "bias" } }, "model.balance", /num_local_experts/],
    [{ model: { experts: 4 } }, "model.experts", /num_local_experts/],
    [{ model: { num_hidden_layers: 1e9 } }, "model.num_hidden_layers", /128/],
    [{ model: { kind: "mlp" } }, "model.kind", /transformer/],
    [{ data: { name: "iris" } }, "model.kind", /tokens/],
    [{ data: { text: "too short" } }, "data.text", /9 characters.*8.*90/],
    [{ data: { text: many } }, "data.text", /7,000.*6,000/],
    [{ data: { text: "a".repeat(200) } }, "data.text", /one kind/],
    [{ data: { sequences: [[1, 2, 3]] } }, "data.sequences", /8.*3/],
    [{ data: { sequences: [[1, -2, 3]] }, context: 2 }, "data.sequences[0][1]", /-2/],
    [{ context: 1e6 }, "context", /2,048/],
  ]) {
    const error = await engine.experiment(sceneOf(problem)).catch((thrown) => thrown);
    expect.soft([error.path, error.message]).toEqual([`problem.${path}`, expect.stringMatching(words)]);
  }
  // Published files have keys of their own.
  await after(
    0,
    sceneOf({ model: { model_type: "llama", is_llama_config: true, rope_scaling: null, sliding_window: 8 } }),
  );
});

test("published configs and checkpoints open as they are", async () => {
  const tied = { tie_word_embeddings: true };
  const [{ params, loss }] = await after(5, sceneOf({ model: tied, shuffle: false, batch_size: 99 }));
  const spare = {
    "lm_head.weight": params["model.embed_tokens.weight"],
    "model.layers.0.self_attn.rotary_emb.inv_freq": [1],
  };
  const config = {
    model_type: "mistral",
    sliding_window: 4096,
    top_k: 50,
    top_p: 1,
    unk_token_id: 0,
    pad_token_id: -1,
  };
  const opened = (weights) =>
    after(0, sceneOf({ model: { ...tied, ...config, weights }, shuffle: false, batch_size: 99 }));
  expect((await opened({ ...params, ...spare }))[0].loss).toBeCloseTo(loss, 5);
  const other = { ...params, "lm_head.weight": (await after(0, sceneOf()))[0].params["lm_head.weight"] };
  await expect(opened(other)).rejects.toThrow("tie_word_embeddings");

  const [averaged] = await after(2, sceneOf({ runs: [{ ...ADAMW, ema: { tau: 0.1 } }] }));
  const [again] = await after(0, sceneOf({ model: { weights: averaged.params } }));
  expect(again.params["lm_head.weight"]).toEqual(averaged.params["0.lm_head.weight"]);
});

test("a run may bring its own text, and a padding token adds no sharpness", async () => {
  const own = sceneOf({ data: { name: "shakespeare" }, runs: [{ ...ADAMW, problem: { data: { text: TEXT } } }] });
  expect((await after(1, own))[0].loss).toBe((await after(1, sceneOf()))[0].loss);
  // The Hessian without a row and its column has no larger eigenvalue, by Cauchy's interlacing theorem.
  const [{ params: weights }] = await after(5, sceneOf());
  const sharpness = (model) => after(0, sceneOf({ model }), (experiment) => experiment.measure("sharpness"));
  const [[free], [padded]] = [await sharpness({ weights }), await sharpness({ weights, pad_token_id: 1 })];
  expect(padded).toBeLessThan(1.01 * free);
  expect(padded).toBeGreaterThan(0.1 * free);
});
