import { createEngine } from "../../dist/index.js";
import { evaluateEquations } from "./mathml-value.js";
import { bowl, expect, shownNumber, test } from "./site.js";

const adam = { optimizer: "Adam", options: { lr: 0.01 } };
const network = (name, model = { hidden: [6] }) => ({ kind: "network", data: { name }, batch_size: 32, model });
const readings = async (page) => (await page.locator(".panel output").allTextContents()).map(shownNumber);
const expectShown = (shown, exact, label) =>
  expect(Math.abs(shown - exact), label).toBeLessThanOrEqual(5.1e-4 * Math.abs(exact));

test("the digits are fetched only on demand, and train with every buffer in view @cpu", async ({
  page,
  site,
  webgpu,
}) => {
  const fetched = () =>
    page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name.split("/").at(-1)));
  expect(await fetched()).not.toContain("optiscope.wasm");
  await page.getByRole("link", { name: "Network" }).click();
  await expect(page.locator(".samples").first()).toBeVisible();
  expect(await fetched()).toEqual(expect.arrayContaining(["optiscope.wasm", "digits.csv"]));
  await site.goTo(20);
  await expect(page.locator(".panel figcaption")).toHaveText([
    /weights/,
    /gradient/,
    /exp_avg$/,
    /exp_avg_sq/,
    /update/,
  ]);
  // 64 pictures of 8 × 8, a pixel apart.
  await expect(page.locator(".cells canvas").first()).toHaveAttribute("width", "71");
  await expect(page.locator(".history canvas")).toHaveCount(5);
  // Only Adam has m and v, and all three runs have a gradient and a ratio.
  await expect(page.locator(".sizes .line")).toHaveCount(1 + 1 + 3 + 3);
  // 4,810 parameters of 4 bytes, and two buffers for Adam.
  await expect(page.locator(".memory b")).toHaveText(["+38.5 kB", "+0 B", "+19.2 kB"]);

  const [{ metrics, device }] = (await site.report()).runs;
  expect(device).toBe(webgpu ? "webgpu" : "cpu");
  const [loss, accuracy] = (await page.locator(".legend b").first().textContent()).split(" · ").map(Number.parseFloat);
  expect(loss).toBeCloseTo(metrics.test_loss, 2);
  expect(accuracy).toBeCloseTo(100 * metrics.test_accuracy, 1);
  await expect(page.getByText("Its mistakes")).toHaveText(
    `Its mistakes: ${Math.round(360 * (1 - metrics.test_accuracy))} of 360`,
  );
});

test("clicking a cell opens that weight's equations, which give the kernel's result", async ({ page, site }) => {
  const runs = [
    { ...adam, clip: { norm: 0.1 }, grad_centralization: true },
    { optimizer: "Muon", options: { lr: 0.01 } },
    { optimizer: "Adan", dialect: "mindspore", options: { lr: 0.01 } },
  ];
  await site.show({ problem: network("iris", { hidden: [6], activation: "tanh" }), runs }, 6);
  const before = (await site.report()).runs;
  await site.goTo(7);
  const cells = page.locator(".cells").first();
  const { width, height } = await cells.boundingBox();
  await cells.click({ position: { x: (2.5 / 4) * width, y: (3.5 / 6) * height } });
  await expect(page.locator(".update h2")).toHaveText("Step 7 for fc1.weight[3, 2]");
  for (const [index, { params, label }] of (await site.report()).runs.entries()) {
    await site.button(`Inspect ${label}`).click();
    await site.scene();
    const [weight, earlier] = [params, before[index].params].map((all) => all["fc1.weight"].data[14]);
    const shown = await readings(page);
    expectShown(shown[0], weight, label);
    expectShown(shown.at(-1), weight - earlier, label);
    const lines = await page.locator(".equations").evaluate(evaluateEquations);
    expectShown(lines.findLast(({ symbol }) => symbol === "θ").result, weight, label);
  }
});

test("the open tab and the charts' axis outlast a reload @cpu", async ({ page, site }) => {
  const problem = { kind: "network", data: { name: "moons" }, model: { kind: "mlp", hidden: [2] } };
  await site.show({ problem, runs: [{ optimizer: "SGD" }] }, 2);
  await site.button("Results").click();
  await site.menu("Against").selectOption("examples");
  await expect(page.locator(".strokes")).toContainText("examples seen");
  await page.reload();
  await expect(site.button("Results")).toHaveAttribute("aria-pressed", "true");
  await expect(page.locator(".strokes")).toContainText("examples seen");
});

test("the model's map gives each tensor's sizes, and opens it by pointer or key", async ({ page, site }) => {
  await site.show({ problem: network("digits", { hidden: [40, 6] }), runs: [adam] }, 2);
  const [before] = (await site.report()).runs;
  await site.goTo(3);
  const [{ params, state }] = (await site.report()).runs;
  const rms = (values) => Math.hypot(...values) / Math.sqrt(values.length);
  const change = (now, earlier, kept) => now.data.map((value, at) => value - kept * earlier.data[at]);
  const expected = {
    // m = 0.9 m + 0.1 g
    "Gradient size": (name) => 10 * rms(change(state[name].exp_avg, before.state[name].exp_avg, 0.9)),
    "Second moment": (name) => rms(state[name].exp_avg_sq.data),
    "Update-to-weight ratio": (name) => rms(change(params[name], before.params[name], 1)) / rms(params[name].data),
  };
  const cell = (name) => page.getByRole("option", { name });
  for (const [size, of] of Object.entries(expected)) {
    await site.menu("Colour the model by").selectOption(size);
    for (const name of ["fc1.weight", "fc3.bias"]) {
      await cell(name).hover();
      await expect(page.locator(".map-reading code")).toHaveText(name);
      expectShown(shownNumber(await page.locator(".map-reading b").textContent()), of(name), `${size} of ${name}`);
    }
  }
  await cell("fc2.weight").click();
  await expect(page.locator(".update h2")).toHaveText("Step 3 for fc2.weight[0, 0]");
  for (const key of ["ArrowDown", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
  await expect(page.locator(".tensors h2")).toHaveText("fc3.bias 10");
  expectShown((await readings(page))[0], params["fc3.bias"].data[0], "the opened tensor");
});

test("the loss is the largest picture, on a laptop and on a phone @cpu", async ({ page, site }) => {
  await site.show({ problem: network("digits"), runs: [adam] }, 2);
  for (const [width, height] of [
    [1440, 900],
    [360, 740],
  ]) {
    await page.setViewportSize({ width, height });
    await expect(page.locator(".overview > .aside")).toHaveCount(width > 400 ? 1 : 0);
    const areas = (selector) =>
      page.locator(selector).evaluateAll((all) => all.map((it) => it.clientWidth * it.clientHeight));
    const [loss] = await areas('[data-measure="loss"]');
    const others = await areas('.gallery, .map-cells, .cells, .chart:not([data-measure="loss"])');
    expect(loss).toBeGreaterThan(Math.max(...others));
  }
});

test("a 2-D set shows each run's decision boundary, and rewinds to the same picture", async ({ page, site }) => {
  await site.show({ problem: network("moons"), runs: [adam, { optimizer: "SGD" }] }, 35);
  const pictures = () => page.locator(".square canvas").evaluateAll((all) => all.map((canvas) => canvas.toDataURL()));
  const [early, values] = [await pictures(), await readings(page)];
  expect(new Set(early).size).toBe(2);
  await site.goTo(70);
  expect(await pictures()).not.toEqual(early);
  await page.getByRole("slider", { name: "Timeline" }).fill("35");
  await expect.poll(pictures).toEqual(early);
  expect(await readings(page)).toEqual(values);

  const curve = page.locator('[data-measure="loss"] .line.main').first();
  const bySteps = await curve.getAttribute("d");
  await site.menu("Against").selectOption("Time");
  await expect(page.locator(".strokes")).toContainText("time in ms");
  await expect(curve).not.toHaveAttribute("d", bySteps);
});

test("an edit restarts training, and keeps the old curve as a ghost @cpu", async ({ page, site }) => {
  await site.show({ steps: 30, problem: network("moons"), runs: [adam] }, 30);
  await site.box("hidden").fill("5, 3");
  await expect(page.locator(".chart .earlier")).toHaveCount(1);
  await expect(page.getByRole("listbox").getByRole("option")).toHaveCount(6);
  await expect(page.locator(".now input")).toHaveValue("30");
  await site.box("hidden").fill("5, 0");
  await expect(page.getByRole("alert")).toContainText("0 is out of range");
  await expect(page.locator(".now input")).toHaveValue("30");
});

const HOUSES = Array.from({ length: 40 }, (_, row) => [
  `${50 + row},5`,
  row % 2 ? "Süd" : "Nord",
  row === 3 ? "" : row % 5,
  row > 19 ? "ja" : "nein",
]);
const SAVED = `Häuser 2026\r\n\r\nFläche;Lage;Zimmer;<b>teuer</b>\r\n${HOUSES.map((row) => row.join(";")).join("\r\n")}\r\n`;

test("the user's table is picked, previewed, shaped and learnt @cpu", async ({ page, site }) => {
  await site.show({ problem: network("iris"), runs: [adam] });
  await site.menu("Data").selectOption("Your own table");
  await page
    .getByLabel("Table file")
    .setInputFiles({ name: "houses.csv", mimeType: "text/csv", buffer: Buffer.from(SAVED, "latin1") });
  await expect(page.locator(".preview tbody tr").first().locator("td")).toHaveText(["50.5", "Nord", "0", "nein"]);
  await expect(site.menu("Target")).toHaveValue("<b>teuer</b>");
  await expect(page.locator(".notes:visible")).toContainText("the training rows' mean");
  await expect(page.locator("details > .notes")).toContainText("windows-1252");
  const inputs = async () => (await site.report()).runs[0].params["fc1.weight"].shape[1];
  expect(await inputs()).toBe(4);
  await page.getByRole("checkbox", { name: "Lage" }).uncheck();
  expect(await inputs()).toBe(2);
  await site.menu("Target").selectOption("Fläche");
  await expect(page.locator(".curves h2")).not.toContainText("accuracy");
});

test("a header that looks like data can be declared one @cpu", async ({ page, site }) => {
  await site.show({ problem: network("iris"), runs: [adam] });
  await site.menu("Data").selectOption("Your own table");
  const rows = Array.from({ length: 12 }, (_, row) => `${row % 5},${row % 2}`);
  await site.box("Paste a table").fill(["450,520", ...rows].join("\n"));
  await site.box("Paste a table").blur();
  await expect(site.menu("Target")).toHaveValue("column 2");
  await page.getByRole("checkbox", { name: "The first row names the columns" }).click();
  await expect(site.menu("Target")).toHaveValue("520");
  expect((await site.scene()).problem.data.columns[0].values).toHaveLength(12);
});

test("a table is dropped or pasted, and a broken one names its line @cpu", async ({ page, site }) => {
  await site.show({ problem: network("iris"), runs: [adam] });
  await site.menu("Data").selectOption("Your own table");
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["a,b\n1,2\n3\n4,5\n"], "broken.csv"));
    return transfer;
  });
  await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
  await expect(page.getByRole("alert")).toContainText("Line 3");
  await site.box("Paste a table").evaluate(
    (box, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text", text);
      box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    },
    SAVED.replaceAll(";", "\t"),
  );
  await expect(page.locator(".preview th")).toHaveCount(4);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("Pause ends a long seek where it stands", async ({ page, site }) => {
  await site.show({ problem: network("digits", { hidden: [64] }), runs: [adam], steps: 100_000 });
  await page.getByRole("slider", { name: "Timeline" }).fill("100000");
  await expect(page.locator(".count")).toContainText("going to 100000");
  await expect(page.getByRole("progressbar", { name: "Training up to step 100,000" })).toContainText(/\d%/);
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(page.getByRole("button", { name: "Play", exact: true })).toBeVisible();
  const { step } = await site.report();
  expect(step).toBeLessThan(100_000);
  await expect(page.locator(".now input")).toHaveValue(String(step));
});

test("within a slow step, Pause and a change of view answer, and the step is not lost @cpu", async ({ page, site }) => {
  const problem = { ...network("digits", { hidden: [330, 330] }), batch_size: 1024 };
  const scene = { version: 1, problem, runs: [adam], steps: 9 };
  await site.show(scene, 1);
  const element = page.locator("optiscope-playground");
  // While this clock is stuck, every slice is over before it has begun, so the step never ends.
  const [worker] = page.workers().slice(-1);
  const stick = (stuck) =>
    worker.evaluate((stuck) => {
      globalThis.real ??= performance.now.bind(performance);
      globalThis.ahead ??= 0;
      performance.now = () => {
        globalThis.ahead += stuck ? 60 : 0;
        return globalThis.real() + globalThis.ahead;
      };
    }, stuck);
  await stick(true);
  await site.button("Play").click();
  await expect(page.getByRole("progressbar", { name: "Computing step 2" })).toBeVisible();
  await site.button("Pause").click();
  await expect(page.getByRole("progressbar", { name: "Stopping after this step" })).toBeVisible();
  await expect(site.button("Play")).toBeVisible();
  await element.evaluate((it, scene) => Object.assign(it, { scene }).ready, {
    version: 1,
    problem: bowl,
    runs: [adam],
  });
  await expect(page.locator(".surface")).toBeVisible();
  await stick(false);
  await site.show(scene, 2);
  const [{ params, metrics }] = (await site.report()).runs;
  const experiment = await (await createEngine()).experiment(scene);
  await experiment.advance(2);
  const [whole] = (await experiment.report()).runs;
  expect(params["fc3.weight"].data).toEqual([...whole.params["fc3.weight"].data]);
  expect(metrics).toEqual(whole.metrics);
});
