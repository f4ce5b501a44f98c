// The site as a fixture: open, paused at step 0, and on WebGPU where the browser has it.

import { test as base, expect } from "../support/test.js";

export { expect };

export const test = base.extend({
  site: async ({ page, server, webgpu }, use) => {
    await page.goto(`${server.origin}/dist/site/#landscape`);
    const element = page.locator("optiscope-playground");
    const site = {
      button: (name) => page.getByRole("button", { name, exact: true }),
      box: (name) => page.getByRole("textbox", { name, exact: true }),
      menu: (name) => page.getByRole("combobox", { name, exact: true }),
      run: (index) => page.locator(".run").nth(index),
      scene: () => element.evaluate((it) => it.step(0).then(() => it.scene)),
      goTo: (step) => element.evaluate((it, step) => it.step(-1e7).then(() => it.step(step)), step),
      /** With tensors as plain arrays. */
      report: () =>
        element.evaluate(async (it) =>
          JSON.parse(JSON.stringify(await it.report(), (_, value) => (ArrayBuffer.isView(value) ? [...value] : value))),
        ),
      /** Through the device panel, which stays open. */
      async useDevice(name) {
        const opener = site.button(/^Device settings/);
        if ((await opener.getAttribute("aria-expanded")) === "false") await opener.click();
        await page.locator('[data-setting="device"]').getByRole("button", { name, exact: true }).click();
      },
      /** Opens the selected run's options as far as they go. */
      async allOptions(label) {
        await site.button(`Options of ${label}`).click();
        const advanced = page.locator(".advanced-options");
        if (!(await advanced.evaluate((it) => it.open))) await advanced.locator("summary").first().click();
      },
      /** On a phone, through the menu. */
      async tapView(name) {
        await page.locator("#menu").click();
        await page.getByRole("link", { name }).click();
      },
      async show(scene, step = 0) {
        const device = { device: webgpu ? "webgpu" : "cpu" };
        await element.evaluate((it, scene) => Object.assign(it, { scene }).ready, { version: 1, device, ...scene });
        await site.goTo(step);
      },
    };
    await site.goTo(0);
    if (webgpu) {
      await element.evaluate((it) => Object.assign(it, { scene: { ...it.scene, device: { device: "webgpu" } } }).ready);
      await site.goTo(0);
      await expect(page.getByLabel("Device in use")).toContainText("WebGPU");
    }
    await use(site);
  },
});

export const bowl = { kind: "surface", formula: "0.1*x^2 + 2*y^2", start: [-5, -2] };

export const shownNumber = (text) => Number(text.replaceAll("−", "-"));

export async function drop(page, place, name, text, type = "") {
  const dataTransfer = await page.evaluateHandle(
    ([name, text, type]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name, { type }));
      return transfer;
    },
    [name, text, type],
  );
  await page.locator(place).first().dispatchEvent("drop", { dataTransfer });
}
