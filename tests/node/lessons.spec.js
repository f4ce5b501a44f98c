// Every claim and challenge of every built-in lesson, against the engine, and broken lesson files.

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { refusedChinese } from "../support/manual.js";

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
    expect(lesson.steps.some(({ challenge }) => challenge)).toBe(true);
    for (const step of lesson.steps.filter(({ challenge }) => !challenge?.reference)) {
      expect(Object.keys(step)).toEqual(expect.arrayContaining(["predict", "try", "explain", "checks"]));
      expect(step.explain.en).toMatch(/\{\w+(:%)?\}/);
    }
    const named = (text) => [...new Set(text.replace(/\$+[^$]+\$+/g, "").match(/\{\w+(:%)?\}/g))].sort();
    for (const { en, zh } of textsIn(lesson)) expect(named(zh), en).toEqual(named(en));
    expect(refusedChinese(textsIn(lesson).map(({ zh }) => zh))).toEqual([]);
  });
}

test("the courses list every lesson once", () => {
  const files = readdirSync(new URL("../../www/data", import.meta.url)).filter((file) => file.startsWith("lesson-"));
  expect(ids.map((id) => `lesson-${id}.json`).sort()).toEqual(files.sort());
  expect(ids).toEqual(expect.arrayContaining(suggested));
});

test("each released challenge is at its step, with its controls, checks and solution", () => {
  // Hand-in links and stored progress name a challenge by its lesson and its step's number.
  for (const [place, released] of Object.entries(read("../tests/fixtures/released-challenges.json"))) {
    const [id, number] = place.split("/");
    const { controls, challenge } = lessonOf(id).steps[number - 1];
    expect(controls, place).toEqual(expect.arrayContaining(released.controls));
    expect(challenge.checks, place).toEqual(
      expect.arrayContaining(released.checks.map((it) => expect.objectContaining(it))),
    );
    expect(challenge.solution, place).toEqual(released.solution);
  }
});

test("singular values are those of the closed form, also in a matrix that the page only samples", async () => {
  // With these inputs and weights of zero, the squared error's gradient is diagonal: −2 × 3/4 and −2 × 1/4.
  const row = (first) => Array.from({ length: 200 }, (_, at) => first[at] ?? 0);
  const data = { x: [row([3]), row([0, 1])], y: [0, 1], task: "classify" };
  const model = { kind: "linear", weights: { "fc1.weight": [row([]), row([])] } };
  const runs = [0.1, 0.4].map((lr) => ({ optimizer: "SGD", options: { lr } }));
  const scene = { version: 1, steps: 1, problem: { kind: "network", data, loss: "mse", model }, runs };
  const values = {
    gradient: { read: "singular_values.fc1.weight.gradient[0]" },
    update: { read: "singular_values.fc1.weight.update[1]", run: 1 },
  };
  const checks = [
    { value: "gradient", near: 1.5, within: 1e-6 },
    { value: "update", near: 0.2, within: 1e-6 },
  ];
  const verdicts = await engine.checkLesson({
    lesson: 2,
    id: "t",
    title: "T",
    steps: [{ title: "S", scene, values, checks }],
  });
  expect(verdicts).toMatchObject([{ holds: true }, { holds: true }]);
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
  lesson.steps = [lesson.steps[2]];
  const { values, challenge } = lesson.steps[0];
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
    const upTo = steps.slice(0, steps.findLastIndex(({ challenge }) => challenge) + 1);
    const { challenge, ...step } = { scene: upTo.findLast(({ scene }) => scene).scene, ...upTo.at(-1) };
    // Training a transformer four more times would double the cost of all these tests.
    if (step.scene.problem.model?.kind === "transformer") continue;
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
    [(step) => Object.assign(step, { window: { x: [1, 1] } }), "window.x[1]"],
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
    lesson.steps = [lesson.steps[0], lesson.steps[2]];
    change(lesson.steps[1]);
    const error = await engine.checkLesson(lesson).catch((error) => error);
    expect.soft(error.path).toContain(`steps[1].${path}`);
    expect.soft(error.message).toContain('Lesson "momentum", step 2');
  }
  await expect(engine.checkLesson({ lesson: 3 })).rejects.toThrow(/newer/);
  await expect(engine.checkLesson(null)).rejects.toThrow(/Lesson file/);
});
