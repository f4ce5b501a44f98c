// What `npm run bench` measures, and the ratios that it reports.

const PEERS = ["plain JavaScript", "jax-js", "TensorFlow.js"];
const FRAME_MS = 1000 / 60;

/** How many times as fast ours is as the fastest of `against`. */
const faster = (work, ours, against) => ({ work, ours: [ours], against, faster: true });
/** How many times as long the slowest of `ours` takes. With none named, that is of all the rest. */
const longer = (work, ours, against) => ({ work, ours, against: [against], faster: false });

const ofFrame = (ms) => `${Math.round((100 * ms) / FRAME_MS)}% of a 60 Hz frame`;

function adam(size, argument, ...more) {
  const kernel = faster(`Adam kernel, ${size}`, "kernel", PEERS);
  const step = faster(`Adam through \`step\`, ${size}`, "public step", ["plain JavaScript"]);
  const ratios = [kernel, ...(argument > 1e3 ? [step] : []), ...more];
  return { title: `Adam, one step of ${size} weights`, module: "adam.js", argument, ratios };
}

function training(sizes, batch) {
  const title = `Training step, ${sizes.join("-")}, batch ${batch}`;
  return {
    title,
    module: "network.js",
    argument: { sizes, batch },
    ratios: [faster(title, "Optiscope", PEERS)],
  };
}

function routing(tokens) {
  const title = `Routing kernel, ${tokens.toLocaleString("en")} tokens`;
  return {
    title,
    module: "routing.js",
    argument: tokens,
    ratios: [longer(title, ["Optiscope"], "a plain copy")],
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
    longer("Adam kernel, 4e6", ["kernel"], "memory limit"),
    longer("Adam through `step`, 4e6", ["public step"], "memory limit"),
  ),
  {
    title: "Each elementwise rule at 1e5 weights, for each megabyte moved",
    module: "rules.js",
    argument: 1e5,
    ratios: [longer("Slowest other rule, per MB moved", undefined, "Adam")],
  },
  { title: "Each whole-tensor rule, a step of 64-64-10 at batch 64", module: "whole-rules.js", argument: "network" },
  { title: "Each whole-tensor rule, a step on a surface", module: "whole-rules.js", argument: "surface" },
  training([784, 128, 10], 64),
  training([2, 16, 16, 1], 32),
  {
    title: "Training step, a transformer of 90,688 parameters, batch 16, context 32",
    module: "transformer.js",
    ratios: [
      faster("Training step, transformer", "Optiscope", PEERS),
      longer("The same", ["Optiscope"], "PyTorch"),
      longer("The same", ["Optiscope"], "the product's peak"),
      faster("The same, with `deterministic` off", "deterministic off", ["Optiscope"]),
    ],
  },
  {
    title: "The same transformer, with other rules",
    module: "transformer.js",
    argument: "AdamW",
    ratios: ["Muon", "SOAP"].map((name) => longer(`The transformer with ${name}`, [name], "AdamW")),
  },
  ...["runs", "seeds"].map((compared) => ({
    title: `Two ${compared} of that transformer, 200 steps in the element`,
    module: "cores.js",
    argument: compared,
    ratios: [faster(`Two ${compared}, on every core`, "every core", ["one core"])],
  })),
  {
    title: "Adam sweep, 256 × 256 runs of 200 steps on Rosenbrock",
    module: "sweep.js",
    ratios: [
      faster("Adam sweep, 256 × 256 × 200", "Optiscope", ["JavaScript, run by run"]),
      faster("The same, against overlapped runs", "Optiscope", ["JavaScript, step by step"]),
      longer("The same, typed as a formula", ["typed formula"], "Optiscope"),
    ],
  },
  routing(16_384),
  routing(163_840),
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
