// A scene and a step decide every bit, in any host.

import { createEngine } from "../../dist/index.js";
import { everyResult } from "../support/bits.js";
import { inFirefox } from "../support/firefox.js";
import { expect, test } from "../support/test.js";

/** Runs in a browser: the engine on the page's thread, and the element with its Worker. */
async function compute() {
  const { everyResult, exactly, SWEEP } = await import("/tests/support/bits.js");
  const { createEngine } = await import("/dist/index.js");
  await import("/dist/element.js");
  const element = document.body.appendChild(document.createElement("optiscope-playground"));
  element.scene = { ...SWEEP, sweep: undefined };
  await element.step(SWEEP.steps);
  return { results: await everyResult(createEngine), element: exactly(await element.report()) };
}

test("Chromium, Firefox and Node give the same bits @cpu", async ({ page, server }) => {
  const { reports, sweep } = await everyResult(createEngine);
  for (const [name, { runs }] of Object.entries(reports))
    expect(new Set(runs.map(({ status }) => status)), name).toEqual(new Set(["running"]));
  expect(new Set(sweep.loss.data).size).toBe(13 * 11);

  await page.goto(`${server.origin}/blank.html`);
  const browsers = { Chromium: await page.evaluate(compute), Firefox: await inFirefox(compute) };
  for (const [browser, { results, element }] of Object.entries(browsers)) {
    for (const name in reports) expect.soft(results.reports[name], `${name} in ${browser}`).toEqual(reports[name]);
    expect.soft(results.sweep, `the sweep in ${browser}`).toEqual(sweep);
    expect.soft(element, `the element in ${browser}`).toEqual(reports["the sweep's run"]);
  }
});
