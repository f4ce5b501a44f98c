// Transformers whose saved files the recorder loads in Hugging Face's transformers.

export const SEQUENCES = Array.from({ length: 4 }, (_, row) =>
  Array.from({ length: 7 }, (_, at) => (row + at * at) % 9),
);

const EXPERTS = { num_local_experts: 3, intermediate_size: 12 };

/** Each has settings that differ from its class's defaults there. */
export const MODELS = {
  Llama: { rope_theta: 30, rms_norm_eps: 0.01, vocab_size: 12, pad_token_id: 3 },
  "tied, with grouped keys": { tie_word_embeddings: true, num_key_value_heads: 1, head_dim: 6, initializer_range: 1 },
  Mixtral: { ...EXPERTS, capacity_factor: 0.8, balance: "switch", z_loss_weight: 0.01, router_noise: 0.1 },
  qk_norm: { qk_norm: true, rope_theta: 30 },
  "qk_norm, with experts": { ...EXPERTS, qk_norm: true, output_router_logits: true, router_aux_loss_coef: 1 },
  "qk_norm, with unscaled gates": { ...EXPERTS, qk_norm: true, renorm: false, num_experts_per_tok: 1 },
};

export const sceneOf = (model, data = { sequences: SEQUENCES }, rest = {}) => ({
  version: 1,
  problem: { kind: "network", data, model: { kind: "transformer", ...model }, ...rest },
  runs: [{ optimizer: "AdamW", options: { lr: 0.02 } }],
});

/** A model's files after a few steps, and its loss on all the sequences. */
export async function savedModel(engine, settings) {
  const sizes = { hidden_size: 8, num_attention_heads: 2, initializer_range: 0.3 };
  const experiment = await engine.experiment(sceneOf({ ...sizes, ...settings }));
  await experiment.advance(5);
  const { metrics } = (await experiment.report({ tensors: false })).runs[0];
  return { config: await experiment.saveConfig(), weights: await experiment.saveWeights(), loss: metrics.test_loss };
}
