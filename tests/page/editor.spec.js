// Writing a rule in the page. On the bowl, the first gradient is (−1, −8).

import { editorOf } from "./editor.js";
import { bowl, expect, shownNumber, test } from "./site.js";

const HEAVY_BALL = `def step(p, g, s, t, lr=0.125, beta=0.5):
    s.m = beta * s.m + g
    return p - lr * s.m
`;
const pointOf = async (site, run = 0) => (await site.report()).runs[run].params.xy.data;

test("a built-in rule opens as its own text, and the race moves only when the text does", async ({ site, page }) => {
  const runs = [{ optimizer: "Adam", options: { lr: 0.25, betas: [0.5, 0.75] } }];
  await site.show({ problem: bowl, runs }, 1);
  const editor = editorOf(page);
  await editor.open("Adam");
  await expect(editor.code).toContainText("s.exp_avg = b1 * s.exp_avg + (1 - b1) * g");
  expect((await site.scene()).runs).toEqual(runs);

  // Adam's first step has the length lr.
  await page.keyboard.type(" * 2");
  await expect.poll(() => pointOf(site)).toEqual([expect.closeTo(-4.5, 5), expect.closeTo(-1.5, 5)]);
  const [edited] = (await site.scene()).runs;
  expect(edited).toEqual({ ...runs[0], source: expect.stringContaining("m_hat * 2") });

  await site.button("Back to built-in Adam").click();
  await expect.poll(async () => (await site.scene()).runs).toEqual(runs);
  await site.button("Bring back my text").click();
  await expect.poll(async () => (await site.scene()).runs).toEqual([edited]);
  await site.button("Undo").click();
  await expect.poll(async () => (await site.scene()).runs).toEqual(runs);
});

test("a rule of one's own starts as SGD, and is typed with completion and left with Tab @cpu", async ({
  site,
  page,
}) => {
  await site.show({ problem: bowl, runs: [] }, 1);
  const editor = editorOf(page);
  await site.button("Write your own").click();
  await expect(editor.code).toBeFocused();
  await site.box("lr").fill("0.25");
  expect(await pointOf(site)).toEqual([-4.75, 0]);

  // The site's shortcuts, such as "p", "2" and the space bar, are letters here.
  await editor.code.focus();
  await page.keyboard.type(".sig");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText(["sigmoid()", "sign()"]);
  await page.getByRole("option", { name: "sign" }).click();
  await page.keyboard.type("() * 2 + 0 * p");
  await expect.poll(() => pointOf(site)).toEqual([-4.5, -1.5]);
  await page.keyboard.type(" + torch.linalg.");
  await expect(page.getByRole("listbox")).toContainText("eigh(");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Tab");
  await expect(editor.code).not.toBeFocused();
  await site.button("Done").click();
  await expect(site.button("Edit the rule of My rule")).toBeFocused();
});

test("Enter indents a block, and Backspace leaves it @cpu", async ({ site, page }) => {
  await site.show({ problem: bowl, runs: [{ source: "def step(p, g, s, t, lr=0.1):\n    return p" }] });
  const editor = editorOf(page);
  await editor.open("Custom");
  await editor.write("def step(p, g, s, t, lr=0.1):\n    s.m += g");
  await page.keyboard.type("\nif t > 3:\nd = s.m\nelse:\nd = g\n", { delay: 20 });
  await page.keyboard.press("Backspace");
  await page.keyboard.type("return p - lr * d");
  await expect
    .poll(async () => (await site.scene()).runs[0].source.split("\n").slice(2))
    .toEqual(["    if t > 3:", "        d = s.m", "    else:", "        d = g", "    return p - lr * d"]);
});

test("a broken text is marked at its place, and outlasts a change of view and a reload @cpu", async ({
  site,
  page,
}) => {
  await site.show({ problem: bowl, runs: [{ source: HEAVY_BALL }] }, 1);
  const editor = editorOf(page);
  await editor.open("Custom");
  await editor.write(HEAVY_BALL.replace("+ g", "+ grad"));
  const isAsLeft = async () => {
    await expect(editor.messages).toContainText('Line 2, column 24: Unknown name "grad".');
    await expect(editor.code.locator(".fault")).toHaveText("grad");
    expect((await site.scene()).runs[0].source).toBe(HEAVY_BALL);
  };
  await isAsLeft();
  // The last good rule keeps its sliders.
  await site.box("lr").fill("0.25");
  expect(await pointOf(site)).toEqual([-4.75, 0]);

  await page.getByRole("link", { name: "Routing" }).click();
  await expect(editor.panel).toHaveCount(0);
  await page.getByRole("link", { name: "Landscape" }).click();
  await isAsLeft();
  await page.reload();
  await isAsLeft();
  await site.button("Undo").click();
  await expect(editor.messages).toBeEmpty();
});

test("settings that a text has no place for are set aside, and come back @cpu", async ({ site, page }) => {
  const run = {
    source: HEAVY_BALL,
    options: { lr: 0.25, beta: 0.75 },
    changes: [{ step: 3, options: { beta: 0 } }],
    schedule: { schedule: "ExponentialLR", options: { gamma: 0.5 } },
  };
  await site.show({ problem: bowl, runs: [run] }, 1);
  const editor = editorOf(page);
  await editor.open("Custom");
  await editor.write("def step(p, g, s, t, pull=0.5):\n    return p - pull * g");
  expect(await pointOf(site)).toEqual([-4.5, 2]);
  await expect(editor.messages).toContainText(/Not used by this text.*schedule.*options\.beta/);
  await expect(site.box("pull")).toHaveValue("0.5");
  await editor.write(HEAVY_BALL);
  expect((await site.scene()).runs).toEqual([run]);

  // A new default takes effect, though the run had a value of its own.
  await editor.write(HEAVY_BALL.replace("0.125", "1"));
  expect(await pointOf(site)).toEqual([-4, 6]);
  await editor.write(HEAVY_BALL);
  expect((await site.scene()).runs).toEqual([run]);
});

test("each line shows its value, and plain-number state has a chart", async ({ site, page }) => {
  const source = `def twice(x):
    return 2 * x

def step(p, g, s, t, lr=0.25, betas=(0.5, 0.75)):
    a, b = betas
    s.count += 3
    unused = (g * g).sum()
    if t == 2:
        g = twice(g)
    return p - lr * g
`;
  await site.show({ problem: bowl, runs: [{ source }] }, 1);
  const editor = editorOf(page);
  await editor.open("Custom");
  const values = editor.panel.locator(".line-values span");
  await expect(values).toHaveText(["0.5, 0.75", "3", "65", "False", "−4.75"]);
  // The gradient is now (−0.95, 0).
  await site.goTo(2);
  await expect(values).toHaveText(["−1.9", "0.5, 0.75", "6", "0.9025", "True", "−1.9", "−4.275"]);
  await editor.panel.getByRole("button", { name: "y", exact: true }).click();
  await expect(editor.value(10)).toHaveText("0");
  await expect(page.locator(".buffer", { hasText: "count" }).locator(".values")).toHaveText("6");
});

const NETWORK = { kind: "network", data: { name: "iris" }, model: { kind: "mlp", hidden: [4] } };
const FAILS_AT_THREE = `def step(p, g, s, t, lr=0.01):
    size = yield total(torch.ones_like(p).sum())
    left = torch.ones_like(p) * (3 - t)
    pace = size / left
    root = (-pace.abs()).sqrt() if t == 3 else pace
    return p - lr * g * root / size
`;

for (const [name, problem, weights] of [
  ["a surface", bowl, 2],
  ["a network", NETWORK, 4 * 4 + 4 + 4 * 3 + 3],
]) {
  test(`on ${name}, a divergence points to the first line that was not finite`, async ({ site, page }) => {
    await site.show({ problem, runs: [{ source: FAILS_AT_THREE }] }, 1);
    const editor = editorOf(page);
    await editor.open("Custom");
    await expect(editor.value(2)).toHaveText(String(weights));
    await expect(editor.value(4)).toHaveText(String(weights / 2));
    await site.goTo(8);
    await expect(editor.messages).toContainText("Line 4 was the first to give a value that is not finite: ∞.");
    await expect(editor.code.locator(".culprit")).toHaveText("    pace = size / left");
    await site.goTo(2);
    await expect(editor.messages).toBeEmpty();
    await expect(editor.value(4)).toHaveText(String(weights));
  });
}

test("in a network, the lines of a rule on matrices end at the weight that the kernels gave", async ({
  site,
  page,
}) => {
  const source = `def step(p, g, s, t, lr=0.1):
    if p.ndim != 2:
        return p - lr * g
    s.left += g @ g.T
    values, vectors = torch.linalg.eigh(s.left + torch.eye(p.shape[0]))
    root = vectors * values ** -0.5 @ vectors.T
    return p - lr * root @ g / g.abs().amax(dim=1, keepdim=True).clamp(min=0.01)
`;
  await site.show({ problem: NETWORK, runs: [{ source }] }, 3);
  const editor = editorOf(page);
  await editor.open("Custom");
  await expect(editor.panel).toContainText("Values at step 3, for fc1.weight[3, 3]");
  const weight = (await site.report()).runs[0].params["fc1.weight"].data[15];
  const [shown] = (await editor.value(7).getAttribute("title")).split(",");
  expect(shownNumber(shown)).toBeCloseTo(weight, 5);
});
