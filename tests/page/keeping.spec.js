// What a user has set outlasts a look at something else.

import { bowl, expect, test } from "./site.js";

test.skip(({ webgpu }) => webgpu, "The device makes no difference here.");

const FORMULA = "x^2 + 10*y^2 + sin(3*x)";
const go = async (page, site, name) => {
  await page.getByRole("link", { name }).click();
  await site.scene();
};

test("a typed formula is kept while a named surface is tried", async ({ site }) => {
  await site.box("Formula").fill(FORMULA);
  const { problem } = await site.scene();
  await site.menu("Surface").selectOption("Rosenbrock");
  await site.box("lr").first().fill("0.02");
  await site.menu("Surface").selectOption("Your own formula");
  expect((await site.scene()).problem).toEqual({ ...problem, formula: FORMULA });
});

test("switching there and back gives the same model, dialect and bounds", async ({ page, site }) => {
  const model = { kind: "mlp", hidden: [48, 24], activation: "tanh" };
  await site.show({ problem: { kind: "network", data: { name: "moons" }, model }, runs: [{ optimizer: "SGD" }] });
  for (const kind of ["Logistic", "MoE", "MLP"]) {
    await site.button(kind).click();
    await site.scene();
  }
  expect((await site.scene()).problem.model).toEqual(model);

  const runs = [{ optimizer: "Adam", options: { weight_decay: 0.1, decoupled_weight_decay: true } }];
  const problem = {
    ...bowl,
    bounds: [
      [-6, 0.5],
      [-3, 1.5],
    ],
  };
  await site.show({ problem, runs });
  await site.allOptions("Adam");
  await site.button("MindSpore").click();
  expect((await site.scene()).runs[0].options).toEqual({ weight_decay: 0.1 });
  await site.button("PyTorch").click();
  expect((await site.scene()).runs).toEqual(runs);

  await page.getByText("Start, noise and bounds").click();
  await page.getByLabel("Keep within bounds").uncheck();
  expect((await site.scene()).problem).toEqual(bowl);
  await page.getByLabel("Keep within bounds").check();
  expect((await site.scene()).problem).toEqual(problem);
});

test("an edit between two switches is not undone by the second", async ({ site }) => {
  await site.allOptions("Adam");
  await site.button("MindSpore").click();
  await site.run(0).getByRole("textbox").first().fill("0.02");
  await site.button("PyTorch").click();
  expect((await site.scene()).runs[0].options.lr).toBe(0.02);
});

test("a scene that another view's scene displaces is offered back", async ({ page, site }) => {
  await site.box("Formula").fill(FORMULA);
  await site.button("Sweep the selected run").click();
  await site.button("Close").click();
  await expect(page.locator(".sweep")).toHaveCount(0);
  await expect(site.button("Bring it back")).toBeHidden();

  await go(page, site, "Sweep");
  await site.menu("Surface").selectOption("Rosenbrock");
  await site.button("Close").click();
  await site.button("Bring it back").click();
  await expect(site.box("Formula")).toHaveValue(FORMULA);
});

test("Share says so when the controls are ahead of what it holds", async ({ page, site }) => {
  const warning = page.getByRole("dialog").getByRole("alert");
  await site.box("Formula").fill("x^2 + sin(y");
  await site.button("Share").click();
  await expect(warning).toContainText("last valid scene");
  await page.keyboard.press("Escape");
  await site.box("Formula").fill("x^2 + sin(y)");
  await site.button("Share").click();
  await expect(site.button("Copy link")).toBeVisible();
  await expect(warning).toHaveCount(0);
});
