// One Adam step: our kernel and our public `step`, against the peers and the memory limit. Runs in the page.

import { bareEngine, check, interleaved, timesFor, weightsAndGradient } from "./measure.js";
import { adamStepper as jaxStepper } from "./peers/jax.js";
import { adamStepper as plainStepper } from "./peers/plain.js";
import { adamStepper as tfjsStepper } from "./peers/tfjs.js";

const [LR, STEPS_CHECKED] = [1e-3, 5];

export async function measure(engine, length) {
  const [weights, gradient] = weightsAndGradient(length);
  const config = { optimizer: "Adam", options: { lr: LR }, params: { w: weights } };
  const [bare, adam] = [await bareEngine(), await engine.optimizer(config)];
  const [kernel, limit] = [bare.residentUpdate(config, { w: gradient }), bare.residentTraffic(length)];
  const steppers = {
    "plain JavaScript": plainStepper(weights, gradient, LR),
    "jax-js": jaxStepper(weights, gradient, LR),
    "TensorFlow.js": tfjsStepper(weights, gradient, LR),
    "public step": {
      async advance(steps) {
        for (let step = 0; step < steps; step++) await adam.step({ w: gradient });
      },
      weights: async () => (await adam.read()).params.w.data,
      dispose: () => adam.dispose(),
    },
  };

  kernel.run(STEPS_CHECKED - 1);
  const ours = kernel.weights();
  for (const [name, stepper] of Object.entries(steppers)) {
    await stepper.advance(STEPS_CHECKED);
    const agrees = (await stepper.weights()).every((value, at) => Math.abs(value - ours[at]) <= 1e-5);
    check(agrees, `${name} and the kernel disagree`);
  }

  // `step` cannot do without such a copy, since wasm reads only its own memory.
  const copy = new Float32Array(length);
  const peers = {
    ...Object.fromEntries(Object.entries(steppers).map(([name, it]) => [name, it.advance])),
    kernel: (steps) => kernel.run(steps),
    "memory limit": (steps) => limit.run(steps),
    "a copy of the gradient": (steps) => {
      for (let step = 0; step < steps; step++) copy.set(gradient);
    },
  };
  const times = await interleaved(peers, { rounds: 21, times: await timesFor(peers, 15) });
  for (const stepper of Object.values(steppers)) await stepper.dispose();
  return times;
}
