// Every view by axe-core's rules and in Chinese; the main tasks by keyboard and by touch; summaries and tables.

import { violations } from "../support/axe.js";
import { bowl, expect, shownNumber, test } from "./site.js";

test.skip(({ webgpu }) => webgpu, "The device cannot matter");

const elementOf = (page) => page.locator("optiscope-playground");
const tableButton = (site, title) => site.button(`Data table and export: ${title}`);

/** Whatever can be seen or heard that has two English words in a row. Code and quoted sources may. */
function englishIn(page) {
  return elementOf(page).evaluate((element) => {
    const all = [...element.shadowRoot.querySelectorAll("*"), ...element.querySelectorAll("[slot] *")];
    const worded = all.filter((it) => !it.closest("code, pre, textarea, math, .formula, [lang=en]:not(html)"));
    const texts = worded.flatMap((it) => [
      ...[...it.childNodes].filter((node) => node instanceof Text).map(({ data }) => data),
      ...["aria-label", "aria-description", "title", "placeholder"].map((name) => it.getAttribute(name) ?? ""),
    ]);
    return [...new Set(texts.filter((text) => /\b[A-Za-z][a-z]+ [a-z]{2,}\b/.test(text)))];
  });
}

async function expectNoViolations(page) {
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    await expect(page.locator(".root").first()).toHaveCSS("color-scheme", colorScheme);
    expect.soft(await violations(page), colorScheme).toEqual([]);
  }
}

async function visit(page, view, steps = 0) {
  await page.locator(`nav a[href="#${view}"]`).click();
  await expect(page.locator(`nav a[href="#${view}"]`)).toHaveAttribute("aria-current");
  await elementOf(page).evaluate((it, steps) => it.ready.then(() => it.pause()).then(() => it.step(steps)), steps);
}

const openLesson = (page, lesson) =>
  elementOf(page).evaluate((it, lesson) => Object.assign(it, { lesson }).ready, lesson);

/** Each opens a view with as much unfolded as it has, and gives the picture whose dialog is to be checked. */
const VIEWS = {
  async landscape(page, site) {
    await site.goTo(30);
    await site.allOptions("Adam");
    await site.button("Warm-up + cosine").click();
    await page.getByText("Start, noise and bounds").click();
    await site.box("lr").nth(1).fill("5");
    await expect(page.locator("p.diverged")).toBeVisible();
    return ".surface";
  },
  async network(page) {
    await visit(page, "network", 5);
    await page.getByText(/^Normalisation, /).click();
    return ".pair .chart";
  },
  async "one's own table, in f16, with the device panel"(page, site) {
    await visit(page, "network");
    await site.menu("Data").selectOption("Your own table");
    const rows = Array.from({ length: 20 }, (_, row) => `${row / 4};${row % 7 || ""};${"ab"[row % 2]}`);
    await site.box("Paste a table").fill(["p;q;r", ...rows].join("\n"));
    await site.box("Paste a table").blur();
    await expect(page.getByText("Decision boundary")).toBeVisible();
    await site.show({ ...(await site.scene()), device: { dtype: "f16" } }, 3);
    await site.button(/^Device settings/).click();
    await expect(page.getByRole("group", { name: "dtype", exact: true })).toBeVisible();
  },
  async "a language model with experts"(page, site) {
    const model = { kind: "transformer", hidden_size: 16, num_local_experts: 3, capacity_factor: 0.8 };
    const problem = { kind: "network", data: { text: "0123, 456.\n".repeat(20) }, context: 8, batch_size: 2, model };
    await site.show({ problem, runs: [{ optimizer: "Adam", bad_batches: [1] }] }, 2);
    await site.button("Tokens").click();
    await expectNoViolations(page);
    await site.button("Attention").click();
    return ".attention";
  },
  experts: (page) => visit(page, "experts", 5),
  routing: (page) => visit(page, "routing"),
  sweep: (page) => visit(page, "sweep"),
  lessons: (page) => openLesson(page, ""),
  async "a lesson's step"(page, site) {
    await openLesson(page, "momentum");
    await page.locator(".choices button").first().click();
    await site.button("Explain").click();
    await elementOf(page).evaluate((it) => it.pause());
  },
  async "the lesson builder, and grading"(page, site) {
    await openLesson(page, "grade");
    await expectNoViolations(page);
    await openLesson(page, "build");
    for (const part of ["prediction", "claim", "challenge"]) await site.button(`Add a ${part}`).click();
    await expect(page.locator(".problems")).toBeVisible();
  },
};

for (const [name, open] of Object.entries(VIEWS)) {
  test(`${name}: axe-core finds nothing in either theme, and Chinese leaves no English`, async ({ page, site }) => {
    const picture = await open(page, site);
    await expectNoViolations(page);
    expect(await englishIn(page)).not.toEqual([]);
    await page.locator("[name=language]").click();
    await expect(page.locator('nav a[href="#landscape"]')).not.toHaveText("Landscape");
    if (picture) {
      await expect(page.locator(`${picture} > .save`).first()).not.toHaveAccessibleName(/table/);
      await page.locator(`${picture} > .save`).first().click();
      await expect(page.getByRole("dialog").getByRole("table")).toBeVisible();
      await expectNoViolations(page);
    }
    await expect.poll(() => englishIn(page), { timeout: 5000 }).toEqual([]);
  });
}

/** Presses Tab until `target` has the focus, which it must show. */
async function tabTo(page, target, key = "Tab") {
  const element = await target.elementHandle();
  for (let presses = 0; presses < 100 && !(await element.evaluate((it) => it.matches(":focus"))); presses++)
    await page.keyboard.press(key);
  await expect(target).toBeFocused();
  await expect(target).toBeInViewport();
  await expect(target).toHaveCSS("opacity", "1");
}

const rowsOf = (page) =>
  page
    .getByRole("dialog")
    .getByRole("row")
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)));

// From (−5, −2), each step of this run multiplies x by 0.95 and takes y to 0. The loss is then 2.5 × 0.9025^step.
const DESCENT = { problem: bowl, steps: 200, runs: [{ optimizer: "SGD", options: { lr: 0.25 } }] };

test("the keyboard alone steps a race, reads its chart and table, and edits it", async ({ page, site }) => {
  await site.show(DESCENT);
  const { keyboard } = page;
  await tabTo(page, site.button("Step"));
  for (let steps = 0; steps < 3; steps++) await keyboard.press("Enter");
  const chart = page.locator(".curves .chart");
  const summary = "SGD: from 10.5 at step 0 to 1.838 at step 3; least 1.838, greatest 10.5.";
  await expect(chart).toHaveAccessibleDescription(summary);
  await tabTo(page, chart);
  await keyboard.press("ArrowLeft");
  await expect(chart.locator("[aria-live]")).toHaveText("SGD: 2.036 at step 2.");

  await tabTo(page, tableButton(site, "Loss"));
  await keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toContainText(summary);
  await tabTo(page, page.getByRole("group", { name: "Data table" }));
  const losses = ["10.5", "2.2563", "2.0363", "1.8377"];
  const [header, ...rows] = await rowsOf(page);
  expect(header).toEqual(["step", "SGD"]);
  expect(rows.map(([step]) => step)).toEqual(["0", "1", "2", "3"]);
  for (const [step, [, loss]] of rows.entries()) expect(Number(loss)).toBeCloseTo(Number(losses[step]), 3);
  await keyboard.press("Escape");
  await expect(tableButton(site, "Loss")).toBeFocused();

  await tabTo(page, site.box("lr"));
  await keyboard.type("5");
  await tabTo(page, site.button("Add run"));
  await keyboard.press("Space");
  await tabTo(page, page.locator(".start"), "Shift+Tab");
  await keyboard.press("ArrowRight");
  await tabTo(page, site.menu("Steps a second"));
  await tabTo(page, page.getByRole("slider", { name: "Timeline" }), "Shift+Tab");
  await keyboard.press("End");
  await expect(chart).toHaveAccessibleDescription(/SGD diverged at step \d+\./);
  const { runs, problem } = await site.scene();
  expect([runs.length, runs[0].options.lr, problem.start[0] > -5]).toEqual([2, 5, true]);
});

test("two figures on one page, as in the preview under Share, break no rule", async ({ page, site }) => {
  await site.button("Share").click();
  await site.button("Embed").click();
  await expect(page.getByRole("dialog").locator(".curves")).toBeVisible();
  expect(await violations(page)).toEqual([]);
});

test("a confusion matrix names its axes, and its summary and table agree with the accuracy", async ({ page, site }) => {
  const problem = { kind: "network", data: { name: "iris" }, model: { kind: "linear" } };
  await site.show({ problem, runs: [{ optimizer: "SGD", options: { lr: 0.01 } }] }, 10);
  await expect(page.locator(".axis-title")).toHaveText(["predicted", "true"]);
  await expect(page.locator(".accuracy figcaption")).toHaveText("Accuracy");
  const right = Math.round(30 * (await site.report()).runs[0].metrics.test_accuracy);
  await tableButton(site, "Predictions").click();
  await expect(page.getByRole("dialog")).toContainText(`SGD is right on ${right} of 30 test rows.`);
  await expect(page.getByRole("dialog").getByRole("row")).toHaveCount(4);
  const counts = (await rowsOf(page)).slice(1).map((row) => row.slice(2).map(Number));
  expect(counts[0][0] + counts[1][1] + counts[2][2]).toBe(right);
});

test("under CSS zoom, lines thicken, the canvas stays sharp, and the pointer finds the start", async ({
  page,
  site,
}) => {
  await site.show(DESCENT, 5);
  await elementOf(page).evaluate(({ style }) => {
    style.zoom = "1.25";
    style.setProperty("--optiscope-line", "2");
  });
  await expect(page.locator(".trail .line.main")).toHaveCSS("stroke-width", "4.8px");
  const blur = (canvas) => Math.abs(canvas.width - canvas.getBoundingClientRect().width);
  await expect.poll(() => page.locator(".plot canvas").evaluate(blur)).toBeLessThan(2);
  await page.locator(".start").hover();
  const [x, y] = (await page.locator(".readout").textContent()).match(/−?[\d.]+/g).map(shownNumber);
  expect(Math.hypot(x + 5, y + 2)).toBeLessThan(0.05);
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test("a tap opens the surface's paths as a table, which says how it is thinned", async ({ page, site }) => {
    await site.show(DESCENT, 200);
    await expect(tableButton(site, "Loss surface")).not.toHaveCSS("opacity", "0");
    expect(await violations(page)).toEqual([]);
    await tableButton(site, "Loss surface").tap();
    await expect(page.getByRole("dialog")).toContainText("One in 5 of 201 rows, and the last.");
    const [header, first, second, ...rest] = await rowsOf(page);
    expect([header, first, second]).toEqual([
      ["step", "SGD x", "SGD y"],
      ["0", "−5", "−2"],
      ["5", "−3.8689", "0"],
    ]);
    expect(rest.at(-1)[0]).toBe("200");
    expect(await page.getByRole("dialog").evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  });
});

test("the manual opens from its contents, fits a phone and breaks no rule in either theme", async ({
  page,
  server,
}) => {
  await page.setViewportSize({ width: 360, height: 720 });
  await page.goto(`${server.origin}/dist/site/manual/`);
  await page.getByRole("main").getByRole("link", { name: "The Rust crate" }).click();
  await expect(page).toHaveTitle("The Rust crate · Optiscope");
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    expect(await violations(page), colorScheme).toEqual([]);
  }
});
