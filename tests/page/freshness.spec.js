// Edits that outrun the Worker. Whatever is drawn meanwhile is one scene's result, and is marked unless it is the newest's.

import { smallNetwork } from "../support/device.js";
import { bowl, expect, shownNumber, test } from "./site.js";

/** Runs in the page: from then on, `globalThis.seen` gains an entry at each render. */
function watch(element) {
  const root = element.shadowRoot;
  const text = (selector) => root.querySelector(selector).textContent;
  globalThis.seen = [];
  const note = () =>
    globalThis.seen.push({
      busy: root.querySelector(".stage").ariaBusy === "true",
      step: Number(root.querySelector(".now input").value),
      loss: text(".legend b"),
      inUse: text(".device output"),
      chosen: text(".device .chip small").includes("WebGPU") ? "WebGPU" : "CPU",
      slider: Number(root.querySelector(".run [type=range]").ariaValueText),
      lr: element.scene.runs[0].options.lr,
    });
  new MutationObserver(note).observe(root, { subtree: true, attributes: true, characterData: true });
}

/** Late answers, as from a slow machine. */
const delayReplies = (page) =>
  page
    .workers()
    .at(-1)
    .evaluate(() => {
      const send = postMessage;
      globalThis.postMessage = (reply) => setTimeout(send, 60, reply);
    });

const DESCENT = { problem: { ...bowl, formula: "0.001 x^2" }, runs: [{ optimizer: "SGD", options: { lr: 0.1 } }] };

/** At this speed the legend shows every step. */
async function playSlowly(site) {
  await site.menu("Steps a second").selectOption({ label: "5/s" });
  await site.button("Play").click();
}

async function expectHonesty(page) {
  const seen = await page.evaluate(() => globalThis.seen);
  for (const { busy, step, loss, inUse, chosen, slider, lr } of seen) {
    expect(shownNumber(loss) / (0.025 * (1 - 0.002 * lr) ** (2 * step))).toBeCloseTo(1, 1.9);
    if (!busy) expect([slider, inUse.split(",")[0]]).toEqual([lr, chosen]);
  }
  expect(seen.at(-1).busy).toBe(false);
  return seen;
}

test("a slider that is dragged fast never passes off an old result as new @cpu", async ({ page, site }) => {
  await site.show(DESCENT, 400);
  await delayReplies(page);
  await page.locator("optiscope-playground").evaluate(watch);
  const { x, y, width, height } = await page.getByRole("slider", { name: "lr slider" }).boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  await page.mouse.down();
  for (const share of [0.95, 0.6, 0.9]) await page.mouse.move(x + share * width, y + height / 2, { steps: 4 });
  await page.mouse.up();
  await site.scene();
  const seen = await expectHonesty(page);
  expect(seen.some(({ slider, lr }) => slider !== lr)).toBe(true);
  expect(new Set(seen.map(({ loss }) => loss)).size).toBeGreaterThan(2);
});

test("playback is not marked as late, however slow its steps @cpu", async ({ page, site }) => {
  await site.show({ ...DESCENT, steps: 5000 }, 1);
  await delayReplies(page);
  await page.locator("optiscope-playground").evaluate(watch);
  await playSlowly(site);
  await page.waitForFunction(() => new Set(globalThis.seen.map(({ step }) => step)).size > 5);
  expect((await expectHonesty(page)).filter(({ busy }) => busy)).toEqual([]);
});

test("in fast playback the details change a few times a second, in view alone, and a pause brings all up to date @cpu", async ({
  page,
  site,
}) => {
  await site.show({ ...DESCENT, steps: 1e6 }, 1);
  const element = page.locator("optiscope-playground");
  const seen = await element.evaluate(async (it) => {
    const part = (selector) => it.shadowRoot.querySelector(selector);
    part(".buffers").style.marginTop = "2000px";
    const [curves, steps, cards] = [new Set(), new Set(), new Set()];
    await it.play();
    const began = performance.now();
    while (steps.size < 4) {
      await new Promise(requestAnimationFrame);
      curves.add(part(".trail .main").getAttribute("d") + part(".curves .line").getAttribute("d"));
      steps.add(part(".update h2").textContent);
      cards.add(part(".cards").textContent);
    }
    return { curves: curves.size, cards: cards.size, ms: performance.now() - began };
  });
  // Three new steps in the equations have two pauses for reading between them.
  expect(seen.ms).toBeGreaterThan(600);
  expect(seen.curves).toBeGreaterThanOrEqual(4);
  expect(seen.cards).toBe(1);

  await site.button("Pause").click();
  const { step } = await site.report();
  await expect(page.locator(".update h2")).toHaveText(`Step ${step}`);
  const x = -5 * (1 - 0.002 * 0.1) ** step;
  for (const [place, value] of [
    [".legend b", 0.001 * x ** 2],
    ['.buffer:has-text("Weights") .values b', x],
  ]) {
    expect(shownNumber(await page.locator(place).first().textContent()) / value).toBeCloseTo(1, 1.9);
  }
});

test("a device that is switched in mid-step never passes off an old result as new", async ({ page, site, webgpu }) => {
  test.skip(!webgpu, "This project's browser is started without an adapter.");
  await site.show({ ...DESCENT, steps: 5000, runs: [{ optimizer: "SGD", options: { lr: 1 } }] }, 100);
  await delayReplies(page);
  await page.locator("optiscope-playground").evaluate(watch);
  await playSlowly(site);
  for (const device of ["CPU", "WebGPU", "CPU", "WebGPU", "CPU"]) await site.useDevice(device);
  await site.scene();
  const seen = await expectHonesty(page);
  expect(seen.some(({ inUse, chosen }) => !inUse.startsWith(chosen))).toBe(true);
  expect(seen.at(-1)).toMatchObject({ chosen: "CPU", step: (await site.report()).step });
});

test("a seek that is given up leaves the charts no wider than their steps need @cpu", async ({ page, site }) => {
  await site.show({ ...smallNetwork({}), steps: 1e7 });
  await page.getByRole("slider", { name: "Timeline" }).fill("10000000");
  await site.button("Pause").click();
  const step = await page.locator("optiscope-playground").evaluate((it) => it.pause().then(() => it.currentStep));
  const ticks = page.locator('[data-measure="loss"] .below');
  const drawn = await ticks.allTextContents();
  expect(drawn.length).toBeGreaterThan(2);
  await site.goTo(step);
  await expect(ticks).toHaveText(drawn);
});

test("text that is half typed when another scene arrives does not reach it, or spoil its controls @cpu", async ({
  page,
  site,
}) => {
  await site.box("lr").first().fill("");
  await page.keyboard.type("-");
  await site.show(DESCENT);
  expect(await site.scene()).toMatchObject(DESCENT);
  await expect(site.box("lr")).toHaveValue("0.1");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

for (const when of ["before", "after"]) {
  test(`a step typed in mid-play is gone to, if the last frame arrives ${when} the keys @cpu`, async ({
    page,
    site,
  }) => {
    await site.show({ ...DESCENT, steps: 5000 }, 100);
    await delayReplies(page);
    await site.button("Play").click();
    const box = page.getByRole("spinbutton", { name: "Go to step" });
    await expect(box).not.toHaveValue("100");
    await box.focus();
    if (when === "before") await site.scene();
    await page.keyboard.type("3");
    await site.scene();
    await page.keyboard.type("0\n");
    await expect(page.locator(".update h2")).toHaveText("Step 30");
    await page.keyboard.press("ArrowUp");
    await expect(page.locator(".update h2")).toHaveText("Step 31");
    await site.goTo(7);
    await expect(box).toHaveValue("7");
  });
}
