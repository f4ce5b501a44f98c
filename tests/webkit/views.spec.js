// A short pass over the site in WebKit, the engine of Safari.

import { test as base, expect } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { serve } from "../support/server.js";
import { launchWebKit } from "../support/webkit.js";

const test = base.extend({
  site: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const [server, webkit] = await Promise.all([serve(), launchWebKit({ width: 1440, height: 940 })]);
      const open = async (fragment, step = 0) => {
        await webkit.goto(`${server.origin}/blank.html`);
        await webkit.goto(`${server.origin}/dist/site/#${fragment}`);
        await webkit.evaluate(async (step) => {
          const errors = [];
          addEventListener("error", ({ message }) => errors.push(message));
          addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));
          await customElements.whenDefined("optiscope-playground");
          const element = document.querySelector("optiscope-playground");
          Object.assign(window, { errors, element, all: (query) => [...element.shadowRoot.querySelectorAll(query)] });
          await element.pause();
          await element.step(step - element.currentStep);
        }, step);
      };
      await use({ ...webkit, open });
      await webkit.close();
      server.close();
    },
    { scope: "worker" },
  ],
});

test.skip(!process.env.WEBKIT_DRIVER, "It needs WebKitGTK's driver and Xvfb.");

for (const [view, picture] of Object.entries({
  landscape: ".surface canvas",
  network: ".stage canvas",
  language: ".continuation p",
  experts: ".trends svg",
  routing: ".stages-picture",
  sweep: ".stage canvas",
  lessons: ".course button",
  "lesson/momentum": ".bench canvas",
})) {
  test(`#${view} draws in the window's width, and computes what Node does`, async ({ site }) => {
    const step = view === "routing" ? 0 : 20;
    await site.open(view, step);
    await expect.poll(() => site.evaluate((query) => all(query)[0]?.clientHeight ?? 0, picture)).toBeGreaterThan(10);
    const { scene, losses, ...page } = await site.evaluate(async () => ({
      scene: JSON.stringify(element.scene),
      losses: (await element.report()).runs.map(({ loss }) => String(loss)),
      errors: [...errors, ...all(".complaint, .notice.error").map((it) => it.textContent)],
      overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    }));
    expect(page).toEqual({ errors: [], overflow: 0 });
    const engine = await createEngine();
    const experiment = await engine.experiment(JSON.parse(scene));
    if (step) await experiment.advance(step);
    expect(losses).toEqual((await experiment.report()).runs.map(({ loss }) => String(loss)));
    await engine.dispose();
  });
}

test("the router's small curves lie under their labels", async ({ site }) => {
  await site.open("experts", 20);
  const gaps = await site.evaluate(() =>
    all(".trends li").map((entry) => {
      const [whole, label, curve] = [entry, ...entry.querySelectorAll("span, svg")].map((it) =>
        it.getBoundingClientRect(),
      );
      return Math.min(curve.top - label.bottom, whole.bottom - curve.bottom);
    }),
  );
  expect(gaps).toHaveLength(4);
  expect(Math.min(...gaps)).toBeGreaterThan(-1);
});

test("Present fills the window, and the start follows a drag", async ({ site }) => {
  await site.open("landscape");
  await site.evaluate(async () => {
    document.querySelector("[name=present]").click();
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    await element.step(0);
  });
  const blank = await site.evaluate(() => innerHeight - document.body.getBoundingClientRect().height);
  expect(Math.abs(blank)).toBeLessThan(3);

  // The page's own width says how WebKit's rectangles relate to the window's pixels.
  const start = () =>
    site.evaluate(async () => {
      await element.step(0);
      const { x, y, width, height } = all("button.start")[0].getBoundingClientRect();
      const scale = document.body.clientWidth / element.getBoundingClientRect().width;
      return [(x + width / 2) * scale, (y + height / 2) * scale];
    });
  const [x, y] = await start();
  await site.drag([x, y], [x + 30, y + 20]);
  await expect.poll(async () => start().then((to) => Math.hypot(to[0] - x - 30, to[1] - y - 20))).toBeLessThan(2);
});
