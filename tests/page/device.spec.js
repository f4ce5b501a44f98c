// The device panel.

import { violations } from "../support/axe.js";
import { smallNetwork } from "../support/device.js";
import { bowl, expect, shownNumber, test } from "./site.js";

const { problem: iris, runs } = smallNetwork();
const SLOW = { timeout: 30_000 };

const settingOf = (page, key) => page.locator(`[data-setting=${key}]`);
const choose = (within, key, value) =>
  within.getByRole("group", { name: key, exact: true }).getByRole("button", { name: value, exact: true }).click();

async function measured(page, key, value) {
  const row = page.getByRole("table", { name: `Measured effect of ${key}` }).getByRole("row", { name: value });
  await expect(row.getByRole("cell")).toHaveCount(4, SLOW);
  const [error, , dispatches] = (await row.getByRole("cell").allTextContents()).map(shownNumber);
  return { error, dispatches };
}

test.describe("on the CPU", () => {
  test.skip(({ webgpu }) => webgpu, "The panel is the same on either device.");

  test("a setting shows its calls and its measured effect, and five runs show their hashes", async ({ page, site }) => {
    await site.show({ problem: iris, runs }, 30);
    await site.button(/^Device settings/).click();
    await expect(settingOf(page, "device")).toContainText("No WebGPU adapter", SLOW);
    const [off, on] = [
      await measured(page, "matmul_allow_tf32", /^off/),
      await measured(page, "matmul_allow_tf32", /^on/),
    ];
    expect(off.error).toBeLessThan(1e-5);
    expect(on.error).toBeGreaterThan(20 * off.error);
    // Two factors are rounded for each of two products forwards and three backwards.
    expect(on.dispatches - off.dispatches).toBeCloseTo(10, -0.5);
    expect((await measured(page, "dtype", /^f64/)).error).toBe(0);

    const deterministic = settingOf(page, "deterministic");
    await site.button("Run five times").click();
    await expect(deterministic.getByRole("status")).toHaveText(/^1 hash from 5 runs/, SLOW);
    await choose(page, "deterministic", "off");
    await expect(deterministic).toContainText("mindspore.set_deterministic(False)");
    await expect(deterministic).toContainText("emulated");
    await expect(deterministic.getByRole("status")).toHaveCount(0);
    await expect(page.locator(".curves path.earlier")).toHaveCount(1);
    await site.button("Run five times").click();
    await expect(deterministic.getByRole("status")).toHaveText(/^5 hashes from 5 runs/, SLOW);
    await expect(deterministic.locator(".chart .line")).toHaveCount(4);
  });

  test("on a surface, what cannot apply says why, a toggle leaves a ghost, and a run has its own settings", async ({
    page,
    site,
  }) => {
    await site.show({ problem: bowl, runs: [runs[0], { ...runs[0], label: "twin" }] }, 40);
    await site.button(/^Device settings/).click();
    const tf32 = settingOf(page, "matmul_allow_tf32");
    await expect(tf32.getByRole("button", { name: "on" })).toBeDisabled();
    await expect(tf32).toContainText("Needs a network");
    await choose(page, "dtype", "f64");
    await expect(page.locator("path.earlier")).toHaveCount(4);
    await page.keyboard.press("Escape");
    await expect(site.button(/^Device settings/)).toBeFocused();

    await site.allOptions("twin");
    await page.getByLabel("Its own device settings").check();
    await choose(site.run(1), "dtype", "f32");
    await expect(site.button(/^Device settings/)).toHaveAccessibleName("Device settings f64, f32");
    expect((await site.report()).runs.map((run) => run.params.xy.dtype)).toEqual(["f64", "f32"]);
    await site.button("All of this run's settings").click();
    await settingOf(page, "dtype").getByRole("button", { name: "Reset" }).click();
    await expect(site.button(/^Device settings/)).toHaveAccessibleName("Device settings f64");
  });

  test("a setting for every run is offered as long as one run can use it", async ({ page, site }) => {
    await site.show({ problem: bowl, runs: [runs[0], { ...runs[0], label: "half", device: { dtype: "f16" } }] });
    await site.button(/^Device settings/).click();
    await site.button("Mixed precision").click();
    await choose(page, "master_weights", "on");
    expect((await site.report()).runs.map(({ state }) => "master_weight" in state.xy)).toEqual([false, true]);
    await site.menu("Settings of").selectOption({ index: 1 });
    await expect(settingOf(page, "master_weights")).toContainText("Needs the dtype f16 or bf16");
  });

  test("a checkpoint holds master weights once", async ({ page, site }) => {
    const problem = { kind: "network", data: { name: "iris" }, model: { kind: "logistic" } };
    await site.show({ problem, runs: [{ optimizer: "Adam" }], device: { dtype: "f16", master_weights: true } }, 40);
    // One checkpoint, of 15 weights and their two moments, at 4 bytes each.
    await expect(page.getByRole("group", { name: "Memory" })).toContainText("this run hold 180 B more");
  });

  test("memory is counted as the real formats would take it", async ({ page, site }) => {
    const problem = { kind: "network", data: { name: "digits" }, model: { kind: "logistic" } };
    const memory = page.getByRole("group", { name: "Memory" });
    // 10 × 64 weights with their scales, and 10 biases at 2 bytes each.
    for (const [matmul_format, bytes] of Object.entries({ fp8: 640 + 4 + 20, mxfp4: 320 + 20 + 20 })) {
      await site.show({ problem, runs: [{ optimizer: "SGD" }], device: { dtype: "bf16", matmul_format } }, 1);
      await expect(memory).toContainText(`weights take ${bytes} B`);
    }
    await expect(memory).toContainText("emulated");
    await expect(memory.locator(".memory b")).toHaveText("+1.28 kB");
  });

  test("the panel shown alone has every setting, and disables those that others overrule", async ({ page, site }) => {
    const tuned = { deterministic: false, aoe_tune_mode: "online", aoe_job_type: "1" };
    await site.show({ problem: iris, runs, device: { dtype: "bf16", master_weights: true, ...tuned } });
    await page.locator("optiscope-playground").evaluate((it) => it.setAttribute("panels", "device"));
    await expect(page.locator("[data-setting]")).toHaveCount(4);
    for (const fold of await page.locator(".device-panel .fold").all()) await fold.click();
    const keys = await page.evaluate(async () => {
      const { device } = await (await (await import("/dist/index.js")).createEngine()).catalog();
      return [...device.map(({ option }) => option.name), "aclnn_cache"];
    });
    expect((await page.locator("[data-setting] .setting-head .name").allTextContents()).sort()).toEqual(keys.sort());
    await expect(settingOf(page, "stochastic_rounding")).toContainText("Master weights are on");
    await expect(settingOf(page, "fused")).toContainText("Online tuning");
    // With the inspector, for its table of roundings.
    await page.locator("optiscope-playground").evaluate((it) => it.removeAttribute("panels"));
    await expect(page.getByRole("group", { name: "Rounding", exact: true })).toBeVisible();
    expect(await violations(page)).toEqual([]);
  });
});

test("the page carries on and says so when its device is destroyed", async ({ page, site, webgpu }) => {
  test.skip(!webgpu, "This project's browser is started without an adapter.");
  // The Worker has opened its device already, so that is caught at its next use.
  const worker = page.workers().at(-1);
  await worker.evaluate(() => {
    const { createCommandEncoder } = GPUDevice.prototype;
    GPUDevice.prototype.createCommandEncoder = function (...args) {
      globalThis.device = this;
      return createCommandEncoder.apply(this, args);
    };
  });
  // At this scale the first steps overflow.
  const device = { device: "webgpu", dtype: "f16", master_weights: true, loss_scaling: "dynamic" };
  await site.show({ problem: iris, runs, device: { ...device, initial_loss_scale: 2 ** 20 } }, 35);
  await site.button("Play").click();
  await worker.evaluate(() => globalThis.device.destroy());
  await expect(page.locator(".notice")).toHaveText(/device was lost.* carried on from step [1-9]\d+\./);
  await expect(page.getByLabel("Device in use")).toHaveText("CPU, wasm SIMD");
  // Going forwards replays nothing from before the checkpoint, so the first steps' ticks must have been kept.
  await page.locator("optiscope-playground").evaluate((it) => it.pause().then(() => it.step(1)));
  expect(await site.report()).toMatchObject({ runs: [{ device: "cpu", status: "running" }] });
  await expect(page.locator(".line.skipped")).toHaveCount(1);
});

test("all of a page's Workers go by the same timings, and the panel gives a step's dispatches", async ({
  page,
  server,
  webgpu,
}) => {
  test.skip(!webgpu, "This project's browser is started without an adapter.");
  await page.route("**/worker.js", async (route) => {
    const response = await route.fetch();
    const hardware = `Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });`;
    await route.fulfill({ response, body: hardware + (await response.text()) });
  });
  await page.goto(`${server.origin}/blank.html`);
  await page.evaluate(async () => {
    globalThis.calls = [];
    const { postMessage } = Worker.prototype;
    Worker.prototype.postMessage = function (call) {
      globalThis.calls.push(call.method);
      if (call.method !== "timeDevices") return postMessage.call(this, call);
      // In the Worker's place: timings by which the GPU costs nothing.
      setTimeout(() => this.onmessage({ data: { id: call.id, result: Float64Array.of(1, 0, 0, 0, 0) } }));
    };
    await import("/dist/element.js");
  });
  const problem = { ...iris, batch_size: 100, model: { kind: "mlp", hidden: [320, 320] } };
  const sweep = { x: { option: "lr", from: 0.01, to: 0.1, count: 2 }, steps: 1 };
  const show = (panels, scene) =>
    page.evaluate(
      async ([panels, scene]) => {
        const element = Object.assign(document.createElement("optiscope-playground"), { scene });
        element.setAttribute("panels", panels);
        await document.body.appendChild(element).ready;
        await element.step(1);
        return (await element.report()).runs[0].dispatches;
      },
      [panels, scene],
    );
  const dispatches = await show("device", { version: 1, problem, runs });
  await expect(page.locator(".hardware")).toContainText(`${dispatches} dispatches`);
  await page.locator("optiscope-playground").evaluate((it) => it.remove());
  await show("sweep", { version: 1, problem, runs, sweep });
  const count = (method) => page.evaluate((method) => globalThis.calls.filter((it) => it === method).length, method);
  await expect.poll(() => count("adoptTimings"), SLOW).toBeGreaterThan(1);
  expect(await count("timeDevices")).toBe(1);
});
