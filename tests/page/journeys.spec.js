// A student on a phone and a teacher at a projector, each from the opening page to what they came for.

import { violations } from "../support/axe.js";
import { expect, shownNumber, test } from "./site.js";

/** Adam's v for x, from (1, 1.5) on Beale's surface at lr 0.1. */
function secondMomentAfter(steps) {
  let [point, m, v] = [
    [1, 1.5],
    [0, 0],
    [0, 0],
  ];
  for (let t = 1; t <= steps; t++) {
    const [x, y] = point;
    const slope = (of) => [1.5, 2.25, 2.625].reduce((sum, c, k) => sum + 2 * (c - x + x * y ** (k + 1)) * of(k + 1), 0);
    const g = [slope((n) => y ** n - 1), slope((n) => n * x * y ** (n - 1))];
    m = m.map((it, i) => 0.9 * it + 0.1 * g[i]);
    v = v.map((it, i) => 0.999 * it + 0.001 * g[i] ** 2);
    point = point.map((it, i) => it - (0.1 * m[i]) / (1 - 0.9 ** t) / (Math.sqrt(v[i] / (1 - 0.999 ** t)) + 1e-8));
  }
  return v[0];
}

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 700 }, hasTouch: true, isMobile: true });

  test("hints ask only for what a finger can do @cpu", async ({ page, site }) => {
    await site.tapView("Sweep");
    await expect(page.locator(".sweep-cell")).toContainText("Tap the picture");
    await page.locator(".sweep-plot").tap();
    await expect(site.button("Add as a run")).toBeVisible();
    for (const name of ["Network", "Experts", "Routing"]) {
      await site.tapView(name);
      await site.scene();
      await expect(page.getByText(/Tap a /).first()).toBeAttached();
      await expect(page.getByText(/Click a |Point at /)).toHaveCount(0);
    }
  });

  test("a sweep that is asked for from far below comes into view @cpu", async ({ page, site }) => {
    await site.button("Sweep the selected run").tap();
    await expect(page.locator(".sweep-plot")).toBeInViewport({ ratio: 1 });
    await site.button("Close").tap();
    await expect(site.button("Sweep the selected run")).toBeInViewport();
  });

  test("a lesson shows its picture when it plays, and its explanation when asked @cpu", async ({ page, site }) => {
    await page.evaluate(() => location.assign("#lesson/momentum"));
    const bottomOf = ({ y, height }) => y + height;
    const question = await page.locator(".choices").boundingBox();
    expect(bottomOf(await page.locator(".stage").boundingBox())).toBeLessThan(question.y);
    await page.locator(".choices button").first().tap();
    const covered = async () =>
      bottomOf(await page.locator(".stage").boundingBox()) - (await page.locator(".strip").boundingBox()).y;
    await expect.poll(covered).toBeLessThanOrEqual(1);
    await site.button("Explain").tap();
    await expect(page.locator(".explanation")).toBeFocused();
    await expect(page.locator(".explanation")).toBeInViewport({ ratio: 0.9 });
    await expect(page.locator(".predicted")).toBeInViewport({ ratio: 1 });
  });

  test("an arrow's label stays whole at the picture's edge @cpu", async ({ page, site }) => {
    for (const step of [200, 300, 349, 500]) {
      await site.goTo(step);
      const { x, width } = await page.locator(".arrow.step .label").boundingBox();
      expect(x + width).toBeLessThanOrEqual(360);
    }
  });

  test("a tapped slot tells once, and in full, why it was dropped @cpu", async ({ page, site }) => {
    const model = { kind: "moe", experts: 8, top_k: 1, hidden: [8], capacity_factor: 0.25 };
    const mixture = { kind: "network", data: { name: "moons" }, batch_size: 256, model };
    const ids = { kind: "routing", expert_idx: Array(8).fill([0]), expert_num: 4, capacity_factor: 1 };
    for (const scene of [{ problem: mixture, runs: [{ optimizer: "Adam" }] }, { problem: ids }]) {
      await site.show(scene);
      const [picture, story] = [page.locator(".stages-picture"), page.locator(".story")];
      const [column, { x, height }] = [await picture.getByText("Top-1").boundingBox(), await picture.boundingBox()];
      await picture.tap({ position: { x: column.x + column.width / 2 - x, y: height - 12 } });
      await expect(story).toContainText("It is dropped");
      expect(await story.evaluate((it) => it.scrollHeight - it.clientHeight)).toBe(0);
      await expect(page.locator(".at-hand")).toBeHidden();
    }
    await page.getByRole("list", { name: "expanded_row_idx" }).getByRole("listitem").last().tap();
    await expect(page.locator(".at-hand")).toBeInViewport();
  });

  test("a student learns why SGD blows up, and reads Adam's v at step 30 @cpu", async ({ page, site }) => {
    // The views and tools take one row, and the picture is whole on the first screen.
    expect((await page.locator("#introduction").boundingBox()).y).toBeLessThan(50);
    await expect(site.button("Play")).toBeInViewport({ ratio: 1 });
    await page.getByRole("spinbutton", { name: "Go to step" }).fill("30");
    await page.keyboard.press("Enter");

    await site.button("Go to Runs").tap();
    const slider = site.run(1).getByRole("slider");
    await expect(slider).toBeInViewport();
    await slider.tap({ position: { x: 0.7 * (await slider.boundingBox()).width, y: 12 } });
    const why = site.run(1).getByRole("status");
    await expect(why).toContainText(/overshoots.* Try a lower lr/);
    await expect(why).toBeInViewport();

    await site.button("Inspect SGD").tap();
    await site.button("Go to Inside").tap();
    // Its charts end where it did, and not at step 30.
    await expect(page.locator(".buffer").last().locator(".below").last()).toHaveText(/^\d$/);
    await site.button("Inside Adam").tap();
    await expect(page.locator(".update h2")).toHaveText("Step 30");
    const v = page.locator(".equation .result").nth(3);
    await expect(v).toBeInViewport();
    expect(shownNumber((await v.textContent()).replace("=", ""))).toBeCloseTo(secondMomentAfter(30), 2);

    await expect(site.button("3D")).toBeHidden();
    await site.button("View options").tap();
    await expect(site.button("3D")).toBeInViewport();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  });
});

const PUPILS = Array.from({ length: 30 }, (_, row) => [
  (row * 7) % 12,
  5 + (row % 4),
  ((row * 7) % 12) + (row % 5) > 7 ? "yes" : "no",
  `S${row}`,
]);

test.describe("at a projector", () => {
  test.use({ viewport: { width: 1280, height: 720 }, permissions: ["clipboard-read", "clipboard-write"] });

  test("a teacher tunes three runs on a table, presents, and shares the link and the chart @cpu", async ({
    page,
    site,
    browser,
  }) => {
    await page.getByRole("link", { name: "Network" }).click();
    await site.menu("Data").selectOption("Your own table");
    const buffer = Buffer.from(["hours,sleep,passed,pupil", ...PUPILS].join("\n"));
    await page.getByLabel("Table file").setInputFiles({ name: "class.csv", mimeType: "text/csv", buffer });
    await expect(site.menu("Target")).toHaveValue("passed");
    await site.box("Steps").fill("20");
    await page.keyboard.press("Enter");
    await site.button("Tune for me").click();
    await expect(site.button("Undo")).toBeInViewport();
    const promised = (await page.locator(".tuning").textContent()).match(/(?<=test loss of )\S*\d/g).map(shownNumber);
    await site.goTo(20);
    const lossesOf = ({ runs }) => runs.map(({ metrics }) => metrics.test_loss);
    const losses = lossesOf(await site.report());
    expect(losses.map((loss) => Number(loss.toPrecision(3)))).toEqual(promised);

    const area = () =>
      page
        .locator('[data-measure="loss"]')
        .boundingBox()
        .then(({ width, height }) => width * height);
    const plain = await area();
    await site.button("Present").click();
    expect((await area()) / plain).toBeGreaterThan(2);
    await site.button("Inside").click();
    await expect(page.locator(".subject")).toBeInViewport();
    expect(await violations(page)).toEqual([]);

    await site.button("Data table and export: Loss").click();
    const dialog = page.getByRole("dialog");
    await expect(dialog.locator(".print")).toContainText("training");
    await dialog.getByRole("checkbox", { name: "training" }).uncheck();
    await expect(dialog.locator(".print")).not.toContainText("training");
    await site.button("Copy picture").click();
    await expect(dialog.getByText("Copied.")).toBeInViewport();
    const pasted = async () =>
      (await createImageBitmap(await (await navigator.clipboard.read())[0].getType("image/png"))).width;
    expect(await page.evaluate(pasted)).toBe(2560);
    await page.keyboard.press("Escape");

    await site.button("Share").click();
    const pupil = await browser.newPage({ serviceWorkers: "block" });
    await pupil.goto(await site.box("Link").inputValue());
    const seen = await pupil.locator("optiscope-playground").evaluate((it) => it.step(20).then(() => it.report()));
    await pupil.close();
    expect(lossesOf(seen)).toEqual(losses);
  });
});
