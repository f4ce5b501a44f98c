// What `npm run bench` measures, and the ratios that it is held to.

const PEERS = ["plain JavaScript", "jax-js", "TensorFlow.js"];
const FRAME_MS = 1000 / 60;

/** Ours is at least so many times as fast as the fastest of `against`. */
const faster = (work, ours, against, must, aim) => ({ work, ours: [ours], against, must, aim, faster: true });
/** The slowest of `ours` takes at most so many times as long. With none named, that is of all the rest. */
const within = (work, ours, against, must, aim) => ({ work, ours, against: [against], must, aim, faster: false });

const ofFrame = (ms) => `${Math.round((100 * ms) / FRAME_MS)}% of a 60 Hz frame`;

function adam(size, argument, ...more) {
  const kernel = faster(`Adam kernel, ${size}`, "kernel", PEERS, 3.5, 6);
  const step = faster(`Adam through \`step\`, ${size}`, "public step", ["plain JavaScript"], 3, 5);
  const targets = [kernel, ...(argument > 1e3 ? [step] : []), ...more];
  return { title: `Adam, one step of ${size} weights`, module: "adam.js", argument, targets };
}

function training(sizes, batch, must, aim) {
  const title = `Training step, ${sizes.join("-")}, batch ${batch}`;
  return {
    title,
    module: "network.js",
    argument: { sizes, batch },
    targets: [faster(title, "Optiscope", PEERS, must, aim)],
  };
}

function routing(tokens, must, aim) {
  const title = `Routing kernel, ${tokens.toLocaleString("en")} tokens`;
  return {
    title,
    module: "routing.js",
    argument: tokens,
    targets: [within(title, ["Optiscope"], "a plain copy", must, aim)],
  };
}

/**
 * Each module exports `measure(engine, argument)`, which runs in the page and gives each peer's times.
 * One that is `driven` exports `drive(browser, origin)` instead, which runs in Node and gives a table of its own.
 */
export const BENCHMARKS = [
  adam("1e3", 1e3),
  adam("1e5", 1e5),
  adam(
    "4e6",
    4e6,
    within("Adam kernel, 4e6", ["kernel"], "memory limit", 1.5, 1.1),
    within("Adam through `step`, 4e6", ["public step"], "memory limit", 1.4, 1.2),
  ),
  {
    title: "Each elementwise rule at 1e5 weights, for each megabyte moved",
    module: "rules.js",
    argument: 1e5,
    targets: [within("Slowest other rule, per MB moved", undefined, "Adam", 2, 1.2)],
  },
  { title: "Each whole-tensor rule, a step of 64-64-10 at batch 64", module: "whole-rules.js", argument: "network" },
  { title: "Each whole-tensor rule, a step on a surface", module: "whole-rules.js", argument: "surface" },
  training([784, 128, 10], 64, 1.7, 3),
  training([2, 16, 16, 1], 32, 60, 150),
  {
    title: "Training step, a transformer of 90,688 parameters, batch 16, context 32",
    module: "transformer.js",
    targets: [
      faster("Training step, transformer", "Optiscope", PEERS, 2, 4),
      within("The same", ["Optiscope"], "PyTorch", 1.5, 1),
      within("The same", ["Optiscope"], "the product's peak", 2, 1),
      faster("The same, with `deterministic` off", "deterministic off", ["Optiscope"], 1, 1.2),
    ],
  },
  {
    title: "The same transformer, with other rules",
    module: "transformer.js",
    argument: "AdamW",
    targets: ["Muon", "SOAP"].map((name) => within(`The transformer with ${name}`, [name], "AdamW", 1.5, 1.2)),
  },
  ...["runs", "seeds"].map((compared) => ({
    title: `Two ${compared} of that transformer, 200 steps in the element`,
    module: "cores.js",
    argument: compared,
    targets: [faster(`Two ${compared}, on every core`, "every core", ["one core"], 1.6, 1.9)],
  })),
  {
    title: "Adam sweep, 256 × 256 runs of 200 steps on Rosenbrock",
    module: "sweep.js",
    targets: [
      faster("Adam sweep, 256 × 256 × 200", "Optiscope", ["JavaScript, run by run"], 4, 8),
      faster("The same, against overlapped runs", "Optiscope", ["JavaScript, step by step"], 4.5, 8),
      within("The same, typed as a formula", ["typed formula"], "Optiscope", 1.5, 1.1),
    ],
  },
  routing(16_384, 1.3, 1.1),
  routing(163_840, 1.3, 1.1),
  { title: "A lesson's step, to its last picture and its numbers", module: "lessons.js" },
  { title: "A slider move: 8 runs on Rosenbrock, 1,000 steps", module: "slider.js", remark: ofFrame },
  {
    title: "A frame of the routing pictures, 16,384 tokens",
    module: "routing-view.js",
    argument: 16_384,
    remark: ofFrame,
  },
  { title: "The site's views while they play, at 1440 × 900", module: "playing.js", driven: true },
];
