// The element as a figure: chosen controls, a held height, events, and the author's styling.

import { host, tag } from "./host.js";
import { bowl, expect, test } from "./site.js";

test.skip(({ webgpu }) => webgpu, "Nothing here depends on the device.");

const SCENE = {
  version: 1,
  steps: 40,
  problem: bowl,
  runs: [
    { optimizer: "SGD", options: { lr: 0.4 }, schedule: { schedule: "StepLR", options: { step_size: 99 } } },
    { label: "<b>fast</b>", optimizer: "Adam", options: { lr: 0.1 } },
  ],
};
const figure = (attributes) => tag(SCENE, attributes, "<p>A bowl.</p>");

const sceneOf = (element) => element.evaluate((it) => it.step(0).then(() => it.scene));
const box = (within, name) => within.getByRole("textbox", { name, exact: true });

test("one chosen control is all that edits the scene", async ({ page, server }) => {
  const element = await host(
    { page, server },
    figure('panels="surface controls" controls="runs[0].options.lr" step="20"'),
  );
  await box(element, "lr").fill("0.25");
  await expect(element.getByRole("textbox")).toHaveCount(1);
  await expect(element.locator(".start")).toBeDisabled();
  const x = await element.evaluate(async (it) => (await it.report()).runs[0].params.xy.data[0]);
  expect(x).toBeCloseTo(-5 * 0.95 ** 20, 4);
  await box(element, "lr").fill("-1");
  await expect(element.locator(".strip").getByRole("alert")).toContainText("-1 is out of range");
  expect((await sceneOf(element)).runs[0].options.lr).toBe(0.25);
});

test("any path in the scene can be a control", async ({ page, server }) => {
  const paths = "runs[1].options.betas[1], runs[1].label runs[0].schedule.options problem.start[0] seed device.dtype";
  const element = await host({ page, server }, figure(`controls="${paths} runs[0].optimizer"`));
  await box(element.getByRole("group", { name: "<b>fast</b>" }), "betas[1]").fill("0.5");
  const typed = { gamma: "0.7", "start x": "3", seed: "7", label: "slow" };
  for (const [name, text] of Object.entries(typed)) await box(element, name).fill(text);
  await box(element, "label").press("Enter");
  await element.getByRole("combobox", { name: "dtype" }).selectOption("f64");
  await element.getByRole("combobox", { name: "Optimizer" }).selectOption("Adagrad");
  expect(await sceneOf(element)).toMatchObject({
    seed: 7,
    device: { dtype: "f64" },
    problem: { start: [3, -2] },
    runs: [
      { optimizer: "Adagrad", schedule: { options: { step_size: 99, gamma: 0.7 } } },
      { label: "slow", options: { lr: 0.1, betas: [0.9, 0.5] } },
    ],
  });
});

test("a wrong control says what the scene has", async ({ page, server }) => {
  const wrong = "runs[0].options.lrr runs[2].options.lr runs[1].options.betas[2] constructor runs[0";
  const element = await host({ page, server }, figure(`controls="${wrong}"`));
  await expect(element.getByRole("alert")).toHaveText([
    /^Unknown control "runs\[0\]\.options\.lrr"\. runs\[0\]\.options has: lr, momentum,/,
    /runs has: \[0\], \[1\]\.$/,
    /runs\[1\]\.options has: lr, betas,/,
    /The scene has: steps, problem, runs\.$/,
    /Give a path in the scene/,
  ]);
});

test("a figure holds its height and shows its children until it is ready", async ({ page, server }) => {
  const wasm = {};
  wasm.promise = new Promise((resolve) => Object.assign(wasm, { resolve }));
  await page.route("**/*.wasm", (route) => wasm.promise.then(() => route.continue()));
  const kinds = ["", 'panels="equation"', 'panels="surface moments"', 'controls="runs[0].options.lr" playground="/"'];
  const column = (width) => `<div style="width: ${width}px">${kinds.map(figure).join("")}</div>`;
  const element = await host({ page, server }, column(700) + column(340));
  const figures = page.locator("optiscope-playground");
  await expect(page.locator(".waiting")).toHaveCount(8);
  await expect(element.getByText("A bowl.")).toBeVisible();
  const heights = () => figures.evaluateAll((all) => all.map((it) => it.offsetHeight));
  const before = await heights();
  wasm.resolve();
  await figures.evaluateAll((all) => Promise.all(all.map((it) => it.ready)));
  expect(await heights()).toEqual(before);
  expect(Math.min(...before)).toBeGreaterThan(400);
  await expect(element.getByText("A bowl.")).toBeHidden();
  const overflows = (roots) => roots.filter((root) => root.scrollWidth > root.clientWidth).length;
  expect(await page.locator(".root").evaluateAll(overflows)).toBe(0);
});

test.describe(() => {
  test.use({ javaScriptEnabled: false });
  test("with scripts off, the children show", async ({ page, server }) => {
    await expect((await host({ page, server }, figure(""))).getByText("A bowl.")).toBeVisible();
  });
});

test("events tell of loading, playback, edits and refusals", async ({ page, server }) => {
  const listen = `<script>
    window.log = [];
    for (const type of ["ready", "scenechange", "step", "play", "pause", "error"]) {
      const note = ({ detail: { scene, step, error } }) => log.push(type + " " + (error?.path ?? step ?? scene.runs[0].options.lr));
      document.addEventListener(type, note, true);
    }
  </script>`;
  const element = await host({ page, server }, listen + figure('controls="runs[0].options.lr"'));
  const heard = async () => {
    await element.evaluate((it) => it.report());
    return page.evaluate(() => window.log.splice(0));
  };
  expect(await heard()).toEqual(["ready 0.4"]);
  await element.evaluate((it) => it.step(39));
  expect(await heard()).toEqual(["step 39"]);
  await element.getByRole("button", { name: "Play" }).click();
  await page.waitForFunction(() => window.log.length === 3);
  expect((await heard()).sort()).toEqual(["pause 40", "play 39", "step 40"]);
  await box(element, "lr").fill("0.2");
  expect(await heard()).toEqual(["scenechange 0.2"]);
  await box(element, "lr").fill("-1");
  expect(await heard()).toEqual(["error runs[0].options.lr"]);
});

test("the link to the playground carries the reader's edits, and is never a script", async ({ page, server }) => {
  const element = await host({ page, server }, figure('controls="runs[0].options.lr" playground="/dist/site/"'));
  const link = element.getByRole("link", { name: "Open in the playground" });
  const first = await link.getAttribute("href");
  await box(element, "lr").fill("0.125");
  await expect(link).not.toHaveAttribute("href", first);
  const [opened] = await Promise.all([page.waitForEvent("popup"), link.click()]);
  await expect(box(opened, "lr").first()).toHaveValue("0.125");
  await element.evaluate((it) => it.setAttribute("playground", "javascript:void 0"));
  await expect(element.locator(".way-out")).toHaveText(/must be a web address/);
});

test("CSS variables style it, and it follows a swapped style sheet", async ({ page, server }) => {
  const style = "--optiscope-height: 333px; --optiscope-color-0: rgb(1, 2, 3); --optiscope-background: rgb(4, 5, 6)";
  const element = await host({ page, server }, figure(`panels="surface" style="${style}"`));
  await expect(element.locator(".trail .main").first()).toBeAttached();
  await expect(element.locator(".c0 .marker").first()).toHaveCSS("fill", "rgb(1, 2, 3)");
  await expect(element.locator(".root")).toHaveCSS("background-color", "rgb(4, 5, 6)");
  await expect(element).toHaveCSS("height", "333px");
  await page.addStyleTag({ content: "body { color: white }" });
  await expect(element.locator(".root")).toHaveCSS("color-scheme", "dark");
});

test("a figure that is moved while it loads still becomes ready", async ({ page, server }) => {
  await host({ page, server }, "<main></main>");
  const step = await page.evaluate(async (scene) => {
    const it = Object.assign(document.createElement("optiscope-playground"), { scene });
    document.body.append(it);
    const { ready } = it;
    await new Promise((resume) => setTimeout(resume));
    it.remove();
    setTimeout(() => document.querySelector("main").append(it), 300);
    await ready;
    await it.step(3);
    return (await it.report()).step;
  }, SCENE);
  expect(step).toBe(3);
});
