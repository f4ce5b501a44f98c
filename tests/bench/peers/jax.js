// An MLP trained by jax-js on wasm, with the gradient and Adam compiled as one step.

import * as jax from "../../../node_modules/@jax-js/jax/dist/index.js";
import { ADAM, batchesOf, corrected } from "./mlp.js";

const { nn, numpy: np, tree } = jax;

await jax.init("wasm");
jax.defaultDevice("wasm");

/** `params` alternates weights and biases. */
function loss(params, x, y) {
  const [rows, outputs] = y.shape;
  let signal = x;
  for (let index = 0; index < params.length; index += 2) {
    signal = np.dot(index === 0 ? signal : nn.relu(signal), params[index].transpose()).add(params[index + 1]);
  }
  if (outputs === 1) return np.square(signal.sub(y)).mean();
  return nn.logSoftmax(signal).mul(y).sum().div(-rows);
}

/** Adam is written out so that it fuses with the gradient, and gets its scalars ready-made. */
export function adam(state, grads, rate, eps) {
  const { beta1, beta2 } = ADAM;
  const m = state.m.map((old, index) => old.mul(beta1).add(grads[index].ref.mul(1 - beta1)));
  const v = state.v.map((old, index) => old.mul(beta2).add(np.square(grads[index]).mul(1 - beta2)));
  const params = state.params.map((old, index) =>
    old.sub(m[index].ref.mul(rate.ref).div(np.sqrt(v[index].ref).add(eps.ref))),
  );
  tree.dispose([rate, eps]);
  return { params, m, v };
}

const update = (state, { x, y }, rate, eps) => adam(state, jax.grad(loss)(tree.ref(state.params), x, y), rate, eps);

/** Adam alone on one resident tensor, compiled as one step. */
export function adamStepper(weights, gradient, lr) {
  const step = jax.jit((state, grads, rate, eps) => adam(state, [grads], rate, eps));
  const grads = np.array(gradient);
  let state = { params: [np.array(weights)], m: [np.zeros([weights.length])], v: [np.zeros([weights.length])] };
  let done = 0;
  return {
    async advance(steps) {
      for (const end = done + steps; done < end; done++) {
        const { rate, eps } = corrected(lr, done + 1);
        state = step(state, grads.ref, np.array(rate), np.array(eps));
        await state.params[0].blockUntilReady();
      }
      await jax.blockUntilReady(state);
    },
    weights: () => state.params[0].ref.data(),
    dispose() {
      tree.dispose([state, grads]);
      step.dispose();
    },
  };
}

/** Takes `batches` in turn. `update` gives the state after one of them, and is compiled. */
export function trainerOf(params, batches, update, lr) {
  const zeros = () => params.map(({ shape }) => np.zeros(shape));
  const step = jax.jit(update);
  let state = { params, m: zeros(), v: zeros() };
  let done = 0;
  return {
    async advance(steps) {
      for (const end = done + steps; done < end; done++) {
        const { rate, eps } = corrected(lr, done + 1);
        state = step(state, tree.ref(batches[done % batches.length]), np.array(rate), np.array(eps));
        // Kernels wait in a queue that gets dearer as it grows. Any one output flushes the whole step's.
        await state.params.at(-1).blockUntilReady();
      }
      await jax.blockUntilReady(state);
    },
    params: () => Promise.all(state.params.map((param) => param.ref.data())),
    dispose() {
      tree.dispose([state, batches]);
      step.dispose();
    },
  };
}

/** ReLU layers under Adam. One output means mean squared error, and more mean cross-entropy. */
export async function mlpTrainer({ sizes, weights, x, y, batch, lr }) {
  const matrix = (values, rows) => np.array(values, { shape: [rows, values.length / rows] });
  const batches = batchesOf({ sizes, x, y, batch }).map(({ x, y }) => ({ x: matrix(x, batch), y: matrix(y, batch) }));
  const params = weights.flatMap(({ weight, bias }) => [matrix(weight, bias.length), np.array(bias)]);
  const trainer = trainerOf(params, batches, update, lr);
  return {
    ...trainer,
    async weights() {
      const values = await trainer.params();
      return weights.map((_, layer) => ({ weight: values[2 * layer], bias: values[2 * layer + 1] }));
    },
  };
}
