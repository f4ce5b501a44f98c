// What points at a run stays with that run when the list changes.

import { axis } from "../support/sweep.js";
import { bowl, expect, test } from "./site.js";

const adam = { optimizer: "Adam", options: { lr: 0.1 } };
const heavy = { label: "Momentum", optimizer: "SGD", options: { lr: 0.1, momentum: 0.5 } };
const sweep = { x: axis("lr", 0.01, 1, 8), y: axis("momentum", 0, 0.9, 8), run: 1 };

test("a sweep stays with its run, and keeps its cells @cpu", async ({ page, site }) => {
  await site.show({ steps: 50, problem: bowl, runs: [adam, heavy], sweep });
  const status = page.locator(".sweep-status [role=status]");
  await expect(status).toBeVisible();
  await status.evaluate((it) => it.setAttribute("data-first", ""));
  await site.allOptions("Adam");
  for (const [button, index] of [
    ["Race the two", 2],
    ["Copy Adam", 3],
    ["Pin Adam as a ghost", 4],
    ["Remove Adam", 3],
    ["Copy Momentum", 3],
    // Its copy gives the same picture, and takes over.
    ["Remove Momentum", 3],
  ]) {
    await site.button(button).click();
    const scene = await site.scene();
    expect(scene.sweep.run, button).toBe(index);
    await expect(page.locator(".sweep-head h2")).toHaveText(/^Sweep of Momentum/);
    // A sweep that started again would have shown its progress in this element's place.
    await expect(status).toHaveAttribute("data-first");
  }
  await site.button("Remove Momentum").click();
  expect((await site.scene()).sweep).toBeUndefined();
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("the selection, the device panel's run and earlier curves follow their runs @cpu", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [adam, heavy, { optimizer: "Adagrad" }] }, 20);
  await site.button(/^Device settings/).click();
  await site.menu("Settings of").selectOption({ label: "Momentum" });
  await page.getByRole("group", { name: "dtype", exact: true }).getByRole("button", { name: "f64" }).click();
  await expect(page.locator(".curves path.earlier")).toHaveCount(3);
  await site.button("Remove Adam").click();
  await expect(page.locator(".curves path.earlier")).toHaveCount(2);
  await expect(site.menu("Settings of").locator(":checked")).toHaveText("Momentum");
  await expect(site.button("Inspect Momentum")).toHaveAttribute("aria-pressed", "true");
  await site.button("Remove Momentum").click();
  await expect(site.menu("Settings of").locator(":checked")).toHaveText("Every run");
});

test("what Tune for me found stays with each run, and can still be undone @cpu", async ({ page, site }) => {
  const runs = [adam, { optimizer: "SGD", options: { lr: 0.1 } }];
  // With curvatures 2 and 8, descent is fastest at 2 / (2 + 8).
  await site.show({ steps: 100, problem: { kind: "surface", formula: "x^2 + 4y^2", start: [200, 100] }, runs });
  await site.button("Tune for me").click();
  const note = page.locator(".tuning[role=status]");
  await expect(note).toContainText("Adam: lr");
  await site.button("Remove Adam").click();
  await expect(note).not.toContainText("Adam");
  await expect(note).toContainText("SGD: lr 0.2 converges soonest");
  await site.button("Undo").click();
  expect((await site.scene()).runs).toMatchObject([runs[1]]);
});

test("a label that names the old rule goes with it, and any other stays @cpu", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [adam, heavy, { ...heavy, label: "My baseline" }] });
  for (const label of ["Momentum", "My baseline"]) {
    await site.button(`Options of ${label}`).click();
    await site.menu("Optimizer").selectOption("Adam");
  }
  await expect(page.locator(".run .pick")).toHaveText(["Adam", "Adam 2", "My baseline"]);
});
