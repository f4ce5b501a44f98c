// Saving a run from Share, and opening saved runs, weights and a config.json.

import { readFileSync } from "node:fs";
import { createEngine } from "../../dist/index.js";
import { sceneOf } from "../scripts/models.js";
import { fixture } from "../support/numbers.js";
import { expect, test } from "./site.js";

async function saved(page, button) {
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readFileSync(await download.path());
}

/** `files` holds each one's bytes or text by its name. */
async function drop(page, files) {
  const dataTransfer = await page.evaluateHandle(
    (entries) => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of entries) transfer.items.add(new File([new Uint8Array(bytes)], name));
      return transfer;
    },
    Object.entries(files).map(([name, contents]) => [name, [...Buffer.from(contents)]]),
  );
  await page.locator("nav").dispatchEvent("drop", { dataTransfer });
}

const stepOf = (page) => page.locator("optiscope-playground").evaluate((it) => it.currentStep);

test("a saved run opens at its step, carries on, and is not trained again after a reload @cpu", async ({
  page,
  site,
}) => {
  const model = { kind: "moe", experts: 2, hidden: [3], balance: "bias" };
  const runs = [{ optimizer: "SGD" }, { optimizer: "NAdam" }];
  await site.show({ problem: { kind: "network", data: { name: "iris" }, batch_size: 8, model }, runs }, 5);
  await site.button("Share").click();
  await site.button("File").click();
  await site.menu("Run to save").selectOption("NAdam");
  const bytes = await saved(page, site.button("Save run"));
  await site.button("Close").click();
  await site.goTo(8);
  const unbroken = (await site.report()).runs[1];

  await drop(page, { "run.safetensors": bytes });
  await expect.poll(() => stepOf(page)).toBe(5);
  await page.locator("optiscope-playground").evaluate((it) => it.step(3));
  expect((await site.report()).runs).toEqual([unbroken]);

  // No test could wait for the training up to this step.
  const engine = await createEngine();
  const { tensors, metadata } = await engine.readSafetensors(bytes);
  await drop(page, { "late.safetensors": await engine.writeSafetensors(tensors, { ...metadata, step: "9000000" }) });
  await expect.poll(() => stepOf(page)).toBe(9e6);
  const late = await site.report();
  expect(late.runs[0].params["head.bias"].data).toEqual([...tensors["head.bias"].data]);
  await page.getByRole("link", { name: "Landscape" }).click();
  await site.scene();
  await page.reload();
  await page.getByRole("link", { name: "Experts" }).click();
  await expect.poll(() => stepOf(page)).toBe(9e6);
  expect(await site.report()).toEqual(late);
});

test("a transformer's files open in either order, outlast a reload and are saved again @cpu", async ({
  page,
  site,
}) => {
  const [llama, , mixtral] = fixture("transformer").cases;
  const weightsOf = (it) => ({ "model.safetensors": Buffer.from(it.safetensors_base64, "base64") });
  const configOf = (it) => ({ "config.json": JSON.stringify(it.config) });
  const expectLossOf = (it) => expect.poll(async () => (await site.report()).runs[0].loss).toBeCloseTo(it.losses[0], 4);
  const given = page.getByRole("group", { name: "Given weights" });

  await site.show(sceneOf({ hidden_size: 8 }, { sequences: llama.sequences }), 2);
  await drop(page, weightsOf(llama));
  await expect(given.getByRole("alert")).toContainText("model.embed_tokens.weight: Expected shape [23, 8]");
  await drop(page, configOf({ config: { ...llama.config, attention_dropout: 0.1 } }));
  await expect(page.getByRole("alert").filter({ hasText: "attention_dropout: 0.1 asks for" })).toBeVisible();
  await drop(page, configOf(llama));
  await expectLossOf(llama);

  await site.show(sceneOf({ hidden_size: 8 }, { sequences: mixtral.sequences }));
  await drop(page, { ...weightsOf(mixtral), "tokenizer.json": "{}", ...configOf(mixtral) });
  await expectLossOf(mixtral);
  await expect(page).toHaveURL(/#local\//);
  await page.reload();
  await site.goTo(0);
  await expectLossOf(mixtral);

  await site.button("Share").click();
  await site.button("File").click();
  expect((await saved(page, site.button("Save weights"))).equals(weightsOf(mixtral)["model.safetensors"])).toBe(true);
  expect(JSON.parse(await saved(page, site.button("Save config.json")))).toMatchObject({ model_type: "mixtral" });
  await drop(page, { "cut.safetensors": weightsOf(llama)["model.safetensors"].subarray(0, 3000) });
  await expect(page.getByRole("alert").filter({ hasText: "cut short" })).toBeVisible();
  await given.getByRole("button", { name: "Remove" }).click();
  await expect.poll(async () => (await site.scene()).problem.model.weights).toBeUndefined();
});
