// Homework: challenges that ask for a rule, the students' copy, and grading.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { encodeLink } from "../../www/engine/link.ts";
import { homework, RULES } from "../support/homework.js";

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

const folder = mkdtempSync(join(tmpdir(), "optiscope-"));
test.afterAll(() => rmSync(folder, { recursive: true }));

/** Runs the command line on files with these contents. */
function optiscope(command, contents, ...options) {
  const files = contents.map((content, index) => {
    const file = join(folder, `${index}.txt`);
    writeFileSync(file, content instanceof Buffer ? content : JSON.stringify(content));
    return file;
  });
  return spawnSync(process.execPath, ["dist/cli.js", command, ...files, ...options], { encoding: "utf8" });
}

test("a handout has no secrets, and its checks give the teacher's numbers", async () => {
  const lesson = homework();
  const [step] = lesson.steps;
  step.checks = [{ value: "gap", below: 1e-5, set: step.challenge.solution }];
  step.values.secret = { read: "params.xy", versus: "reference", take: "max" };
  step.challenge.checks.push({ label: "A secret span", value: "secret", below: 1e-5 });
  // Students add `momentum` themselves, and a check that they can see sets it.
  step.scene.runs[0].source = RULES.starter.replace(", momentum=0.5", "");
  step.challenge.checks[1].set["runs[0].options"].momentum = 0.5;
  lesson.steps.push({ title: "Go on", controls: step.controls, set: step.challenge.solution });
  const { stdout, stderr } = optiscope("handout", [lesson]);
  expect(stdout).not.toMatch(/secret|4242|solution|reference/);
  expect(stderr).toContain("step 2 began from another step's solution");

  const handout = JSON.parse(stdout);
  expect(handout.steps[0].challenge.withheld).toBe(2);
  handout.steps[0].challenge.solution = { "runs[0].source": RULES.right };
  expect(await engine.checkLesson(handout)).toMatchObject([
    { holds: true, values: { gap: 2, "gap_2[1]": Number.NaN } },
    { holds: true, values: { gap: 0, "gap_2[1]": 0 } },
  ]);

  step.scene.runs.push({ source: `${RULES.reference}  # as it should be` });
  expect(optiscope("handout", [lesson])).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("steps[0].scene.runs[1].source"),
  });
});

test("grading goes by the teacher's checks, and gives every line a row", async () => {
  const lesson = homework();
  const easy = homework();
  easy.steps[0].challenge.checks = [{ label: "Any", value: "gap", below: 100 }];
  const link = async (source, more = {}, from = easy) =>
    `https://example.org/#lesson/${await encodeLink(from)}/1/${await encodeLink({ "runs[0].source": source, ...more })}`;
  // With no name of its own, it is also a link as earlier releases made them.
  const right = await link(RULES.right);
  const lines = [
    await link(RULES.right, { "@name": '=王 "小明",\n+1' }),
    "",
    `Fitted <${await link(RULES.fitted)}>`,
    await link(RULES.starter, {
      steps: 0,
      "problem.start": [0, 0],
      "runs[0].groups": [{ params: "*", source: RULES.right }],
    }),
    await link("def step(", { "@name": "Broken" }),
    `Scanned: https://scanner.example/?url=${encodeURIComponent(right)}&data=1`,
    `Wrapped ${right.slice(0, 70)}\r\n> ${right.slice(70, -20)}\r\n> ${right.slice(-20)}.`,
    `Cut,${right.slice(0, -12)}`,
    await link(RULES.right, {}, { ...easy, id: "week-2" }),
    "Absent today",
    right.slice(0, -12),
    right.split("#lesson/")[1],
    await link(RULES.right.replaceAll("momentum", "mu")),
  ];
  const utf16 = Buffer.from(`\ufeff${lines.join("\r\n")}\r\n`, "utf16le");
  expect(optiscope("grade", [lesson, utf16]).stdout.split("\r\n")).toEqual([
    "name,step,passed,values,error,line",
    `"'=王 ""小明"",\n'+1",1,true,"gap=0; gap[1]=0; gap[2]=0",,1`,
    expect.stringMatching(/^Fitted,1,false,"gap=0; gap\[1\]=0; gap\[2\]=[\d.]+ \(fails\)",,3$/),
    expect.stringMatching(/^,1,false,"gap=2 \(fails\); gap\[1\]=1 \(fails\)/),
    expect.stringMatching(/^Broken,1,false,,"runs\[0\].source: Line 1/),
    'Scanned,1,true,"gap=0; gap[1]=0; gap[2]=0",,6',
    'Wrapped,1,true,"gap=0; gap[1]=0; gap[2]=0",,7',
    expect.stringMatching(/^Cut,,,,.*cut short.*,10$/),
    expect.stringMatching(/^,,,,.*week-2.*,11$/),
    "Absent today,,,,This line has no link to hand in.,12",
    expect.stringMatching(/^,,,,.*cut short.*,13$/),
    expect.stringMatching(/^,1,true,.*,14$/),
    expect.stringMatching(/^,1,false,"gap=0; gap\[1\]=0; .*sets the argument ""momentum"".*,15$/),
    "",
  ]);
});

/** A step on x²/2 from 8, whose loss must end under 0.1. Two steps at `lr` 0.5 leave it at 2. */
const tuning = (controls, solution, problem = { kind: "surface", formula: "0.5*x^2", start: [8, 3] }) => ({
  title: controls.join(),
  scene: { version: 1, steps: 2, problem, runs: [{ optimizer: "SGD", options: { lr: 0.5 } }] },
  controls,
  values: { loss: { read: "loss" } },
  challenge: { goal: "Get there.", checks: [{ label: "Loss", value: "loss", below: 0.1 }], solution },
});
const rowsOf = ({ stdout }) => stdout.split("\r\n").slice(1, -1);

test("the teacher is warned of a step that begins with another's answer", () => {
  const solution = { "runs[0].options.lr": 0.9 };
  const steps = [tuning(Object.keys(solution), solution), { title: "Before" }, { title: "After", set: solution }];
  const { stderr, status } = optiscope("handout", [{ lesson: 2, id: "a", title: "A", steps }]);
  expect([status, stderr]).toEqual([0, expect.stringMatching(/^Warning: step 3 .* solve step 1,.*\n$/)]);
});

test("a menu's answer brings along only what the menu can set", async () => {
  const [lr, beale] = ["runs[0].options.lr", { kind: "surface", name: "beale" }];
  const steps = [
    tuning(["runs[0].optimizer", lr], { [lr]: 1 }),
    tuning(["problem.name"], {}),
    tuning(["problem.formula"], {}, beale),
    tuning(["problem.start[0]"], {}, beale),
  ];
  const { runs } = steps[0].scene;
  const answers = [
    [1, { "runs[0].optimizer": "Adam", "runs[0].dialect": "torch", "runs[0].options": { lr: 4.2 } }, "true"],
    [1, { "runs[0].source": "def step(p, g, s, t, lr=1):\n    return 0 * p" }, "runs[0].source"],
    [1, { "runs[0].options": { lr: 0.5, momentum: 0.5 } }, "runs[0].options.momentum"],
    [2, { problem: beale, runs }, "false"],
    [2, { problem: { ...beale, start: [3, 0.5] }, runs }, "problem.start[0]"],
    [2, { runs: [{ optimizer: "SGD", options: { lr: 1 } }] }, lr],
    [3, { problem: { kind: "surface", formula: "0*x", start: [3, 0.5] } }, "problem.start[0]"],
    [4, { "problem.start": [3, 0.5] }, "problem.start[1]"],
  ];
  const links = await Promise.all(answers.map(async ([step, answer]) => `a/${step}/${await encodeLink(answer)}`));
  const rows = rowsOf(optiscope("grade", [{ lesson: 2, id: "a", title: "A", steps }, Buffer.from(links.join("\n"))]));
  const outcomes = rows.map((row) => /false,,"This link changes (\S+),/.exec(row)?.[1] ?? row.split(",")[2]);
  expect(outcomes).toEqual(answers.map(([, , outcome]) => outcome));
});

test("hand-in links that were released are graded", () => {
  const file = (path) => readFileSync(new URL(path, import.meta.url));
  const links = file("../fixtures/version-1/hand-ins.txt");
  const verdicts = (lesson) => rowsOf(optiscope("grade", [file(lesson), links])).map((row) => row.split(",", 3).join());
  // On 0.1x² + 2y² from (−5, −2), SGD with lr 0.4 ends at 2.5 · 0.92⁴⁰ = 0.089. The second link chose Adam from a menu.
  expect(verdicts("../fixtures/version-1/lesson.json")).toEqual(["own,1,true", "menu,2,true", "built-in,,"]);
  expect(verdicts("../../www/data/lesson-momentum.json")).toEqual(["own,,", "menu,,", "built-in,3,true"]);
});

test("an endless answer is stopped, and the next is graded", async () => {
  const problem = { kind: "network", data: { name: "digits" }, model: { kind: "logistic" } };
  const step = {
    title: "Train",
    scene: { version: 1, steps: 1, problem, runs: [{ optimizer: "SGD" }] },
    controls: ["steps"],
    values: { loss: { read: "loss" } },
    challenge: { goal: "Train.", checks: [{ label: "Loss", value: "loss", below: 9 }], solution: { steps: 2 } },
  };
  const links = await Promise.all([1e6, 2].map(async (steps) => `#lesson/long/1/${await encodeLink({ steps })}`));
  const lesson = { lesson: 1, id: "long", title: "Long", steps: [step] };
  const rows = optiscope("grade", [lesson, Buffer.from(links.join("\n"))], "--seconds=1").stdout.split("\r\n");
  expect(rows.slice(1, 3)).toEqual([
    expect.stringMatching(/^,1,false,,.*was stopped/),
    expect.stringMatching(/^,1,true/),
  ]);
});
