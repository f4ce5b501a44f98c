// Challenges that ask for a rule, and what a lesson's texts may hold.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { homework } from "../support/homework.js";

let engine;
test.beforeAll(async () => {
  engine = await createEngine();
});
test.afterAll(() => engine.dispose());

test("a rule is held to the reference on each check's own problem and options", async () => {
  const [start, solved] = await engine.checkLesson(homework());
  // On x²/2 from 8, with lr 0.5: plain descent goes 4, 2, and momentum 0.5 goes 4, 0. With lr 0.25: 6, 4.5 and 6, 3.5.
  expect(start).toMatchObject({ holds: true, values: { gap: 2, "gap[1]": 1 } });
  expect(solved).toMatchObject({ holds: true, values: { gap: 0, "gap[1]": 0, "gap[2]": 0 } });

  const broken = homework();
  broken.steps[0].challenge.reference = { source: "def step(" };
  await expect(engine.checkLesson(broken)).rejects.toMatchObject({ path: "steps[0].challenge.reference.source" });
  broken.steps[0].challenge.reference = undefined;
  await expect(engine.checkLesson(broken)).rejects.toMatchObject({ path: "steps[0].challenge.reference" });
});

test("braces in maths and code are no values, in either version", async () => {
  const withText = (version, text) => {
    const lesson = { ...homework(), lesson: version };
    return engine.checkLesson({ ...lesson, steps: [{ ...lesson.steps[0], text }] });
  };
  for (const version of [1, 2]) {
    await withText(version, "$\\frac{m}{\\sqrt{v}}$, \\frac{m}{\\sqrt{v}}, $$x_{t}$$, `{a}` and {gap}");
    await expect(withText(version, "$x$ is {gaps}")).rejects.toThrow(/"gaps"/);
    await expect(withText(version, "$5 for {gaps} and $6")).rejects.toThrow(/"gaps"/);
  }
  await withText(1, "One ` and then {anything}");
});
