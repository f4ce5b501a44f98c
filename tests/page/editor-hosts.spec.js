// The rule editor beyond a plain race: in embeds, lessons, sweeps and 16 bits, and on a phone.

import { violations } from "../support/axe.js";
import { editorOf } from "./editor.js";
import { host, tag } from "./host.js";
import { bowl, expect, test } from "./site.js";

const SIGN = "def step(p, g, s, t, pace=0.5):\n    return p - pace * g.sign()\n";
const SCENE = { version: 1, steps: 10, problem: bowl, runs: [{ optimizer: "SGD", options: { lr: 0.125 } }] };
const STRICT =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; img-src 'self'; connect-src 'self'; worker-src 'self' blob:";

const pointIn = (element) => element.evaluate(async (it) => [...(await it.report()).runs[0].params.xy.data]);

for (const [form, script] of [
  ["module", '<script type="module" src="/dist/element.js"></script>'],
  ["classic script", '<script src="/dist/optiscope.js"></script>'],
]) {
  test(`the ${form} offers the editor as a chosen control, under a strict policy @cpu`, async ({ page, server }) => {
    const head = `<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="${STRICT}"><link rel="icon" href="/dist/site/icon.svg">`;
    const figure = tag(SCENE, 'step="1" controls="runs[0].source runs[0].options.lr"');
    server.pages.set("/strict.html", head + script + figure);
    await page.goto(`${server.origin}/strict.html`);
    const [element, editor] = [page.locator("optiscope-playground"), editorOf(page)];
    const { height } = await element.boundingBox();
    await expect(editor.code).toContainText("s.momentum_buffer");
    await expect(page.getByRole("slider", { name: "lr slider" })).toHaveCount(1);

    await editor.write(SIGN.replace("g.", "h."));
    await expect(editor.code.locator(".fault")).toHaveCSS("text-decoration-style", "wavy");
    await editor.write(SIGN);
    expect(await pointIn(element)).toEqual([-4.5, -1.5]);
    await expect(page.getByRole("alert")).toHaveCount(0);
    expect((await element.boundingBox()).height).toBe(height);
    expect(await page.evaluate(() => document.styleSheets.length + document.adoptedStyleSheets.length)).toBe(0);

    // An embed opens on its author's scene again, and offers what the reader wrote.
    await page.reload();
    await page.getByRole("button", { name: "Bring back my text" }).click();
    await expect.poll(() => pointIn(element)).toEqual([-4.5, -1.5]);
  });
}

test("a lesson's challenge is solved by writing a rule, which is kept @cpu", async ({ page, server }) => {
  const step = {
    title: "Equal steps",
    scene: SCENE,
    controls: ["runs[0].source"],
    values: { x: { read: "params.xy[0]" } },
    explain: "x ends at {x}.",
    challenge: {
      goal: "End at x = 0.",
      checks: [{ label: "x", value: "x", near: 0, within: 1e-6 }],
      solution: { "runs[0].source": SIGN.replaceAll("pace", "lr").replace("* g", "* 4 * g") },
    },
  };
  const element = await host({ page, server }, tag({ lesson: 1, id: "signs", title: "Signs", steps: [step] }));
  const editor = editorOf(page);
  await expect(editor.code).toContainText("s.momentum_buffer");
  await editor.write(SIGN.replace("0.5", "0.25"));
  await page.locator(".guide .primary").click();
  await expect(page.locator(".guide")).toContainText("x ends at −2.5.");
  await page.getByRole("textbox", { name: "pace", exact: true }).fill("0.5");
  await expect(page.locator(".guide")).toContainText("x ends at 0.");
  await expect(page.locator(".guide")).toContainText("Solved");
  await page.reload();
  await expect(editor.code).toContainText("g.sign()");
  expect(await element.evaluate((it) => it.scene.runs[0].options)).toEqual({ pace: 0.5 });
});

test("a sweep follows the text, and says when the text lacks its axis @cpu", async ({ site, page }) => {
  const sweep = { x: { option: "pace", from: 0.25, to: 1, count: 4 }, steps: 10 };
  await site.show({ ...SCENE, runs: [{ source: SIGN }], sweep });
  const editor = editorOf(page);
  await editor.open("Custom");
  await expect(page.locator(".sweep")).toContainText("4 runs");
  await editor.write(SIGN.replaceAll("pace", "stride"));
  await expect(page.locator(".sweep")).toContainText(/pace.*stride/);
  await editor.write(SIGN);
  await expect(page.locator(".sweep")).toContainText("4 runs");
});

test("in f16, the line to blame is the one whose state does not fit", async ({ site, page }) => {
  const source = "def step(p, g, s, t, lr=0.01):\n    big = 2000 * g * g\n    s.v = big\n    return p - lr * g\n";
  await site.show({ problem: bowl, runs: [{ source, device: { dtype: "f16" } }] }, 3);
  const editor = editorOf(page);
  await editor.open("Custom");
  await expect(editor.messages).toContainText(/Line 3 was the first.*65,504/);
  await expect(editor.value(2)).toHaveText("2000");
});

test("a mistake inside a folded docstring unfolds it @cpu", async ({ site, page }) => {
  const editor = editorOf(page);
  await site.show({ problem: bowl, runs: [{ optimizer: "Adam" }] });
  await editor.open("Adam");
  await expect(editor.code).not.toContainText("Kingma");
  await editor.code.getByText("def").click();
  await page.keyboard.press("End");
  for (const _ of "=0.0,") await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("s");
  await expect(editor.code.locator(".fault")).toHaveText("weight_decay");
  await expect(editor.code).toContainText("Kingma");
});

for (const [width, colorScheme] of [
  [360, "light"],
  [1440, "dark"],
]) {
  test(`at ${width} px the race stays in view beside the line being typed, and axe passes @cpu`, async ({
    site,
    page,
  }) => {
    await page.setViewportSize({ width, height: 740 });
    await page.emulateMedia({ colorScheme });
    await site.goTo(5);
    const editor = editorOf(page);
    await editor.open("Adam");
    await page.keyboard.type(" + oops ");
    await expect(editor.messages).toContainText("oops");
    for (const part of [page.locator(".surface"), editor.code.locator(".fault"), editor.messages])
      await expect(part).toBeInViewport({ ratio: 0.95 });
    // The picture is pinned, and must not cover the toolbar.
    const [playback, done] = [await page.locator(".transport").boundingBox(), await site.button("Done").boundingBox()];
    expect(done.y >= playback.y + playback.height || done.x < playback.x).toBe(true);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    expect(await violations(page)).toEqual([]);
  });
}
