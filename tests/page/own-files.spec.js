// A user's own table or routing in the page.

import { copyFile, writeFile } from "node:fs/promises";
import { expect, test } from "./site.js";

const sgd = { optimizer: "SGD", options: { lr: 0.1 } };
const lines = (header, count, row) => [header, ...Array.from({ length: count }, (_, at) => row(at))].join("\n");

async function askForTable(site) {
  await site.show({ problem: { kind: "network", data: { name: "iris" }, model: { hidden: [4] } }, runs: [sgd] });
  await site.menu("Data").selectOption("Your own table");
}

const pick = (page, buffer) => page.getByLabel("Table file").setInputFiles({ name: "t.csv", mimeType: "", buffer });

test("the decoder is fetched for the first file, whose encoding is named and can be changed @cpu", async ({
  page,
  site,
}) => {
  const fetched = () =>
    page.evaluate(() =>
      performance
        .getEntriesByType("resource")
        .map(({ name }) => name)
        .join(),
    );
  await askForTable(site);
  await site.box("Paste a table").fill(lines("a,b", 12, (row) => `${row % 5},${row % 2}`));
  await site.box("Paste a table").blur();
  await expect(site.menu("Target")).toHaveValue("b");
  await expect(site.menu("Encoding")).toHaveCount(0);
  expect(await fetched()).not.toContain("decoder.wasm");

  // 高度,类别 over 大 and 小, in GBK.
  const saved = lines(
    "\xb8\xdf\xb6\xc8,\xc0\xe0\xb1\xf0",
    12,
    (row) => `${row}.5,${row % 2 ? "\xd0\xa1" : "\xb4\xf3"}`,
  );
  await pick(page, Buffer.from(saved, "latin1"));
  await expect(page.locator(".preview tbody tr").first().locator("td")).toHaveText(["0.5", "大"]);
  await expect(site.menu("Encoding")).toHaveValue("GBK");
  expect(await fetched()).toContain("decoder.wasm");

  await site.menu("Target").selectOption("高度");
  await site.menu("Encoding").selectOption("windows-1252");
  await expect(site.menu("Target")).toHaveValue("¸ß¶È");
  await site.menu("Encoding").selectOption("UTF-8");
  await expect(page.getByRole("alert")).toContainText("Line 1 is not valid UTF-8");
  await expect(site.menu("Encoding")).toHaveValue("windows-1252");
});

test("the classic script reads a file with nothing beside it @cpu", async ({ page }, testInfo) => {
  const scene = { version: 1, problem: { kind: "network", data: { name: "xor" }, model: {} }, runs: [sgd] };
  await copyFile(new URL("../../dist/optiscope.js", import.meta.url), testInfo.outputPath("optiscope.js"));
  await writeFile(
    testInfo.outputPath("page.html"),
    `<!doctype html><script src="optiscope.js"></script><optiscope-playground scene='${JSON.stringify(scene)}'>`,
  );
  await page.goto(`file://${testInfo.outputPath("page.html")}`);
  await page.getByRole("combobox", { name: "Data" }).selectOption("Your own table");
  await pick(
    page,
    Buffer.from(
      lines("Fläche,Lage", 12, (row) => `${row}.5,${row % 2 ? "Süd" : "Nord"}`),
      "latin1",
    ),
  );
  await expect(page.locator(".preview")).toContainText("Süd");
});

test("a file that is not valid in its encoding can be read in another @cpu", async ({ page, site }) => {
  await askForTable(site);
  const saved = lines("\xef\xbb\xbfa,b", 12, (row) => `${row % 5},${row % 2 ? "S\xfcd" : "Nord"}`);
  await pick(page, Buffer.from(saved, "latin1"));
  await expect(page.getByRole("alert")).toContainText("Line 3 is not valid UTF-8");
  await site.menu("Encoding").selectOption("windows-1252");
  await expect(page.locator(".preview")).toContainText("Süd");
});

test("an id is left out until it is ticked, and a rate follows the target's task aloud @cpu", async ({
  page,
  site,
}) => {
  await askForTable(site);
  await pick(page, Buffer.from(lines(",size,sold", 50, (row) => `${row},${(row % 7) + 0.5},${row % 2}`)));
  await expect(page.locator(".notes:visible")).toContainText('"column 1" looks like a row number');
  await expect(page.getByText("40 for training and 10 for testing")).toBeVisible();
  const inputs = async () => (await site.report()).runs[0].params["fc1.weight"].shape[1];
  expect(await inputs()).toBe(1);
  await page.getByRole("checkbox", { name: "column 1" }).check();
  expect(await inputs()).toBe(2);

  const rate = async () => (await site.scene()).runs[0].options.lr;
  expect(await rate()).toBe(0.1);
  await site.menu("Target").selectOption("size");
  expect(await rate()).toBe(0.01);
  await expect(page.getByText("the lr of SGD went from 0.1 to 0.01")).toBeVisible();
  await site.menu("Target").selectOption("sold");
  expect(await rate()).toBe(0.1);
  await site.menu("Task").selectOption("as a number");
  expect(await rate()).toBe(0.01);
});

test("settings that were made for a larger routing do not block a smaller one @cpu", async ({ page, site }) => {
  const logits = Array.from({ length: 8 }, (_, token) => [0.5, token, 1, 2]);
  await site.show({ problem: { kind: "routing", logits, top_k: 3, drop_pad_mode: 1, expert_capacity: 6 } });
  const paste = async (text, expected) => {
    await page.locator("textarea.ids").evaluate((box, value) => {
      Object.assign(box, { value }).dispatchEvent(new InputEvent("input", { inputType: "insertFromPaste" }));
    }, text);
    await expect.poll(async () => (await site.scene()).problem).toMatchObject(expected);
    await expect(page.getByRole("alert")).toHaveCount(0);
  };
  await paste("0.5 1\n2 0.5", { top_k: 2, expert_capacity: 2 });
  await paste(logits.map((row) => row.join(" ")).join("\n"), { top_k: 3, expert_capacity: 6 });
  await site.show({ problem: { kind: "routing", expert_idx: [[0], [1]], expert_num: 2 } });
  await paste("7\n3\n5", { expert_idx: [[7], [3], [5]] });
});
