// docs/limits.md, held to the engine. tests/bench/limits.js times the same calls.

import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { refusal } from "../support/drive.js";
import { isolated } from "../support/isolated.js";
import { LIMITS, tensor } from "../support/limits.js";

/** These are counted as they are read, which takes some copies of the input. The rest are known from a shape. */
const COUNTED =
  /^(Rows in a table|Cells in a table|Rows × inputs|Inputs in|Numbers in a pasted|Values of data|Characters in a text)/;

function megabytesIn(value) {
  if (typeof value !== "object") return (8 + (value.length ?? 0)) / 1e6;
  return value.byteLength / 1e6 || Object.values(value).reduce((sum, part) => sum + megabytesIn(part), 0);
}

for (const { what, shown, most, call } of LIMITS) {
  test(`${what}: over ${shown} is refused before anything large is allocated`, async () => {
    const [{ engine, megabytes }, [method, ...args]] = [await isolated(), call(most + 1)];
    const message = expect.stringMatching(`limit of ${shown}\\D`);
    expect(await refusal(engine[method](...args))).toMatchObject({ kind: "LimitError", message });
    expect(megabytes()).toBeLessThan(8 + (COUNTED.test(what) ? 4 * megabytesIn(args) : 0));
  });
}

test("the table has every limit of the engine, and the small ones can be reached", async () => {
  const source = readFileSync(new URL("../../src/limits.rs", import.meta.url), "utf8");
  const stated = [...source.matchAll(/most: ([\d_]+)(?: << (\d+))? }/g)];
  expect(stated.length).toBeGreaterThan(20);
  const values = stated.map(([, digits, shift = 0]) => Number(digits.replaceAll("_", "")) * 2 ** shift);
  expect(LIMITS.map(({ most }) => most)).toEqual(expect.arrayContaining(values));

  const engine = await createEngine();
  for (const { what, most, call } of LIMITS.filter(({ most }) => most <= 4096)) {
    const [method, ...args] = call(most);
    expect.soft(await refusal(engine[method](...args)), what).toEqual({ kind: "none" });
  }
});

test("sizes that are claimed, shared or endless are refused as cheaply", async () => {
  const { engine, megabytes } = await isolated();
  const [largest, cyclic] = [new Float32Array(2 ** 25), []];
  cyclic.push(cyclic);
  const adam = (w) => engine.optimizer({ optimizer: "Adam", params: { w } });
  const layout = (expert_idx) => engine.experiment({ version: 1, problem: { kind: "routing", expert_idx } });
  for (const call of [
    () => adam([largest, largest]),
    () => adam(new Array(2 ** 31)),
    () => adam(cyclic),
    () => layout(tensor([2 ** 25, 1], Int32Array)),
    () => layout({ data: [], shape: [2 ** 25, 0] }),
    () => engine.schedule({ schedule: "ConstantLR", base_lr: 1, steps: 1e9 }),
  ]) {
    expect((await refusal(call())).kind).toBe("LimitError");
  }
  expect(megabytes()).toBeLessThan(8);
});

test("a long first row above short ones is ragged, not too large", async () => {
  const expert_idx = [Array(4000).fill(0), ...Array(3000).fill([0, 1])];
  const call = (await createEngine()).moeInitRoutingV2({ x: [[1]], expert_idx });
  expect(await refusal(call)).toMatchObject({ kind: "ShapeError", path: "expert_idx[1]" });
});

test("the limit on a list's entries is none on tokens", async () => {
  const finished = Array.from({ length: 300 }, (_, token) => token === 299);
  const { expert_idx } = await (await createEngine()).moeGatingTopKSoftmax({ x: tensor([300, 2]), finished });
  expect([...expert_idx.data]).toEqual(finished.map((isFinished) => (isFinished ? 2 : 0)));
});
