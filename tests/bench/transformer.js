// One training step of the character model, amortised over many. Runs in the page.

import { bareEngine, check, interleaved, timesFor } from "./measure.js";
import { llamaTrainer } from "./peers/jax-llama.js";

const MODEL = { vocab_size: 66, hidden_size: 64, intermediate_size: 128, num_hidden_layers: 2, num_attention_heads: 4 };
const [BATCHES, BATCH, CONTEXT, LR] = [4, 16, 32, 1e-3];
/** Whole rounds of SOAP's refresh. */
const ROUND = 10;
/** A square product of this side stays in the caches. */
const SIDE = 128;

let state = 1;
function token() {
  state = (state * 48271) % 2147483647;
  return state % MODEL.vocab_size;
}
const sequences = Array.from({ length: BATCHES * BATCH }, () => Array.from({ length: CONTEXT + 1 }, token));
const problem = {
  kind: "network",
  data: { sequences },
  model: { kind: "transformer", ...MODEL },
  batch_size: BATCH,
  shuffle: false,
};

const training = (engine, optimizer, rest) =>
  engine.experiment({ version: 1, problem, runs: [{ optimizer, options: { lr: LR }, ...rest }] });
const runOf = async (experiment) => (await experiment.report()).runs[0];

/** In one step: each product of the forward pass has two more in the backward pass. */
function multiplications() {
  const { vocab_size, hidden_size, intermediate_size, num_hidden_layers } = MODEL;
  const inLayer = hidden_size * (4 * hidden_size + 3 * intermediate_size + 2 * CONTEXT);
  return 3 * BATCH * CONTEXT * (num_hidden_layers * inLayer + hidden_size * vocab_size);
}

async function againstPeers(engine) {
  const ours = await training(engine, "Adam");
  const unordered = await training(engine, "Adam", { device: { deterministic: false } });
  const weights = (await runOf(ours)).params;
  check(Object.values(weights).reduce((sum, { data }) => sum + data.length, 0) === 90_688, "the model's size");
  const jax = llamaTrainer({ model: problem.model, weights, sequences, batch: BATCH, context: CONTEXT, lr: LR });

  await Promise.all([ours.advance(5), unordered.advance(5), jax.advance(5)]);
  const [{ params, loss }, theirs] = [await runOf(ours), await jax.params()];
  for (const [at, [name, { data }]] of Object.entries(params).entries()) {
    const agrees = data.every((value, index) => Math.abs(value - theirs[at][index]) < 1e-4);
    check(agrees, `jax-js and Optiscope disagree on ${name}`);
  }
  check(Math.abs((await runOf(unordered)).loss - loss) < 1e-4, "the loss with deterministic off");

  const product = (await bareEngine()).residentProduct(SIDE);
  const peers = {
    "jax-js": (steps) => jax.advance(steps),
    Optiscope: (steps) => ours.advance(steps),
    "deterministic off": (steps) => unordered.advance(steps),
    "the product's peak": (steps) => product.run(Math.round((steps * multiplications()) / SIDE ** 3)),
  };
  if (globalThis.startTorch) {
    const lists = Object.fromEntries(Object.entries(weights).map(([name, { data }]) => [name, [...data]]));
    await globalThis.startTorch({ model: MODEL, weights: lists, sequences, batch: BATCH, lr: LR });
    check(Math.abs((await globalThis.torchSteps(5)) - loss) < 1e-4, "PyTorch and Optiscope disagree");
    peers.PyTorch = globalThis.torchSteps;
  }
  const times = await interleaved(peers, { rounds: 21, times: await timesFor(peers, 100) });
  jax.dispose();
  return times;
}

/** Muon and SOAP take the layers' matrices, and leave the rest to AdamW, as they do by default. */
async function againstAdamW(engine) {
  const peers = {};
  for (const name of ["AdamW", "Muon", "SOAP"]) {
    const experiment = await training(engine, name);
    const first = (await runOf(experiment)).loss;
    await experiment.advance(2 * ROUND);
    check((await runOf(experiment)).loss < first, `${name} does not lower the loss`);
    peers[name] = (steps) => experiment.advance(steps);
  }
  return interleaved(peers, { rounds: 15, times: { AdamW: ROUND, Muon: ROUND, SOAP: ROUND } });
}

export const measure = (engine, against) => (against === "AdamW" ? againstAdamW(engine) : againstPeers(engine));
