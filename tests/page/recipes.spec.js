// Writing a training script's recipe in the page: groups, formulas and warm-ups.

import { createEngine } from "../../dist/index.js";
import { race } from "../support/drive.js";
import { expect, test } from "./site.js";

const problem = { kind: "network", data: { name: "iris" }, model: { kind: "mlp", hidden: [6] } };

test("Muon gets AdamW on its head, and a momentum that warms up @cpu", async ({ site, page }) => {
  await site.show({ steps: 20, problem, runs: [{ optimizer: "Muon", options: { lr: 0.02 } }] }, 5);
  await site.allOptions("Muon");
  await site.box("momentum").fill("min(0.95, 0.85 + t/3000)");
  await site.box("momentum").press("Enter");
  await site.button("Add a group").click();
  const group = page.getByRole("group", { name: "Group 1" });
  await expect(group).toContainText("fc2.weight, fc2.bias");
  await group.getByRole("textbox", { name: "lr", exact: true }).fill("0.003");
  await group.getByText("Other options").click();
  await group.getByRole("textbox", { name: "betas[1]" }).fill("0.95");
  await expect
    .poll(async () => (await site.scene()).runs[0])
    .toMatchObject({
      options: { momentum: "min(0.95, 0.85 + t/3000)" },
      groups: [{ params: "fc2.*", optimizer: "AdamW", lr: 0.003, betas: [0.9, 0.95] }],
    });

  const written = await site.scene();
  const engine = await createEngine();
  await expect.poll(async () => (await engine.fromLink(page.url()).catch(() => ({}))).runs).toEqual(written.runs);

  // AdamW trains Muon's vectors, so a group of them is offered AdamW's options.
  await site.box("Tensors of group 1").fill("*.bias");
  await site.box("Tensors of group 1").press("Enter");
  await site.menu("Rule of group 1").selectOption("");
  await expect(group.getByRole("textbox", { name: "weight_decay" })).toHaveValue("0.1");
  await group.getByRole("textbox", { name: "betas[0]" }).fill("0.5");
  await expect
    .poll(async () => (await site.scene()).runs[0].groups)
    .toEqual([{ params: "*.bias", betas: [0.5, 0.999] }]);

  await site.box("Tensors of group 1").fill("head.*");
  await site.box("Tensors of group 1").press("Enter");
  await expect(group.getByRole("alert")).toContainText("matches no parameter");
  await site.button("Remove group 1").click();
  await expect.poll(async () => (await site.scene()).runs[0].groups).toBeUndefined();
});

test("the warm-up preset ends with the scene, however its steps change @cpu", async ({ site }) => {
  await site.show({ steps: 20, problem, runs: [{ optimizer: "Adam", options: { lr: 0.02 } }] }, 15);
  await site.button("Options of Adam").click();
  await site.button("Warm-up + cosine").click();
  await expect(site.box("num_warmup_steps")).toHaveValue("2");
  await site.box("Steps").fill("40");
  await site.box("Steps").press("Enter");
  await expect.poll(async () => (await site.scene()).steps).toBe(40);
  // The steps that were taken under the shorter schedule must be taken again.
  const [fresh] = (await race(await createEngine(), await site.scene(), 15)).runs;
  expect(fresh.metrics.lr).toBeCloseTo(0.01 * (1 + Math.cos((Math.PI * 12) / 38)), 9);
  await expect.poll(async () => (await site.report()).runs[0].loss).toBe(fresh.loss);
});
