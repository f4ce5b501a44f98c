import { bowl, expect, shownNumber, test } from "./site.js";

const sgd = (lr, more = {}) => ({ optimizer: "SGD", options: { lr, ...more } });

test("play, pause, step and reset move the race, its paths and its curves", async ({ page, site, webgpu }) => {
  const count = page.locator(".now input");
  await site.button("Play").click();
  await expect.poll(async () => Number(await count.inputValue())).toBeGreaterThan(10);
  await site.button("Pause").click();
  const { step, runs } = await site.report();
  expect(runs.map((run) => run.device)).toEqual(Array(4).fill(webgpu ? "webgpu" : "cpu"));
  await expect(count).toHaveValue(String(step));
  for (const lines of [".trail .main", ".curves .line"]) {
    await expect(page.locator(lines)).toHaveCount(4);
    for (const line of await page.locator(lines).all()) await expect(line).toHaveAttribute("d", /^M[^L]+(L[^L]+){3,}/);
  }
  await site.button("Step").click();
  await expect(count).toHaveValue(String(step + 1));
  await site.button("Step back").click();
  await expect(count).toHaveValue(String(step));
  expect((await site.report()).runs).toEqual(runs);
  await site.button("Reset").click();
  await expect(count).toHaveValue("0");
});

test("the loss chart is logarithmic or linear, and reads off exact values @cpu", async ({ page, site }) => {
  await site.show({ problem: { ...bowl, formula: "x^2", start: [4, 0] }, runs: [sgd(0.25)] }, 20);
  // The loss is 16 / 4^step: a straight line on a log axis alone.
  const drops = async () => {
    const heights = (await page.locator(".curves .line").getAttribute("d"))
      .split("L")
      .map((point) => +point.split(" ")[1]);
    return Math.round((heights[2] - heights[1]) / (heights[3] - heights[2]));
  };
  await expect.poll(drops).toBe(1);
  await site.button("Linear").click();
  await expect.poll(drops).toBe(4);
  await page.locator(".curves .chart").focus();
  for (const key of ["Shift+ArrowLeft", "Shift+ArrowLeft", "ArrowRight", "ArrowRight"]) await page.keyboard.press(key);
  await expect(page.locator(".curves h2")).toHaveText("Loss at step 2");
  await expect(page.locator(".legend b")).toHaveText("1");
});

test("runs are added, copied and removed, and keep their colours @cpu", async ({ page, site }) => {
  await site.goTo(20);
  await site.menu("Optimizer to add").selectOption("Adam");
  await site.button("Add run").click();
  await site.button("Copy Adagrad").click();
  await expect(site.run(2)).toHaveClass(/c2/);
  await site.button("Remove SGD").click();
  await expect(page.locator(".legend span")).toHaveText(["Adam", "Momentum", "Adagrad", "Adagrad 2", "Adam 2"]);
  await expect(site.run(1)).toHaveClass(/c2/);
  const { runs } = await site.report();
  expect(runs[3].params).toEqual(runs[2].params);
  await site.run(4).getByRole("textbox", { name: "lr" }).fill("0.01");
  await expect.poll(async () => (await site.report()).runs[4].loss).toBeGreaterThan(runs[0].loss);
});

test("every option of every optimizer has a control that reaches the scene @cpu", async ({ page, site }) => {
  const { optimizers } = await page.evaluate(async () =>
    (await (await import("/dist/index.js")).createEngine()).catalog(),
  );
  for (const { name, dialects } of optimizers) {
    for (const { dialect, options } of dialects) {
      await site.show({ device: {}, problem: bowl, runs: [{ optimizer: name, dialect, options: { lr: 0.01 } }] });
      if (!(await page.locator(".editor").count())) await site.button(`Options of ${name}`).click();
      await expect(page.locator(".editor")).toBeVisible();
      const labels = await site.run(0).locator(".option .name").allTextContents();
      const wanted = options.flatMap((it) =>
        it.symbols.map((_, at) => (it.symbols.length > 1 ? `${it.name}[${at}]` : it.name)),
      );
      expect(labels.map((label) => label.trim())).toEqual(expect.arrayContaining(wanted));
    }
  }
  await site.menu("Optimizer").selectOption("Adam");
  await site.box("betas[1]").fill("0,5");
  await page.getByText("Advanced").click();
  await page.getByRole("checkbox", { name: "amsgrad" }).check();
  await page.getByRole("slider", { name: "eps slider" }).press("End");
  expect((await site.scene()).runs[0].options).toEqual({ lr: 0.1, betas: [0.9, 0.5], amsgrad: true, eps: 1 });
});

test("the start is dragged, and the view zooms @cpu", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [sgd(0.4)] }, 20);
  const [handle, plot] = [page.locator(".start"), await page.locator(".plot").boundingBox()];
  await handle.hover();
  await page.mouse.down();
  // The view is centred on the origin.
  await page.mouse.move(plot.x + plot.width / 2 + 100, plot.y + plot.height / 2 - 50, { steps: 4 });
  await page.mouse.up();
  const [x, y] = (await site.scene()).problem.start;
  expect(x).toBeGreaterThan(0);
  expect(x / y).toBeCloseTo(2, 0);
  expect((await site.report()).runs[0].params.xy.data[0]).toBeCloseTo(x * 0.92 ** 20, 4);

  const offset = async () => (await handle.boundingBox()).x + 18 - plot.x - plot.width / 2;
  await expect.poll(offset).toBeCloseTo(100, 0);
  const before = await offset();
  await site.button("Zoom in").click();
  await expect.poll(offset).toBeCloseTo(1.5 * before, 0);
  await page.mouse.move(plot.x + plot.width / 2, plot.y + plot.height / 2);
  await page.mouse.wheel(0, 60);
  await expect.poll(offset).toBeLessThan(130);
});

test("every surface draws, and none of the opening runs diverges at once", async ({ page, site }) => {
  await site.goTo(30);
  const names = await site
    .menu("Surface")
    .evaluate((menu) => [...menu.options].map(({ value }) => value).filter(Boolean));
  expect(names.length).toBeGreaterThanOrEqual(12);
  const pictures = new Set();
  for (const name of names) {
    await site.menu("Surface").selectOption(name);
    expect((await site.scene()).problem.name).toBe(name);
    expect((await site.report()).runs.map((run) => run.status)).toEqual(Array(4).fill("running"));
    pictures.add(await page.locator("canvas").evaluate((canvas) => canvas.toDataURL()));
  }
  expect(pictures.size).toBe(names.length);
});

test("the quadratic's dials set its curvature and angle @cpu", async ({ site }) => {
  await site.menu("Surface").selectOption("quadratic");
  await site.box("condition").fill("50");
  await site.box("rotation").fill("90");
  // From (−4, 1), with x now the steep direction.
  expect((await site.report()).runs[0].loss).toBeCloseTo((50 * 16 + 1) / 2, 3);
});

test("a typed formula runs, and a broken one is marked while the picture stays", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [sgd(0.1)] }, 1);
  await site.box("Formula").fill("2x² − np.sin(pi y)");
  const { runs } = await site.report();
  expect(runs[0].params.xy.data[0]).toBeCloseTo(-3, 5);
  expect(runs[0].params.xy.data[1]).toBeCloseTo(-2 + 0.1 * Math.PI, 5);

  await site.box("Formula").fill("2x² + sni(y)");
  await expect(page.locator(".formula + .complaint")).toContainText(
    'Unknown name "sni" at column 7. Did you mean "sin"?',
  );
  await expect(page.locator(".formula mark")).toHaveText("s");
  expect((await site.report()).runs).toEqual(runs);
  await site.box("Formula").fill("x^2");
  await expect(page.locator(".complaint, .notice")).toHaveCount(0);
});

test("a bad option is refused beside its control, and nothing is lost @cpu", async ({ page, site }) => {
  await site.goTo(10);
  const before = await site.report();
  await site.button("Options of Adam").click();
  for (const [typed, message] of [
    ["1.5", "ValueError 1.5 is out of range: it must be in [0, 1)."],
    ["Infinity", "ValueError Expected a finite number, but got Infinity."],
    ["high", 'TypeError Expected a number, but got "high".'],
  ]) {
    await site.box("betas[0]").fill(typed);
    await site.box("betas[0]").press("Enter");
    await expect(page.locator(".option", { has: site.box("betas[0]") }).getByRole("alert")).toHaveText(message);
    await expect(site.box("betas[0]")).toHaveValue(typed);
    expect(await site.report()).toEqual(before);
  }
  await site.box("betas[0]").fill("0.5");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a diverging run explains itself, and the others go on", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [sgd(0.6), sgd(0.4)] }, 150);
  // The loss is about 8 · 1.4^(2 · step), which passes 1e30 at step 100.
  await expect(site.run(0).getByRole("status")).toContainText(/Diverged at step 100: .* needs lr below 0\.5\./);
  await expect(page.getByRole("img", { name: "SGD, lr 0.6 diverges at step 100" })).toBeVisible();
  const loss = shownNumber(await page.locator(".legend b").last().textContent());
  expect(loss / (2.5 * 0.92 ** 300)).toBeCloseTo(1, 1);
});

test("a label stays text @cpu", async ({ page, site }) => {
  const label = '<img src="x" onerror="alert(1)">';
  await site.show({ problem: bowl, runs: [{ ...sgd(0.1), label }] });
  await expect(page.locator(".subject b")).toHaveText(label);
  await expect(page.locator(".root img")).toHaveCount(0);
});

test("the picture holds a typed formula's minimum, and resetting the zoom brings runs back @cpu", async ({
  page,
  site,
}) => {
  const headInView = () =>
    page.locator(".plot").evaluate((plot) => {
      const [box, head] = [plot, plot.querySelector(".chosen > .marker")].map((it) => it.getBoundingClientRect());
      return head.left > box.left && head.right < box.right && head.top > box.top && head.bottom < box.bottom;
    });
  const type = async (formula) => {
    await site.box("Formula").fill(formula);
    await site.goTo(100);
  };
  await site.show({ problem: { kind: "surface", name: "beale" }, runs: [sgd(0.1)] });
  await type("(x-10)^2+3(y-8)^2");
  expect((await site.report()).runs[0].loss).toBeLessThan(1e-6);
  await expect.poll(headInView).toBe(true);
  await site.button("Reset the zoom").click();
  await expect.poll(headInView).toBe(true);

  // A slope has no minimum to hold, and the run has gone 30 down it.
  await type("3y");
  await expect.poll(headInView).toBe(false);
  await site.button("Reset the zoom").click();
  await expect.poll(headInView).toBe(true);
});
