import { createEngine } from "../../dist/index.js";
import { violations } from "../support/axe.js";
import { expect, shownNumber, test } from "./site.js";

const card = (page, title) => page.locator(".instrument").filter({ has: page.getByRole("heading", { name: title }) });
const turn = (page, name, on = true) => page.getByRole("checkbox", { name }).setChecked(on);
const valuesOf = async (page, title) =>
  (await card(page, title).locator(".values b").allTextContents()).map(shownNumber);
const rounded = (values) => values.map((value) => Number(value.toPrecision(3)));
const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);

/** The share of the points' variance along their two main directions, by the power method. */
function heldByPlane(points) {
  const mean = points[0].map((_, at) => points.reduce((sum, point) => sum + point[at], 0) / points.length);
  const less = (point, other, times = 1) => point.map((value, at) => value - times * other[at]);
  const variance = (all) => all.reduce((sum, point) => sum + dot(point, point), 0);
  const centred = points.map((point) => less(point, mean));
  let rest = centred;
  for (const _ of ["x", "y"]) {
    let axis = rest[0];
    for (let round = 0; round < 200; round++) {
      const pulled = axis.map((_, at) => rest.reduce((sum, point) => sum + dot(point, axis) * point[at], 0));
      axis = pulled.map((value) => value / Math.hypot(...pulled));
    }
    rest = rest.map((point) => less(point, axis, dot(point, axis)));
  }
  return 1 - variance(rest) / variance(centred);
}

test("instruments read what the engine measures, follow the timeline, and have a Worker only while on @cpu", async ({
  page,
  site,
}) => {
  const problem = { kind: "network", data: { name: "iris" }, batch_size: 16, model: { hidden: [3] } };
  const runs = [
    { optimizer: "SGD", options: { lr: 0.4, momentum: 0.5 }, clip: { norm: 0.7 } },
    { optimizer: "Adam", options: { lr: 0.2 } },
  ];
  const scene = { version: 1, steps: 8, problem, runs };
  const experiment = await (await createEngine()).experiment(scene);
  const [measures, points] = [[], []];
  for (let step = 0; step <= 8; step++) {
    await experiment.seek(step);
    const names = ["preconditioned_sharpness", "grad_norm", "noise_scale", "clipped"];
    measures.push(await Promise.all(names.map((name) => experiment.measure(name))));
    for (const { params } of (await experiment.report()).runs)
      points.push(Object.values(params).flatMap(({ data }) => [...data]));
  }
  await site.show(scene, 8);
  await site.button("Instruments").click();
  await expect(page.getByText("Turn on an instrument")).toBeVisible();
  expect(page.workers()).toHaveLength(1);
  const titles = ["Sharpness", "Gradient norm", "Noise scale", "Loss plane"];
  for (const title of titles) await turn(page, title);
  for (const step of [8, 5]) {
    await site.goTo(step);
    for (const [at, title] of titles.slice(0, 3).entries())
      await expect.poll(() => valuesOf(page, title)).toEqual(rounded(measures[step][at]));
    const clipped = measures.slice(0, step + 1).filter((all) => all[3][0]).length;
    await expect(card(page, "Gradient norm")).toContainText(`${clipped} clipped`);
    await expect(card(page, "Loss plane")).toContainText(
      `${(100 * heldByPlane(points.slice(0, 2 * step + 2))).toFixed(1)}%`,
    );
  }
  await expect(card(page, "Sharpness").locator(".line.limit")).toHaveCount(2);
  await expect(card(page, "Loss plane").locator(".trail")).toHaveCount(2);
  expect(await violations(page, { fromShadowDom: ["optiscope-playground", ".details"] })).toEqual([]);
  await page.reload();
  await site.button("Instruments").click();
  await expect(card(page, "Gradient norm")).toBeVisible();
  for (const title of titles) await turn(page, title, false);
  await expect.poll(() => page.workers().length).toBe(1);
});

test("the plane of a model with two weights is its whole loss surface @cpu", async ({ page, site }) => {
  // The loss is the mean of (wx + b - y)², and its gradient at w = b = 0 is (-2, -2).
  const data = { x: [[1], [-1]], y: [2, 0], task: "regress" };
  const model = { kind: "linear", weights: { "fc1.weight": [[0]], "fc1.bias": [0] } };
  const runs = [{ optimizer: "SGD", options: { lr: 0.1 }, groups: [{ params: "*.bias", lr: 0.4 }] }];
  await site.show({ steps: 6, problem: { kind: "network", data, model }, runs }, 6);
  await site.button("Instruments").click();
  await turn(page, "Loss plane");
  await expect(card(page, "Loss plane")).toContainText("up to step 6");
  await expect(card(page, "Loss plane")).toContainText("100.0%");
  const { x, y, width, height } = await page.locator(".loss-plane .start").boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  const [loss, gradient] = [0, 1].map((at) => page.locator(".loss-plane .readout b").nth(at).textContent());
  expect(shownNumber(await loss)).toBeCloseTo(2, 1);
  expect(Math.hypot(...(await gradient).slice(1, -1).split(", ").map(shownNumber))).toBeCloseTo(Math.hypot(2, 2), 1);
});

test("singular values are those of the whole matrix, even one too large to draw whole", async ({ page, site }) => {
  const problem = { kind: "network", data: { name: "moons" }, batch_size: 8, model: { hidden: [150] } };
  await site.show({ problem, runs: [{ optimizer: "SGD", options: { lr: 0.1, momentum: 0.9 } }] }, 2);
  const momentumAt = async () => (await site.report()).runs[0].state["fc1.weight"].momentum_buffer.data;
  const before = await momentumAt();
  await site.goTo(3);
  const momentum = await momentumAt();
  await site.button("Instruments").click();
  await turn(page, "Singular values");
  const matrices = [
    momentum.map((value, at) => value - 0.9 * before[at]),
    momentum,
    momentum.map((value) => 0.1 * value),
  ];
  // Of two columns, they are the roots of a 2 × 2 Gram matrix's eigenvalues.
  const singular = (matrix, side) => {
    const [a, b] = [0, 1].map((column) => matrix.filter((_, at) => at % 2 === column));
    return Math.sqrt((dot(a, a) + dot(b, b) + side * Math.hypot(dot(a, a) - dot(b, b), 2 * dot(a, b))) / 2);
  };
  for (const side of [1, -1]) {
    await expect
      .poll(() => valuesOf(page, "Singular values"))
      .toEqual(rounded(matrices.map((it) => singular(it, side))));
    await card(page, "Singular values").locator(".chart").press("ArrowRight");
  }
});
