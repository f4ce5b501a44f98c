// Every claim and challenge of every built-in lesson, against the engine, and broken lesson files.

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";

const read = (path) => JSON.parse(readFileSync(new URL(`../../www/${path}`, import.meta.url)));
const { courses, class: suggested } = read("lessons/courses.json");
const ids = courses.flatMap(({ lessons }) => lessons);
const lessonOf = (id) => read(`data/lesson-${id}.json`);

let engine;
test.beforeAll(async () => {
  engine = await createEngine();
});
test.afterAll(() => engine.dispose());

/** Every text of a lesson that is given by language. */
const textsIn = (value) =>
  typeof value !== "object" || !value ? [] : "en" in value ? [value] : Object.values(value).flatMap(textsIn);

for (const id of ids) {
  test(`lesson ${id}`, async () => {
    const lesson = lessonOf(id);
    expect((await engine.checkLesson(lesson)).filter(({ holds }) => !holds)).toEqual([]);
    expect(lesson).toMatchObject({ id, summary: expect.anything(), source: expect.anything() });
    expect(lesson.steps.at(-1).challenge).toBeDefined();
    for (const step of lesson.steps) {
      expect(Object.keys(step)).toEqual(expect.arrayContaining(["predict", "try", "controls", "explain", "checks"]));
      expect(step.explain.en).toMatch(/\{\w+(:%)?\}/);
    }
    const named = (text) => [...new Set(text.match(/\{\w+(:%)?\}/g))].sort();
    for (const { en, zh } of textsIn(lesson)) expect(named(zh), en).toEqual(named(en));
  });
}

test("the courses list every lesson once", () => {
  const files = readdirSync(new URL("../../www/data", import.meta.url)).filter((file) => file.startsWith("lesson-"));
  expect(ids.map((id) => `lesson-${id}.json`).sort()).toEqual(files.sort());
  expect(ids).toEqual(expect.arrayContaining(suggested));
});

test("readings are those of the closed form, and a false claim is reported", async () => {
  // Each step halves x, from 8.
  const scene = {
    version: 1,
    steps: 4,
    problem: { kind: "surface", formula: "0.5*x^2", start: [8, 3] },
    runs: [
      { optimizer: "SGD", options: { lr: 0.5 } },
      { optimizer: "SGD", options: { lr: 1e12 } },
      { optimizer: "SGD", options: { lr: 0.25 } },
    ],
  };
  const expected = [
    [{ read: "loss" }, 0.125],
    [{ read: "params.xy", at: 1 }, 5],
    [{ read: "params.xy", at: 1, from: [1, 3] }, 3],
    [{ read: "params.xy[0]", at: 2, change: true }, -2],
    [{ read: "params.xy", take: "max", change: true }, 4],
    [{ read: "params.xy[0]", over: [1, 2] }, 3],
    [{ read: "params.xy[0]", settles_below: 1.5 }, 3],
    [{ read: "params.xy[0]", settles_below: 0.1 }, Infinity],
    [{ read: "scene.runs[0].options.lr", minus: 0.25, per: "v0" }, 2],
    [{ read: "params.xy", at: 1, versus: 2 }, 2],
    [{ read: "sharpness" }, 1],
    [{ read: "loss", run: 1 }, Infinity],
    [{ read: "diverged", run: 1 }, 1],
  ];
  const values = Object.fromEntries(expected.map(([reading], index) => [`v${index}`, reading]));
  const checks = Object.keys(values).map((value) => ({ value, above: 0 }));
  const verdicts = await engine.checkLesson({
    lesson: 1,
    id: "t",
    title: "T",
    steps: [{ title: "S", scene, values, checks }],
  });
  expect(verdicts.map(({ values, holds }) => [...Object.values(values), holds])).toEqual(
    expected.map(([, value]) => [value, value > 0]),
  );
});

test("diverging solves no challenge", async () => {
  const lesson = lessonOf("momentum");
  const { values, challenge } = lesson.steps.at(-1);
  values.loss = { read: "loss", run: 1 };
  challenge.goal = "Make `m_{t}` large.";
  challenge.checks = [{ label: "Loss", value: "loss", above: 1 }];
  challenge.solution = { "runs[1].options.lr": 1e9 };
  const solved = (await engine.checkLesson(lesson)).at(-1);
  expect([solved.values.loss, solved.holds]).toEqual([Infinity, false]);
});

test("no challenge is solved by unticking, emptying or zeroing one control", async () => {
  const solvedBy = [];
  for (const id of ids) {
    const { steps, ...lesson } = lessonOf(id);
    const { challenge, ...step } = { scene: steps.findLast(({ scene }) => scene).scene, ...steps.at(-1) };
    const checks = challenge.checks.map(({ label, ...claim }) => claim);
    for (const control of step.controls) {
      for (const value of [null, 0]) {
        const changed = { ...step, set: { ...step.set, [control]: value }, checks };
        const verdicts = await engine.checkLesson({ ...lesson, steps: [changed] }).catch(() => [{ holds: false }]);
        if (verdicts.every(({ holds }) => holds)) solvedBy.push([id, control, value]);
      }
    }
  }
  // An emptied box shows the option's default and uses it, and this default is the lesson's own solution.
  expect(solvedBy).toEqual([["collapse", "problem.model.bias_rate", null]]);
});

test("a broken file is refused with its lesson, step and field", async () => {
  for (const [change, path] of [
    [(step) => Object.assign(step, { explian: "" }), "explian"],
    [(step) => Object.assign(step.predict, { answer: 3 }), "predict.answer"],
    [(step) => Object.assign(step, { explain: "It is {stpes}." }), "explain"],
    [(step) => Object.assign(step, { title: { en: { en: "" } } }), "title.en"],
    [(step) => Object.assign(step, { panels: "surface los" }), "panels"],
    [(step) => Object.assign(step, { controls: ["runs[0]..lr"] }), "controls[0]"],
    [(step) => Object.assign(step, { set: { "__proto__.x": 1 } }), "set"],
    [(step) => Object.assign(step, { set: { "runs[0].options.lr": -1 } }), "set.runs[0].options.lr"],
    [(step) => Object.assign(step, { set: { "steps[0]": 1 } }), "set"],
    [(step) => Object.assign(step, { set: { steps: null } }), "set.steps"],
    [(step) => step.controls.unshift("runs[7].options.lr"), "controls[0]"],
    [(step) => Object.assign(step.values.plain, { read: "lose" }), "values.plain"],
    [(step) => Object.assign(step.values, { late: { read: "loss", at: 801 } }), "values.late"],
    [(step) => Object.assign(step.checks[0], { value: "nope" }), "checks[0].value"],
    [(step) => Object.assign(step.challenge, { solution: { steps: 5 } }), "challenge.solution.steps"],
  ]) {
    const lesson = lessonOf("momentum");
    lesson.steps = [lesson.steps[0], lesson.steps.at(-1)];
    change(lesson.steps[1]);
    const error = await engine.checkLesson(lesson).catch((error) => error);
    expect.soft(error.path).toContain(`steps[1].${path}`);
    expect.soft(error.message).toContain('Lesson "momentum", step 2');
  }
  await expect(engine.checkLesson({ lesson: 3 })).rejects.toThrow(/newer/);
  await expect(engine.checkLesson(null)).rejects.toThrow(/Lesson file/);
});
