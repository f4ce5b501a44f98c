// The rules that do more than one pass over a tensor, as the time of a whole step in a scene. Runs in the page.

import { check, interleaved, timesFor } from "./measure.js";
import { WHOLE_TENSOR_RULES } from "./rules.js";

/** Whole rounds of SOAP's refresh and Sophia's estimate. */
const ROUND = 10;
const PROBLEMS = {
  network: { kind: "network", data: { name: "digits" }, batch_size: 64, model: { kind: "mlp", hidden: [64] } },
  surface: { kind: "surface", name: "booth" },
};

export async function measure(engine, kind) {
  const { optimizers, sam } = await engine.catalog();
  const runOf = (optimizer, options, rest) => {
    const [{ pace }] = optimizers.find(({ name }) => name === optimizer).dialects;
    const lr = pace.kind === "fixed" ? 1 : 0.01 * (pace.in_network ?? pace.factor);
    return { optimizer, options: { lr, ...options }, ...rest };
  };
  // The build that `--against` names may lack some of these.
  const usable = optimizers.filter(({ dialects }) => kind === "surface" || !dialects[0].surface_only);
  const names = usable.map(({ name }) => name).filter((name) => name === "Adam" || WHOLE_TENSOR_RULES.includes(name));
  const variants = [
    ["AdamW with caution", runOf("AdamW", { caution: true })],
    ["Adam with SAM", runOf("Adam", {}, { sam: {} })],
  ];
  const runs = [...names.map((name) => [name, runOf(name)]), ...(sam ? variants : [])];
  const peers = {};
  for (const [name, run] of runs) {
    const experiment = await engine.experiment({ version: 1, problem: PROBLEMS[kind], runs: [run] });
    const loss = async () => (await experiment.report({ tensors: false })).runs[0].loss;
    const first = await loss();
    await experiment.advance(5 * ROUND);
    check((await loss()) < first, `${name} does not lower the loss`);
    peers[name] = (rounds) => experiment.advance(ROUND * rounds);
  }
  const times = await interleaved(peers, { rounds: 9, times: await timesFor(peers, 8) });
  return times.map(({ name, low, median, high, samples }) => {
    const each = (ms) => ms / ROUND;
    return { name, low: each(low), median: each(median), high: each(high), samples: samples.map(each) };
  });
}
