// One training step of the character model with Adam, amortised over many. Runs in the page.

import { check, interleaved, timesFor } from "./measure.js";
import { llamaTrainer } from "./peers/jax-llama.js";

const MODEL = { vocab_size: 66, hidden_size: 64, intermediate_size: 128, num_hidden_layers: 2, num_attention_heads: 4 };
const [BATCHES, BATCH, CONTEXT, LR] = [4, 16, 32, 1e-3];

export async function measure(engine) {
  let state = 1;
  const token = () => {
    state = (state * 48271) % 2147483647;
    return state % MODEL.vocab_size;
  };
  const sequences = Array.from({ length: BATCHES * BATCH }, () => Array.from({ length: CONTEXT + 1 }, token));
  const model = { kind: "transformer", ...MODEL };
  const problem = { kind: "network", data: { sequences }, model, batch_size: BATCH, shuffle: false };
  const ours = await engine.experiment({ version: 1, problem, runs: [{ optimizer: "Adam", options: { lr: LR } }] });
  const weightsNow = async () => (await ours.report()).runs[0].params;
  const weights = await weightsNow();
  check(Object.values(weights).reduce((sum, { data }) => sum + data.length, 0) === 90_688, "the model's size");
  const peer = llamaTrainer({ model, weights, sequences, batch: BATCH, context: CONTEXT, lr: LR });

  await Promise.all([ours.advance(5), peer.advance(5)]);
  const theirs = await peer.params();
  for (const [at, [name, { data }]] of Object.entries(await weightsNow()).entries()) {
    check(
      data.every((value, index) => Math.abs(value - theirs[at][index]) < 1e-4),
      `jax-js and Optiscope disagree on ${name}`,
    );
  }
  const peers = { "jax-js": (steps) => peer.advance(steps), Optiscope: (steps) => ours.advance(steps) };
  const times = await interleaved(peers, { rounds: 21, times: await timesFor(peers, 100) });
  peer.dispose();
  return times;
}
