import { readFile } from "node:fs/promises";
import { violations } from "../support/axe.js";
import { fixture } from "../support/numbers.js";
import { expect, shownNumber, test } from "./site.js";

/** The example in MindSpore's documentation. */
const PRINTED = "tensor([[0, 1, 1],\n        [2, 1, 1],\n        [0, 0, 0]], device='cuda:0')";
const SAME_ON_BOTH = "The device plays no part in this.";

const entries = (page, name) => page.getByRole("list", { name, exact: true }).getByRole("listitem");
const figures = (page, panel) => page.locator(`.${panel} .figures dd`);
const rows = (page, layer = "whole") => page.locator(`.${layer} .made`);
const input = (page) => page.locator("textarea.ids");
const story = (page) => page.locator(".story");

/** The labels take no pointer events, so the pointer goes to where one is. */
async function pointAt(page, label) {
  const { x, y, width, height } = await label.boundingBox();
  await page.mouse.move(x + width / 2, y + height / 2);
}

test.describe("the documented example", () => {
  test.beforeEach(async ({ page, site, webgpu }) => {
    await page.getByRole("link", { name: "Routing" }).click();
    await input(page).fill(PRINTED);
    await expect(entries(page, "expert_tokens")).toHaveText(["4", "4", "1"]);
    await site.box("expert_capacity").fill("2");
    await expect(rows(page)).toHaveCount(6);
    await expect(page.getByLabel("Device in use")).toContainText(webgpu ? "WebGPU" : "CPU");
  });

  test("is routed in all three modes", async ({ page, site }) => {
    await expect(entries(page, "expanded_row_idx")).toHaveText("0 2 3 4 −1 −1 1 −1 −1".split(" "));
    await expect(rows(page)).toHaveText(["0: t0", "2: t0", "3: t0", "4: t1", "1: t2", "5: zeros"]);
    await expect(figures(page, "outputs")).toHaveText(["9", "5", "4", "1"]);
    await expect(figures(page, "expert-load")).toHaveText(["44.4%", "16.7%", "1.33×"]);

    await site.button("Dropless").click();
    await expect(entries(page, "expanded_row_idx")).toHaveText("0 4 5 8 6 7 1 2 3".split(" "));
    await expect(rows(page)).toHaveCount(9);
    await site.menu("expert_tokens_count_or_cumsum_flag").selectOption("running sum");
    await expect(entries(page, "expert_tokens")).toHaveText(["4", "8", "9"]);

    await site.button("Active").click();
    await site.box("active_num").fill("5");
    await expect(rows(page)).toHaveText(["0: t0", "4: t0", "1: t2", "2: t2", "3: t2"]);
    await expect(entries(page, "expanded_row_idx")).toHaveText("0 4 5 8 6 7 1 2 3".split(" "));
  });

  test("lights up partners, says why a slot was dropped, and refuses bad rows @cpu", async ({ page, site, webgpu }) => {
    test.skip(webgpu, SAME_ON_BOTH);
    await pointAt(page, page.locator(".whole .token").first());
    await expect(rows(page, "lit")).toHaveText(["0: t0", "2: t0", "3: t0"]);
    await pointAt(page, rows(page).nth(3));
    await expect(page.locator(".lit .token")).toHaveText("t1");
    await expect(page.locator(".entries .lit")).toHaveText("4");

    await page.mouse.move(0, 0);
    await page.locator(".stages-picture").focus();
    // Both within one frame.
    await page.locator(".stages-picture").evaluate((picture) => {
      for (const key of ["ArrowDown", "ArrowDown"]) picture.dispatchEvent(new KeyboardEvent("keydown", { key }));
    });
    await expect(story(page)).toContainText("Token 1 gets row 4 at expert 2, is dropped at expert 1, which 2 earlier");
    for (const key of ["Right", "Down"]) await page.keyboard.press(`Arrow${key}`);
    await expect(story(page)).toContainText("2 slots ahead of it at expert 1, which has room for 2. It is dropped");
    await expect(rows(page, "lit")).toHaveCount(0);

    for (const [text, message] of [
      ["0 1\n2", "ShapeError Row 1, on line 2, has 1 value, but the first row has 2."],
      ["0 1\n2 x", 'ValueError Row 1, on line 2: "x" is not a number.'],
      ["0 1\n2 -1", "ValueError Row 1: -1 is out of range"],
    ]) {
      await site.box("expert_idx").fill(text);
      await expect(page.locator(".controls").getByRole("alert")).toContainText(message);
      await expect(site.box("expert_idx")).toHaveValue(text);
      await expect(entries(page, "expanded_row_idx")).toHaveCount(9);
    }
  });
});

test.describe("on the CPU", () => {
  test.skip(({ webgpu }) => webgpu, SAME_ON_BOTH);

  test("a large batch is drawn whole, in bands, and each slot can still be followed", async ({ page, site }) => {
    const expert_idx = Array.from({ length: 4000 }, (_, token) => [token % 2, 2]);
    await site.show({ problem: { kind: "routing", expert_idx, capacity_factor: 1.125 } });
    await expect(page.locator(".stages h2")).toContainText("8,000 slots, 1,000 dropped, in bands");
    // Expert 2 is full after 3,000 tokens, so its red starts three quarters of the way down.
    const lost = page.locator("svg.whole .lost");
    await expect(lost).toHaveCount(1);
    const [red, queue] = [await lost.boundingBox(), await page.locator(".whole .slots").last().boundingBox()];
    expect((red.y - queue.y) / queue.height).toBeGreaterThan(0.7);
    await page.mouse.move(red.x + 2, red.y + red.height - 8);
    await expect(story(page)).toContainText(
      /token (3,?\d{3})\. It has 3,\d{3} slots ahead .* room for 3000\. It is dropped/,
    );
    await expect(page.locator(".thread")).toHaveCount(1);

    await site.show({ problem: { kind: "routing", expert_idx: [[2e9], [7]] } });
    await expect(entries(page, "Load of each expert")).toHaveCount(2);
  });

  test("ranks share out the experts, and must divide them", async ({ page, site }) => {
    const expert_idx = [
      [0, 1],
      [0, 2],
      [0, 3],
      [0, 1],
    ];
    await site.show({ problem: { kind: "routing", expert_idx } });
    await site.box("ranks").fill("2");
    await site.box("alignment").fill("4");
    await expect(page.locator(".routes span")).toHaveText(["3", "1", "3", "1"]);
    await expect(figures(page, "expert-parallel")).toHaveText(["a tie", "50%", "50%"]);
    await site.box("alignment").fill("1");
    await expect(figures(page, "expert-parallel")).toHaveText(["rank 0", "50%", "0%"]);
    await site.box("ranks").fill("3");
    await expect(page.locator(".complaint")).toHaveText("ValueError 4 experts cannot be split evenly over 3 ranks.");
  });

  test("logits come from a file, and the capacity factor shows what is dropped", async ({ page, site }) => {
    await page.getByRole("link", { name: "Routing" }).click();
    const buffer = Buffer.from(fixture("routing-files").cases.find(({ id }) => id === "logits, <f4").base64, "base64");
    const pick = (buffer) => page.getByLabel("Routing file").setInputFiles({ name: "a.npy", mimeType: "", buffer });
    await pick(buffer);
    await expect(site.box("logits")).toHaveValue(/^ +0.5 +-1.25 +2 +0\n/);
    await site.box("capacity_factor").fill("0.5");
    await expect(entries(page, "expanded_row_idx")).toHaveText("2 0 3 1 −1 −1".split(" "));
    await expect(page.locator(".controls")).toContainText("Drops 2 slots, or 33.3%. A factor of 1.34 keeps them all.");
    await site.box("capacity_factor").fill("1.34");
    await expect(figures(page, "expert-load").first()).toHaveText("0%");
    await site.box("capacity_factor").fill("1.01");
    await expect(page.getByText("Drops none.", { exact: true })).toBeVisible();
    await site.box("capacity_factor").fill("1.34");

    await pick(buffer.subarray(0, -1));
    await expect(page.getByRole("alert")).toContainText("cut short, from row 2 on");
    await pick(buffer);
    await expect(page.getByRole("alert")).toHaveCount(0);
    await site.button("expert_idx").click();
    await expect(site.box("expert_idx")).toHaveValue("2 0\n3 1\n0 2");
    await site.button("logits").click();
    await expect(site.box("logits")).toHaveValue(/^ +0.5 +-1.25 +2 +0\n/);
    await site.button("expert_idx").click();
    await expect(site.box("expert_idx")).toHaveValue("2 0\n3 1\n0 2");

    // The scene is kept while another view is open.
    await page.getByRole("link", { name: "Landscape" }).click();
    await expect(page.locator(".run")).toHaveCount(4);
    await page.getByRole("link", { name: "Routing" }).click();
    await expect(site.box("expert_idx")).toHaveValue("2 0\n3 1\n0 2");
    await site.button("logits").click();
    await expect(site.box("logits")).toHaveValue(/^ +0.5 +-1.25 +2 +0\n/);
  });

  test("the switch above the input loses no ids, whether pasted or from a scene", async ({ page, site }) => {
    const there = async () => {
      await site.button("logits").click();
      await expect.poll(async () => (await site.scene()).problem.logits).toBeDefined();
    };
    const andBack = async (ids) => {
      await site.button("expert_idx").click();
      await expect.poll(async () => (await site.report()).routing.expert_idx.data).toEqual(ids);
    };
    const expert_idx = [
      [0, 1],
      [2, 7],
      [1, 3],
    ];
    await site.show({ problem: { kind: "routing", expert_idx } });
    await there();
    expect((await site.scene()).problem.logits).toEqual(expert_idx);
    await expect(page).toHaveURL(/#v1\./);
    await andBack(expert_idx.flat());

    await input(page).fill("[[5, 4], [3, 6]]");
    await expect(entries(page, "expanded_row_idx")).toHaveCount(4);
    await there();
    await andBack([5, 4, 3, 6]);

    // As logits, a flat list is one token's.
    await input(page).fill("[2, 0, 1]");
    await expect(entries(page, "expanded_row_idx")).toHaveCount(3);
    await there();
    await site.show(await site.scene());
    await andBack([2, 0, 1]);
    expect((await site.scene()).problem.expert_idx).toEqual([[2], [0], [1]]);

    const many = Array.from({ length: 6000 }, (_, slot) => slot % 7);
    await page.locator("optiscope-playground").evaluate((it, many) => {
      it.scene = {
        version: 1,
        problem: { kind: "routing", expert_idx: { data: Int32Array.from(many), shape: [3000, 2] } },
      };
      return it.ready;
    }, many);
    await there();
    await andBack(many);
  });

  test("a new capacity sends no logits to the Worker, and the report still has their gates", async ({ page, site }) => {
    const logits = [
      [2, 0],
      [1, 0],
      [0, 3],
    ];
    await site.show({ problem: { kind: "routing", logits, top_k: 1, capacity_factor: 2 } });
    await page.evaluate(() => {
      const { postMessage } = Worker.prototype;
      globalThis.sent = [];
      Worker.prototype.postMessage = function (call) {
        globalThis.sent.push(JSON.stringify(call));
        postMessage.call(this, call);
      };
    });
    await site.box("capacity_factor").fill("0.5");
    await expect(entries(page, "expanded_row_idx")).toHaveText(["0", "−1", "1"]);
    await expect(page.locator(".whole .gate")).toHaveText([/\.88$/, /\.95$/]);
    const sent = await page.evaluate(() => globalThis.sent.join());
    expect([sent.includes("capacity_factor"), sent.includes("logits")]).toEqual([true, false]);
    expect((await site.report()).routing.gates.data[1]).toBeCloseTo(1 / (1 + Math.exp(-1)), 6);
    await site.box("top_k").fill("2");
    await expect(entries(page, "expanded_row_idx")).toHaveText("0 2 1 3 −1 −1".split(" "));
  });

  test("a dropped file is routed, and its load is saved as it is drawn", async ({ page, site }) => {
    await page.getByRole("link", { name: "Routing" }).click();
    const dataTransfer = await page.evaluateHandle(() => {
      const transfer = new DataTransfer();
      transfer.items.add(new File(["first,second\n0,1\n0,2\n0,1\n"], "ids.csv"));
      return transfer;
    });
    await input(page).dispatchEvent("drop", { dataTransfer });
    await expect(page.locator(".routing-input")).toContainText("3 tokens from ids.csv.");
    expect(
      await violations(page, { fromShadowDom: ["optiscope-playground", ".stage, .experts, .inspector, .controls"] }),
    ).toEqual([]);

    await site.button("Data table and export: Load of each expert").click();
    const saved = async (kind) => {
      const [download] = await Promise.all([page.waitForEvent("download"), site.button(`Save ${kind}`).click()]);
      return readFile(await download.path(), "utf8");
    };
    expect((await saved("CSV")).trim().split(/\r?\n/).slice(1)).toEqual(["0,2,1,0", "1,2,0,0", "2,1,0,1"]);
    const drawn = (await saved("SVG")).matchAll(
      /<polygon [^>]*points="\d+ (\d+) \d+ (\d+)[^>]* fill="#(?:e69f00|009e73)"/g,
    );
    const [taller, shorter] = Array.from(drawn, ([, foot, top]) => foot - top);
    expect(taller / shorter).toBeCloseTo(2, 1);
  });

  test("the rotary picture turns each pair by its angle", async ({ page, site }) => {
    await page.getByRole("link", { name: "Routing" }).click();
    await site.box("position").fill("2");
    const values = async (row) =>
      (await page.locator(".rotary tr").nth(row).locator("td").allTextContents()).map(shownNumber);
    for (const [mode, partner] of [
      ["0: halves", 4],
      ["1: interleaved", 1],
    ]) {
      await site.button(mode).click();
      const x = await values(0);
      await expect.poll(async () => (await values(1))[0]).toBeCloseTo(x[0] * Math.cos(2) - x[partner] * Math.sin(2), 2);
    }
  });
});
