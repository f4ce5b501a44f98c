import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { steadiestCell } from "../../www/sweep/best.ts";
import { axis, lossesAlone, runsOf, surfaceScene } from "../support/sweep.js";

let engine;
test.beforeEach(async () => {
  engine = await createEngine({ device: "cpu" });
});
test.afterEach(() => engine.dispose());

const RATES = axis("lr", 1e-4, 0.5, 5, "log");
const MOMENTA = axis("momentum", 0, 0.95, 3);
const BETA1 = axis("betas[0]", 0, 0.99, 3, "near_one");
const adam = { optimizer: "Adam", options: { lr: 0.05, betas: [0.9, 0.999] } };

async function expectSameBits(scene, request, what) {
  const result = await engine.sweep(scene, request);
  expect(result.loss.shape, what).toEqual([request.y?.count ?? 1, request.x.count]);
  const alone = await lossesAlone(engine, scene, runsOf(scene, request, result), request.steps);
  expect([...result.loss.data], what).toEqual(alone);
  return alone;
}

const near = (value, { min }) => [value, (value === min ? 1.1 : 0.9) * value];

test("a cell has the bits of its run made alone, for every number of every optimizer", async () => {
  let swept = 0;
  for (const { name: optimizer, dialects } of (await engine.catalog()).optimizers) {
    for (const { dialect, options: specs } of dialects) {
      const numbers = specs.filter(({ kind }) => kind === "number" || kind === "integer");
      for (const { name, kind, symbols, range, default: defaults, example } of numbers.slice(1)) {
        const values = defaults.length ? defaults : example;
        const tuple = symbols.length > 1;
        const run = { optimizer, dialect, options: { lr: 0.01, ...(tuple && { [name]: values }) } };
        for (const [index, value] of values.entries()) {
          const [from, to] = kind === "integer" ? [range.min, 6] : value ? near(value, range) : [0, 0.2];
          const y = axis(tuple ? `${name}[${index}]` : name, from, to, 3);
          await expectSameBits(surfaceScene(run), { x: RATES, y, steps: 40 }, `${optimizer} ${dialect} ${y.option}`);
          swept++;
        }
      }
    }
  }
  expect(swept).toBeGreaterThan(90);
});

test("and with everything that a run or a surface can add", async () => {
  const heavy = { optimizer: "SGD", options: { lr: 1e-3, dampening: 0.3 } };
  const schedule = (name, options) => ({ schedule: { schedule: name, options } });
  const changes = [
    { step: 13, options: { weight_decay: 0.1 } },
    { step: 45, options: { lr: 0.002, amsgrad: true } },
  ];
  // biome-ignore format: one case to a line
  const cases = [
    [{ ...adam, ...schedule("CosineAnnealingLR", { T_max: 70, eta_min: 1e-5 }) }, BETA1],
    [{ ...adam, ...schedule("OneCycleLR", { max_lr: 0.1, total_steps: 70 }) }, axis("betas[1]", 0.5, 0.99, 3)],
    [{ ...heavy, ...schedule("CyclicLR", { base_lr: 1e-4, max_lr: 1e-3, step_size_up: 9 }) }, MOMENTA],
    [{ ...adam, ...schedule("ReduceLROnPlateau", { patience: 2 }) }, BETA1],
    [{ optimizer: "Rprop", ...schedule("LinearLR", {}) }, undefined],
    [{ ...adam, changes }, BETA1],
    [{ optimizer: "NAdam", options: adam.options, changes: changes.slice(0, 1) }, BETA1],
    [{ ...adam, groups: [{ params: "xy", betas: [0.5, 0.9] }] }, BETA1],
    [{ ...heavy, clip: { value: 20, norm: 25 }, ema: { tau: 0.1, period: 3 } }, MOMENTA],
    [{ optimizer: "Muon", options: { ns_coefficients: [3, -4, 2] }, clip: { value: 2 } }, axis("ns_coefficients[2]", 1.9, 2, 2)],
    [{ ...adam, dialect: "mindspore", start: [0, 1] }, axis("start[1]", -1, 2, 3)],
    [heavy, MOMENTA, { name: "quadratic", noise: { scale: 2 }, bounds: [[-4.5, 1], [-1, 2]] }],
    [adam, BETA1, { formula: "|x| + max(x, y)^2 + sin(x y) + (y if t mod 3 == 1 else floor(x)) + exp(-x^2)" }],
    [heavy, MOMENTA, { formula: "x", start: [1, 1] }],
    [heavy, MOMENTA, { formula: "sqrt(x) + y^2", start: [0.1, 1] }],
    ...[{ dtype: "f64" }, { dtype: "bf16" }, { fused: false }].map((device) => [{ ...adam, device }, BETA1]),
  ];
  const losses = [];
  for (const [run, y, problem] of cases)
    losses.push(...(await expectSameBits(surfaceScene(run, problem), { x: RATES, y, steps: 70 }, JSON.stringify(run))));
  expect(losses).toContain(Infinity);
});

test("and on every surface, across patches, and after momentum has decayed to nothing", async () => {
  const starts = { x: axis("start[0]", -3, 3, 5), y: axis("start[1]", -2, 2, 3), steps: 33 };
  for (const { name } of (await engine.catalog()).surfaces)
    await expectSameBits(surfaceScene({ ...adam, start: [0, 0] }, { name }), starts, name);
  const wide = { x: axis("betas[0]", 0, 0.99, 259), y: axis("lr", 0.01, 0.1, 2), steps: 5 };
  await expectSameBits(surfaceScene(adam), wide, "wide");
  await expectSameBits(surfaceScene(adam), { ...wide, x: wide.y, y: wide.x }, "tall");
  const bowl = surfaceScene({ optimizer: "SGD" }, { formula: "|x| (x > 0) + 0.5 y^2 + 1e30 |y|", start: [1, 0] });
  await expectSameBits(bowl, { x: RATES, y: MOMENTA, steps: 400 }, "subnormal");
  await expectSameBits(surfaceScene(adam), { x: RATES, steps: 0 }, "no steps");
});

test("a host that refuses to compile a sweep's loop gets the same bits", async () => {
  const run = { ...adam, clip: { norm: 3 }, changes: [{ step: 40, options: { weight_decay: 0.01 } }] };
  // No other test has this formula, so its loop has not been compiled already.
  const scene = surfaceScene(run, { formula: "x^2 + 3.25 |y|^3 + sin(x y)^2", noise: { scale: 0.01 } });
  const request = { x: axis("lr", 1e-3, 1e12, 45, "log"), y: BETA1, steps: 150 };
  const { Module } = WebAssembly;
  let refusals = 0;
  WebAssembly.Module = new Proxy(Module, {
    construct() {
      refusals++;
      throw new RangeError("Too large to compile on the main thread");
    },
  });
  try {
    expect(await expectSameBits(scene, request)).toContain(Infinity);
    const { steps, minimum } = await engine.sweep(scene, request);
    // A schedule that never acts still makes each cell an ordinary run.
    const schedule = { schedule: "ReduceLROnPlateau", options: { patience: 1000 } };
    const alone = await engine.sweep({ ...scene, runs: [{ ...run, schedule }] }, request);
    expect(steps.data.some(Number.isFinite)).toBe(true);
    expect([steps, minimum]).toEqual([alone.steps, alone.minimum]);
    expect(refusals).toBeGreaterThan(0);
  } finally {
    WebAssembly.Module = Module;
  }
});

test("steps to converge follow the closed form of descent on a bowl, in lanes and alone", async () => {
  const scene = surfaceScene({ optimizer: "SGD" }, { formula: "5 + x^2 + y^2", start: [3, 4] });
  const request = { x: axis("lr", 0.0011, 1.0511, 8), steps: 1500, tolerance: 0.1 };
  for (const device of [{}, { dtype: "f64" }]) {
    const { x, steps, minimum, minima } = await engine.sweep({ ...scene, device }, request);
    const expected = [...x].map((lr) => Math.ceil(Math.log(0.1 / 25) / Math.log((1 - 2 * lr) ** 2)));
    expect(expected[0]).toBeGreaterThan(1024);
    expect([...steps.data]).toEqual(expected.with(7, Infinity));
    expect([...minimum.data]).toEqual([0, 0, 0, 0, 0, 0, 0, -1]);
    expect(minima).toHaveLength(1);
  }
});

test("the minima found are the published ones, and a run is put at the one that it is nearest", async () => {
  const request = { x: axis("start[0]", -3.3, 3.3, 2), y: axis("start[1]", -2.7, 2.7, 2), steps: 300 };
  const descent = { optimizer: "SGD", options: { lr: 0.005 } };
  for (const { name, minima: published } of (await engine.catalog()).surfaces) {
    const { minima } = await engine.sweep(surfaceScene(descent, { name }), { ...request, steps: 0 });
    for (const [x, y] of published)
      expect(
        Math.min(...minima.slice(0, published.length).map(({ at }) => Math.hypot(at[0] - x, at[1] - y))),
        name,
      ).toBeLessThan(1e-3);
    if (name === "monkey_saddle") expect(minima).toEqual([]);
  }
  const { minima, minimum } = await engine.sweep(surfaceScene(descent, { name: "himmelblau" }), request);
  const quadrants = [...minimum.data].map((index) => minima[index].at.map(Math.sign).join());
  expect(quadrants).toEqual(["-1,-1", "1,-1", "-1,1", "1,1"]);
});

test("a network is swept over one option, and its cells are its runs", async () => {
  const problem = { kind: "network", data: { name: "iris" }, model: { kind: "mlp", hidden: [8] }, batch_size: 16 };
  const scene = { version: 1, problem, runs: [{ optimizer: "SGD" }] };
  const request = { x: axis("lr", 0.01, 1e12, 4, "log"), steps: 30 };
  const losses = await expectSameBits(scene, request);
  expect(losses.map(Number.isFinite)).toEqual([true, expect.anything(), expect.anything(), false]);
});

test("progress rises to the total, and aborting leaves the engine usable", async () => {
  const request = { x: axis("lr", 1e-3, 1, 300, "log"), y: BETA1, steps: 3000 };
  const seen = [];
  const scene = { ...surfaceScene(adam), sweep: request };
  await engine.sweep(scene, undefined, { onProgress: (progress) => seen.push(progress) });
  expect(seen.at(-1)).toEqual({ done: 900, total: 900 });
  expect(seen).toEqual(seen.toSorted((a, b) => a.done - b.done));

  const stop = new AbortController();
  const endless = engine.sweep(
    scene,
    { ...request, steps: 1e7 },
    { signal: stop.signal, onProgress: () => stop.abort() },
  );
  await expect(endless).rejects.toMatchObject({ kind: "AbortError" });
  expect((await engine.sweep(scene, { x: axis("lr", 0.1, 10, 5, "log"), steps: 1 })).x[2]).toBeCloseTo(1, 12);
  expect([...(await engine.sweep(scene, { x: { ...RATES, digits: 2 }, steps: 1 })).x]).toEqual([
    1e-4, 8.4e-4, 0.0071, 0.059, 0.5,
  ]);
});

test("a bad request gets a typed error that names its field", async () => {
  const nesterov = { optimizer: "SGD", options: { momentum: 0.9, nesterov: true } };
  // biome-ignore format: one case to a line
  for (const [request, kind, path, words, run = adam] of [
    [{ x: RATES, y: MOMENTA }, "ValueError", "y.option", "betas[0]"],
    [{ x: axis("amsgrad", 0, 1, 2) }, "ValueError", "x.option", "amsgrad"],
    [{ x: axis("lr", 0, 1, 4, "log") }, "ValueError", "x.from", "zero"],
    [{ x: axis("start[0]", 1, -1, 4, "log") }, "ValueError", "x.to", "zero"],
    [{ x: RATES, y: axis("betas[1]", 0.5, 1, 4) }, "ValueError", "y.to", "[0, 1)"],
    [{ x: axis("lr", -1, 1, 4) }, "ValueError", "x.from", "-1"],
    [{ x: RATES, y: MOMENTA }, "ValueError", "y.from", "nesterov", nesterov],
    [{ x: RATES, y: RATES }, "ValueError", "y.option", "lr"],
    [{ x: { ...RATES, count: 1e9 } }, "LimitError", "x.count", "1,024"],
    [{ x: RATES, steps: 1e9 }, "LimitError", "steps", "10,000,000"],
    [{ x: { ...RATES, count: 0 } }, "ValueError", "x.count", "0"],
    [{ x: { ...RATES, to: NaN } }, "ValueError", "x.to", "NaN"],
    [{ x: { ...RATES, from: "1" } }, "TypeError", "x.from", "number"],
    [{ x: RATES, step: 5 }, "ValueError", "step", "steps"],
    [{ x: RATES, run: 1 }, "ValueError", "run", "[0, 0]"],
    [{ x: axis("lr", 0.1, -1, 1) }, "ValueError", "x.to", "-1"],
    [{}, "ValueError", "x", "required"],
    [undefined, "ValueError", "sweep", "required"],
  ]) {
    const message = expect.stringContaining(words);
    await expect(engine.sweep(surfaceScene(run), request), path).rejects.toMatchObject({ kind, path, message });
  }
});

test("tuning a network takes the bottom of the valley, and not a lucky rate among bad ones", () => {
  expect(steadiestCell([0.9, 0.5, 0.3, 0.4, 2, 0.1, 3])).toBe(2);
  expect(steadiestCell([0.9, 0.5, 0.3, Infinity, 0.1, NaN])).toBe(2);
  expect(steadiestCell([0.9, 0.5, 0.3])).toBe(2);
  expect(steadiestCell([Infinity, 0.7, Infinity])).toBe(1);
  expect(steadiestCell([Infinity, NaN])).toBeUndefined();
});
