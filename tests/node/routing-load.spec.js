// The figures that a routing scene reports about its load.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";

async function routed(problem) {
  const engine = await createEngine({ device: "cpu" });
  const experiment = await engine.experiment({ version: 1, problem: { kind: "routing", ...problem } });
  const { routing } = await experiment.report();
  await engine.dispose();
  return routing;
}

test("the load of the documented example, in each mode", async () => {
  // Its experts are chosen 4, 4 and 1 times.
  const expert_idx = [
    [0, 1, 1],
    [2, 1, 1],
    [0, 0, 0],
  ];
  for (const [mode, dropped, padding] of [
    [{}, 0, 0],
    [{ active_num: 5 }, 4 / 9, 0],
    [{ drop_pad_mode: 1, expert_capacity: 2 }, 4 / 9, 1 / 6],
  ]) {
    const { metrics, router_entropy } = await routed({ expert_idx, ...mode });
    expect({ ...metrics, router_entropy }).toEqual({ max_load: 4 / 3, dropped, padding, router_entropy: null });
  }
  expect((await routed({ expert_idx: [[2e9 - 1], [7]] })).metrics.max_load).toBeCloseTo(1e9);
});

test("the router's entropy is the mean over tokens", async () => {
  const logits = [
    [5, 5, 5, 5],
    [0, 0, -1e9, -1e9],
  ];
  expect((await routed({ logits })).router_entropy).toBeCloseTo((Math.log(4) + Math.log(2)) / 2, 6);
});
