// A notice never lies over a control.

import { expect, test } from "./site.js";

/** The names of the controls in the stage whose boxes meet a notice's. */
const covered = (page) =>
  page.locator(".stage").evaluate((stage) => {
    const boxes = [...stage.querySelectorAll(".notice")].map((it) => it.getBoundingClientRect());
    const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return [...stage.querySelectorAll("button, input, select")]
      .filter(
        (it) =>
          it.checkVisibility() && !it.closest(".notice") && boxes.some((box) => meet(box, it.getBoundingClientRect())),
      )
      .map((it) => it.ariaLabel ?? it.textContent);
  });

for (const view of ["landscape", "network", "experts", "routing", "sweep"]) {
  test(`notices leave the controls of ${view} clear @cpu`, async ({ page, site, server }) => {
    await page.goto(`${server.origin}/dist/site/#${view}`);
    await expect(page.locator(`a[href="#${view}"]`)).toHaveAttribute("aria-current", /./);
    await site.goTo(0);
    await page.locator(".controls input.number:visible").last().fill("nonsense");
    await page.keyboard.press("Enter");
    await page.locator("optiscope-playground").evaluate(async (it) => {
      await it.step(0);
      await Object.assign(it, { scene: { version: 1, problem: { kind: "surface", name: "?" } } }).ready.catch(() => {});
    });
    await expect(page.locator(".stage .notice")).toHaveCount(2);
    for (const width of [1440, 360]) {
      await page.setViewportSize({ width, height: 800 });
      await expect.poll(() => covered(page)).toEqual([]);
    }
  });
}

test("the site's own message leaves the playback bar clear, and on screen @cpu", async ({ page, site }) => {
  await site.button("中文").click();
  await expect(page.locator("#message")).toBeVisible();
  const gap = async () => {
    const [bar, message] = [
      await page.locator(".transport .play").boundingBox(),
      await page.locator("#message").boundingBox(),
    ];
    return Math.min(message.y - (bar.y + bar.height), 900 - (message.y + message.height));
  };
  await expect.poll(gap).toBeGreaterThanOrEqual(0);
});
