// What the page shows of rounding, loss scaling and fusion.

import { bowl, expect, shownNumber, test } from "./site.js";

const plane = { kind: "surface", formula: "3x - y", start: [1, 0] };
const AMP = { dtype: "f16", master_weights: true, loss_scaling: "dynamic" };

async function unfold(page, site, group) {
  await site.button(/^Device settings/).click();
  await page.getByRole("button", { name: group }).click();
}

test.describe("marks", () => {
  test.skip(({ webgpu }) => webgpu, "They are worked out on the host, whatever the device.");

  test("the inspector says which of a surface's values stalled or overflowed", async ({ page, site }) => {
    const sgd = { optimizer: "SGD", options: { lr: 2 ** -12 } };
    await site.show({ problem: plane, runs: [{ ...sgd, device: { dtype: "bf16" } }] }, 1);
    const section = page.getByRole("group", { name: "Rounding", exact: true });
    // A step of 3/4096 is lost beside 1, and one of 1/4096 is kept beside 0.
    await expect(section.getByRole("row").nth(3).getByRole("cell")).toHaveText(["0.999268", "1", "stalled"]);
    await expect(section.getByRole("row").nth(4).getByRole("cell")).toHaveText(["2.44141e−4", "2.44141e−4", "bf16"]);
    await expect(section).toContainText("not the speed");

    await site.show({ problem: plane, runs: [{ ...sgd, device: AMP }] }, 2);
    await expect(section.getByRole("row").nth(1).getByRole("cell")).toHaveText(["3", "∞", "overflowed"]);
    await expect(section).toContainText("this step was skipped");
    const ticks = async () => (await page.locator(".line.skipped").getAttribute("d")).split("M").length - 1;
    await site.goTo(50);
    await expect.poll(ticks).toBe(2);
    await expect(page.locator(".skips")).toContainText("2 in SGD (scale now 16384)");
    await site.goTo(1);
    await expect.poll(ticks).toBe(1);
    await unfold(page, site, "Mixed precision");
    await expect(page.locator(".gradient-range")).toContainText("0 underflowed and 2 overflowed");
  });

  test("a heatmap marks exactly the weights that stalled", async ({ page, site }) => {
    const problem = {
      kind: "network",
      data: { name: "moons" },
      model: { kind: "mlp", hidden: [16], activation: "tanh" },
    };
    await site.show({ problem, runs: [{ optimizer: "SGD", options: { lr: 0.1 }, device: { dtype: "bf16" } }] }, 4);
    const weights = async () => (await site.report()).runs[0].params["fc1.weight"].data;
    const before = await weights();
    await site.goTo(5);
    // With tanh, no gradient is zero.
    const stalled = (await weights()).map((weight, at) => weight === before[at]);
    expect(new Set(stalled).size).toBe(2);
    const panel = page.locator(".tensors .panel").first();
    const painted = () =>
      panel
        .locator(".cells canvas")
        .last()
        .evaluate((it) => [...it.getContext("2d").getImageData(0, 0, it.width, it.height).data])
        .then((bytes) => bytes.filter((_, at) => at % 4 === 3).map(Boolean));
    await expect.poll(painted).toEqual(stalled);
    await expect(panel.locator(".mark-counts")).toHaveText(`${stalled.filter(Boolean).length} stalled`);
    await page.getByRole("button", { name: /stalled/ }).click();
    await expect.poll(painted).not.toContain(true);
  });
});

test("the operator graph orders Lion's assignment, and both ways are measured", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [{ optimizer: "Lion", options: { lr: 0.01 }, device: { dtype: "bf16" } }] });
  await unfold(page, site, "Fused or unfused");
  const exhibit = page.locator(".fusion");
  // Two blends of three operators each, then sign, scale, subtract, and two assignments.
  await expect(exhibit.getByRole("row", { name: "Passes over memory" }).getByRole("cell")).toHaveText(["1", "11"]);
  // The direction reads the old momentum first, and the next step waits for both assignments.
  await expect(exhibit.locator(".edge.depend")).toHaveCount(3);
  await site.button("Measure both").click();
  const difference = exhibit.getByRole("status").locator("b");
  expect(shownNumber(await difference.textContent())).toBeGreaterThan(0);
  await expect(exhibit.getByRole("row", { name: "Time of a step" })).toContainText("ms");
});
