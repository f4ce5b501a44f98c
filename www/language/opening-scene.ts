import type { Scene } from "../engine/types.js";

const schedule = { schedule: "cosine", options: { num_warmup_steps: 50 } };

/** Neither run clips its gradient, so that a bad batch shows what it does. */
export const LANGUAGE_SCENE: Scene = {
  version: 1,
  steps: 1000,
  problem: {
    kind: "network",
    data: { name: "shakespeare" },
    context: 32,
    batch_size: 16,
    model: { kind: "transformer", hidden_size: 64, num_hidden_layers: 2, num_attention_heads: 4 },
  },
  runs: [
    { optimizer: "AdamW", options: { lr: 0.003, betas: [0.9, 0.95] }, schedule },
    { optimizer: "Muon", options: { lr: 0.01 }, schedule },
  ],
};
