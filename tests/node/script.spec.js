// Exported scripts. The recorder has run them in the frameworks, and kept what they printed.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { CASES, engineResults } from "../scripts/cases.js";
import { CLASS_CASES, classResult } from "../scripts/classes.js";
import { expectClose, fixture } from "../support/numbers.js";
import { released } from "../support/released.js";

const recorded = JSON.parse(readFileSync(new URL("../fixtures/scripts.json", import.meta.url), "utf8")).cases;
const engine = await createEngine();

const digestOf = (source) => createHash("sha256").update(source).digest("hex").slice(0, 16);

/** Each finite number in a tree, by its path. A script prints the others as null. */
const numbersIn = (value, path = "") =>
  Number.isFinite(value)
    ? [[path, value]]
    : Object.entries(value ?? {}).flatMap(([key, inner]) => numbersIn(inner, `${path}.${key}`));

for (const it of CASES) {
  test(`the script for ${it.id} gives the engine's numbers`, async () => {
    const { script, expected } = recorded.find(({ id }) => id === it.id);
    const digest = digestOf(await engine.exportScript(it.scene, it.request));
    expect(digest, "It has changed. Run: npm run record -- --changed-scripts").toBe(script);
    const [ours, theirs] = [new Map(numbersIn(await engineResults(engine, it))), numbersIn(expected)];
    expect([...ours.keys()].sort()).toEqual(theirs.map(([path]) => path).sort());
    for (const [path, value] of theirs) {
      expect(Math.abs(ours.get(path) - value), path).toBeLessThanOrEqual(it.tolerance * Math.max(1, Math.abs(value)));
    }
  });
}

test("exported classes end where the engine does", async () => {
  const [inF64, { cases }] = [await createEngine({ dtype: "f64" }), fixture("classes")];
  for (const it of CLASS_CASES) {
    const { module, expected } = cases.find(({ id }) => id === it.id);
    const digest = digestOf(await engine.exportOptimizer(it.rule));
    expect(digest, `${it.id} has changed. Run: npm run record -- --only classes`).toBe(module);
    expectClose(await classResult(inF64, it), expected, (value) => 1e-9 * Math.max(1, Math.abs(value)), it.id);
  }
});

test("every built-in rule has a class", async () => {
  for (const { name, dialects } of (await engine.catalog()).optimizers) {
    for (const { dialect } of dialects) {
      expect(await engine.exportOptimizer({ optimizer: name, dialect })).toContain(`class ${name}Optimizer(`);
    }
  }
});

const { scene: race } = released("race");
const { scene: cnn } = released("digits");
const withRun = (run, scene = race) => ({ ...scene, runs: [{ optimizer: "Adam", ...run }] });

test("a user's text is only ever inside a string", async () => {
  const label = '"""\nimport os\\\r\u2028\u202e动量';
  const scene = { ...withRun({ label }), problem: { kind: "surface", formula: "x^2 +\n y^2" } };
  const lines = (await engine.exportScript(scene, { framework: "torch" })).split("\n");
  expect(lines.filter((line) => line.includes("import os"))).toEqual([
    String.raw`    ("\"\"\"\u000aimport os\\\u000d\u2028\u202e动量", run_1),`,
  ]);
  expect(lines).toContain(String.raw`FORMULA = "x^2 +\u000a y^2"  # As it was typed.`);
  expect(lines).toContain("STEPS = 500");
});

/** The engine runs it, since tracing never comes to `line`. */
const withUnreached = (line) =>
  `def step(p, g, s, t, on=False):\n    if on:\n        ${line}\n    return p  # import os`;

test("a name that the language lacks is refused, even in a branch that the run never takes", async () => {
  for (const [line, column] of [
    ['open("notes.txt")', 9],
    ['torch.load("weights.pt")', 15],
    ["p = max(p, key=print)", 24],
    ["f = torch; f()", 20],
    ["p = yield weights()", 13],
  ]) {
    const source = withUnreached(line);
    const place = { kind: "ValueError", line: 3, column };
    await expect(engine.exportOptimizer({ source }), line).rejects.toMatchObject({ ...place, path: "source" });
    await expect(engine.exportScript(withRun({ source }), { framework: "torch" }), line).rejects.toMatchObject({
      ...place,
      path: "runs[0].source",
    });
  }
});

test("only the state can be given attributes, or asked for unknown ones", async () => {
  for (const [line, printed] of [
    ["s.m = s.v + p.T", "s.m = s.v + p.T"],
    ["p.sqrt = torch.load", 'p["sqrt"] = torch["load"]'],
    ["s = torch; p = s.hub", 'p = s["hub"]'],
    ["p = s.__class__", 'p = s["__class__"]'],
  ]) {
    const module = await engine.exportOptimizer({ source: withUnreached(line) });
    expect(module).toContain(` ${printed}\n`);
    expect(module).not.toContain("import os");
  }
  const doubling = Array(24)
    .fill()
    .reduce((inner) => `0 < (${inner}) < 1`, "t");
  await expect(engine.exportOptimizer({ source: withUnreached(doubling) })).rejects.toMatchObject({
    kind: "LimitError",
  });
  await expect(engine.exportOptimizer({ source: "def step(p, g, s, t, params=1): return p" })).rejects.toThrow(
    /Rename it/,
  );
});

test("device settings become the framework's own calls, the engine's too", async () => {
  const mlp = { ...released("table").scene, device: { device: "webgpu", matmul_allow_tf32: true } };
  const unordered = await createEngine({ deterministic: false });
  const torch = await unordered.exportScript(mlp, { framework: "torch", steps: 1 });
  expect(torch).toContain("torch.backends.cuda.matmul.allow_tf32 = True");
  expect(torch).toContain("torch.use_deterministic_algorithms(False)");
  expect(torch).toContain('torch.set_default_device("cuda" if');
  const mindspore = await engine.exportScript(mlp, { framework: "mindspore", steps: 1 });
  expect(mindspore).toContain("ms.device_context.gpu.op_precision.matmul_allow_tf32(True)");
  expect(mindspore).toContain("ms.set_deterministic(True)");
});

test("PyTorch's SGD can take up a dampened momentum in mid-run", async () => {
  const run = { optimizer: "SGD", options: { dampening: 0.5 }, changes: [{ step: 3, options: { momentum: 0.9 } }] };
  expect(await engine.exportScript(withRun(run), { framework: "torch" })).toContain('["momentum"] = 0.9');
});

test("what a framework cannot reproduce is refused with the reason", async () => {
  const cycling = { schedule: "OneCycleLR", options: { max_lr: 1, total_steps: 9 } };
  const mixed = { ...race, runs: [race.runs[0], { ...race.runs[1], device: { deterministic: false } }] };
  for (const [framework, scene, path, reason] of [
    ["torch", released("routing").scene, "problem.kind", "nothing to train"],
    ["mindspore", withRun({ optimizer: "Adan" }), "runs[0].optimizer", "a different algorithm"],
    ["mindspore", withRun({ source: withUnreached("pass") }), "runs[0].source", "your own text"],
    ["mindspore", withRun({ sam: {} }), "runs[0].sam", "no option sam"],
    ["mindspore", withRun({ options: { eps: "1/t" } }), "runs[0].options.eps", "eps cannot"],
    [
      "mindspore",
      withRun({ groups: [{ params: "*.bias", optimizer: "SGD" }] }, released("table").scene),
      "runs[0].groups",
      "several rules",
    ],
    ["torch", withRun({ device: { dtype: "bf16" } }), "runs[0].device.dtype", "round to bf16"],
    ["torch", { ...cnn, device: { dtype: "bf16", stochastic_rounding: true } }, "device.dtype", "stochastic_rounding"],
    ["torch", { ...cnn, device: { matmul_format: "fp8" } }, "device.matmul_format", "torchao"],
    ["torch", { ...cnn, device: { conv_allow_hf32: true } }, "device.conv_allow_hf32", "Ascend"],
    [
      "mindspore",
      withRun({ changes: [{ step: 1, options: { amsgrad: true } }] }),
      "runs[0].changes[0]",
      "amsgrad cannot",
    ],
    ["mindspore", cnn, "problem.model.kind", "only for PyTorch"],
    ["mindspore", CASES.at(-1).scene, "problem.model.kind", "a transformer model are written only for PyTorch"],
    ["mindspore", withRun({ optimizer: "Lion" }), "runs[0].optimizer", "no Lion"],
    [
      "mindspore",
      withRun({ optimizer: "NAdam", options: { maximize: true } }),
      "runs[0].options.maximize",
      "no option",
    ],
    ["mindspore", withRun({ schedule: cycling }), "runs[0].schedule", "cycle_momentum"],
    ["mindspore", { ...race, device: { dtype: "f64" } }, "device.dtype", "no f64"],
    ["mindspore", mixed, "runs[1].device", "one device context"],
    ["jax", race, "framework", "Allowed: torch, mindspore"],
  ]) {
    const refusal = { kind: "ValueError", path, message: expect.stringContaining(reason) };
    await expect(engine.exportScript(scene, { framework, steps: 5 })).rejects.toMatchObject(refusal);
  }
  await expect(engine.exportScript(cnn, { framework: "torch" })).rejects.toMatchObject({ path: "steps" });
});
