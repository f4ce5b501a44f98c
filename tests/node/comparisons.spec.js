// Seeds, a run's own problem, the results table, and sweeps by path. Each is held to plain scenes.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";

const IRIS = { kind: "network", data: { name: "iris" }, model: { kind: "mlp", hidden: [8] }, batch_size: 16 };
const NOISY = { kind: "surface", name: "quadratic", noise: { scale: 0.5 } };
const ADAM = { optimizer: "Adam", options: { lr: 0.02 } };
const SGD = { optimizer: "SGD", options: { lr: 0.03 } };
const sceneOf = (problem, runs, rest) => ({ version: 1, steps: 12, problem, runs, ...rest });
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

let engine;
test.beforeAll(async () => {
  engine = await createEngine({ device: "cpu" });
});

async function atEnd(scene, read = (experiment) => experiment.report()) {
  const experiment = await engine.experiment(scene);
  await experiment.advance(scene.steps);
  return read(experiment).finally(() => experiment.dispose());
}
const alone = async (problem, run, rest) => (await atEnd(sceneOf(problem, [run], rest))).runs[0];
const resultsOf = (scene) => atEnd(scene, (experiment) => experiment.results());
const refusal = (promise) =>
  promise.then(
    () => "accepted",
    ({ name, path, message }) => ({ name, path, message }),
  );

for (const problem of [IRIS, NOISY]) {
  test(`each seed of a ${problem.kind} is the same scene with that seed, also after a rewind`, async () => {
    const runs = [ADAM, { ...SGD, problem: problem === IRIS ? { batch_size: 5 } : { noise: { scale: 2 } } }];
    const report = await atEnd(sceneOf(problem, runs, { seed: 7, seeds: 3, steps: 40 }), async (experiment) => {
      await experiment.seek(12);
      return experiment.report();
    });
    expect(report.runs).toHaveLength(2);
    for (const [index, { seeds, ...first }] of report.runs.entries()) {
      const plain = [];
      for (const seed of [7, 8, 9]) plain.push({ seed, ...(await alone(problem, runs[index], { seed })) });
      expect({ seed: 7, ...first }).toEqual(plain[0]);
      expect(seeds).toEqual(plain.map(({ seed, status, loss, metrics }) => ({ seed, status, loss, metrics })));
      expect(new Set(seeds.map(({ loss }) => loss)).size).toBe(3);
    }
  });
}

test("a run's own problem is merged over the scene's", async () => {
  const cases = [
    [{ batch_size: 4 }, { ...IRIS, batch_size: 4 }],
    [{ model: { hidden: [3, 5] } }, { ...IRIS, model: { kind: "mlp", hidden: [3, 5] } }],
    [{ model: { kind: "logistic", hidden: null } }, { ...IRIS, model: { kind: "logistic" } }],
    [{ model: { kind: "moe", balance: "bias" } }, { ...IRIS, model: { kind: "moe", hidden: [8], balance: "bias" } }],
    [{ data: { name: "wine" } }, { ...IRIS, data: { name: "wine" } }],
    [undefined, IRIS],
  ];
  const together = cases.map(([problem]) => ({ ...ADAM, problem }));
  const { runs } = await atEnd(sceneOf(IRIS, together));
  for (const [index, [, whole]] of cases.entries()) expect(runs[index]).toEqual(await alone(whole, ADAM));
});

test("mistakes are named, and seeds that cannot fit are refused with their size", async () => {
  const open = (runs, rest, problem = IRIS) => refusal(engine.experiment(sceneOf(problem, runs, rest)));
  const own = (problem) => open([ADAM, { ...SGD, problem }]);
  expect(await own({ batch_size: 0 })).toMatchObject({ name: "ValueError", path: "runs[1].problem.batch_size" });
  expect(await own({ model: { hiden: [2] } })).toMatchObject({ path: "runs[1].problem.model.hiden" });
  expect(await own({ kind: "surface" })).toMatchObject({ name: "ValueError", path: "runs[1].problem.kind" });
  expect(await own(4)).toMatchObject({ name: "TypeError", path: "runs[1].problem" });
  expect(await open([ADAM], { seeds: 0 })).toMatchObject({ name: "ValueError", path: "seeds" });
  expect(await open([ADAM], { seeds: 2, seed: 2 ** 32 - 1 })).toMatchObject({ name: "ValueError", path: "seeds" });
  const wide = { ...IRIS, model: { hidden: [1000, 1000] } };
  const tooMany = await open([ADAM, SGD], { seeds: 100 }, wide);
  expect(tooMany).toMatchObject({ name: "LimitError", path: "seeds" });
  expect(tooMany.message).toMatch(/2 runs × 100 seeds need [\d,]{13,} bytes/);
});

test("a script has one problem", async () => {
  const script = (problem, runs) => engine.exportScript(sceneOf(problem, runs), { framework: "torch" });
  const small = [ADAM, SGD].map((run) => ({ ...run, problem: { batch_size: 4 } }));
  expect(await script(IRIS, small)).toBe(await script({ ...IRIS, batch_size: 4 }, [ADAM, SGD]));
  expect(await refusal(script(IRIS, [ADAM, small[1]]))).toMatchObject({ path: "runs[1].problem" });
});

test("the results give the spread, the steps to a target, and the state's size", async () => {
  // Without noise, descent on x² + y² from (1, 0) has the loss (1 − 2·lr)^(2·step).
  const bowl = { kind: "surface", formula: "x^2 + y^2", start: [1, 0] };
  const descents = [0.25, 0.01].map((lr) => ({ optimizer: "SGD", options: { lr } }));
  const plain = await resultsOf(sceneOf(bowl, [...descents, ADAM], { target_loss: 0.001 }));
  expect(plain.runs.map(({ to_target }) => to_target.steps.median)).toEqual([5, Infinity, Infinity]);
  expect(plain.runs.map(({ state_bytes }) => state_bytes)).toEqual([0, 0, 2 * 2 * 4]);
  expect(plain.runs[0]).toMatchObject({ loss: { median: 0.5 ** 24 }, separated: [false, false, false] });

  const runs = [ADAM, { ...ADAM, sam: { rho: 0.01 }, problem: { batch_size: 8 } }, { optimizer: "Sophia" }];
  const scene = sceneOf(IRIS, runs, { seeds: 3, steps: 30, target_loss: 0.6 });
  const [{ runs: reports }, results] = [await atEnd(scene), await resultsOf(scene)];
  const losses = reports[1].seeds.map(({ metrics }) => metrics.test_loss);
  const [low, high] = [Math.min(...losses), Math.max(...losses)];
  expect(results.runs[1].loss).toEqual({ median: median(losses), low, high });
  expect(results.runs[0].state_bytes).toBe(2 * 4 * (5 * 8 + 9 * 3));
  const { steps, examples, gradients } = results.runs[1].to_target;
  expect([examples.median, gradients.median]).toEqual([8 * steps.median, 2 * steps.median]);
  const then = await alone(IRIS, runs[1], { seeds: 3, steps: steps.low });
  expect(Math.min(...then.seeds.map(({ metrics }) => metrics.test_loss))).toBeLessThan(0.6);

  // Sophia estimates the curvature in every tenth update.
  const sophia = { optimizer: "Sophia", options: { lr: 0.003 } };
  const [{ to_target: far }] = (await resultsOf(sceneOf(IRIS, [sophia], { steps: 30 }))).runs;
  expect(far).toBe(null);
  const target_loss = (await alone(IRIS, sophia, { steps: 24 })).metrics.test_loss + 1e-6;
  const [{ to_target: spent }] = (await resultsOf(sceneOf(IRIS, [sophia], { steps: 30, target_loss }))).runs;
  expect([spent.steps.median, spent.gradients.median]).toEqual([24, 26]);
});

test("seeds separate two runs by a paired t-test", async () => {
  const rates = [0.03, 0.03, 0.0301, 0.002, 1e3];
  const runs = rates.map((lr) => ({ optimizer: "SGD", options: { lr } }));
  const scene = sceneOf(NOISY, runs, { seeds: 3, steps: 60 });
  const [report, results] = [await atEnd(scene), await resultsOf(scene)];
  const logs = report.runs.map(({ seeds }) => seeds.map(({ loss }) => Math.log(loss)));
  for (const other of [2, 3]) {
    const gaps = logs[0].map((log, seed) => log - logs[other][seed]);
    const mean = (gaps[0] + gaps[1] + gaps[2]) / 3;
    const t = mean / Math.sqrt(gaps.reduce((sum, gap) => sum + (gap - mean) ** 2, 0) / 6);
    // With two degrees of freedom, the tails of Student's t have a closed form.
    const p = 1 - Math.abs(t) / Math.sqrt(2 + t * t);
    expect(results.runs[0].p_value[other]).toBeCloseTo(p, 9);
    expect(results.runs[0].separated[other]).toBe(p < 0.05);
  }
  expect(results.runs[0].separated).toEqual([false, false, results.runs[2].separated[0], true, true]);
  expect(results.runs[4]).toMatchObject({ diverged: 3, loss: { median: Infinity } });
});

test("a lesson checks the results' figures", async () => {
  const runs = [0.03, 1e3].map((lr) => ({ optimizer: "SGD", options: { lr } }));
  const scene = sceneOf(NOISY, runs, { seeds: 3 });
  const near = median((await atEnd(scene)).runs[0].seeds.map(({ loss }) => loss));
  const values = {
    middle: { read: "results.loss.median" },
    apart: { read: "results.separated[1]" },
    failures: { read: "results.diverged", run: 1 },
  };
  const checks = Object.entries({ middle: near, apart: 1, failures: 3 }).map(([value, near]) => ({
    value,
    near,
    within: 0,
  }));
  const steps = [{ title: "Seeds", scene, values, checks }];
  const verdicts = await engine.checkLesson({ lesson: 1, id: "seeds", title: "Seeds", steps });
  expect(verdicts.map(({ holds }) => holds)).toEqual([true, true, true]);
});

const axis = (option, from, to, count = 2, scale) => ({ option, from, to, count, scale });

test("a network is swept over any two numbers, and its cells are its runs", async () => {
  const warm = (steps) => ({ schedule: "cosine", options: { num_warmup_steps: steps } });
  const lr = (value) => ({ ...ADAM, options: { lr: value } });
  const deep = { ...IRIS, model: { hidden: [4, 6] } };
  const cases = [
    ["problem.batch_size", [3, 5, 10], (size) => ({ problem: { batch_size: size } })],
    ["problem.model.hidden", [3, 5, 10], (width) => ({ problem: { model: { hidden: [width, width] } } })],
    ["problem.model.hidden[1]", [3, 5, 10], (width) => ({ problem: { model: { hidden: [4, width] } } })],
    ["schedule.options.num_warmup_steps", [3, 5, 10], (steps) => ({ schedule: warm(steps) })],
    ["clip.norm", [3, 3 * Math.sqrt(10 / 3), 10], (norm) => ({ clip: { norm } })],
  ];
  for (const [option, values, own] of cases) {
    const scene = sceneOf(deep, [{ ...ADAM, schedule: warm(1) }]);
    const swept = await engine.sweep(scene, { x: axis("options.lr", 0.01, 0.1), y: axis(option, 3, 10, 3, "log") });
    expect([...swept.y]).toEqual(values.map((value) => expect.closeTo(value, 9)));
    expect(swept.test_loss.shape).toEqual([3, 2]);
    const run = await alone(deep, { ...lr(0.1), schedule: warm(1), ...own(swept.y[1]) });
    expect([swept.loss.data[3], swept.test_loss.data[3]]).toEqual([run.loss, run.metrics.test_loss].map(Math.fround));
  }

  const scene = sceneOf(IRIS, [{ ...ADAM, schedule: warm(1) }], { seeds: 3 });
  const even = await engine.sweep(scene, { x: axis("problem.batch_size", 8, 32), examples: 100 });
  for (const [cell, [batch_size, steps]] of [
    [8, 13],
    [32, 4],
  ].entries()) {
    const { seeds } = await alone({ ...IRIS, batch_size }, scene.runs[0], { steps, seeds: 3 });
    expect(even.test_loss.data[cell]).toBe(Math.fround(median(seeds.map(({ metrics }) => metrics.test_loss))));
  }
});

test("a transformer takes seeds, settings of its own and sweeps", async () => {
  const model = {
    kind: "transformer",
    hidden_size: 8,
    intermediate_size: 8,
    num_hidden_layers: 1,
    num_attention_heads: 2,
  };
  const problem = {
    kind: "network",
    data: { text: "to be or not to be ".repeat(9) },
    context: 4,
    batch_size: 2,
    model,
  };
  const own = { ...ADAM, problem: { model: { qk_norm: true, hidden_size: 12 } } };
  const { runs } = await atEnd(sceneOf(problem, [ADAM, own], { seeds: 2 }));
  const plain = await alone({ ...problem, model: { ...model, ...own.problem.model } }, ADAM, { seed: 1 });
  expect(runs[1].seeds[1].metrics).toEqual(plain.metrics);
  const widths = (to, count) => ({ x: axis("problem.model.hidden_size", 8, to, count) });
  const swept = await engine.sweep(sceneOf(problem, [own], { seed: 1 }), widths(16, 3));
  expect(swept.test_loss.data[1]).toBe(Math.fround(plain.metrics.test_loss));
  // The width 11 does not divide into heads.
  expect(await refusal(engine.sweep(sceneOf(problem, [own]), widths(16, 4)))).toMatchObject({ path: "x.count" });
  const rounded = { x: { ...widths(16, 4).x, multiple: 4 }, steps: 0 };
  expect([...(await engine.sweep(sceneOf(problem, [own]), rounded)).x]).toEqual([8, 12, 12, 16]);
});

test("a surface's sweep takes the median of its seeds, and paths too", async () => {
  const scene = sceneOf(NOISY, [SGD], { seeds: 3 });
  for (const [x, own] of [
    [axis("lr", 0.01, 0.02), { options: { lr: 0.02 } }],
    [axis("problem.noise.scale", 1, 3), { problem: { noise: { scale: 3 } } }],
  ]) {
    const { seeds } = await alone(NOISY, { ...SGD, ...own }, { seeds: 3 });
    expect((await engine.sweep(scene, { x })).loss.data[1]).toBe(median(seeds.map(({ loss }) => loss)));
  }
});

test("a sweep's bad path or oversized cell is refused before any run", async () => {
  const sweep = (x, rest) => refusal(engine.sweep(sceneOf(IRIS, [ADAM]), { x, ...rest }));
  for (const option of [
    "problem.batchsize",
    "problem.shuffle",
    "problem.model.hidden[3]",
    "problem",
    "label",
    "a..b",
    "groups[0].lr",
  ])
    expect(await sweep(axis(option, 1, 2)), option).toMatchObject({ name: "ValueError", path: "x.option" });
  expect(await sweep(axis("problem.batch_size", 0, 8))).toMatchObject({ name: "ValueError", path: "x.from" });
  expect(await sweep(axis("problem.model.hidden", 8, 1e7))).toMatchObject({ name: "LimitError", path: "x.to" });
  expect(await sweep(axis("lr", 1, 2), { steps: 1, examples: 1 })).toMatchObject({ path: "examples" });
});
