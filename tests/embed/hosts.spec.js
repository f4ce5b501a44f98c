// The element in sites that the real documentation tools have built, by the recipes in docs/embedding.md.

import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { mdbook, reveal } from "../../tools/hosts.js";
import { root } from "../../tools/shell.js";
import { dist } from "../../tools/sizes.js";
import { examplesOf, HOST_SITES } from "../support/manual.js";
import { expect, expectBowl, figureIn, installWheel, run, test } from "./support.js";

const SITES = join(root, "tests/embed/sites");
const python = process.env.HOSTS_PYTHON;

function copySite(name, folder, from, to) {
  cpSync(join(SITES, name), folder, { recursive: true });
  cpSync(join(dist, from), join(folder, to), { recursive: true });
}

const expectTheme = (page, theme) => expect(figureIn(page).locator(".root")).toHaveCSS("color-scheme", theme);

/** The host's shortcut must work outside the figure, or its silence inside would prove nothing. */
async function expectKeysKept(page, search) {
  const [figure, formula] = [figureIn(page), page.getByRole("textbox", { name: "Formula" })];
  await formula.fill("");
  await formula.pressSequentially("x/2+sin(y)*pi");
  await expect(formula).toBeFocused();
  await expect.poll(() => figure.evaluate((it) => it.scene.problem.formula)).toBe("x/2+sin(y)*pi");
  await figure.getByRole("button", { name: "Step", exact: true }).press("/");
  await expect(search).not.toBeFocused();
  await page.getByText("Some text.").click();
  await page.keyboard.press("/");
  await expect(search).toBeFocused();
}

test("Sphinx, with the extension, from a server and from disk", async ({ page, folder, host }) => {
  cpSync(join(SITES, "sphinx"), folder, { recursive: true });
  run(folder, python, ["-m", "sphinx", "--fail-on-warning", "--quiet", ".", "_build"], installWheel(folder));
  const server = await host({ folder: join(folder, "_build"), base: "/en/latest" });
  server.pages.set("/favicon.ico", "");
  await page.goto(`${server.origin}/en/latest/`);
  await expectBowl(figureIn(page));
  await expect(page.locator("script[src$='element.js']")).toHaveCount(1);
  await page.goto(pathToFileURL(join(folder, "_build/index.html")).href);
  await expectBowl(figureIn(page));
});

test("Sphinx, with raw HTML", async ({ page, folder, host }) => {
  copySite("sphinx-raw", folder, "site", "_static/optiscope");
  run(folder, python, ["-m", "sphinx", "--fail-on-warning", "--quiet", ".", "_build"]);
  const server = await host({ folder: join(folder, "_build"), base: "/en/latest" });
  server.pages.set("/favicon.ico", "");
  await page.goto(`${server.origin}/en/latest/`);
  await expectBowl(figureIn(page));
  // Sphinx adds a query to the script's address. The strip's styles show that its chunk found the same element.
  await expect(page.locator("script[src*='element.js?v=']")).toHaveCount(1);
  await expect(page.locator(".strip")).toHaveCSS("display", "grid");
  await expectTheme(page, "light");
  await page.locator(".theme-toggle:visible").click();
  await expectTheme(page, "dark");
  await expectKeysKept(page, page.locator("input[name=q]"));
});

/** Keeps the figures that the Worker has been asked to draw and not to release, and the canvases ever drawn. */
function watchFigures() {
  Object.assign(window, { held: new Set(), canvases: [] });
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (call) {
    if (call.method === "frame") window.held.add(call.args[0].figure);
    if (call.method === "release") window.held.delete(call.args[0]);
    postMessage.call(this, call);
  };
  document.addEventListener(
    "ready",
    ({ target }) => window.canvases.push(new WeakRef(target.shadowRoot.querySelector("canvas"))),
    true,
  );
}

test("MkDocs Material, with instant navigation", async ({ page, folder, host }) => {
  copySite("mkdocs", folder, "site", "docs/optiscope");
  const server = await host({ folder: join(folder, "site"), base: "/project" });
  run(folder, python, ["-m", "mkdocs", "build", "--strict"], { SITE_URL: `${server.origin}/project/` });
  await page.addInitScript(watchFigures);
  await page.goto(`${server.origin}/project/`);
  const follow = async (name) => {
    await page.locator(".md-sidebar--primary").getByRole("link", { name }).click();
    await expect(page.locator("h1")).toContainText(name);
  };
  for (let visit = 0; visit < 4; visit++) {
    // No locator touches the figure here, since Playwright would keep it alive.
    await page.waitForFunction((count) => window.canvases.length === count, visit + 1);
    await page.evaluate(() => document.querySelector("optiscope-playground").play());
    await follow("Other");
    if (visit < 3) await follow("Descent");
  }
  await expect.poll(() => page.evaluate(() => window.held.size)).toBe(0);
  const alive = async () => {
    await page.requestGC();
    return page.evaluate(() => window.canvases.filter((canvas) => canvas.deref()).length);
  };
  // Material keeps every old page, and Chromium's autofill keeps the last form controls that it saw.
  await expect.poll(alive).toBeLessThanOrEqual(1);
  expect(page.workers().filter((worker) => worker.url().includes("optiscope/"))).toHaveLength(1);

  await follow("Descent");
  await expectBowl(figureIn(page));
  await expectTheme(page, "light");
  await page.getByTitle("Dark mode").click();
  await expectTheme(page, "dark");
  await expectKeysKept(page, page.locator("input[name=query]"));
});

test("mdBook, opened from a file", async ({ page, folder }) => {
  copySite("mdbook", folder, "optiscope.js", "optiscope.js");
  run(folder, mdbook, ["build"]);
  await page.goto(pathToFileURL(join(folder, "book/descent.html")).href);
  await expectBowl(figureIn(page));
  await expectTheme(page, "light");
  await page.getByRole("button", { name: "Change theme" }).click();
  await page.getByRole("menuitem", { name: "Navy" }).click();
  await expectTheme(page, "dark");
  await expectKeysKept(page, page.locator("input[type=search]"));
});

test("reveal.js, whose slides are scaled", async ({ page, folder, host }) => {
  copySite("reveal", folder, "optiscope.js", "optiscope.js");
  cpSync(join(reveal, "dist"), join(folder, "reveal"), { recursive: true });
  await page.goto((await host({ folder })).origin);
  const figure = figureIn(page);
  await expectBowl(figure);
  await expectTheme(page, "dark");
  expect(await figure.evaluate((it) => it.getBoundingClientRect().width / it.offsetWidth)).toBeGreaterThan(1.1);

  const { x, y, width, height } = await figure.locator(".start").boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
  const pointedAt = /at \((.*), (.*)\) loss/.exec((await figure.locator(".readout").innerText()).replaceAll("−", "-"));
  expect(pointedAt.slice(1).map(Number)).toEqual([expect.closeTo(-5, 1), expect.closeTo(-2, 1)]);

  const slide = () => page.evaluate(() => window.Reveal.getIndices().h);
  await figure.getByRole("slider", { name: "lr slider" }).press("ArrowRight");
  await figure.getByRole("button", { name: "Step", exact: true }).press("Space");
  expect(await slide()).toBe(0);
  // A presenter's clicker sends this.
  await page.keyboard.press("PageDown");
  await expect.poll(slide).toBe(1);
});

test("the manual's recipes for these hosts are what their sites hold", () => {
  const squeezed = (text) => text.replace(/\s+/g, " ").trim();
  for (const [title, site] of Object.entries(HOST_SITES)) {
    const files = readdirSync(join(SITES, site), { recursive: true }).filter((file) => file.includes("."));
    const held = squeezed(files.map((file) => readFileSync(join(SITES, site, file), "utf8")).join("\n"));
    const blocks = examplesOf("recipe").filter(({ heading }) => heading === title);
    expect(blocks, title).not.toHaveLength(0);
    for (const piece of blocks.flatMap(({ source }) => source.split("…"))) expect(held).toContain(squeezed(piece));
  }
});
