import { writeFile } from "node:fs/promises";
import { host, tag } from "./host.js";
import { bowl, expect, test } from "./site.js";

const SCENE = { version: 1, problem: bowl, runs: [{ optimizer: "SGD", options: { lr: 0.4 } }] };

const figure = (attributes) => tag(SCENE, attributes);

/** After 20 steps, from Dive into Deep Learning. */
const X_AT_20 = -0.943467;
const xAfter = (element, steps) =>
  element.evaluate(async (it, steps) => {
    await it.step(steps);
    return (await it.report()).runs[0].params.xy.data[0];
  }, steps);

test("the device switch says what is really in use", async ({ page, site, webgpu }) => {
  const inUse = page.getByLabel("Device in use");
  await site.goTo(25);
  await site.useDevice("CPU");
  await expect(inUse).toHaveText("CPU, wasm SIMD");
  const onCpu = await site.report();
  await site.useDevice("WebGPU");
  const switched = await site.report();
  expect(switched.runs.map((run) => run.device)).toEqual(Array(4).fill(webgpu ? "webgpu" : "cpu"));
  expect(switched.runs[0].loss).toBeCloseTo(onCpu.runs[0].loss, 3);
  await expect(inUse).toHaveText(webgpu ? "WebGPU, software adapter" : "CPU, wasm SIMD");
  await expect(page.locator(".notice")).toHaveText(webgpu ? [] : [/No WebGPU adapter .* Running on the CPU instead/]);
});

test("figures share one Worker, and show only the panels asked for @cpu", async ({ page, server }) => {
  const element = await host({ page, server }, figure('panels="surface loss"') + figure('panels="moments"'));
  expect(await xAfter(element, 20)).toBeCloseTo(X_AT_20, 5);
  await expect(element.locator(".surface, .curves")).toHaveCount(2);
  await expect(element.locator(".controls, .inspector, header")).toHaveCount(0);
  await expect(page.locator(".buffers")).toHaveCount(1);
  expect(page.workers()).toHaveLength(1);
});

test("the classic script runs from a file, even when included twice @cpu", async ({ page }, testInfo) => {
  const script = `<script src="${new URL("../../dist/optiscope.js", import.meta.url)}"></script>`;
  await writeFile(testInfo.outputPath("page.html"), `<!doctype html>${script}${script}${figure()}`);
  await page.goto(`file://${testInfo.outputPath("page.html")}`);
  expect(await xAfter(page.locator("optiscope-playground"), 20)).toBeCloseTo(X_AT_20, 5);
});

test("a scene loads from src, and a bad one is refused while the good one stays @cpu", async ({ page, server }) => {
  server.pages.set("/scene.json", JSON.stringify(SCENE));
  const element = await host({ page, server }, `<optiscope-playground src="/scene.json"></optiscope-playground>`);
  expect(await xAfter(element, 20)).toBeCloseTo(X_AT_20, 5);
  const refusal = (scene) =>
    element.evaluate((it, scene) => Object.assign(it, { scene }).ready.catch(({ kind, path }) => [kind, path]), scene);
  expect(await refusal({ ...SCENE, runs: [{ optimizer: "Adamm" }] })).toEqual(["ValueError", "runs[0].optimizer"]);
  await expect(page.getByRole("alert")).toContainText('Did you mean "Adam"?');
  expect(await refusal("{")).toEqual(["ValueError", "scene"]);
  expect(await refusal(7)).toEqual(["TypeError", ""]);
  expect(await xAfter(element, 0)).toBeCloseTo(X_AT_20, 5);
});

test("a figure that is moved carries on @cpu", async ({ page, server }) => {
  const element = await host({ page, server }, `${figure()}<main></main>`);
  await xAfter(element, 10);
  await element.evaluate(async (it) => {
    it.remove();
    await new Promise((resume) => setTimeout(resume, 50));
    document.querySelector("main").append(it);
  });
  expect(await xAfter(element, 10)).toBeCloseTo(X_AT_20, 5);
  await expect(element.locator(".trail .main")).toHaveAttribute("d", /(L[^L]+){15,}/);
});

test("the theme follows the host's text colour @cpu", async ({ page, server }) => {
  const element = await host({ page, server }, figure());
  await expect(element.locator(".root")).toHaveCSS("color-scheme", "light");
  await page.evaluate(() => document.body.style.setProperty("color", "oklch(0.95 0 0)"));
  await expect(element.locator(".root")).toHaveCSS("color-scheme", "dark");
});

test("nothing overflows a phone's width @cpu", async ({ page, site }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await site.button("Options of Adam").click();
  const width = () => page.evaluate(() => document.documentElement.scrollWidth);
  await expect.poll(width).toBe(360);
  await site.tapView("Routing");
  await expect(page.locator(".stages-picture")).toBeVisible();
  expect(await width()).toBe(360);
});
