// Training, tables and edits outlast other edits, a change of view and a reload.

import { bowl, expect, test } from "./site.js";

test.skip(({ webgpu }) => webgpu, "The tests in src/tests/edits.rs cover the runs themselves.");

const runs = [
  { optimizer: "Adam", options: { lr: 0.01 } },
  { optimizer: "SGD", options: { lr: 0.1 } },
];
const moons = { kind: "network", data: { name: "moons" }, batch_size: 32, model: { hidden: [6] } };
const stepOf = (page) => page.locator("optiscope-playground").evaluate((it) => it.step(0).then(() => it.currentStep));
const go = (page, name) => page.getByRole("link", { name, exact: true }).click();

function tableScene(rows) {
  const values = Array.from({ length: rows }, (_, row) => (row === 3 ? NaN : Math.sin(row)));
  const columns = [
    { name: "a", values },
    { name: "b", values: values.map((_, row) => row % 7) },
    { name: "c", values: values.map((_, row) => Math.cos(row)) },
  ];
  return { problem: { kind: "network", data: { columns, target: "b" }, model: { kind: "linear" } }, runs };
}

test("training outlasts a label, more steps, a missing GPU and another view", async ({ page, site }) => {
  await site.show({ steps: 300, problem: moons, runs }, 300);
  // No two trainings take the same times, so these curves tell one from another.
  await site.menu("Against").selectOption("Time");
  const curves = async () => {
    await site.scene();
    // Only their times are kept, since the chart's height depends on how the legend wraps.
    const timesOf = (all) => all.map((it) => it.getAttribute("d").replace(/ \d+/g, ""));
    return page.locator('[data-measure="loss"] .line.main').evaluateAll(timesOf);
  };
  const trained = await curves();
  expect(trained).toHaveLength(2);
  await site.button("Options of Adam").click();
  await site.box("label").fill("x");
  expect(await curves()).toEqual(trained);
  await site.box("Steps").fill("400");
  await site.box("Steps").blur();
  expect(await curves()).toEqual(trained);
  await go(page, "Routing");
  await site.scene();
  await go(page, "Network");
  expect(await curves()).toEqual(trained);
  await site.box("lr").last().fill("0.2");
  expect(await curves()).not.toEqual(trained);
  await site.box("lr").last().fill("0.1");
  expect(await curves()).toEqual(trained);
  await site.useDevice("WebGPU");
  await expect(page.getByText("Running on the CPU instead.")).toBeVisible();
  await site.useDevice("CPU");
  await expect(page.getByText("Running on the CPU instead.")).toBeHidden();
  await expect.poll(curves).toEqual(trained);
  expect(await stepOf(page)).toBe(300);
});

test("an edit to a trained run can be moved from the start to here, and back", async ({ page, site }) => {
  await site.show({ problem: moons, runs }, 60);
  const before = await site.report();
  await site.box("lr").last().fill("0.5");
  expect((await site.report()).runs.map(({ loss }, run) => loss === before.runs[run].loss)).toEqual([true, false]);
  await expect(page.locator(".chart .earlier")).toHaveCount(1);
  await expect(site.button("From here")).toBeInViewport();

  await site.run(1).getByRole("button", { name: "From here" }).click();
  expect((await site.scene()).runs[1]).toEqual({ ...runs[1], changes: [{ step: 60, options: { lr: 0.5 } }] });
  expect((await site.report()).runs[1].params).toEqual(before.runs[1].params);
  await expect(site.box("lr").last()).toHaveValue("0.5");

  await expect(site.run(1)).toContainText("After step 60: lr = 0.5");

  await site.goTo(90);
  await site.run(1).getByRole("button", { name: "From the start" }).click();
  expect((await site.scene()).runs[1]).toEqual({ optimizer: "SGD", options: { lr: 0.5 } });
});

test("a change that was undone does not come back with the next edit", async ({ site }) => {
  await site.show({ problem: bowl, runs }, 10);
  await site.button("Options of SGD").click();
  await site.button("From here").click();
  await site.box("momentum").fill("0.5");
  await site.button("Undo the change after step 10").click();
  await site.box("lr").last().fill("0.2");
  expect((await site.scene()).runs[1]).toEqual({ ...runs[1], changes: [{ step: 10, options: { lr: 0.2 } }] });
});

test("a table that is too large for the address outlasts a reload, in whichever view", async ({ page, site }) => {
  await site.show(tableScene(9000), 40);
  await expect(page.getByRole("alert")).toContainText("The address alone won't share it");
  const first = page.url();
  await site.box("lr").last().fill("0.05");
  await expect(page).not.toHaveURL(first);
  const [scene, report] = [await site.scene(), await site.report()];

  await page.reload();
  expect([await site.scene(), await site.report()]).toEqual([scene, report]);
  await page.goBack();
  await expect(site.box("lr").last()).toHaveValue("0.1");
  await page.goForward();
  await expect(site.box("lr").last()).toHaveValue("0.05");

  await go(page, "Landscape");
  await site.goTo(17);
  await expect(page).toHaveURL(/#v1\./);
  await page.reload();
  expect(await stepOf(page)).toBe(17);
  await go(page, "Network");
  expect([await site.scene(), await site.report()]).toEqual([scene, report]);
});

for (const [size, scene] of Object.entries({ small: { problem: bowl, runs }, large: tableScene(9000) })) {
  test(`the last keys typed before a reload are kept, in a ${size} scene`, async ({ page, site }) => {
    await site.show(scene);
    await expect(page).toHaveURL(/v1\./);
    // The address waits for a pause in the typing, which then never comes.
    await page.evaluate(() => {
      globalThis.setTimeout = () => 1;
    });
    for (const typed of ["0.2", "0.25"]) {
      await site.box("lr").last().fill(typed);
      await site.scene();
    }
    const before = page.url();
    await page.reload();
    expect((await site.scene()).runs[1].options.lr).toBe(0.25);
    await expect(page).not.toHaveURL(before);
  });
}

test("another browser is told what a local address lacks", async ({ page, site, browser }) => {
  await site.show(tableScene(9000));
  await expect(page).toHaveURL(/#local\//);
  const other = await browser.newPage({ serviceWorkers: "block" });
  await other.goto(page.url());
  await expect(other.getByRole("alert")).toContainText("Ask for the scene file");
  await other.close();
});

test("where storage is refused, the reader is asked before leaving, until they have a file", async ({ page, site }) => {
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  const asks = () => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  expect(await asks()).toBe(false);
  await site.show(tableScene(9000));
  await expect(page.getByRole("alert")).toContainText("A reload would lose it");
  expect(await asks()).toBe(true);
  await Promise.all([page.waitForEvent("download"), site.button("Save scene file").click()]);
  expect(await asks()).toBe(false);
});

test("valid edits reach the pictures and the address while another box holds a mistake", async ({ page, site }) => {
  await site.show({ problem: bowl, runs }, 5);
  await site.box("lr").last().fill("-1");
  await expect(page.getByRole("alert")).toContainText("out of range");
  await site.box("Formula").fill("x^2 + y^4");
  await site.button("Remove Adam").click();
  await site.button("Add run").click();
  const expected = { problem: { formula: "x^2 + y^4" }, runs: [runs[1], { optimizer: "RMSprop" }] };
  await expect.poll(site.scene).toMatchObject(expected);
  await expect(site.box("lr").first()).toHaveValue("-1");
  await expect(page.getByRole("alert")).toContainText("out of range");
  await site.button("Share").click();
  await expect(site.box("Link")).toHaveValue(page.url());
  await page.reload();
  expect(await site.scene()).toMatchObject(expected);
});

test("an edit that a later one makes valid takes effect beside a mistake", async ({ page, site }) => {
  await site.show({ problem: bowl, runs });
  await site.button("Options of SGD").click();
  await site.box("Formula").fill("x^2+(");
  await site.scene();
  await page.getByRole("checkbox", { name: "nesterov" }).check();
  expect((await site.scene()).runs[1].options).toEqual({ lr: 0.1 });
  await site.box("momentum").fill("0.9");
  expect((await site.scene()).runs[1].options).toEqual({ lr: 0.1, nesterov: true, momentum: 0.9 });
});

test("a finished sweep outlasts another view", async ({ page, site }) => {
  await site.show({ steps: 20, problem: moons, runs, sweep: { x: { option: "lr", from: 0.001, to: 1, count: 5 } } });
  await expect(page.locator(".sweep")).toHaveAttribute("aria-busy", "false");
  await go(page, "Routing");
  await site.scene();
  await page.evaluate(() => {
    const send = Worker.prototype.postMessage;
    globalThis.methods = [];
    Worker.prototype.postMessage = function (call) {
      globalThis.methods.push(call.method);
      send.call(this, call);
    };
  });
  await go(page, "Sweep");
  await site.scene();
  await expect(page.locator(".sweep")).toHaveAttribute("aria-busy", "false");
  const methods = await page.evaluate(() => globalThis.methods);
  expect([methods.includes("frame"), methods.includes("sweepTile")]).toEqual([true, false]);
});

test("sorted test rows are scored fairly while playing, and all of them at rest", async ({ page, site }) => {
  const y = Array.from({ length: 2000 }, (_, row) => Number(row >= 1400));
  const data = { x: y.map(() => [0, 0, 0]), y, task: "classify" };
  await site.show({ problem: { kind: "network", data, model: { kind: "linear" } }, runs: [runs[1]] }, 101);
  await expect(page.locator(".legend b")).toContainText("70.0%");
  await expect(page.locator(".curves h2")).toContainText("at step 101, on all 2,000 rows");
  await expect(page.locator(".predictions .heading")).toContainText("a sample of 512 from the 2,000 test rows");
  await page.locator('[data-measure="loss"]').hover();
  await expect(page.locator(".curves h2")).toContainText("on a sample of 512 rows");
  // Only the one stretch in which the classes meet can go either way.
  await expect(page.locator(".legend b")).toContainText(/ (69\.9|70\.1)%/);
});

test("a device with little memory gets a smaller budget", async ({ page, site }) => {
  await page.addInitScript(() => Object.defineProperty(navigator, "deviceMemory", { value: 0.25 }));
  await page.reload();
  await site.scene();
  const wide = { problem: { ...moons, model: { hidden: [3000, 3000] } }, runs };
  await expect(site.show(wide)).rejects.toThrow("67,108,864");
});
