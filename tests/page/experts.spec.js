// A mixture of experts on the page.

import { violations } from "../support/axe.js";
import { expect, shownNumber, test } from "./site.js";

const model = { kind: "moe", experts: 4, top_k: 2, hidden: [8], capacity_factor: 0.75 };
const scene = {
  problem: { kind: "network", data: { name: "moons" }, batch_size: 16, model },
  runs: [{ optimizer: "Adam", options: { lr: 0.01 } }],
};

test("the pictures show the batch that the report measures, on the way back too", async ({ site, page }) => {
  await site.show(scene, 5);
  for (const step of [5, 2]) {
    await site.goTo(step);
    const { dropped, max_load } = (await site.report()).runs[0].metrics;
    expect(dropped).toBeGreaterThanOrEqual(0.25);
    await expect(page.getByRole("group", { name: "Routing", exact: true })).toContainText(`${32 * dropped} dropped`);
    await expect(page.getByRole("group", { name: "Load", exact: true })).toContainText(`${max_load.toFixed(2)}×`);
    await expect(page.locator(".trends b").first()).toHaveText(`${max_load.toFixed(2)}×`);
  }
});

test("each expert's first moment can be read off, and opens in the weights @cpu", async ({ site, page }) => {
  const weights = { "router.bias": [-50, 0, 0, 0] };
  await site.show({ ...scene, problem: { ...scene.problem, model: { ...model, weights } } }, 4);
  await site.button("Moments").click();
  const figure = page.locator(".by-expert").filter({ has: page.getByText("exp_avg", { exact: true }) });
  const field = figure.getByRole("img");
  const { width, height } = await field.boundingBox();
  const readAt = async (expert) => {
    await field.hover({ position: { x: width - 2, y: (height * (expert + 0.5)) / 4 } });
    await expect(figure.locator("output")).toContainText(`Expert ${expert}, step 4`);
    return shownNumber((await figure.locator("output").textContent()).split(": ")[1]);
  };
  const { data } = (await site.report()).runs[0].state["experts.2.fc1.weight"].exp_avg;
  expect(await readAt(0)).toBe(0);
  expect((await readAt(2)) / (Math.hypot(...data) / Math.sqrt(data.length))).toBeCloseTo(1, 1);
  await field.click({ position: { x: width - 2, y: height * 0.6 } });
  await expect(page.locator(".tensors h2")).toContainText("experts.2.fc1.weight");
});

test("the router's controls edit the scene, and a wrong one is explained @cpu", async ({ site, page }) => {
  await site.show(scene);
  await site.button("Bias").click();
  await site.button("Dropless").click();
  await page.getByText("Gates, noise and z-loss").click();
  await page.getByRole("checkbox", { name: "router lr" }).check();
  await site.box("router lr").fill("0.5");
  await expect.poll(async () => (await site.scene()).runs[0].groups).toEqual([{ params: "router.*", lr: 0.5 }]);
  expect((await site.scene()).problem.model).toEqual({
    ...model,
    capacity_factor: undefined,
    mode: "dropless",
    balance: "bias",
  });
  await site.box("top_k").fill("5");
  await expect(page.getByRole("alert")).toContainText("cannot choose 5 of only 4 experts");
  await site.box("top_k").fill("1");
  await site.button("MLP").click();
  await expect.poll(async () => (await site.scene()).problem.model.kind).toBe("mlp");
});

test.describe("on a phone", () => {
  test.use({ hasTouch: true, viewport: { width: 360, height: 740 }, colorScheme: "dark" });
  test.skip(({ webgpu }) => webgpu, "The device has no part in it.");

  test("a tap reads a picture, and only a second one leaves it", async ({ site, page }) => {
    await site.show(scene, 10);
    await page.locator(".plane .field").tap();
    await expect(page.locator(".plane output")).toHaveText(/^Here, expert \d is first/);
    await page.locator(".stages-picture").tap({ position: { x: 8, y: 26 } });
    await expect(page.locator(".story")).toContainText("Token 0 (class");
    expect(
      await violations(page, { fromShadowDom: ["optiscope-playground", ".stage, .experts, .inspector, .controls"] }),
    ).toEqual([]);

    await site.button("Outputs").tap();
    await expect(page.locator(".predictions canvas")).toBeVisible();
    await site.button("Moments").tap();
    const figure = page.locator(".by-expert").first();
    await figure.getByRole("img").tap({ position: { x: 4, y: 4 } });
    await expect(figure.locator("output")).toContainText("Expert 0, step 0");
    await figure.getByRole("img").tap({ position: { x: 4, y: 4 } });
    await expect(page.locator(".tensors h2")).toContainText("experts.0.fc1.weight");
    await page.locator(".tensors .cells").first().tap();
    await expect(page.locator(".tensors .equation").last()).toBeInViewport();
    await page.locator(".tensors .target").last().tap();
    await expect(page.getByRole("tooltip")).toContainText("Weight");

    await page.evaluate(() => scrollTo(0, 0));
    const balance = page.locator(".handy").getByRole("button", { name: "Bias" });
    await expect(balance).toBeInViewport();
    await balance.tap();
    expect((await site.scene()).problem.model.balance).toBe("bias");
  });
});

test("the router's trends say when they are means of several steps @cpu", async ({ site, page }) => {
  await site.show({ ...scene, steps: 1000 }, 999);
  const shown = page.locator(".health .help");
  await expect(shown).toHaveText(/^Means of \d+ steps$/);
  const steps = Number(/\d+/.exec(await shown.textContent()));
  const loads = [];
  for (let step = 1000 - steps; step < 1000; step++) {
    await site.goTo(step);
    loads.push((await site.report()).runs[0].metrics.max_load);
  }
  const mean = loads.reduce((sum, load) => sum + load) / steps;
  expect(Number.parseFloat(await page.locator(".trends b").first().textContent())).toBeCloseTo(mean, 1.9);
});
