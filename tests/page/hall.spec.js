// The site in a lecture hall: lessons' links, keys, presenting, the first visit, language and working offline.

import { readFileSync } from "node:fs";
import { expect, test } from "../support/test.js";

const { courses } = JSON.parse(readFileSync(new URL("../../www/lessons/courses.json", import.meta.url)));

test.skip(({ webgpu }) => webgpu, "The device has no part in it.");

const element = (page) => page.locator("optiscope-playground");
const button = (page, name) => page.getByRole("button", { name, exact: true });
const stepOf = (page) => element(page).evaluate((it) => it.currentStep);

async function visit(page, server, fragment = "") {
  await page.goto(`${server.origin}/dist/site/${fragment}`);
  await element(page).evaluate((it) => it.pause());
}

test("every step of a lesson has its own address, and Back returns to it", async ({ page, server }) => {
  await visit(page, server);
  await page.getByRole("link", { name: "Lessons" }).click();
  await expect(page).toHaveURL(/#lessons$/);
  await page.locator(".course").getByText("Momentum, line by line", { exact: true }).click();
  await expect(page).toHaveURL(/#lesson\/momentum$/);
  await page.keyboard.press("n");
  await expect(page).toHaveURL(/#lesson\/momentum\/2$/);
  const title = await page.locator(".guide h2").textContent();
  await button(page, "Open in the playground").click();
  await expect(page).toHaveURL(/#v1\./);
  await page.goBack();
  await expect(page.locator(".guide h2")).toHaveText(title);
  await page.reload();
  await expect(page.locator(".guide h2")).toHaveText(title);
  await expect(page.getByRole("link", { name: "Lessons" })).toHaveAttribute("aria-current", "page");
  await page.goto(`${server.origin}/blank.html`);
  await page.goto(`${server.origin}/dist/site/#lesson/nope`);
  await expect(page.locator("#message")).toContainText('no lesson "nope"');
});

test("keys drive the site, except while typing", async ({ page, server }) => {
  await visit(page, server, "#landscape");
  for (const key of ["Home", "Shift+ArrowRight", "ArrowLeft"]) await page.keyboard.press(key);
  await expect.poll(() => stepOf(page)).toBe(9);
  await page.keyboard.press("Space");
  await expect(button(page, "Pause")).toBeVisible();
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toContainText("Presentation mode");
  await page.keyboard.press("Escape");

  const height = async () => (await page.getByRole("heading", { name: "Runs" }).boundingBox()).height;
  const plain = await height();
  await page.keyboard.press("p");
  expect((await height()) / plain).toBeGreaterThan(1.2);
  expect((await element(page).boundingBox()).height).toBeCloseTo(900, -1);

  await page.getByRole("textbox", { name: "lr", exact: true }).first().press("4");
  await expect(page.getByRole("link", { name: "Landscape" })).toHaveAttribute("aria-current", "page");
  await button(page, "Reset").press("5");
  await expect(page.getByRole("link", { name: "Routing" })).toHaveAttribute("aria-current", "page");
});

test("a key works in the same frame as a dialog closes", async ({ page, server }) => {
  await visit(page, server, "#landscape");
  await page.keyboard.press("?");
  await page.getByRole("dialog").evaluate((dialog) => {
    dialog.close();
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "p", bubbles: true }));
  });
  await expect(page.locator("[name=present]")).toHaveAttribute("aria-pressed", "true");
});

test("a first visit is simple, leads on to the inspector and a lesson, and keeps its language", async ({
  page,
  server,
}) => {
  await visit(page, server);
  const sentence = page.getByText("Training a model means walking downhill");
  await expect(page.locator(".run .pick")).toHaveText(["Plain descent", "Momentum"]);
  await expect(page.locator(".surface-key li")).toContainText(["Equal loss", "Lowest point", "Downhill", "x and y"]);
  await page.getByRole("textbox", { name: "lr", exact: true }).first().fill("0.01");
  await expect(page).toHaveURL(/#v1\./);
  await page.reload();
  await expect(sentence).toBeVisible();
  await expect(page.locator(".inspector")).toBeHidden();
  await button(page, "Look inside a step").click();
  await expect(page.locator(".equations")).toBeInViewport();
  await expect(page.getByRole("link", { name: "Manual" })).toHaveAttribute("href", "manual/index.html");
  await page.getByRole("link", { name: "Start the first lesson" }).click();
  await expect(page).toHaveURL(new RegExp(`#lesson/${courses[0].lessons[0]}$`));
  await expect(page.locator(".guide h2")).toBeVisible();
  await expect(sentence).toBeHidden();
  await button(page, "中文").click();
  await expect(page.getByRole("link", { name: "课程" })).toBeVisible();
  await page.reload();
  await expect(page.getByRole("link", { name: "课程" })).toBeVisible();
});

test.describe(() => {
  test.use({ serviceWorkers: "allow" });

  test("the site works offline after one visit", async ({ page, server, context }) => {
    await visit(page, server, "#landscape");
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await context.setOffline(true);
    await page.reload();
    await page.getByRole("link", { name: "Network" }).click();
    await expect(page.getByText("The first test pictures")).toBeVisible();
  });

  test("a new version is offered, and replaces the old with the scene kept", async ({ page, server }) => {
    await visit(page, server, "#routing");
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    const site = (file) => readFileSync(new URL(`../../dist/site/${file}`, import.meta.url), "utf8");
    const newer = {
      "index.html": site("index.html").replace("<title>Optiscope", "<title>Newer"),
      "offline-worker.js": site("offline-worker.js").replace(/[0-9a-f]{16}/g, "newer"),
    };
    for (const [file, text] of Object.entries(newer)) server.pages.set(`/dist/site/${file}`, text);
    try {
      // A headless Chromium checks for no update in its first three minutes, but does fetch a new address.
      await page.evaluate(() => navigator.serviceWorker.register("offline-worker.js?now").then(() => {}));
      await expect(page).toHaveTitle("Optiscope");
      await button(page, "Reload").click();
      await expect(page).toHaveTitle("Newer");
      await expect(page.locator(".stages-picture")).toBeVisible();
      await expect.poll(() => page.evaluate(() => caches.keys())).toEqual([expect.stringMatching(/ newer$/)]);
    } finally {
      for (const file of Object.keys(newer)) server.pages.delete(`/dist/site/${file}`);
    }
  });
});
