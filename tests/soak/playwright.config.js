import { defineConfig } from "@playwright/test";
import shared from "../../playwright.config.js";

const { use } = shared.projects.find(({ name }) => name === "with-webgpu");
const args = [...use.launchOptions.args, "--js-flags=--expose-gc"];

export default defineConfig({
  ...shared,
  testDir: ".",
  outputDir: "../../test-results",
  timeout: 30 * 60_000,
  workers: 1,
  reporter: "list",
  projects: [{ name: "soak", use: { ...use, launchOptions: { ...use.launchOptions, args } } }],
});
