// What readers and teachers keep of a lesson, and whether the page tells the truth about it.

import { readFileSync } from "node:fs";
import { encodeLink } from "../../www/engine/link.ts";
import { expect, test } from "../support/test.js";
import { host } from "./host.js";

const lessonOf = (id) => JSON.parse(readFileSync(new URL(`../../www/data/lesson-${id}.json`, import.meta.url)));
const button = (page, name) => page.getByRole("button", { name, exact: true });
const box = (page, name) => page.getByRole("textbox", { name, exact: true });
const element = (page) => page.locator("optiscope-playground");
const progressIn = (page) => page.evaluate(() => JSON.parse(localStorage.getItem("optiscope.progress.v1")));

async function visit(page, server, fragment) {
  await page.goto(`${server.origin}/blank.html`);
  await page.goto(`${server.origin}/dist/site/#${fragment}`);
  await element(page).evaluate((it) => customElements.whenDefined(it.localName).then(() => it.ready.catch(() => {})));
}

async function explain(page) {
  await page.locator(".choices button").first().click();
  await button(page, "Explain").click();
}

async function openFile(page, lesson) {
  // A phone has the link in its menu, so its tests start at the list.
  if (page.viewportSize().width > 360) await page.getByRole("link", { name: "Lessons" }).click();
  const buffer = Buffer.from(typeof lesson === "string" ? lesson : JSON.stringify(lesson));
  await page.getByLabel("Open a lesson file").setInputFiles({ name: "a.json", mimeType: "application/json", buffer });
}

/** Solved by `lr` 0.45. */
function ownLesson(id, title) {
  const { steps } = lessonOf("learning-rate");
  return { lesson: 1, id, title, steps: [{ ...steps.at(-1), scene: steps[0].scene }] };
}

/** Its 10,000 rows fit no address. */
function largeLesson() {
  const x = Array.from({ length: 10_000 }, (_, row) => [Math.sin(row)]);
  const data = { x, y: x.map(([value]) => Number(value > 0)), task: "classify" };
  const problem = { kind: "network", data, model: { kind: "logistic" } };
  const scene = { version: 1, steps: 5, problem, runs: [{ optimizer: "SGD" }] };
  return { lesson: 1, id: "large", title: "Large", steps: [{ title: "One", scene }, { title: "Two" }] };
}

test("a prediction, settings and a solved answer outlast a reload and a visit elsewhere @cpu", async ({
  page,
  server,
}) => {
  await visit(page, server, "lesson/learning-rate/3");
  await explain(page);
  await box(page, "lr").fill("0.45");
  await expect(page.locator(".outcome")).toHaveText("Solved.");
  const link = await page.getByLabel("Link to hand in").inputValue();
  const expectKept = async (rate, outcome) => {
    await expect(box(page, "lr")).toHaveValue(rate);
    await expect(page.locator(".outcome")).toHaveText(outcome);
    await expect(page.locator(".choices button").first()).toHaveAttribute("aria-pressed", "true");
    await expect(page.getByLabel("Link to hand in")).toHaveValue(link);
  };
  await page.reload();
  await expectKept("0.45", "Solved.");

  await box(page, "lr").fill("0.2");
  await expectKept("0.2", "Solved earlier, but not with these settings.");
  await page.locator(".dots button").first().click();
  await expect(page).toHaveURL(/rate\/1$/);
  await page.getByRole("link", { name: "Routing" }).click();
  await visit(page, server, "lesson/learning-rate/3");
  await expectKept("0.2", "Solved earlier, but not with these settings.");
  await button(page, "Bring back the settings that solved it").click();
  await expectKept("0.45", "Solved.");

  // An author's plain figure takes nothing from the reader.
  const figure = await host({ page, server }, '<optiscope-playground lesson="learning-rate/3" panels="loss">');
  expect(await figure.evaluate((it) => it.ready.then(() => it.scene.runs[0].options.lr))).toBe(0.1);

  await visit(page, server, "lesson/learning-rate/3");
  await button(page, "Start again").click();
  await expect(page.locator(".explanation")).toHaveCount(0);
  await explain(page);
  await expectKept("0.1", "Solved earlier, but not with these settings.");
});

test("progress is stored just when the page says Solved @cpu", async ({ page, server }) => {
  await visit(page, server, `lesson/learning-rate/3/${await encodeLink({ "runs[0].options.lr": 0.45 })}`);
  await expect(page.locator(".outcome")).toContainText("it passes");
  expect(await progressIn(page)).toBeNull();
  await box(page, "lr").fill("0.451");
  await expect(page.locator(".outcome")).toHaveText("Solved.");
  expect(await progressIn(page)).toEqual({ "learning-rate": [3] });

  await page.evaluate(() => localStorage.clear());
  await visit(page, server, "lesson/learning-rate/3");
  await page.locator(".choices button").first().click();
  await box(page, "lr").fill("0.45");
  await element(page).evaluate((it) => it.pause());
  await expect(page.locator(".guide")).toHaveAttribute("aria-busy", "false");
  expect(await progressIn(page)).toBeNull();
  await button(page, "Explain").click();
  await expect(page.locator(".outcome")).toHaveText("Solved.");
  expect(await progressIn(page)).toEqual({ "learning-rate": [3] });
});

test("taking the capacity away solves nothing, by hand or by a link @cpu", async ({ page, server }) => {
  await visit(page, server, "lesson/capacity/3");
  await explain(page);
  await page.getByRole("checkbox", { name: "capacity_factor" }).uncheck();
  await expect(page.locator(".challenge li", { hasText: "Capacity factor" })).toContainText("not set");
  await expect(page.locator(".outcome")).toHaveText("Not yet.");
  await expect(page.locator(".complaint")).toHaveCount(0);
  await visit(page, server, `lesson/routing/4/${await encodeLink({ "problem.capacity_factor": null })}`);
  await expect(page.locator(".outcome")).toContainText("it fails");
});

test("a link for a menu of optimizers sets the rule, and cannot move the start @cpu", async ({ page, server }) => {
  const lesson = ownLesson("menu", "Menu");
  lesson.steps[0].controls.push("runs[0].optimizer");
  for (const [run, outcome] of [
    [{ optimizer: "SGD", options: { lr: 0.45 } }, "it passes"],
    [{ optimizer: "SGD", options: { lr: 0.1 }, start: [0, 0] }, "it fails"],
  ]) {
    await visit(page, server, `lesson/${await encodeLink(lesson)}/1/${await encodeLink({ "runs[0]": run })}`);
    await expect(page.locator(".outcome")).toContainText(outcome);
  }
});

test("a run that outlasts the scene needs more than its steps, and one that diverges says so @cpu", async ({
  page,
  server,
}) => {
  await visit(page, server, `lesson/conditioning/2/${await encodeLink({ "problem.options.rotation": 45 })}`);
  await expect(page.locator(".explanation")).toContainText("Adagrad needs more than 600.");
  await expect(page.locator(".challenge li b").last()).toHaveText("more than 600");
  await visit(page, server, `lesson/learning-rate/3/${await encodeLink({ "runs[0].options.lr": 1e9 })}`);
  await expect(page.locator(".challenge li b")).toHaveText("n/a (diverged)");
});

test("files with the id my-lesson keep their progress apart, and the first takes what was stored @cpu", async ({
  page,
  server,
}) => {
  await visit(page, server, "lessons");
  const released = '{"momentum":[3],"own:my-lesson":[1],"own:named":[1]}';
  await page.evaluate((text) => localStorage.setItem("optiscope.progress.v1", text), released);
  for (const [id, title, solved] of [
    ["my-lesson", "First", 1],
    ["my-lesson", "Second", 0],
    ["my-lesson", "First", 1],
    ["named", "Third", 1],
  ]) {
    await openFile(page, ownLesson(id, title));
    await expect(page.locator(".crumbs > span")).toHaveText(title);
    await expect(page.locator(".dots .solved")).toHaveCount(solved);
  }
  await page.getByRole("link", { name: "Lessons" }).click();
  await expect(page.locator(".course .solved b")).toHaveText(lessonOf("momentum").title.en);
});

test("a lesson too large for the address is still at its step after a reload @cpu", async ({
  page,
  server,
  browser,
}) => {
  await visit(page, server, "lessons");
  await openFile(page, largeLesson());
  await expect(page.locator(".guide")).toContainText("too large for the address alone to share it");
  await button(page, "Next step").click();
  await expect(page).toHaveURL(/#lesson\/stored-\w+\/2$/);
  await page.reload();
  await expect(page.locator(".guide h2")).toHaveText("Two");
  expect(await element(page).evaluate((it) => it.scene.problem)).toEqual(largeLesson().steps[0].scene.problem);

  const stranger = await browser.newPage({ serviceWorkers: "block" });
  await stranger.goto(page.url());
  await expect(stranger.getByText("this browser has no copy of it")).toBeVisible();
  await stranger.close();
});

test("where storage is refused, a large lesson still works, and leaving is asked about @cpu", async ({
  page,
  server,
}) => {
  await page.addInitScript(() => {
    IDBFactory.prototype.open = () => {
      throw new DOMException("", "SecurityError");
    };
  });
  await visit(page, server, "lessons");
  await openFile(page, largeLesson());
  await button(page, "Next step").click();
  await expect(page.locator(".guide .complaint")).toContainText("would not keep it");
  await expect(page).toHaveURL(/\/2$/);
  await page.goBack();
  await expect(page.locator(".guide h2")).toHaveText("One");
  await expect(page.locator(".guide .complaint")).toContainText("would not keep it");
  const [dialog] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  expect(dialog.type()).toBe("beforeunload");
  await dialog.dismiss();
});

test("a scene from any view becomes a step of the lesson being built @cpu", async ({ page, server }) => {
  test.slow();
  const routing = (more) => ({ version: 1, problem: { kind: "routing", expert_idx: [[0], [1], [0]], ...more } });
  const scenes = [
    routing({}),
    routing({ active_num: 2 }),
    routing({ drop_pad_mode: 1, expert_capacity: 1, expert_num: 2 }),
    {
      version: 1,
      device: { device: "webgpu" },
      problem: { kind: "surface", name: "beale" },
      runs: [{ optimizer: "Adam", dialect: "mindspore", ghost: true }, { optimizer: "Adadelta" }],
    },
  ];
  const fragments = ["network", "experts", "routing", "sweep", ...(await Promise.all(scenes.map(encodeLink)))];
  for (const [index, fragment] of fragments.entries()) {
    await visit(page, server, fragment);
    // Checking the lesson runs every step to its end.
    await element(page).evaluate(
      (it) => Object.assign(it, { scene: { ...it.scene, ...(it.scene.runs && { steps: 2 }) } }).ready,
    );
    await button(page, "Share").click();
    await button(page, "Add to a lesson").click();
    await expect(page.locator(".dots [aria-current]")).toHaveText(String(index + 1));
    await expect(page.locator(".knob").first()).toBeVisible();
    await expect(page.locator(".complaint, .notice.error"), fragment).toHaveCount(0);
    expect(await element(page).evaluate((it) => "sweep" in it.scene)).toBe(fragment === "sweep");
  }
  await button(page, "Try it as a student").click();
  await expect(page.locator(".guide h2")).toHaveText("Step 1");
});

test("a refused file's error is in sight, wherever the list is scrolled to @cpu", async ({ page, server }) => {
  await page.setViewportSize({ width: 360, height: 640 });
  await visit(page, server, "lessons");
  await openFile(page, { lesson: 1, id: "bad", title: "Bad", steps: [] });
  for (const part of [".lead", ".file-picker"]) {
    await page.locator(part).scrollIntoViewIfNeeded();
    await expect(page.getByRole("alert").filter({ hasText: 'Lesson "bad"' })).toBeInViewport({ ratio: 1 });
  }
});

test("an embedded lesson has a way back from the playground, and both keep their edits @cpu", async ({
  page,
  server,
}) => {
  await host({ page, server }, '<optiscope-playground lesson="learning-rate/3" share="/dist/site/">');
  await explain(page);
  await box(page, "lr").fill("0.3");
  const { height } = await element(page).boundingBox();
  await expect.poll(() => element(page).evaluate((it) => it.scene.runs[0].options.lr)).toBe(0.3);
  await button(page, "Open in the playground").click();
  await button(page, "Add run").click();
  await expect(page.locator(".run")).toHaveCount(2);
  await element(page).evaluate((it) => it.pause());
  expect((await element(page).boundingBox()).height).toBe(height);
  await button(page, "Back to the lesson").click();
  await expect(page.locator(".outcome")).toHaveText("Not yet.");
  await expect(box(page, "lr")).toHaveValue("0.3");
  await button(page, "Open in the playground").click();
  await expect(page.locator(".run")).toHaveCount(2);
});
