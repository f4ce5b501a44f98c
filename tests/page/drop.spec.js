// A file that is dropped anywhere on the site goes to the reader that suits it.

import { bowl, drop, expect, test } from "./site.js";

test.skip(({ webgpu }) => webgpu, "The device makes no difference here.");

const table = (rows) =>
  [
    "height,weight,kind",
    ...Array.from({ length: rows }, (_, row) => [Math.sin(row), Math.cos(row), Math.sin(row) > 0 ? "tall" : "short"]),
  ].join("\n");
const SCENE = JSON.stringify({ version: 1, problem: bowl, runs: [{ optimizer: "SGD" }] });
const view = (page) => page.locator("nav [aria-current]");

test("a table of 20,000 rows, dropped on the charts, trains and outlasts a reload", async ({ page, site }) => {
  await drop(page, ".curves", "people.csv", table(20_000));
  await expect(view(page)).toHaveText("Network");
  await expect(page).toHaveURL(/#local\//);
  await expect(page.getByRole("checkbox", { name: "The first row names the columns" })).toBeChecked();
  await site.goTo(200);
  const report = await site.report();
  expect(report.runs[0].metrics.test_accuracy).toBeGreaterThan(0.95);
  await page.reload();
  expect(await site.report()).toEqual(report);
  await expect(site.menu("Target")).toHaveValue("kind");
  await expect(page.getByText("20,000 rows and 3 columns")).toBeVisible();
});

test("a file finds its reader, whichever view or box it lands on", async ({ page, site }) => {
  await drop(page, ".stage", "ids.csv", "tok_id,e1,e2\n0,0,1\n1,2,1\n");
  await expect(view(page)).toHaveText("Routing");
  await page.getByRole("link", { name: "Landscape" }).click();
  await site.scene();
  await drop(page, ".stage", "ids.txt", "tensor([[0, 1],\n        [2, 1]])");
  await expect(view(page)).toHaveText("Routing");
  await drop(page, ".stage", "ids.csv", "e1,e2\n0,3\n1,2\n3,1\n");
  await expect.poll(async () => String((await site.scene()).problem.expert_idx)).toBe("0,3,1,2,3,1");
  await drop(page, ".file-picker", "people.csv", table(30));
  await expect(view(page)).toHaveText("Network");
  await drop(page, ".drop", "scene.json", SCENE);
  await expect(view(page)).toHaveText("Landscape");
  await site.button("Share").click();
  await site.button("File").click();
  await drop(page, "dialog .file-picker", "people.csv", table(40));
  await expect(page.getByText("40 rows and 3 columns")).toBeVisible();
  await expect(page.getByRole("dialog")).toBeHidden();
});

test("a large table offers back the network that it displaces, and keeps its reading", async ({ page, site }) => {
  const go = async (name) => {
    await page.getByRole("link", { name }).click();
    await site.scene();
  };
  await go("Network");
  await site.box("lr").first().fill("0.02");
  await site.goTo(25);
  await go("Landscape");
  await drop(page, ".curves", "people.csv", table(9000));
  await expect(page.getByRole("alert")).toContainText(["taken the place", "too large for the address"]);
  await site.button("Bring it back").click();
  await expect(site.box("lr").first()).toHaveValue("0.02");
  expect((await site.report()).step).toBe(25);

  await page.goBack();
  await expect(site.menu("Target")).toHaveValue("kind");
  await go("Routing");
  await go("Network");
  await expect(page.getByRole("checkbox", { name: "The first row names the columns" })).toBeChecked();
  await site.button("Options of Adam").click();
  await site.button("Add run").scrollIntoViewIfNeeded();
  await drop(page, ".curves", "book.xlsx", "PK\u0003\u0004");
  await expect(page.getByText("an Excel workbook")).toBeInViewport();
});

test("a table that is dropped on a lesson leaves the lesson alone", async ({ page, site }) => {
  await page.evaluate(() => location.assign("#lesson/bf16"));
  await expect(view(page)).toHaveText("Lessons");
  await site.scene();
  await drop(page, ".stage", "people.csv", table(30));
  await expect(view(page)).toHaveText("Network");
});

test("a file that no reader suits is named, and the scene stays", async ({ page, site }) => {
  const before = await site.scene();
  const files = [
    ["train.py", "import torch\nx = 1\n", "", '"train.py" is a kind of file'],
    ["cat.webp", "RIFF", "image/webp", '"cat.webp" is a kind of file'],
    ["package.json", '{"name": "x"}', "", '"package.json" is a kind of file'],
    ["book.xlsx", "PK\u0003\u0004", "", "an Excel workbook"],
    ["cut.json", SCENE.slice(0, 40), "", "not valid JSON"],
  ];
  for (const [name, text, type, said] of files) {
    await drop(page, ".curves", name, text, type);
    await expect(page.getByRole("alert")).toContainText(said);
  }
  await site.button("Dismiss").click();
  await expect(page.getByRole("alert")).toHaveCount(0);
  expect(await site.scene()).toEqual(before);
});
