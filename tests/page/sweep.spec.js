import { violations } from "../support/axe.js";
import { axis } from "../support/sweep.js";
import { host, tag } from "./host.js";
import { bowl, expect, shownNumber, test } from "./site.js";

const descent = { optimizer: "SGD", options: { lr: 0.1 } };
/** On `bowl`, L is 4. The counts are no powers of two, so that the coarse grids have ragged edges. */
const sweep = { x: axis("lr", 0.01, 1.2, 70), y: axis("momentum", 0, 0.9, 45), show: "steps" };
const scene = { steps: 120, problem: bowl, runs: [descent], sweep };

const finished = (page) => expect(page.locator(".sweep-status [role=status]"));
const onlyOnCpu = (webgpu) => test.skip(webgpu, "the device makes no difference");

/** Where a share of the way along each axis lies on the screen. */
async function placeOf(page, across, up) {
  const { x, y, width, height } = await page.locator(".sweep-plot").boundingBox();
  return [x + across * width, y + (1 - up) * height];
}

test("the heatmap is clear just where the engine says that runs diverge, and the theory's line bounds them", async ({
  site,
  page,
  webgpu,
}) => {
  await site.show(scene);
  await finished(page).toContainText("3,150 runs of 120 steps");
  await finished(page).toContainText(webgpu ? "software WebGPU adapter" : "CPU threads");
  const [clear, diverged] = await page.locator(".sweep-plot canvas").evaluate(async (canvas, scene) => {
    const engine = await (await import("/dist/index.js")).createEngine();
    const { data } = canvas.getContext("2d").getImageData(0, 0, 70, 45);
    const losses = [...(await engine.sweep({ version: 1, ...scene })).loss.data];
    const isClear = (cell) => data[4 * ((44 - Math.floor(cell / 70)) * 70 + (cell % 70)) + 3] === 0;
    return [losses.map((_, cell) => isClear(cell)), losses.map((loss) => loss === Infinity)];
  }, scene);
  expect(diverged).toContain(true);
  expect(clear).toEqual(diverged);
  const count = diverged.filter(Boolean).length.toLocaleString("en");
  await expect(page.locator(".sweep-plot")).toHaveAccessibleDescription(new RegExp(`and ${count} diverged`));

  const ends = await page.locator(".over.boundary").evaluate((path) => {
    const { width } = path.ownerSVGElement.getBoundingClientRect();
    return [0, path.getTotalLength()].map((along) => (path.getPointAtLength(along).x / width) * 70 - 0.5);
  });
  for (const [end, momentum] of [0, 0.9].entries())
    expect(0.01 + (1.19 * ends[end]) / 69).toBeCloseTo((2 * (1 + momentum)) / 4, 2);

  await expect(page.locator(".sweep-key")).toContainText("lr·L = 2(1 + μ), L = 4");
  await site.show({ ...scene, runs: [{ optimizer: "SGD", options: { weight_decay: 1 } }] });
  await expect(page.locator(".sweep-key")).toContainText("lr·(L + weight_decay) = 2(1 + μ), L = 4");
});

test("pointing previews a cell's path, a click adds its run, and a drag zooms @cpu", async ({ site, page, webgpu }) => {
  onlyOnCpu(webgpu);
  await site.show(scene, 120);
  await finished(page).toBeVisible();
  await page.mouse.move(...(await placeOf(page, 0.1, 0.3)));
  await expect(page.locator(".previewing .trail")).toHaveCount(2);
  const loss = shownNumber(await page.locator(".sweep-cell output b").first().textContent());
  await page.mouse.click(...(await placeOf(page, 0.1, 0.3)));
  await expect(page.locator(".run")).toHaveCount(2);
  expect((await site.report()).runs[1].loss / loss).toBeCloseTo(1, 3);

  await page.keyboard.press("Shift+ArrowUp");
  await page.keyboard.press("Enter");
  const [, clicked, keyed] = (await site.scene()).runs;
  expect(keyed.options.momentum - clicked.options.momentum).toBeCloseTo(0.9 / 44, 9);

  await page.mouse.move(...(await placeOf(page, 0.25, 0.2)));
  await page.mouse.down();
  await page.mouse.move(...(await placeOf(page, 0.75, 0.7)));
  await page.mouse.up();
  const { x, y } = (await site.scene()).sweep;
  for (const [at, expected] of [0.3, 0.9, 0.18, 0.63].entries())
    expect([x.from, x.to, y.from, y.to][at]).toBeCloseTo(expected, 1);
  await site.button("Zoom out").first().click();
  expect((await site.scene()).sweep).toEqual(sweep);
});

test("any change restarts it, and axes that do not suit are refused with a way out @cpu", async ({
  site,
  page,
  webgpu,
}) => {
  onlyOnCpu(webgpu);
  await site.show({ ...scene, sweep: undefined });
  await site.button("Sweep the selected run").click();
  await finished(page).toContainText("65,536 runs");
  await site.menu("Runs in the sweep").selectOption("32");
  await finished(page).toContainText("1,024 runs");
  await site.box("y to").fill("-1");
  await site.box("y to").press("Enter");
  await expect(page.locator(".sweep-refusal")).toContainText("y.to: -1 is out of range");
  await expect(site.box("y to")).toHaveAttribute("aria-invalid", "true");

  await site.show({ ...scene, runs: [{ optimizer: "Adam" }] });
  await expect(page.locator(".sweep-refusal")).toContainText('Unknown name "momentum"');
  await site.button("Choose axes that suit this run").click();
  await finished(page).toBeVisible();
  expect((await site.scene()).sweep.y.option).toBe("betas[0]");
  await site.button("Close").click();
  await expect(page.locator(".sweep")).toHaveCount(0);
});

test("a network's sweep can be cancelled and resumed", async ({ site, page, webgpu }) => {
  onlyOnCpu(webgpu);
  const problem = { kind: "network", data: { name: "iris" }, model: { kind: "logistic" }, batch_size: 8 };
  await site.show({ problem, runs: [descent], sweep: { x: axis("lr", 1e-3, 1, 5, "log"), steps: 1e7 } });
  await expect(page.getByRole("progressbar", { name: "Sweep" })).not.toHaveJSProperty("value", 0);
  await site.button("Cancel").click();
  await expect(page.locator(".sweep")).toHaveAttribute("aria-busy", "false");
  await site.button("Resume").click();
  await site.box("Steps of each run").fill("50");
  await site.box("Steps of each run").press("Enter");
  await finished(page).toContainText("5 runs of 50 steps");
  const marks = (kind) => page.locator(`.sweep-plot .${kind}`).last().getAttribute("d");
  expect(`${await marks("dots")}${await marks("beyond")}`.match(/M/g)).toHaveLength(5);
});

test("Tune for me finds the rate that theory gives, and can be undone @cpu", async ({ site, page, webgpu }) => {
  onlyOnCpu(webgpu);
  const runs = [descent, { ...descent, ghost: true }];
  // With curvatures 2 and 8, descent is fastest at 2 / (2 + 8).
  await site.show({ steps: 100, problem: { kind: "surface", formula: "x^2 + 4y^2", start: [200, 100] }, runs });
  await site.button("Tune for me").click();
  await expect(page.locator(".tuning[role=status]")).toContainText("SGD: lr 0.2 converges soonest");
  expect((await site.scene()).runs.map(({ options }) => options.lr)).toEqual([0.2, 0.1]);
  await site.button("Undo").click();
  expect((await site.scene()).runs).toEqual(runs);
});

test("the device panel runs the benchmark @cpu", async ({ site, page }) => {
  await site.button(/^Device settings/).click();
  await site.button("Benchmark").click();
  await site.button("Run the benchmark").click();
  await expect(page.getByText("There is no WebGPU adapter here.")).toBeVisible({ timeout: 60_000 });
  await expect(page.getByRole("table", { name: "Benchmark" }).locator("tbody td")).toHaveText([
    /GB\/s/,
    /GB\/s/,
    /GB\/s/,
    /GB\/s/,
    /GFLOP\/s/,
    /\d [mµ]s/,
    /\d [mµ]s/,
    /\d ms/,
  ]);
});

test("two sweeps on one page break no rule of axe-core's @cpu", async ({ page, server }) => {
  const figure = tag({ version: 1, ...scene }, 'panels="sweep controls" grow');
  await host({ page, server }, `<title>Sweeps</title><main><h1>Sweeps</h1>${figure}${figure}</main>`);
  await page.locator("optiscope-playground").evaluateAll((all) => Promise.all(all.map((it) => it.ready)));
  await expect(page.locator(".sweep-controls")).toHaveCount(2);
  expect(await violations(page)).toEqual([]);
});

test("a curve of steps shades the rates that neither converge nor diverge @cpu", async ({ site, page }) => {
  // On x² + y², descent needs 0.05 or so to converge in 100 steps, and diverges past 1.
  const sweep = { x: axis("lr", 1e-4, 10, 6, "log"), steps: 100, show: "steps" };
  await site.show({ problem: { kind: "surface", formula: "x^2 + y^2", start: [3, 4] }, runs: [descent], sweep });
  await finished(page).toBeVisible();
  const columns = async (kind) => (await page.locator(`path.${kind}`).getAttribute("d")).match(/M/g).length;
  // 1e-4, 1e-3 and 1e-2 are too slow, and 1 swings for ever.
  expect([await columns("unfinished"), await columns("diverged")]).toEqual([4, 1]);
  await expect(page.locator(".sweep-key")).toContainText("not converged");
});

test("a loss above the curve's scale gets a mark that points up, and no dot @cpu", async ({ site, page }) => {
  // Ten steps multiply the loss by (1 − 2 lr)²⁰, so the last three end at 8.8e8, 3.5e9 and 1.3e10.
  // The scale covers nine tenths of the runs, and so ends at 1e9.
  const sweep = { x: axis("lr", 0.1, 2.1, 21), steps: 10 };
  await site.show({ problem: { kind: "surface", formula: "x^2 + y^2", start: [1, 0] }, runs: [descent], sweep });
  await finished(page).toBeVisible();
  const marks = async (kind) => (await page.locator(`.sweep-plot .${kind}`).getAttribute("d")).match(/M/g)?.length;
  expect([await marks("dots"), await marks("beyond")]).toEqual([19, 2]);
});

test("an added cell's run shows the cell's loss, and its own start can be seen and cleared @cpu", async ({
  site,
  page,
}) => {
  const problem = { kind: "surface", formula: "x^2 + y^2", start: [1, 1] };
  const starts = { x: axis("start[0]", 2, 4, 3), y: axis("start[1]", 2, 4, 3) };
  for (const steps of [5, 30]) {
    await site.show({ steps: 10, problem, runs: [descent], sweep: { ...starts, steps } }, 10);
    await finished(page).toContainText(`of ${steps} steps`);
    await page.mouse.click(...(await placeOf(page, 0.9, 0.5)));
    await expect(page.getByRole("spinbutton", { name: "Go to step" })).toHaveValue(String(steps));
    // From (4, 3), each step multiplies the loss by 0.8².
    const shown = [page.locator(".sweep-cell output b").first(), page.locator(".curves .legend b").last()];
    for (const loss of shown)
      await expect.poll(async () => shownNumber(await loss.textContent()) / (25 * 0.64 ** steps)).toBeCloseTo(1, 2);
  }
  await expect(site.box("start x of SGD, start 4/3")).toHaveValue("4");
  await expect(site.box("start y of SGD, start 4/3")).toHaveValue("3");
  await site.button("Start SGD, start 4/3 where the other runs do").click();
  const [first, added] = (await site.report()).runs;
  expect(added.loss).toBe(first.loss);
});
