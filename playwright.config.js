import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tests/support/chromium.js";

const inBrowser = (name, webgpu) => ({
  name,
  testMatch: /tests\/(engine|page)\/.*\.spec\.js/,
  // A software adapter is slow, so a page test that is not about the device runs only once.
  grepInvert: webgpu ? /@cpu/ : undefined,
  // The service worker would download the whole site for every test.
  use: {
    serviceWorkers: "block",
    webgpu,
    launchOptions: launchOptions({ webgpu }),
    viewport: { width: 1440, height: 900 },
  },
});

export default defineConfig({
  testDir: "tests",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  forbidOnly: true,
  workers: 2,
  reporter: "dot",
  projects: [
    { name: "node", testMatch: /tests\/node\/.*\.spec\.js/ },
    { name: "webkit", testMatch: /tests\/webkit\/.*\.spec\.js/ },
    inBrowser("without-webgpu", false),
    inBrowser("with-webgpu", true),
  ],
});
