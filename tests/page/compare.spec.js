// "Compare with…" in the rule editor, the menu of optimizers, and state that is a matrix.

import { bowl, expect, shownNumber, test } from "./site.js";

const ADAM = `def step(p, g, s, t, lr=0.2, beta1=0.8, b2=0.99, eps=1e-8, spare=1.0):
    s.m = beta1 * s.m + (1 - beta1) * g
    s.v = b2 * s.v + (1 - b2) * g.abs()
    return p - lr * s.m / (1 - beta1**t) / ((s.v / (1 - b2**t)).sqrt() + eps)
`;

test("a student finds the mistake in an Adam of their own, across a reload @cpu", async ({ site, page }) => {
  await site.show({ steps: 40, problem: bowl, runs: [{ label: "Mine", source: ADAM, options: { lr: 0.5 } }] }, 4);
  await site.button("Edit the rule of Mine").click();
  await site.menu("Compare with…").selectOption("Adam");
  const verdict = page.getByRole("status", { name: "Comparison" });
  await expect(verdict).toContainText("Differs from Adam at step 1, in s.v.");
  await expect(verdict).toContainText("lr 0.5, betas (0.8, 0.99), eps 1e-8. It has no spare.");

  const text = page.getByRole("textbox", { name: "Rule of Mine" });
  await text.fill(ADAM.replace("g.abs()", "g * g").replace("s.m / (1 - beta1**t)", "s.m"));
  await expect(verdict).toContainText("Differs from Adam at step 1, in the weights.");
  await text.fill(ADAM.replace("g.abs()", "g * g"));
  await expect(verdict).toContainText("Agrees with Adam.");
  await expect(verdict).toContainText("s.m = exp_avg, s.v = exp_avg_sq");

  await page.reload();
  await expect(verdict).toContainText("Agrees with Adam.");
  await site.menu("Compare with…").selectOption("AdamW");
  await expect(verdict).toContainText("Differs from AdamW at step 1, in the weights.");
  await site.button("Stop comparing").click();
  await expect(verdict).toHaveCount(0);
});

test("an argument with a name of its own finds its option @cpu", async ({ site, page }) => {
  const source = "def step(p, g, s, t, alpha=0.003, beta=0.9):\n    s.m = beta * s.m + g\n    return p - alpha * s.m\n";
  await site.show({ problem: bowl, runs: [{ label: "Mine", source }] });
  await site.button("Edit the rule of Mine").click();
  await site.menu("Compare with…").selectOption("SGD");
  const verdict = page.getByRole("status", { name: "Comparison" });
  await expect(verdict).toContainText("Agrees with SGD.");
  await expect(verdict).toContainText("lr 0.003, momentum 0.9.");

  const rmsprop = source
    .replace("+ g", "+ (1 - beta) * g * g")
    .replace("alpha * s.m", "alpha * g / (s.m.sqrt() + 1e-8)");
  await page.getByRole("textbox", { name: "Rule of Mine" }).fill(rmsprop);
  await site.menu("Compare with…").selectOption("RMSprop");
  await expect(verdict).toContainText("Agrees with RMSprop.");
  await expect(verdict).toContainText("lr 0.003, alpha 0.9.");
});

test("a broken text is owned up to on its card and in Share, and outlasts a sweep @cpu", async ({ site, page }) => {
  await site.show({ steps: 20, problem: bowl, runs: [{ label: "Mine", source: ADAM }] });
  await site.button("Edit the rule of Mine").click();
  const text = page.getByRole("textbox", { name: "Rule of Mine" });
  await text.fill(ADAM.replace("g.abs()", "grad"));
  await expect(page.locator(".rule-messages")).toContainText('Unknown name "grad"');
  await site.button("Done").click();
  await expect(site.run(0)).toContainText("Your latest text has a mistake");
  await site.button("Share").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("the last text that ran");
  await page.keyboard.press("Escape");
  await site.button("Sweep the selected run").click();
  await expect(page.locator(".sweep")).toBeVisible();
  await site.button("Edit the rule of Mine").click();
  await expect(text).toContainText("grad");
});

const digits = { kind: "network", data: { name: "digits" }, model: { kind: "mlp", hidden: [16] } };

test("the menu has the common optimizers first, and only those that the problem can run @cpu", async ({ site }) => {
  const groups = site.menu("Optimizer to add").locator("optgroup");
  await expect(groups.first().locator("option")).toHaveText(["SGD", "RMSprop", "Adam", "AdamW", "Lion", "Muon"]);
  await expect(groups.locator("option")).toHaveCount(24);
  await site.menu("Optimizer to add").selectOption("Newton");
  await site.show({ problem: digits, runs: [{ optimizer: "SGD" }] });
  await expect(groups.locator("option")).toHaveCount(23);
  await site.button("Add run").click();
  expect((await site.scene()).runs[1].optimizer).toBe(await site.menu("Optimizer to add").inputValue());
});

test("Shampoo's factor on a surface is written as a matrix @cpu", async ({ site, page }) => {
  await site.show({ problem: bowl, runs: [{ optimizer: "Shampoo" }] }, 1);
  // The outer product of the first gradient, which is (−1, −8).
  const cells = page.getByRole("group", { name: "pre_cond_0, of shape 2 × 2", exact: true }).locator("span");
  await expect.poll(async () => (await cells.allTextContents()).map(shownNumber)).toEqual([1, 8, 8, 64]);
});

test("Adafactor's rows and columns are strips, with their own sizes @cpu", async ({ site, page }) => {
  const runs = [{ optimizer: "Adafactor" }, { optimizer: "Adam", device: { dtype: "bf16", master_weights: true } }];
  await site.show({ problem: digits, runs }, 3);
  const panel = (name) => page.locator(".panel").filter({ hasText: name });
  await expect(panel("row_var").locator("output")).toHaveText("16×1, 64 B");
  await expect(panel("col_var").locator("output")).toHaveText("1×64, 256 B");
  const [rows, columns] = await Promise.all(
    ["row_var", "col_var"].map((it) => panel(it).locator(".cells").boundingBox()),
  );
  expect([rows.height > 2 * rows.width, columns.width > 2 * columns.height]).toEqual([true, true]);

  await panel("row_var").locator(".cells").press("ArrowDown");
  await expect(panel("row_var").locator("output")).toContainText("[1, 0]");
  const [, value] = /\] (.*)/.exec(await panel("row_var").locator("output").textContent());
  expect(shownNumber(value) / (await site.report()).runs[0].state["fc1.weight"].row_var.data[1]).toBeCloseTo(1, 1);
  // Both layers' rows, columns and biases; and three f32 values for each of 1,210 weights.
  await expect(page.locator(".memory b")).toHaveText([`+${4 * (16 + 64 + 16 + 10 + 16 + 10)} B`, "+14.5 kB"]);
});

test("a square weight's factors are not taken for state of each weight @cpu", async ({ site, page }) => {
  await site.show(
    { problem: { ...digits, model: { kind: "mlp", hidden: [64] } }, runs: [{ optimizer: "Shampoo" }] },
    2,
  );
  await expect(page.locator(".panel:has(.state) code")).toHaveText([/^pre.*0/, /^inv.*0/, /^pre.*1/, /^inv.*1/]);
});
