// A click that takes the focus out of a box is not lost to what the box's text then changes.

import { expect, test } from "./site.js";

test("a button that a new message pushes down still gets its click @cpu", async ({ page, site }) => {
  await site.box("lr").first().fill("x");
  await site.button("Remove SGD").click({ delay: 150 });
  await expect(page.locator(".run")).toHaveCount(3);
  await expect(site.box("lr").first()).toHaveValue("x");
});

test("a click after typing keeps both the typed value and its own edit @cpu", async ({ page, site }) => {
  await page.getByRole("link", { name: "Sweep" }).click();
  await site.scene();
  await site.box("Steps").fill("400");
  await site.button("Copy Momentum").click({ delay: 150 });
  await expect.poll(() => site.scene().then(({ steps, runs }) => [steps, runs.length])).toEqual([400, 2]);
});
