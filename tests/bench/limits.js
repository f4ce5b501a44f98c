// `npm run bench:limits`: what a refusal costs just past each limit, and how cost grows below them.
// Each measurement has a wasm instance of its own, whose memory never shrinks. Times are CPU times.

import { race, refusal, train } from "../support/drive.js";
import { isolated } from "../support/isolated.js";
import { bowl, examples, LIMITS, many, network, tensor, typed } from "../support/limits.js";

const ROUNDS = 5;
/** For ten times the size. Work that grew with the square would take a hundred times as long. */
const MOST_GROWTH = 20;

const steps = (scene, count) => (engine) => race(engine, scene, count);
const call =
  (method, ...args) =>
  (engine) =>
    engine[method](...args);
const csv = (rows, columns) =>
  many(rows + 1, (row) => many(columns, (at) => (row ? (row * at) % 997 : `c${at}`))).join("\n");
const ADAM = { optimizer: "Adam" };

/** Each has a usual size, and prepares its work for any size. */
const GROWING = {
  Parameters: [
    1e5,
    (size) => steps(network(examples(32, 98), { kind: "mlp", hidden: [size / 100] }, { runs: [ADAM] }), 5),
  ],
  Runs: [3, (size) => steps(bowl(Array(size).fill(ADAM)), 5000)],
  Steps: [1e4, (size) => steps(bowl([ADAM]), size)],
  Tensors: [
    400,
    (size) => {
      const params = Object.fromEntries(many(size, (index) => [`layers.${index}.weight`, tensor([16, 16])]));
      return (engine) => train(engine, { ...ADAM, params }, Array(5).fill(params));
    },
  ],
  Experts: [25, (experts) => steps(network({ name: "moons" }, { kind: "moe", experts, hidden: [16] }), 10)],
  "Characters in a formula": [100, (size) => steps(typed(many(size / 10, (at) => `sin(${at}xy)`).join("+")), 5000)],
  "Levels in a formula": [6, (size) => steps(typed(`${"sin(x+y*".repeat(size)}x${")".repeat(size)}`), 5000)],
  "Cells in a sweep": [
    65_536,
    (size) => {
      const axis = (option) => ({ option, from: 0, to: 0.01, count: Math.round(Math.sqrt(size)) });
      return call("sweep", bowl(), { x: axis("lr"), y: axis("momentum"), steps: 100 });
    },
  ],
  "Rows in a table": [1e4, (size) => trainedOn(csv(size, 20))],
  "Columns in a table": [400, (size) => trainedOn(csv(100, size))],
  // Narrow rows. A result of tens of MB comes in fresh pages, which doubles the cost of every slot at one stroke.
  "Routing slots": [131_072, (size) => call("moeInitRoutingV2", { x: tensor([size / 8, 4]), expert_idx: ids(size) })],
  "Pasted numbers": [
    131_072,
    (size) => call("readRouting", JSON.stringify(many(size / 8, (row) => many(8, (at) => (row + at) % 64)))),
  ],
  "Characters in a link": [
    6000,
    (size) => {
      const scene = network({ ...examples(2, 1), x: many(2, () => many(size / 23, Math.random)) }, { kind: "linear" });
      return async (engine) => engine.fromLink(await engine.toLink(scene));
    },
  ],
};

const ids = (size) => ({
  data: Int32Array.from({ length: size }, (_, slot) => (slot * 37) % 64),
  shape: [size / 8, 8],
});

const trainedOn = (text) => async (engine) => {
  const { columns } = await engine.readTable(text);
  await race(engine, network({ columns, target: "c1", task: "regress" }, { kind: "linear" }), 1);
};

/** The least time of some rounds, and the memory that the first one added. */
async function cost(work, rounds) {
  const { engine, megabytes } = await isolated();
  const [before, times, sizes] = [megabytes(), [], []];
  while (times.length < rounds) {
    const began = process.cpuUsage();
    await work(engine);
    const { user, system } = process.cpuUsage(began);
    times.push((user + system) / 1000);
    sizes.push(megabytes() - before);
  }
  await engine.dispose();
  return { ms: Math.min(...times), mb: sizes[0] };
}

const digits = (value) => Number(value.toPrecision(2));
const misses = [];

const refusals = {};
for (const { what, most, call } of LIMITS) {
  const [method, ...args] = call(most + 1);
  const { ms, mb } = await cost(async (engine) => {
    if ((await refusal(engine[method](...args))).kind !== "LimitError") misses.push(`${what} is not refused`);
  }, 1);
  if (ms > 1000) misses.push(`${what} takes over a second to refuse`);
  refusals[what] = { ms: digits(ms), MB: digits(mb) };
}
console.table(refusals);

const growth = {};
for (const [what, [size, prepare]] of Object.entries(GROWING)) {
  const [usual, tenfold] = [await cost(prepare(size), ROUNDS), await cost(prepare(10 * size), ROUNDS)];
  // Memory comes in pages of 64 KiB.
  const [time, memory] = [tenfold.ms / usual.ms, Math.max(tenfold.mb, 0.066) / Math.max(usual.mb, 0.066)];
  if (Math.max(time, memory) > MOST_GROWTH) misses.push(`${what} grow faster than linearly`);
  growth[what] = {
    size,
    ms: digits(usual.ms),
    MB: digits(usual.mb),
    "× time": digits(time),
    "× memory": digits(memory),
  };
}
console.table(growth);

if (misses.length) throw new Error(misses.join("\n"));
