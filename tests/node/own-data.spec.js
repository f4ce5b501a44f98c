// What a network makes of the user's own table or tensors.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { seeded } from "../support/numbers.js";

const engine = await createEngine({ device: "cpu" });

const sceneOf = (data, model, device) => ({
  version: 1,
  device,
  problem: { kind: "network", data, model: { kind: "linear", ...model } },
  runs: [{ optimizer: "Adam", options: { lr: 0.1 } }],
});

async function runAfter(scene, steps) {
  const experiment = await engine.experiment(scene);
  await experiment.advance(steps);
  return (await experiment.report()).runs[0];
}

/** 200 rows that are sorted by class, and say nothing else about it. */
async function sortedTable(name, id = (row) => row) {
  const random = seeded(1);
  const rows = Array.from({ length: 200 }, (_, row) => `${id(row)},${random()},${row < 100 ? "cat" : "dog"}`);
  const { columns } = await engine.readTable([`${name},noise,label`, ...rows].join("\n"));
  return { columns, target: "label" };
}

test("row numbers do not give the label away, unless they are asked for", async () => {
  for (const [name, id] of [
    ...["", "Unnamed: 0", "PassengerId", "customer_id", "编号", "rivi"].map((name) => [name]),
    ["EMPID", (row) => 100_000 + 37 * row + ((row * row) % 30)],
    ["sample", (row) => 1000 + 10 * row],
    ["rivi", (row) => 1801 + row],
    ["row", (row) => (row === 50 ? 49 : row)],
  ]) {
    const data = await sortedTable(name, id);
    // By chance, 28 of 40 test rows are right less than once in 100 tries.
    expect((await runAfter(sceneOf(data), 200)).metrics.test_accuracy, name).toBeLessThan(0.7);
    const features = [data.columns[0].name, "noise"];
    expect((await runAfter(sceneOf({ ...data, features }), 200)).metrics.test_accuracy, name).toBeGreaterThan(0.9);
  }
});

test("a feature that counts up predicts a number, with or without leading zeros", async () => {
  const pad = (number) => String(number).padStart(2, "0");
  const rows = Array.from({ length: 30 }, (_, row) => `${pad(row + 1)},${row % 4},${pad(3 * row)}`);
  const { columns } = await engine.readTable(["dose,batch,score", ...rows].join("\n"));
  expect((await runAfter(sceneOf({ columns, target: "score" }), 200)).metrics.test_loss).toBeLessThan(1e-3);
});

test("given weights open whether or not they have an input for an id", async () => {
  const data = await sortedTable("PassengerId");
  const given = (row) => runAfter(sceneOf(data, { weights: { "fc1.weight": [row, row] } }), 0);
  expect((await given([1, 2])).params["fc1.weight"].shape).toEqual([2, 2]);
  expect((await given([1])).params["fc1.weight"].shape).toEqual([2, 1]);
  await expect(given([1, 2, 3])).rejects.toThrow("Expected shape [2, 1]");
});

const F64 = { dtype: "f64" };
const identity = { weights: { "fc1.weight": [[1]], "fc1.bias": [0] } };
const stamps = { x: [[1700000001], [1700000002]], y: [1700000000, 1700000000], task: "regress" };

test("an f64 scene keeps every digit of its tensors and weights, and so does its script", async () => {
  const scene = sceneOf(stamps, identity, F64);
  expect((await runAfter(scene, 0)).metrics.test_loss).toBe((1 ** 2 + 2 ** 2) / 2);
  const script = await engine.exportScript(scene, { framework: "torch", steps: 1 });
  expect(script).toMatch(/dtype=np\.float64.*\n1700000001,1700000000\n1700000002,1700000000\n/s);

  const fine = { weights: { "fc1.weight": [[1 + 2 ** -40]], "fc1.bias": [0] } };
  const unit = { x: [[1]], y: [1], task: "regress" };
  expect((await runAfter(sceneOf(unit, fine, F64), 0)).metrics.test_loss).toBe(2 ** -80);
});

test("an f64 scene standardises a table in f64", async () => {
  const values = Array.from({ length: 20 }, (_, row) => row % 7);
  const data = { columns: ["x", "y"].map((name) => ({ name, values })), target: "y", task: "regress" };
  const zero = { weights: { "fc1.weight": [[0]], "fc1.bias": [0] } };
  // One batch has all training rows, whose mean square is 1 by definition.
  expect((await runAfter(sceneOf(data, zero, F64), 0)).loss).toBeCloseTo(1, 14);
});

test("only an f64 scene takes values that are too large for f32", async () => {
  const huge = { x: [[1], [1e39]], y: [1, 1e39], task: "regress" };
  expect((await runAfter(sceneOf(huge, identity, F64), 0)).metrics.test_loss).toBe(0);
  await expect(runAfter(sceneOf(huge, identity), 0)).rejects.toMatchObject({ path: "problem.data.x[1][0]" });
});
