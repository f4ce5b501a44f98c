// The CPU's printed product, and the work that a step skips.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { exactProduct } from "../support/device.js";

/** Small whole numbers add exactly in any order. */
const wholeNumbers = (rows, columns) => ({
  data: Float32Array.from({ length: rows * columns }, (_, at) => ((at * at + rows) % 11) - 5),
  shape: [rows, columns],
});

test("a product is exact at every edge of its tiles and blocks, in any order of terms", async () => {
  for (const deterministic of [true, false]) {
    const engine = await createEngine({ deterministic });
    for (const shape of ["4 1 8", "5 1030 9", "39 7 23", "18 530 17", "2 500 139", "131 9 3", "37 300 250"]) {
      const [rows, depth, columns] = shape.split(" ").map(Number);
      const [a, b] = [wholeNumbers(rows, depth), wholeNumbers(depth, columns)];
      expect([...(await engine.matmul(a, b)).data].join(), shape).toBe([...exactProduct(a, b)].join());
    }
    await engine.dispose();
  }
});

test("elementwise work that only a branch's product reads is skipped with it", async () => {
  const source = `def step(p, g, s, t):
    if t % 2 == 0:
        s.m = (g * g) @ (p + g.sum())
    return p - s.m`;
  const engine = await createEngine();
  const square = (value) => Array(3).fill(Array(3).fill(value));
  const optimizer = await engine.optimizer({ source, params: { w: square(1) } });
  const dispatches = [];
  for (let step = 0; step < 3; step++) {
    const before = await engine.counters();
    await optimizer.step({ w: square(2) });
    dispatches.push((await engine.counters()).dispatches - before.dispatches);
  }
  // The sum, both factors and the product.
  expect(dispatches.map((count) => count - dispatches[0])).toEqual([0, 4, 0]);
  // From step 2 on, each step takes away 3 · 2² · (1 + 18).
  expect([...(await optimizer.read()).params.w.data]).toEqual(Array(9).fill(1 - 2 * 228));
  await engine.dispose();
});
