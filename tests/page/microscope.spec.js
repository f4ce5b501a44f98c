import { violations } from "../support/axe.js";
import { evaluateEquations } from "./mathml-value.js";
import { bowl, expect, shownNumber, test } from "./site.js";

const adam = { optimizer: "Adam", options: { lr: 0.1 } };

test("every buffer is charted under its framework's name, with the effective step size", async ({ page, site }) => {
  const card = (title) => page.locator(".buffer", { hasText: title }).first();
  const values = async (title) => (await card(title).locator(".values b").allTextContents()).map(shownNumber);
  await site.show({ problem: bowl, runs: [adam, { optimizer: "Adadelta", dialect: "mindspore" }] }, 1);
  // One step from a gradient of (−1, −8).
  await expect.poll(() => values("exp_avg")).toEqual([-0.1, -0.8]);
  expect(await values("exp_avg_sq")).toEqual([0.001, 0.064]);
  expect(await values("Effective step size")).toEqual([0.1, 0.0125]);
  expect(await values("The surface's slope")).toEqual([-1, -8]);
  expect(await values("Sharpness")).toEqual([4, 20]);
  await site.goTo(30);
  await site.button("Inspect Adadelta").click();
  await expect(page.locator(".buffer code")).toHaveText(["accum", "accum_update"]);
  await expect(card("accum_update").locator(".line.x")).toHaveAttribute("d", /(L[^L]+){25,}/);
});

/** Options that switch on more of a rule, where it has them. */
const EXTRAS = {
  weight_decay: 0.1,
  momentum: 0.8,
  maximize: true,
  amsgrad: true,
  centered: true,
  lr_decay: 0.1,
  warmup_steps: 20,
  t0: 2,
};

/** For every second rule, since a scene cannot hold them all. */
async function checkEquations(page, site, parity) {
  const { optimizers, slots } = await page.evaluate(async () =>
    (await (await import("/dist/index.js")).createEngine()).catalog(),
  );
  const all = optimizers.flatMap(({ name, dialects }) => dialects.map((variant) => ({ name, ...variant })));
  const variants = all.filter((_, at) => at % 2 === parity);
  const problem = { ...bowl, formula: "x^2 + x y + 3y^2", start: [-1.3, 0.7] };
  const plain = variants.map(({ name, dialect }) => ({ optimizer: name, dialect, options: { lr: 0.05 } }));
  const dressed = plain.map((run, index) => {
    const extras = Object.entries(EXTRAS).filter(([key]) => variants[index].options.some(({ name }) => name === key));
    return {
      ...run,
      options: { lr: 0.05, ...Object.fromEntries(extras) },
      clip: { value: 2, norm: 1.5 },
      ema: { tau: 0.3 },
    };
  });
  const harder = {
    ...problem,
    noise: { scale: 0.2 },
    bounds: [
      [-2, 2],
      [-2, 2],
    ],
  };
  for (const [axis, scene, step] of [
    [0, { problem, runs: plain }, 1],
    [1, { problem: harder, runs: dressed }, 9],
  ]) {
    await site.show(scene, step);
    await site.button("xy"[axis]).click();
    const { runs } = await site.report();
    for (const [index, { name, dialect, buffers }] of variants.entries()) {
      await page.locator(".pick").nth(index).dispatchEvent("click");
      await site.scene();
      const lines = await page.locator(".equations").evaluate(evaluateEquations);
      const where = `${name} in ${dialect} at step ${step}`;
      // Four digits are shown, and a difference such as 1 − β loses some.
      for (const { symbol, result, worked = result, largest } of lines) {
        expect(Math.abs(worked - result), `${where}: ${symbol}`).toBeLessThanOrEqual(
          0.01 * Math.abs(result) + 0.001 * largest,
        );
      }
      const { params, state } = runs[index];
      // No line changes Prodigy's first weights.
      const held = buffers.flatMap((buffer, at) => (buffer === "p0" ? [] : [[slots.ema + 1 + at, state.xy[buffer]]]));
      for (const [slot, tensor] of [[slots.parameter, params.xy], [slots.ema, state.xy.ema], ...held]) {
        const expected = tensor?.data[axis] ?? 0;
        const shown = lines.findLast((line) => line.slot === String(slot))?.result ?? 0;
        expect(Math.abs(shown - expected), `${where}: slot ${slot}`).toBeLessThanOrEqual(5.1e-4 * Math.abs(expected));
      }
    }
  }
}

for (const [parity, half] of ["first", "second"].entries()) {
  test(`each displayed equation evaluates to the kernel's result, in the ${half} half of the rules`, ({ page, site }) =>
    checkEquations(page, site, parity));
}

test("pointing at a term lights its chart and its arrow @cpu", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [adam] }, 5);
  await page.locator(".equation .target", { hasText: /^m$/ }).hover();
  await expect(page.locator(".buffer.lit code")).toHaveText("exp_avg");
  await expect(page.locator(".arrow.lit")).toHaveClass(/momentum/);
  await page.locator(".buffer", { hasText: "Effective step size" }).hover();
  await expect(page.locator(".arrow.lit")).toHaveClass(/scaling/);
  await expect(page.locator(".target .lit")).toHaveText("ηeff");
});

test("equations leave out what is idle, and their symbols explain themselves @cpu", async ({ page, site }) => {
  const lines = async () =>
    (await page.locator(".equation :is(.target, .symbols)").allTextContents()).join("").replace(/[\s\u2062]/g, "");
  await site.show({ problem: bowl, runs: [{ optimizer: "SGD", options: { lr: 0.1, momentum: 0.9 } }] }, 3);
  expect(await lines()).toBe("b←μb+gθ←θ−ηb");
  await site.allOptions("SGD");
  await site.box("dampening").fill("0.5");
  await expect.poll(lines).toBe("b←μb+(1−δ)gθ←θ−ηb");
  await site.box("momentum").fill("0");
  await expect.poll(lines).toBe("θ←θ−ηg");

  const tip = page.getByRole("tooltip");
  await page.locator('.symbols [data-name="lr"]').hover();
  await expect(tip).toContainText("The number that scales every step");
  await page.keyboard.press("Escape");
  await expect(tip).toHaveCount(0);
  await page.mouse.move(0, 0);
  await page.locator(".update h2 [data-term]").focus();
  await page.keyboard.press("ArrowRight");
  await expect(tip).toContainText("A number that training may change");
  expect(await violations(page)).toEqual([]);
  // The arrow key went to the term, and not to the timeline.
  expect((await site.report()).step).toBe(3);

  await site.show({ problem: bowl, runs: [{ optimizer: "SGD", options: { dampening: 0.5 } }] });
  if (!(await page.locator(".editor").count())) await site.button("Options of SGD").click();
  await expect(site.box("dampening")).toBeVisible();
});

test("the arrows point downhill, and the ellipse shows each axis's rate @cpu", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [adam] }, 1);
  const angle = async (arrow) =>
    Number(/[-\d.]+/.exec(await page.locator(`.arrow.${arrow} .shaft[transform]`).getAttribute("transform")));
  // Downhill is (1, 8), and Adam's first step is (1, 1). The screen's y points down.
  expect(await angle("gradient")).toBeCloseTo((-Math.atan(8) * 180) / Math.PI, 0);
  expect(await angle("step")).toBeCloseTo(-45, 0);
  const ellipse = page.locator(".scaling ellipse");
  expect((await ellipse.getAttribute("rx")) / (await ellipse.getAttribute("ry"))).toBeCloseTo(8, 3);
});

test("an option changed from a step onwards is recorded, marked and undone", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [{ optimizer: "SGD", options: { lr: 0.1 } }] });
  await page.getByRole("slider", { name: "Timeline" }).fill("10");
  await site.button("Pin SGD as a ghost").click();
  await site.button("Options of SGD").click();
  await site.button("From here").click();
  await site.box("lr").fill("0.25");
  await site.goTo(15);
  expect((await site.scene()).runs[0].changes).toEqual([{ step: 10, options: { lr: 0.25 } }]);
  const xs = async () => (await site.report()).runs.map((run) => run.params.xy.data[0]);
  const [changed, ghost] = await xs();
  expect(changed).toBeCloseTo(-5 * 0.98 ** 10 * 0.95 ** 5, 4);
  expect(ghost).toBeCloseTo(-5 * 0.98 ** 15, 4);
  await expect(page.locator(".trail.ghost")).toHaveCount(1);
  await expect(page.getByRole("img", { name: "SGD: lr changes after step 10" })).toBeVisible();
  await site.button("Undo the change after step 10").click();
  expect(await xs()).toEqual([ghost, ghost]);
  await page.locator(".start").press("ArrowRight");
  expect((await xs()).map((x) => x === ghost)).toEqual([false, true]);
});

test("warm-up and cosine is one click, and every schedule can be chosen @cpu", async ({ page, site }) => {
  await site.show({ steps: 200, problem: bowl, runs: [adam] }, 111);
  await site.button("Options of Adam").click();
  await site.button("Warm-up + cosine").click();
  // Half way through the 180 steps that follow the warm-up.
  await expect(page.locator(".curves .heading small").last()).toHaveText("Adam 0.05");
  await expect(page.locator('[data-measure="lr"] .line')).toHaveAttribute("d", /(L[^L]+){100,}/);
  const chooser = site.menu("Schedule").first();
  for (const name of await chooser.evaluate((menu) => [...menu.options].map(({ value }) => value).filter(Boolean))) {
    await chooser.selectOption(name);
    expect((await site.scene()).runs[0].schedule.schedule).toBe(name);
  }
  await site.box("Rate formula").fill("lr if t < 100 else 1/t");
  expect((await site.report()).runs[0].metrics.lr).toBeCloseTo(1 / 111, 9);
});

test("the two dialects can be raced @cpu", async ({ page, site }) => {
  await site.show(
    { problem: { ...bowl, formula: "1e-8 x", start: [0, 0] }, runs: [{ ...adam, options: { lr: 1 } }] },
    1,
  );
  await site.allOptions("Adam");
  await expect(page.locator(".editor")).toContainText("MindSpore adds eps before the bias correction");
  await site.button("Race the two").click();
  const [torch, mindspore] = (await site.report()).runs.map((run) => run.params.xy.data[0]);
  expect(torch).toBeCloseTo(-0.5, 5);
  expect(mindspore).toBeCloseTo(-0.0306532, 5);
});

test("a moving average, noise and bounds are switched on from the page", async ({ page, site }) => {
  await site.show({ problem: bowl, runs: [{ optimizer: "SGD", options: { lr: 0.4 } }] }, 30);
  await site.allOptions("SGD");
  await page.getByRole("checkbox", { name: "Moving average of the weights" }).check();
  for (const line of [".trail .line.ema", ".curves .line.ema.chosen"])
    await expect(page.locator(line)).toHaveAttribute("d", /(L[^L]+){20,}/);
  const position = async () => (await site.report()).runs[0].params.xy.data;
  const calm = await position();
  await page.getByText("Start, noise and bounds").click();
  await page.getByRole("checkbox", { name: "Gradient noise" }).check();
  expect(await position()).not.toEqual(calm);
  await page.getByRole("checkbox", { name: "Keep within bounds" }).check();
  await site.box("highest x").fill("-4.5");
  expect((await position())[0]).toBeLessThanOrEqual(-4.5);
  await expect(page.locator(".bounds")).toBeVisible();
});

test("the 3-D view turns, with the paths on it", async ({ page, site }) => {
  await site.goTo(40);
  const flat = await page.locator(".plot").screenshot();
  await site.button("3D").click();
  const path = page.locator(".relief .chosen .main");
  const before = await path.getAttribute("d");
  expect(before).toMatch(/(L[^L]+){20,}/);
  const mesh = () => page.locator("canvas").evaluate((canvas) => canvas.getContext("webgl2").getError());
  expect(await mesh()).toBe(0);
  expect(await page.locator(".plot").screenshot()).not.toEqual(flat);
  await page
    .locator(".plot")
    .dragTo(page.locator(".plot"), { sourcePosition: { x: 200, y: 300 }, targetPosition: { x: 300, y: 320 } });
  await expect(path).not.toHaveAttribute("d", before);
});

test("without WebGL2, the 3-D view falls back to contours and says so @cpu", async ({ page, site }) => {
  await page.evaluate(() => {
    const original = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind) {
      return kind === "webgl2" ? null : original.call(this, kind);
    };
  });
  await site.button("3D").click();
  await expect(page.locator(".readout")).toContainText("3D needs WebGL2");
  await expect(page.locator(".plot.flat canvas")).toBeVisible();
});
