// Lessons in the element: every step of every one, handing in, and a teacher's own file.

import { readFileSync } from "node:fs";
import { expect, test } from "../support/test.js";
import { host } from "./host.js";

const read = (path) => JSON.parse(readFileSync(new URL(`../../www/${path}`, import.meta.url)));
const { courses } = read("lessons/courses.json");
const lessonOf = (id) => read(`data/lesson-${id}.json`);
const sceneOf = ({ steps }, at) => ({
  ...steps.slice(0, at + 1).findLast(({ scene }) => scene).scene,
  ...steps[at].set,
});
const momentum = lessonOf("momentum");

test.skip(({ webgpu }) => webgpu, "Lessons run on the CPU.");

const button = (page, name) => page.getByRole("button", { name, exact: true });

async function open(fixtures, attributes, lang) {
  const element = await host(fixtures, `<optiscope-playground ${attributes}></optiscope-playground>`, lang);
  await element.evaluate((it) => customElements.whenDefined(it.localName).then(() => it.ready.catch(() => {})));
  return element;
}

async function explain(page, step) {
  await page.locator(".choices button").nth(step.predict.answer).click();
  await button(page, "Explain").click();
  await expect(page.locator(".guide")).toHaveAttribute("aria-busy", "false");
}

/** The tests in Node train these, so the walk only opens them. */
const isCostly = ({ problem, seeds, runs }) => problem.model?.kind === "transformer" || seeds || runs?.[0].problem;

for (const { title, lessons } of courses) {
  test(`every step of the course "${title.en}" can be walked`, async ({ page, server }) => {
    test.slow();
    await open({ page, server }, `lesson="${lessons[0]}"`);
    const places = lessons
      .map(lessonOf)
      .flatMap((lesson) => lesson.steps.map((step, at) => [step, sceneOf(lesson, at)]));
    for (const [step, scene] of places) {
      await expect(page.locator(".guide h2")).toHaveText(step.title.en.replaceAll("`", ""));
      await expect(page.locator(".explanation")).toHaveCount(0);
      if (step.predict && !isCostly(scene)) {
        await explain(page, step);
        await expect(page.locator(".choices .right")).toHaveAttribute("aria-pressed", "true");
        await expect(page.locator(".explanation .live").first()).not.toHaveText("…");
        if (step.challenge) await expect(page.locator(".outcome")).toHaveText("Not yet.");
      }
      if (step.controls) await expect(page.locator(".knob, .cm-editor").first()).toBeAttached();
      await expect(page.locator(".complaint, .notice.error, .guide merror")).toHaveCount(0);
      await page.locator(".next").click();
    }
  });
}

test("a step's window frames its surface, and without y it gives a graph with its tangent", async ({
  page,
  server,
}) => {
  const element = await open({ page, server }, 'lesson="derivative"');
  // (x − 3)² from 0, with a rate of 0.15.
  await expect(page.locator(".profile .slope")).toHaveText("derivative −6");
  await element.evaluate((it) => it.step(1));
  await expect(page.locator(".profile .slope")).toHaveText("derivative −4.2");

  await element.evaluate((it) => Object.assign(it, { lesson: "momentum/2" }).ready.then(() => it.step(40)));
  const widthOf = async (selector) => (await page.locator(selector).last().boundingBox()).width;
  await expect.poll(async () => (await widthOf(".trail .main")) / (await widthOf(".plot"))).toBeGreaterThan(0.6);
});

test("a solved challenge is remembered, and its link runs the check again", async ({ page, server }) => {
  const place = "momentum/3";
  const step = momentum.steps[2];
  const element = await open({ page, server }, `lesson="${place}" playground="/dist/site/"`);
  await explain(page, step);
  for (const [path, value] of Object.entries(step.challenge.solution)) {
    await page.getByRole("textbox", { name: path.split(".").at(-1), exact: true }).fill(String(value));
  }
  await expect(page.locator(".outcome")).toHaveText("Solved.");
  const [site, handed] = (await page.getByLabel("Link to hand in").inputValue()).split("#lesson/");
  expect(site).toBe(`${server.origin}/dist/site/`);

  await open({ page, server }, 'lesson=""');
  await expect(page.locator(".course .solved b")).toHaveText(momentum.title.en);
  await element.evaluate((it, lesson) => Object.assign(it, { lesson }).ready, handed);
  await expect(page.locator(".outcome")).toHaveText("The answer handed in was run again, and it passes.");

  // Starting at the minimum would pass, but the start is not among the step's controls.
  const { encodeLink } = await import("../../www/engine/link.ts");
  const forged = `${place}/${await encodeLink({ "problem.start": [0, 0] })}`;
  await element.evaluate((it, lesson) => Object.assign(it, { lesson }).ready, forged);
  await expect(page.locator(".outcome")).toHaveText("The answer handed in was run again, and it fails.");
});

test("a lesson works where storage is refused", async ({ page, server }) => {
  await page.addInitScript(() =>
    Object.defineProperty(globalThis, "localStorage", {
      get() {
        throw new DOMException("", "SecurityError");
      },
    }),
  );
  await open({ page, server }, 'lesson=""');
  await page.getByRole("button", { name: /^Start/ }).click();
  await expect(page.locator(".guide h2")).toBeFocused();
});

test("a teacher's file opens by src, and its text stays text", async ({ page, server }) => {
  const hostile = '<img src="x" onerror="document.title=1"> `<b>code</b>`';
  const first = momentum.steps[2];
  const step = {
    ...first,
    title: hostile,
    text: hostile,
    explain: `${hostile} {plain}`,
    checks: undefined,
    challenge: undefined,
  };
  const own = {
    lesson: 1,
    id: "own",
    title: hostile,
    steps: [{ ...step, values: { plain: { read: "loss", at: 0 } } }],
  };
  server.pages.set("/own.json", JSON.stringify(own));
  const element = await open({ page, server }, 'src="/own.json"');
  await explain(page, first);
  await expect(page.locator(".explanation p")).toHaveText(`${hostile.replaceAll("`", "")} 50.5`);
  await expect(page.locator(".guide img, .guide code b")).toHaveCount(0);

  // Its place holds the whole lesson, so each of its steps has a link too.
  await open({ page, server }, `lesson="${await element.evaluate((it) => it.lesson)}"`);
  await expect(page.locator(".guide h2")).toContainText("<img");
  await button(page, "Open in the playground").click();
  await expect(page.getByRole("group", { name: "Controls", exact: true })).toBeVisible();
  expect(await element.evaluate((it) => it.scene.problem)).toEqual(first.scene.problem);
});

test("version 2 has Markdown and maths, and version 1 reads as typed", async ({ page, server }) => {
  const { scene } = momentum.steps[0];
  const show = (version, text) => {
    const step = { title: "1. A step", scene, text, values: { at_0: { read: "scene.version" } } };
    server.pages.set(`/v${version}.json`, JSON.stringify({ lesson: version, id: "v", title: "V", steps: [step] }));
    return open({ page, server }, `src="/v${version}.json"`);
  };
  const typed = [
    "*One $a*b$* **two** _{at_0}_ `{x}` $\\beta_1$ [a](https://example.org/a) [b](javascript:c) <i>&amp;</i> $5, $6",
    "- first\n- second",
    "2. third \\* \\",
  ].join("\n\n");
  const words = page.locator(".before .prose:not(a)");

  await show(1, "\u3000\u3000Indented,\nand wrapped");
  expect(await words.textContent()).toBe("\u3000\u3000Indented, and wrapped");
  await show(1, typed);
  await expect(words).toHaveText(typed.replace("{at_0}", "1").replaceAll("`", "").split("\n\n"));
  await expect(page.locator(".before :is(em, strong, a, li, math, i)")).toHaveCount(0);

  await show(2, "A *gradient* is no loss.\n\nGradients, `batch` and [a token](https://example.org/a).");
  await expect(page.locator(".before .prose [data-term]")).toHaveText(["gradient", "loss"]);
  await page.locator(".before .prose [data-term]").first().click();
  await expect(page.getByRole("tooltip")).toContainText("The derivative of the loss");

  await show(2, `${typed}\n\n$\\frac{m}{\\sqrt{v}} \\eqref{network}$`);
  await expect(page.locator(".guide h2")).toHaveText("1. A step");
  await expect(page.locator(".before em")).toHaveText(["One a∗b", "1"]);
  await expect(page.locator(".before li")).toHaveText(["first", "second", "third * \\"]);
  await expect(page.locator(".before mfrac > msqrt")).toHaveText(/^v/);
  await expect(page.locator(".before a")).toHaveAttribute("href", "https://example.org/a");
  await expect(words.first()).toContainText("[b](javascript:c) <i>&amp;</i> $5, $6");
});

test("a broken file or place is explained", async ({ page, server }) => {
  const broken = structuredClone(momentum);
  broken.steps[1].predict.answer = 9;
  server.pages.set("/broken.json", JSON.stringify(broken));
  for (const [attributes, message] of [
    ['src="/broken.json"', /steps\[1\]\.predict\.answer.*Lesson "momentum", step 2/],
    ['lesson="momentun"', /no lesson "momentun".*momentum/],
    ['lesson="momentum/70"', /no step 70/],
  ]) {
    await open({ page, server }, attributes);
    await expect(page.getByRole("alert")).toHaveText(message);
  }
});

test("with panels, a lesson gives its scene alone", async ({ page, server }) => {
  const element = await open({ page, server }, 'lesson="momentum" panels="surface loss"');
  await expect(page.locator(".surface")).toBeVisible();
  await expect(page.locator(".guide")).toHaveCount(0);
  expect(await element.evaluate((it) => it.scene.runs)).toEqual(momentum.steps[0].scene.runs);
  const listed = await element.evaluate((it) => it.constructor.lessons);
  expect(listed).toEqual(courses.flatMap(({ lessons }) => lessons).map((id) => ({ id, title: lessonOf(id).title.en })));
});

test("a lesson is in the language that it inherits", async ({ page, server }) => {
  await open({ page, server }, 'lesson="momentum"', "zh-CN");
  await expect(page.locator(".guide h2")).toHaveText(momentum.steps[0].title.zh);
  await expect(page.locator(".part h3")).toHaveText("预测");
  // A built-in label is translated on screen, and stays English in the scene.
  await expect(page.locator(".bench .legend").first()).toContainText("普通");
  expect(await page.locator("optiscope-playground").evaluate((it) => it.scene.runs[0].label)).toBe("Plain");
});
