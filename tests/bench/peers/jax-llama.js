// A Llama trained by jax-js on wasm, with the gradient and Adam compiled as one step.

import * as jax from "../../../node_modules/@jax-js/jax/dist/index.js";
import { adam, trainerOf } from "./jax.js";

const { nn, numpy: np, tree } = jax;

/** transformers' defaults. */
const [NORM_EPS, ROPE_THETA] = [1e-6, 10_000];

const linear = (x, weight) => np.dot(x, weight.transpose());
const rmsNorm = (x, scale) => x.ref.div(np.sqrt(np.square(x).mean(-1, { keepdims: true }).add(NORM_EPS))).mul(scale);

/** `x` is batch × position × head × feature. */
function rotated(x, { cos, sin }) {
  const [first, second] = np.split(x.ref, 2, 3);
  return x.mul(cos.ref).add(np.concatenate([second.neg(), first], 3).mul(sin.ref));
}

function tablesFor(context, width) {
  const angle = (at) => Math.floor(at / width) * ROPE_THETA ** ((-2 * (at % (width / 2))) / width);
  const table = (wave) =>
    np.array(
      Float32Array.from({ length: context * width }, (_, at) => wave(angle(at))),
      { shape: [context, 1, width] },
    );
  return { cos: table(Math.cos), sin: table(Math.sin) };
}

/** `x` and `y` are one-hot, with a row for each token. */
function loss(params, { names, model, batch, context }, tables, x, y) {
  const weight = (name) => params[names.indexOf(`${name}.weight`)];
  let signal = np.dot(x, weight("model.embed_tokens"));
  for (let layer = 0; layer < model.num_hidden_layers; layer++) {
    const own = (name) => weight(`model.layers.${layer}.${name}`);
    const before = rmsNorm(signal.ref, own("input_layernorm"));
    const [q, k, v] = ["q", "k", "v"].map((part) =>
      linear(before.ref, own(`self_attn.${part}_proj`)).reshape([batch, context, model.num_attention_heads, -1]),
    );
    before.dispose();
    const attended = nn.dotProductAttention(rotated(q, tables), rotated(k, tables), v, { isCausal: true });
    signal = signal.add(linear(attended.reshape([batch * context, -1]), own("self_attn.o_proj")));
    const after = rmsNorm(signal.ref, own("post_attention_layernorm"));
    const gated = nn.silu(linear(after.ref, own("mlp.gate_proj"))).mul(linear(after, own("mlp.up_proj")));
    signal = signal.add(linear(gated, own("mlp.down_proj")));
  }
  tree.dispose(tables);
  const logits = linear(rmsNorm(signal, weight("model.norm")), weight("lm_head"));
  return nn
    .logSoftmax(logits)
    .mul(y)
    .sum()
    .div(-batch * context);
}

/** `weights` are tensors by name, and `sequences` rows of `context + 1` ids. */
export function llamaTrainer({ model, weights, sequences, batch, context, lr }) {
  const shape = { names: Object.keys(weights), model, batch, context };
  const oneHot = (ids) => nn.oneHot(np.array(Int32Array.from(ids)), model.vocab_size).astype(np.float32);
  const batches = Array.from({ length: sequences.length / batch }, (_, index) => {
    const rows = sequences.slice(index * batch, (index + 1) * batch);
    return {
      x: oneHot(rows.flatMap((row) => row.slice(0, -1))),
      y: oneHot(rows.flatMap((row) => row.slice(1))),
      tables: tablesFor(context, model.hidden_size / model.num_attention_heads),
    };
  });
  const update = (state, { x, y, tables }, rate, eps) =>
    adam(state, jax.grad((params) => loss(params, shape, tables, x, y))(tree.ref(state.params)), rate, eps);
  const params = Object.values(weights).map(({ data, shape }) => np.array(data, { shape }));
  return trainerOf(params, batches, update, lr);
}
