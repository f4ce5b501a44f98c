// The schedule's editor.

import { expect, test } from "./site.js";

test("a list with one rate a group is edited entry by entry @cpu", async ({ site }) => {
  const schedule = { schedule: "OneCycleLR", options: { max_lr: [0.2, 0.05], total_steps: 20 } };
  const problem = { kind: "network", data: { name: "iris" }, model: { kind: "linear" } };
  await site.show({ steps: 20, problem, runs: [{ optimizer: "SGD", groups: [{ params: "*.bias" }], schedule }] }, 1);
  await site.button("Options of SGD").click();
  await expect(site.box("max_lr[0]")).toHaveValue("0.2");
  await site.box("max_lr[1]").fill("0.07");
  await expect.poll(async () => (await site.scene()).runs[0].schedule.options.max_lr).toEqual([0.2, 0.07]);
});
