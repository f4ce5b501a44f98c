// Playwright's `test`, with a server, and failing on any error in the page's console.

import { test as base, expect } from "@playwright/test";
import { lag } from "./lag.js";
import { serve } from "./server.js";

export { expect };

export const test = base.extend({
  /** Whether this project's browser has a WebGPU adapter. */
  webgpu: [false, { option: true, scope: "worker" }],
  server: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const server = await serve();
      await use(server);
      server.close();
    },
    { scope: "worker" },
  ],
  /** A test that expects errors empties this list. */
  // biome-ignore lint/correctness/noEmptyPattern: as above.
  pageErrors: async ({}, use) => {
    const errors = [];
    await use(errors);
    expect(errors).toEqual([]);
  },
  page: async ({ page, pageErrors }, use) => {
    page.on("pageerror", (error) => pageErrors.push(error.message));
    page.on("console", (message) => message.type() === "error" && pageErrors.push(message.text()));
    if (process.env.LAG_MS) await lag(page, Number(process.env.LAG_MS));
    await use(page);
  },
});
