// A recipe's `source`, wherever a recipe can stand.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { everyRecipe, race, standsAlone, surfaceScene, train } from "../support/drive.js";
import { axis, lossesAlone, runsOf } from "../support/sweep.js";

let engine;
test.beforeEach(async () => {
  engine = await createEngine({ device: "cpu" });
});
test.afterEach(() => engine.dispose());

const HEAVY_BALL = "def step(p, g, s, t, lr=0.25, beta=0.5):\n    s.b = beta * s.b + g\n    return p - lr * s.b\n";
const bowl = { formula: "0.1*x^2 + 2*y^2", start: [-5, -2] };
const valuesOf = (tensors) => Object.fromEntries(Object.entries(tensors).map(([name, { data }]) => [name, [...data]]));

test("a built-in rule's text, given back as a source, reports the same", async () => {
  const params = { w: [[1, -2, 0.5]], "norm.gamma": [[0.3, 0.7]] };
  const gradients = [1, 1.7, -0.4, 2.2, 1.1, -0.3, 1.9].map((k) => ({ w: [[k, 2, -k]], "norm.gamma": [[k * k, -1]] }));
  for (const recipe of everyRecipe(await engine.catalog()).filter(standsAlone)) {
    const { optimizer, dialect, options } = recipe;
    const what = JSON.stringify(recipe);
    // The text knows its dialect.
    const own = { source: await engine.ruleSource({ optimizer, dialect }), options };
    const [expected, found] = await Promise.all([recipe, own].map((it) => train(engine, { ...it, params }, gradients)));
    expect(found, what).toEqual(expected);
    const { runs } = await race(engine, surfaceScene(bowl, [recipe, { ...own, optimizer, dialect }]), 12);
    expect(runs[1], what).toEqual(runs[0]);
  }
});

test("ruleSource refuses what names no built-in rule", async () => {
  await expect(engine.ruleSource({ optimizer: "adam" })).rejects.toMatchObject({ path: "optimizer" });
  await expect(engine.ruleSource({ optimizer: "Lion", dialect: "mindspore" })).rejects.toMatchObject({
    path: "dialect",
  });
  await expect(engine.ruleSource({ source: HEAVY_BALL })).rejects.toMatchObject({ path: "source" });
});

test("a group with a rule of its own starts from that rule's defaults", async () => {
  const config = {
    optimizer: "SGD",
    options: { lr: 1 },
    groups: [
      { params: "own", source: HEAVY_BALL, beta: 0.25 },
      { params: "lion", optimizer: "Lion", lr: 0.125 },
    ],
    params: { own: [8], lion: [8], rest: [8] },
  };
  const { params, state } = await train(engine, config, Array(2).fill({ own: [2], lion: [2], rest: [2] }));
  expect(valuesOf(params)).toEqual({ own: [8 - 0.25 * (2 + 2.5)], lion: [7.75], rest: [4] });
  expect(Object.values(state).map(Object.keys)).toEqual([["b"], ["exp_avg"], []]);
});

test("beside a source, a built-in rule's name is only a name", async () => {
  const runs = ["Muon", "SGD", undefined].map((optimizer) => ({ optimizer, source: HEAVY_BALL }));
  const report = await race(engine, surfaceScene(bowl, runs), 5);
  expect(report.runs.map(({ label }) => label)).toEqual(["Muon", "SGD", "Custom"]);
  const [builtIn] = (
    await race(engine, surfaceScene(bowl, [{ optimizer: "SGD", options: { lr: 0.25, momentum: 0.5 } }]), 5)
  ).runs;
  for (const run of report.runs) expect(run.params).toEqual(builtIn.params);
});

test("a sweep over a source's options has the bits of each run made alone", async () => {
  const scene = surfaceScene(bowl, [{ source: HEAVY_BALL }]);
  const request = { x: axis("lr", 0.01, 0.9, 4), y: axis("beta", 0, 0.9, 3), steps: 30 };
  const result = await engine.sweep(scene, request);
  expect([...result.loss.data]).toEqual(await lossesAlone(engine, scene, runsOf(scene, request, result), 30));
  expect(new Set(result.loss.data).size).toBeGreaterThan(9);
});

test("a link keeps a source as it was typed", async () => {
  const source = `\ufeff# η, 学习率\r\n${HEAVY_BALL.replaceAll("\n    ", "\r\n\t").trimEnd()}`;
  const scene = surfaceScene(bowl, [{ source }, { source: HEAVY_BALL }]);
  const opened = await engine.fromLink(await engine.toLink(scene));
  expect(opened).toEqual(scene);
  const { runs } = await race(engine, opened, 5);
  expect(runs[0]).toEqual(runs[1]);
});

test("a fault in a source has its path, line and column", async () => {
  const declared = HEAVY_BALL.replace("\n", '\n    """beta {slider lgo 0 1}"""\n');
  for (const [run, path, line, column] of [
    [{ source: HEAVY_BALL.replace("beta * s", "bta * s") }, "runs[0].source", 2, 11],
    [{ source: declared }, "runs[0].source", 2, 14],
    [{ optimizer: "SGD", groups: [{ params: "xy", source: declared }] }, "runs[0].groups[0].source", 2, 14],
  ]) {
    const refused = expect(engine.toLink(surfaceScene(bowl, [run]))).rejects;
    await refused.toMatchObject({ kind: "ValueError", path, line, column });
  }
});

test("state and options may have the names that every JavaScript object has", async () => {
  const source = "def step(p, g, s, t, constructor=2):\n    s.valueOf = constructor * g\n    return p - s.valueOf\n";
  const saved = await train(engine, { source, params: { w: [1] } }, [{ w: [3] }]);
  expect(valuesOf(saved.state.w)).toEqual({ valueOf: [6] });
  expect(valuesOf((await train(engine, { source, ...saved }, [{ w: [1] }])).params)).toEqual({ w: [-7] });
});

test("sign, min and max treat NaN as PyTorch and Python do", async () => {
  const source = `def step(p, g, s, t):
    nothing = (0 * g) / (0 * g)
    s.sign = nothing.sign()
    s.least = min(2, nothing.sum()) + 0 * g
    s.most = max(3, nothing.sum()) + 0 * g
    s.first = max(nothing.sum(), 3) + 0 * g
    return p`;
  const { state } = await train(engine, { source, params: { w: [1] } }, [{ w: [1] }]);
  expect(valuesOf(state.w)).toEqual({ sign: [0], least: [2], most: [3], first: [NaN] });
});

test("state may have the names that a run's own entries have, unless the run has those too", async () => {
  const source = "def step(p, g, s, t):\n  s.step += 2\n  s.ema = 0.5 * s.ema + g\n  return p - s.ema / s.step";
  const saved = await train(engine, { source, params: { w: [1] } }, [{ w: [1] }]);
  const { params } = await train(engine, { source, ...saved }, [{ w: [1] }]);
  expect(params.w.data[0]).toBe(1 - 1 / 2 - 1.5 / 4);

  const problem = { kind: "network", data: { name: "iris" }, model: { kind: "mlp", hidden: [4] } };
  const experiment = await engine.experiment({ version: 1, problem, runs: [{ source }] });
  await experiment.advance(1);
  expect(Object.keys((await experiment.report()).runs[0].state["fc1.bias"]).sort()).toEqual(["ema", "step"]);

  const clash = engine.optimizer({ source, params: { w: [1] }, ema: { tau: 0.5 } });
  await expect(clash).rejects.toMatchObject({ path: "source", message: expect.stringContaining("s.ema another name") });
});

test("Prodigy's groups may not split the distance that they share", async () => {
  const withGroup = (group) =>
    engine.optimizer({ optimizer: "Prodigy", params: { a: [1], b: [2] }, groups: [{ params: "b", ...group }] });
  for (const name of ["lr", "d0", "d_coef"])
    await expect(withGroup({ [name]: 0.5 })).rejects.toMatchObject({ kind: "ValueError", path: `groups[0].${name}` });
  for (const group of [{ lr: 0 }, { lr: 1 }, { weight_decay: 0.1 }]) await withGroup(group);
});

test("a range can be made a tuple of axes", async () => {
  const source = "def step(p, g, s, t): return p - (g - g.mean(dim=tuple(range(1, g.ndim)), keepdim=True))";
  const { params } = await train(engine, { source, params: { w: [[0, 0]] } }, [{ w: [[1, 3]] }]);
  expect([...params.w.data]).toEqual([1, -1]);
});
