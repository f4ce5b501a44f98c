// Fair comparisons on the page: seeds, a run's own problem, the runs' names, the results and network sweeps.

import { readFileSync } from "node:fs";
import { expect, shownNumber, test } from "./site.js";

const problem = { kind: "network", data: { name: "iris" }, model: { kind: "mlp", hidden: [4] }, batch_size: 16 };
const adam = { optimizer: "Adam", options: { lr: 0.05 } };

test("runs are named by what differs, and compared over seeds @cpu", async ({ page, site }) => {
  const half = { ...adam, device: { dtype: "f16", master_weights: true } };
  await site.show({ steps: 20, problem, runs: [adam, half] }, 20);
  const legend = page.locator(".curves .legend span");
  await expect(legend).toHaveText(["f32", "f16, master weights"]);

  await site.button("Copy f32").click();
  await site
    .run(1)
    .getByRole("button", { name: /^Options of/ })
    .click();
  await page.locator(".advanced-options").evaluate((it) => Object.assign(it, { open: true }));
  await site.menu("Setting of its own to add").selectOption("hidden");
  await site.run(1).getByRole("textbox", { name: "hidden" }).fill("3, 5");
  await expect(legend).toHaveText(["f32, hidden 4", "hidden 3/5", "f16, master weights"]);
  await expect(page.getByRole("group", { name: "Model" }).first()).toContainText("53 parameters");
  await site.run(1).getByRole("textbox", { name: "label" }).fill("=deep");

  await site.button("Results").click();
  await site.button("Try 5 seeds").click();
  await expect(page.locator(".tie")).toContainText([
    /5 seeds, the difference between Adam and .*f16, master weights may be luck/,
  ]);
  await expect(page.locator('[data-measure="loss"] path.low')).toHaveCount(3);
  const losses = (await site.report()).runs[1].seeds.map(({ metrics }) => metrics.test_loss).sort((a, b) => a - b);
  const shown = async (place) => shownNumber((await place.textContent()).split(" ")[0]);
  for (const place of [page.locator(".results tbody tr").nth(1).locator("b"), page.locator(".curves .legend b").nth(1)])
    await expect.poll(() => shown(place.first())).toBe(Number(losses[2].toPrecision(3)));

  await site.box("Target loss").fill("0.9");
  await site.box("Target loss").press("Enter");
  await site.menu("Against").selectOption("Examples");
  await expect(page.getByRole("columnheader", { name: "Examples" })).toBeVisible();
  const [download] = await Promise.all([page.waitForEvent("download"), site.button("Save CSV").click()]);
  const [header, , row] = readFileSync(await download.path(), "utf8")
    .split("\r\n")
    .map((line) => line.split(","));
  const cell = (name) => row[header.indexOf(name)];
  expect([row[0], cell("target_loss"), cell("test_loss_high")]).toEqual(["'=deep", "0.9", String(losses[4])]);
  expect(Number(cell("examples_to_target_low"))).toBe(16 * cell("steps_to_target_low"));
});

test("batch size is swept against the rate at equal examples, and a click adds that run @cpu", async ({
  page,
  site,
}) => {
  const runs = [{ ...adam, schedule: { schedule: "cosine" } }];
  await site.show({
    steps: 8,
    problem,
    runs,
    sweep: { x: { option: "lr", from: 0.01, to: 1, count: 3, scale: "log" } },
  });
  await site.menu("y axis").selectOption("problem.batch_size");
  await expect(page.locator(".sweep-status [role=status]")).toContainText("9 runs of 128 examples");
  await expect(page.locator(".sweep-plot .best")).toHaveCount(3);
  const { x, y, width, height } = await page.locator(".sweep-plot").boundingBox();
  await page.mouse.click(x + width / 2, y + height / 6);
  await expect(page.getByRole("spinbutton", { name: "Go to step" })).toHaveValue("2");
  await expect(page.locator(".curves .legend span").last()).toContainText("batch size 64");
  const { test_loss } = (await site.report()).runs[1].metrics;
  await expect(page.locator(".sweep-cell output b").first()).toHaveText(String(Number(test_loss.toPrecision(4))));
});

test("Tune for me warns of a best rate at the edge of its range @cpu", async ({ page, site }) => {
  const gentle = { kind: "surface", formula: "1e-6 * (x^2 + y^2)", start: [1000, 1000] };
  await site.show({ steps: 10, problem: gentle, runs: [{ optimizer: "SGD" }] });
  await site.button("Tune for me").click();
  await expect(page.locator(".tuning[role=status]")).toContainText("That is the highest rate tried");
});
