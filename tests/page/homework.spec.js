// Homework from end to end: a teacher builds it, a student hands it in, and the teacher grades it.

import { readFileSync } from "node:fs";
import { decodeLink } from "../../www/engine/link.ts";
import { violations } from "../support/axe.js";
import { homework, RULES } from "../support/homework.js";
import { expect, test } from "../support/test.js";

const button = (page, name) => page.getByRole("button", { name, exact: true });
const box = (page, name) => page.getByRole("textbox", { name, exact: true });
const choose = (page, name, label) => page.getByRole("combobox", { name, exact: true }).last().selectOption({ label });

const ARGUMENTS = "lr=0.05, betas=(0.9, 0.9), flag=False";

async function saved(page, name) {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return readFileSync(await download.path());
}

test("a rule is set as homework, handed in and graded, with no JSON typed @cpu", async ({ page, server }) => {
  test.slow();
  const write = (rule) => page.locator(".cm-content").fill(rule);
  await page.goto(`${server.origin}/dist/site/#lessons`);
  await button(page, "Build a lesson").click();
  await box(page, "Title of the lesson").fill("Week 1");
  await choose(page, "Add a control", "the rule, which students write");
  await button(page, "Add a challenge").click();
  await box(page, "Goal").fill("Add *momentum*.");
  await choose(page, "What to read", "the position, as a distance");
  await choose(page, "Comparison", "compared with the solution");
  await box(page, "Name").fill("gap");
  await box(page, "Upper bound").fill("0.0001");
  await button(page, "Add a check").click();
  await page.getByLabel("Hidden from students").last().check();
  await page.getByText("Run it with other settings").last().click();
  await box(page, "The rule's arguments").last().fill("lr = 0.02 betas=(0.5, 0.25),flag=True");
  await box(page, "The rule's arguments").last().blur();
  await expect(page.locator(".problems")).toContainText("use those settings as the solution");
  await write(RULES.solution.replace("lr=0.5", ARGUMENTS));
  await button(page, "Use the current settings as the solution").click();

  // Steps can be added, moved and removed, and all of it outlasts a change of view and a reload.
  await button(page, "Add a step").click();
  await expect(box(page, "Goal")).toHaveCount(0);
  await button(page, "Move this step earlier").click();
  await button(page, "Remove this step").click();
  await button(page, "Bring it back").click();
  await page.getByRole("link", { name: "Landscape" }).click();
  await page.goBack();
  await button(page, "Start a new lesson").click();
  await expect(box(page, "Title of the lesson")).toHaveValue("");
  await page.reload();
  await choose(page, "Earlier drafts", "Week 1");
  await button(page, "Step 2").click();
  await expect(page.locator(".cm-content")).toContainText("secret");
  const link = await box(page, "Link for students").inputValue();
  expect(JSON.stringify(await decodeLink(link.split("/").at(-2)))).not.toMatch(/secret|solution|reference|0\.02/);
  const buffer = await saved(page, "Save your file");
  expect(JSON.parse(buffer).steps[1].challenge.checks[1].set).toEqual({
    "runs[0].options": { lr: 0.02, betas: [0.5, 0.25], flag: true },
  });

  await page.goto(link.replace(/1$/, "2"));
  await expect(page.locator(".challenge em")).toHaveText("momentum");
  await expect(page.locator(".challenge li").first()).toContainText("Distance from the right answer");
  await box(page, "Your name").fill("=小明");
  const handIn = async () => box(page, "Link to hand in").inputValue();
  await expect.poll(async () => (await decodeLink((await handIn()).split("/").at(-1)))["@name"]).toBe("=小明");
  const unsolved = await handIn();
  expect(await violations(page)).toEqual([]);
  await write(RULES.right.replace("lr=0.5", ARGUMENTS));
  await expect(page.locator(".challenge .outcome")).toContainText("These checks pass");
  const links = [await handIn(), unsolved, link];

  await button(page, "Lessons").click();
  await button(page, "Grade homework").click();
  await page.getByLabel("Your lesson file").setInputFiles({ name: "a.json", mimeType: "application/json", buffer });
  await box(page, "The class's links").fill(links.join("\n"));
  await button(page, "Grade").click();
  const rows = String(await saved(page, "Save as CSV")).split("\r\n");
  expect(rows.slice(1, 4)).toEqual(
    [/^'=小明,2,true,/, /^'=小明,2,false,/, /^,,,,.*holds no answer/].map((row) => expect.stringMatching(row)),
  );
  await page.reload();
  await expect(page.locator(".grades tbody tr")).toHaveCount(3);
  expect(await violations(page)).toEqual([]);
});

test("a draft follows another tab, and its reference follows its scene @cpu", async ({ page, context, server }) => {
  const lesson = homework();
  const [step] = lesson.steps;
  step.scene.runs[0].options = { lr: 0.5 };
  step.challenge.reference = { source: RULES.solution, options: { lr: 0.5 } };
  const other = await context.newPage();
  for (const tab of [page, other]) await tab.goto(`${server.origin}/dist/site/#lesson/build`);
  await expect(box(page, "Title of the lesson")).toHaveValue("");
  const buffer = Buffer.from(JSON.stringify(lesson));
  await other
    .getByLabel("Open a lesson file to edit")
    .setInputFiles({ name: "a.json", mimeType: "text/plain", buffer });
  await expect(box(page, "Title of the lesson")).toHaveValue("Week 1");
  await other.close();

  await box(page, "lr").fill("0.4");
  await button(page, "Start students from these settings").click();
  await expect(box(page, "Link for students")).toBeVisible();
  expect(JSON.parse(await saved(page, "Save your file")).steps[0].challenge.reference.options).toEqual({ lr: 0.4 });
});
