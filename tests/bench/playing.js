// What playing a view of the site costs the page's own thread. Runs in Node, and drives the page.
// `VIEW=network` takes one view alone.

import { expect } from "@playwright/test";
import { digits } from "./figures.js";

const VIEWS = process.env.VIEW?.split(",") ?? ["landscape", "network", "experts", "language"];
const SLOWDOWN = 4;
/** A view's first seconds also go to compiling, and to starting its other Workers. */
const [START_MS, WARM_UP_MS, TIMED_MS] = [1500, 500, 1500];

/** Runs in the page. Counts the loss curve's new pictures, at most one to an animation frame. */
function watchCurve(element) {
  const seen = { pictures: 0, step: 0 };
  let last;
  const observer = new MutationObserver(() => {
    if (document.timeline.currentTime !== last) seen.pictures++;
    last = document.timeline.currentTime;
  });
  observer.observe(element.shadowRoot.querySelector("[data-measure=loss]"), { subtree: true, attributeFilter: ["d"] });
  element.addEventListener("step", ({ detail }) => Object.assign(seen, detail));
  globalThis.seen = seen;
}

async function playFor(page, devtools, slowdown) {
  const read = async () => {
    const seen = await page.evaluate(() => ({ ...globalThis.seen, seconds: performance.now() / 1000 }));
    const { metrics } = await devtools.send("Performance.getMetrics");
    return { ...seen, ...Object.fromEntries(metrics.map(({ name, value }) => [name, value])) };
  };
  await devtools.send("Emulation.setCPUThrottlingRate", { rate: slowdown });
  await page.waitForTimeout(WARM_UP_MS);
  const before = await read();
  await page.waitForTimeout(TIMED_MS);
  const after = await read();
  const rate = (name, clock) => (after[name] - before[name]) / (after[clock] - before[clock]);
  const share = (name) => `${Math.round(100 * rate(name, "Timestamp"))}%`;
  return {
    share: `${share("TaskDuration")} (${["ScriptDuration", "RecalcStyleDuration", "LayoutDuration"].map(share).join(", ")})`,
    pace: [digits(rate("pictures", "seconds")), digits(rate("step", "seconds"))],
  };
}

/** The rows of a table. */
export async function drive(browser, origin) {
  const slowed = `at 1/${SLOWDOWN} speed`;
  const rows = [
    ["View", "Main thread (script, style, layout)", "Frames/s", "Steps/s", `Frames/s ${slowed}`, `Steps/s ${slowed}`],
  ];
  for (const view of VIEWS) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, serviceWorkers: "block" });
    await page.goto(`${origin}/dist/site/#${view}`);
    await page.locator("[data-measure=loss] .line").first().waitFor({ state: "attached" });
    const element = page.locator("optiscope-playground");
    await element.evaluate(watchCurve);
    await element.evaluate((it) => it.play());
    await page.waitForTimeout(START_MS);
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable");
    const [usual, slow] = [await playFor(page, devtools, 1), await playFor(page, devtools, SLOWDOWN)];
    // The figures are of the whole view, with its inspector open and up to date.
    const step = await element.evaluate((it) => it.pause().then(() => it.currentStep));
    await expect(page.locator(".update h2", { hasText: `Step ${step}` })).toBeVisible();
    rows.push([view, usual.share, ...usual.pace, ...slow.pace]);
    await page.close();
  }
  return rows;
}
