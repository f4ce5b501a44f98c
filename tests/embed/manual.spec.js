// The manual's markup, CSS and Python, as they stand in its pages.

import { createEngine } from "../../dist/index.js";
import { root } from "../../tools/shell.js";
import { dist } from "../../tools/sizes.js";
import { examplesOf } from "../support/manual.js";
import { BOWL, expect, expectBowl, figureIn, run, tag, test } from "./support.js";

const SCRIPT = '<script type="module" src="element.js"></script>';
const python = (program, ...args) => run(root, process.env.HOSTS_PYTHON, ["-c", program, ...args]);

/** Opens a page beside the built files. Any scene file that it asks for holds the bowl. */
async function open(page, host, body) {
  const server = await host({ folder: dist });
  server.pages.set("/host.html", `<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">${body}`);
  for (const [, file] of body.matchAll(/src="\/?([\w-]+\.json)"/g)) server.pages.set(`/${file}`, JSON.stringify(BOWL));
  await page.goto(`${server.origin}/host.html`);
}

for (const { place, source } of examplesOf("markup")) {
  test(`the figure at ${place} draws`, async ({ page, host }) => {
    await open(page, host, source.includes("<script") ? source : SCRIPT + source);
    for (const figure of await page.locator("optiscope-playground").all()) {
      await figure.evaluate((it) => customElements.whenDefined(it.localName).then(() => it.pause()));
      await expect(figure.locator(".stage canvas, .stage svg").first()).toBeVisible();
      await expect(figure.locator(".notice.error, .complaint")).toHaveCount(0);
    }
  });
}

test("the manual's CSS holds a figure's height from before its script has run", async ({ page, host }) => {
  const [{ source }] = examplesOf("style");
  await open(page, host, `<style>${source}</style>${tag('panels="surface loss"')}`);
  const height = () => figureIn(page).evaluate((it) => `${it.offsetHeight}px`);
  const held = await height();
  expect(source).toContain(`: ${held};`);
  await page.addScriptTag({ url: "element.js", type: "module" });
  await expectBowl(figureIn(page));
  expect(await height()).toBe(held);
});

test("the iframe page takes the whole address that Share copies", async ({ page, host }) => {
  const [{ origin }, link] = [await host({ folder: dist }), await (await createEngine()).toLink(BOWL)];
  const address = `${origin}/embed.html?panels=surface+loss&autoplay#${origin}/#${link}`;
  await open(page, host, `<iframe src="${address}" width="100%" height="615"></iframe>`);
  await expectBowl(figureIn(page.frameLocator("iframe")));
});

test("a link from the manual's Python opens", async () => {
  const scene = { ...BOWL, runs: [{ optimizer: "SGD", label: '动量 🙂 "\\\u0001', options: { lr: 1e-7 } }] };
  const program = `${examplesOf("linkWriter")[0].source}\nimport sys\nprint(to_link(json.loads(bytes.fromhex(sys.argv[1]))))`;
  const link = python(program, Buffer.from(JSON.stringify(scene)).toString("hex"));
  expect(await (await createEngine()).fromLink(link)).toEqual(scene);
});
