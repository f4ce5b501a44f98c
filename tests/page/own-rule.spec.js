// Runs that have a `source`.

import { host, tag } from "./host.js";
import { bowl, expect, test } from "./site.js";

const SIGNUM = `def step(p, g, s, t, beta=0.9, lr=0.05, every=2, mode="sign", constructor=1.0):
    """Steps by the <b>sign</b> of the average.

    beta {in [0, 1)}: How slowly <img src=x> it forgets.
    """
    s.m = beta * s.m + (1 - beta) * g
    s.size = (g * g).sum()
    d = s.m.sign() if mode == "sign" else s.m
    return p - lr * constructor * d if t % every == 0 else p
`;
const WITHOUT_LR = "def step(p, g, s, t, pull=0.1): return p - pull * g";
const runs = [{ optimizer: "Adam", source: SIGNUM, label: "<i>Signum</i>" }, { source: WITHOUT_LR }];

test("a rule's own options get controls, and its words stay text @cpu", async ({ site, page }) => {
  await site.show({ steps: 40, problem: bowl, runs }, 4);
  const pointOf = async (run) => (await site.report()).runs[run].params.xy.data;
  await expect(site.run(1)).toContainText("Custom");
  await expect(site.run(1)).toContainText("This rule has no lr.");
  await site.button("Options of <i>Signum</i>").click();
  await expect(site.run(0)).toContainText("Steps by the <b>sign</b> of the average.");
  await expect(site.run(0)).toContainText("How slowly <img src=x> it forgets.");
  await expect(site.box("constructor")).toHaveValue("1");
  await expect(site.button("MindSpore")).toHaveCount(0);
  await expect(page.locator(".buffer code")).toHaveText(["m", "size"]);
  await expect(page.locator(".inspector")).not.toContainText(/NaN|Effective step size/);

  await site.box("lr").fill("0.25");
  expect(await pointOf(0)).toEqual([-4.5, -1.5]);
  await page.getByRole("slider", { name: "every slider" }).press("ArrowLeft");
  expect(await pointOf(0)).toEqual([-4, -1]);
  await site.box("beta").fill("1");
  await expect(site.run(0).getByRole("alert")).toContainText("[0, 1)");
  await site.box("beta").fill("0.5");

  await site.button("Tune for me").click();
  await expect(page.locator(".tuning.help p")).toHaveText([/The best of/, /^<i>Signum<\/i>: lr/]);
  await site.menu("Optimizer").selectOption("Adam");
  const [swapped, untouched] = (await site.scene()).runs;
  expect([swapped.optimizer, swapped.source, untouched]).toEqual(["Adam", undefined, runs[1]]);
});

test("an embed runs a source on the full build, and says where a broken one is wrong @cpu", async ({
  page,
  server,
}) => {
  const loaded = [];
  page.on("request", (request) => loaded.push(request.url().split("/").at(-1)));
  const scene = (source) => ({ version: 1, problem: bowl, runs: [{ source }] });
  const figures = tag(scene(WITHOUT_LR), 'controls="runs[0].options"') + tag(scene(WITHOUT_LR.replace("* g", "* h")));
  const element = await host({ page, server }, figures);
  await element.getByRole("textbox", { name: "pull", exact: true }).fill("0.25");
  const point = await element.evaluate(async (it) =>
    it.step(1).then(async () => [...(await it.report()).runs[0].params.xy.data]),
  );
  expect(point).toEqual([-4.75, 0]);
  expect(loaded).toContain("optiscope.wasm");
  await expect(page.getByRole("alert")).toContainText('Line 1, column 51: Unknown name "h".');
});
