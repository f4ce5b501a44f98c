// A routing scene as a figure in someone else's page.

import { violations } from "../support/axe.js";
import { host, tag } from "./host.js";
import { expect, test } from "./site.js";

const routing = (problem) => ({ version: 1, problem: { kind: "routing", capacity_factor: 1, ...problem } });
const SLIDER = 'panels="routing" controls="problem.capacity_factor"';
const factor = (figure) => figure.getByRole("textbox", { name: "capacity_factor" });

test("two figures share a page, and each shows its panels whole @cpu", async ({ page, server }) => {
  const logits = [
    [1, 1, -99, -99],
    [1, 1, -99, -99],
  ];
  const one = tag(routing({ logits }), SLIDER);
  const figure = await host({ page, server }, `<title>Two</title><main style="width:700px"><h1>Two</h1>${one}${one}`);
  await factor(figure).fill("2");
  await expect(figure.locator(".expert-load dd")).toHaveText(["0%", "50%", "2.00×", "1.00 / 2"]);
  await expect(page.locator(".stages")).toHaveCount(2);
  expect(await violations(page)).toEqual([]);

  for (const [name, panel] of [
    ["Outputs", ".outputs"],
    ["Ranks", ".expert-parallel"],
    ["Load", ".expert-load"],
  ]) {
    await figure.getByRole("button", { name, exact: true }).click();
    await expect(figure.locator(".routed > section:visible")).toHaveCount(1);
    await expect(figure.locator(panel)).toBeVisible();
    for (const part of [".root", ".flow", panel])
      expect(await figure.locator(part).evaluate((it) => it.scrollHeight - it.clientHeight), part).toBe(0);
  }
});

test("a listener's scene is its own, packed numbers included @cpu", async ({ page, server }) => {
  const figure = await host({ page, server }, tag(routing({ expert_idx: [[0]] }), SLIDER));
  await figure.evaluate(async (it, scene) => {
    scene.problem.logits = { data: Float32Array.of(1, 2, 4, 3), shape: [2, 2] };
    await Object.assign(it, { scene }).ready;
    it.addEventListener("scenechange", ({ detail }) => {
      detail.scene.problem.logits.data.fill(0);
      detail.scene.problem.logits.shape.pop();
      it.heard = detail.scene.problem;
    });
  }, routing({}));
  await factor(figure).fill("0.5");
  await expect.poll(() => figure.evaluate((it) => it.heard?.capacity_factor)).toBe(0.5);
  const held = (it) => [it.heard, it.scene.problem].map(({ logits }) => `${logits.data} in ${logits.shape}`);
  expect(await figure.evaluate(held)).toEqual(["0,0,0,0 in 2", "1,2,4,3 in 2,2"]);
});

test("among many experts, each still has its ribbons and its bar @cpu", async ({ page, server }) => {
  // Each of 64 experts is chosen by every 64th token.
  const expert_idx = Array.from({ length: 1536 }, (_, token) => [token % 64]);
  const figure = await host(
    { page, server },
    tag(routing({ expert_idx }), 'panels="routing" style="--optiscope-height:1200px"'),
  );
  await expect(figure.locator(".expert-load polygon")).toHaveCount(64);
  // Down each canvas's left edge and its right: how many separate stretches are painted.
  const stretchesAtEdges = (canvas) =>
    [0, canvas.width - 1].map((x) => {
      const { data } = canvas.getContext("2d").getImageData(x, 0, 1, canvas.height);
      const painted = data.filter((_, at) => at % 4 === 3).map((alpha) => alpha > 90);
      return painted.filter((on, y) => on && !painted[y - 1]).length;
    });
  const [sort, combine] = await figure.locator(".backdrop canvas").all();
  // Four runs of tokens go to 64 experts, and back.
  expect(await sort.evaluate(stretchesAtEdges)).toEqual([4, 64]);
  expect(await combine.evaluate(stretchesAtEdges)).toEqual([64, 4]);
  await figure.locator(".expert-load").getByRole("listitem").nth(37).hover();
  await expect(figure.locator(".lit .expert-name")).toHaveText("E37");
  await expect(figure.locator(".story")).toHaveText("Expert 37: chosen by 24 slots, 24 kept.");
});
