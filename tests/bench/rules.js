// Every elementwise rule's kernel, as time for each megabyte that it must read and write. Runs in the page.

import { createEngine } from "../../dist/index.js";
import { bareEngine, check, interleaved, timesFor, weightsAndGradient } from "./measure.js";

const [STEPS_CHECKED, WEIGHTS_CHECKED] = [5, 64];

/** They need sums, products or a problem, so whole-rules.js times them. */
export const WHOLE_TENSOR_RULES = ["Muon", "Adafactor", "LAMB", "Shampoo", "SOAP", "Sophia", "Prodigy", "Newton"];

/** SGD is two kernels. */
function recipesOf({ optimizers }) {
  const each = optimizers
    .filter(({ name }) => !WHOLE_TENSOR_RULES.includes(name))
    .flatMap(({ name, dialects }) =>
      dialects.map(({ dialect }, at) => [
        at ? `${name} (${dialect})` : name,
        { optimizer: name, dialect, options: { lr: 1e-3 } },
      ]),
    );
  return [...each, ["SGD with momentum", { optimizer: "SGD", options: { lr: 1e-3, momentum: 0.9 } }]];
}

export async function measure(engine, length) {
  const [weights, gradient] = weightsAndGradient(length);
  const [bare, precise] = [await bareEngine(), await createEngine({ device: "cpu", dtype: "f64" })];
  const kernels = new Map();
  for (const [name, recipe] of recipesOf(await engine.catalog())) {
    const kernel = bare.residentUpdate({ ...recipe, params: { w: weights } }, { w: gradient });
    kernel.run(STEPS_CHECKED - 1);
    const reference = await precise.optimizer({ ...recipe, params: { w: weights.slice(0, WEIGHTS_CHECKED) } });
    for (let step = 0; step < STEPS_CHECKED; step++) await reference.step({ w: gradient.slice(0, WEIGHTS_CHECKED) });
    const [ours, { data }] = [kernel.weights(), (await reference.read()).params.w];
    check(
      data.every((value, at) => Math.abs(value - ours[at]) <= 1e-5),
      `${name} disagrees with its f64 form`,
    );
    kernels.set(name, kernel);
  }
  await precise.dispose();

  const peers = Object.fromEntries([...kernels].map(([name, kernel]) => [name, (steps) => kernel.run(steps)]));
  const times = await interleaved(peers, { rounds: 15, times: await timesFor(peers, 8) });
  return times.map(({ name, low, median, high, samples }) => {
    const scaled = (ms) => (ms * 1e6) / kernels.get(name).bytes();
    return { name, low: scaled(low), median: scaled(median), high: scaled(high), samples: samples.map(scaled) };
  });
}
