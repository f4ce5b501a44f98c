// The Language view.

import { createEngine } from "../../dist/index.js";
import { drop, expect, shownNumber, test } from "./site.js";

const TEXT = "the quick brown fox jumps over the lazy dog.\n".repeat(6);
const sceneWith = (model) => ({
  problem: {
    kind: "network",
    data: { text: TEXT },
    context: 8,
    batch_size: 4,
    model: { kind: "transformer", hidden_size: 16, num_attention_heads: 2, ...model },
  },
  runs: [{ optimizer: "AdamW", options: { lr: 0.02 } }],
});

test("the sample is the engine's for the prompt and the step, and attention is that head's", async ({ page, site }) => {
  await site.show(sceneWith(), 6);
  await site.box("Prompt").fill("the q");
  await site.box("Temperature").fill("0");
  const experiment = await (await createEngine()).experiment({ version: 1, ...sceneWith() });
  for (const step of [6, 3]) {
    await Promise.all([site.goTo(step), experiment.seek(step)]);
    const text = await experiment.generate({ prompt: "the q", temperature: 0 });
    await expect.poll(() => page.locator(".continuation p").textContent()).toBe(`the q${text}`);
  }
  await site.box("Prompt").fill("the Q");
  await expect(page.getByRole("alert")).toContainText('"Q" is not in the data');
  await site.box("Prompt").fill("fox");

  await site.button("Attention").click();
  const [reading, field] = [page.locator(".attention output"), page.locator(".attention .field")];
  await expect(reading).toContainText("“x” at 2");
  const before = await reading.textContent();
  await page.getByRole("group", { name: "head", exact: true }).getByRole("button", { name: "1" }).click();
  await expect(reading).not.toHaveText(before);
  await field.press("ArrowDown");
  await expect(reading).toHaveText("“f” at 0 gives 100.0% of its attention to “f” at 0.");
  await field.press("ArrowRight");
  await expect(reading).toContainText("cannot see");
  const { max_attention_logit } = (await site.report()).runs[0].metrics;
  expect(shownNumber(await page.locator(".logit b").textContent()) / max_attention_logit).toBeCloseTo(1, 1);
});

test("a bad batch keeps the training so far, and can be set against clipping @cpu", async ({ page, site }) => {
  await site.show({ ...sceneWith(), steps: 31 }, 30);
  const [{ loss }] = (await site.report()).runs;
  await site.button("Feed a bad batch").click();
  await expect.poll(async () => (await site.report()).step).toBe(31);
  expect((await site.report()).runs[0].loss).toBeGreaterThan(2 * loss);
  await expect(page.locator(".earlier")).toHaveCount(0);
  await site.button("Compare with clipping").click();
  expect((await site.scene()).runs[1]).toMatchObject({ label: "AdamW, clipped", bad_batches: [31], clip: { norm: 1 } });
  await site.button("Remove the bad batch at step 31").click();
  expect((await site.scene()).runs.map((run) => run.bad_batches)).toEqual([undefined, undefined]);
});

test("tokens are coloured by expert in the chosen layer, and the drops are those reported @cpu", async ({
  page,
  site,
}) => {
  await site.show(sceneWith({ num_local_experts: 4, num_experts_per_tok: 1, capacity_factor: 0.5 }), 3);
  await site.button("Tokens").click();
  const [dropped, figures] = [[], []];
  for (const layer of [0, 1]) {
    await site.button(new RegExp(`^Layer ${layer},`)).click();
    await expect(page.locator(".batch-text figcaption")).toHaveText(`This batch, in layer ${layer}`);
    await expect(page.locator(".batch-text i")).toHaveCount(32);
    dropped.push(await page.locator(".batch-text .dropped").count());
    const load = page.locator(".expert-load");
    await expect(load).toContainText(`Load in layer ${layer}`);
    figures.push((await load.textContent()).match(/mean([\d.]+)×/)[1]);
  }
  expect((dropped[0] + dropped[1]) / 64).toBe((await site.report()).runs[0].metrics.dropped);
  // Each layer shows its own imbalance, and the run reports the worst.
  expect(figures[0]).not.toBe(figures[1]);
  expect(Math.max(...figures)).toBeCloseTo((await site.report()).runs[0].metrics.max_load, 1);
  await site.button("Stages").click();
  await expect(page.getByRole("group", { name: "Routing", exact: true })).toContainText(`${dropped[1]} dropped`);
});

test("the switches show what a Qwen3 config implies, and every tab fits a phone @cpu", async ({ page, site }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await site.show(sceneWith({ model_type: "qwen3_moe", num_experts: 2, moe_intermediate_size: 4 }), 1);
  const box = (name) => page.getByRole("checkbox", { name, exact: true });
  const { x, width } = await site.button("Instruments").boundingBox();
  expect(x + width).toBeLessThan(360);
  await expect(box("experts")).toBeChecked();
  await box("experts").uncheck();
  await expect(site.button("Tokens")).toHaveCount(0);
  await expect(box("qk_norm")).toBeChecked();
});

test("one's own text, dropped as it was saved, outlasts a change of view and a reload @cpu", async ({ page, site }) => {
  await site.show(sceneWith());
  await drop(page, ".curves", "short.txt", "too short");
  await expect(page.getByRole("alert")).toContainText("This text is too short");
  await drop(page, ".curves", "novel.docx", "PK\u0003\u0004\0\0");
  await expect(page.getByText("novel.docx is not plain text")).toBeVisible();
  // Too long for a link, with a byte order mark and its accents apart.
  const text = Array.from({ length: 20_000 }, (_, at) => `é${Math.round(1e5 * Math.sin(at))}`).join("\n");
  await drop(page, ".curves", "notes.md", `\ufeff${text.normalize("NFD")}`);
  await expect(page).toHaveURL(/#local\//);
  await site.box("Prompt").fill("é12");
  await site.goTo(3);
  const report = await site.report();
  await page.locator('nav a[href="#landscape"]').click();
  await page.locator('nav a[href="#language"]').click();
  await expect(site.box("Prompt")).toBeVisible();
  await page.reload();
  expect(await site.report()).toEqual(report);
  expect((await site.scene()).problem.data.text).toBe(text);
  await expect(site.box("Prompt")).toHaveValue("é12");
});
