// Figures on a framework's API pages, which follow that framework's own terms.

import { host, tag } from "./host.js";
import { expect, test } from "./site.js";

const box = (within, name) => within.getByRole("textbox", { name, exact: true });
const racing = (run) => ({ version: 1, problem: { kind: "surface", name: "rosenbrock" }, runs: [run] });

test("sliders and edited scenes keep the author's spelling @cpu", async ({ page, server }) => {
  const spelled = racing({ optimizer: "AdamWeightDecay", options: { learning_rate: 0.1, beta1: 0.8 } });
  const controls = 'controls="runs[0].options.learning_rate runs[0].options.beta1"';
  const figures = [tag(spelled, controls), tag(racing({ optimizer: "AdamWeightDecay" }), controls)];
  await host({ page, server }, figures.join("") + tag(spelled, 'panels="controls"'));
  for (const [at, figure] of (await page.locator("optiscope-playground").all()).entries()) {
    await figure.evaluate((it) => it.ready);
    if (at === 2) await figure.getByRole("button", { name: /^Options of/ }).click();
    await box(figure, "learning_rate").fill("");
    await box(figure, "learning_rate").fill("0.2");
    await box(figure, "beta1").fill("0.5");
    const options = () => figure.evaluate((it) => it.scene.runs[0].options);
    await expect.poll(options).toEqual({ learning_rate: 0.2, beta1: 0.5, beta2: 0.999 });
    await box(figure, "beta1").fill("7");
    await expect(box(figure, "beta1")).toHaveAttribute("aria-invalid", "true");
    await expect(figure.locator(".option").getByRole("alert")).toContainText("7 is out of range");
  }
});

test("a routing figure shows expanded_x, and switches drop_pad_mode @cpu", async ({ page, server }) => {
  const x = [0.1, 0.2, 0.3].map((value) => [value, -value]);
  const problem = { kind: "routing", x, expert_idx: [[1], [0], [0]], expert_capacity: 0, expert_num: 0 };
  const figure = await host(
    { page, server },
    tag({ version: 1, problem }, 'panels="routing" controls="problem.drop_pad_mode"'),
  );
  const rows = figure.getByRole("list", { name: "expanded_x" }).getByRole("listitem");
  const padded = figure.getByRole("checkbox", { name: "drop_pad_mode" });
  await expect(rows).toHaveText(["0.2, −0.2", "0.3, −0.3", "0.1, −0.1"]);
  // Each of the two experts then has ⌈3 / 2⌉ rows.
  await padded.check();
  await expect(rows).toHaveText(["0.2, −0.2", "0.3, −0.3", "0.1, −0.1", "0, 0"]);
  await rows.nth(2).hover();
  await expect(figure.locator(".entries .lit")).toHaveText("2");
  await padded.uncheck();
  await expect(rows).toHaveCount(3);
  expect(await figure.evaluate((it) => it.scene.problem.drop_pad_mode)).toBe(0);
});

test("a figure's control steps through a stack of expert ids @cpu", async ({ page, server }) => {
  const problem = {
    kind: "routing",
    x: [[5], [6]],
    expert_idx: [
      [[0], [1]],
      [[1], [0]],
    ],
  };
  const figure = await host({ page, server }, tag({ version: 1, problem }, 'controls="problem.index[0]"'));
  const rows = figure.getByRole("list", { name: "expanded_x" }).getByRole("listitem");
  await expect(rows).toHaveText(["5", "6"]);
  await box(figure, "axis 0").fill("1");
  await expect(rows).toHaveText(["6", "5"]);
});

test("an equation panel shows its last line, and of most rules every line @cpu", async ({ page, server }) => {
  await page.setViewportSize({ width: 800, height: 1000 });
  const figure = await host({ page, server }, tag(racing({ optimizer: "SGD" }), 'step="5" controls="seed"'));
  for (const [width, panels] of [
    [700, "equation"],
    [700, "surface equation"],
    [340, "surface equation"],
  ]) {
    for (const optimizer of ["AdamW", "Adan", "Prodigy"]) {
      const show = (it, [width, panels, scene]) => {
        it.setAttribute("panels", panels);
        return Object.assign(it, { scene, style: `width: ${width}px` }).ready;
      };
      await figure.evaluate(show, [width, panels, racing({ optimizer })]);
      const lines = figure.locator(".equation");
      await expect(lines.last()).toBeInViewport({ ratio: 0.99 });
      const [line, strip] = [await lines.last().boundingBox(), await figure.locator(".strip").boundingBox()];
      expect(line.y + line.height).toBeLessThan(strip.y);
      if (optimizer !== "Prodigy") await expect(lines.first()).toBeInViewport({ ratio: 0.99 });
    }
  }
});
