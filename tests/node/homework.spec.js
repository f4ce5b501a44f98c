// Homework: challenges that ask for a rule, the students' copy, and grading.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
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
  lesson.steps.push({ title: "Go on", controls: step.controls, set: step.challenge.solution });
  const { stdout, stderr } = optiscope("handout", [lesson]);
  expect(stdout).not.toMatch(/secret|4242|solution|reference/);
  expect(stderr).toContain("step 2 began from another step's solution");

  const handout = JSON.parse(stdout);
  expect(handout.steps[0].challenge.withheld).toBe(2);
  handout.steps[0].challenge.solution = { "runs[0].source": RULES.right };
  expect(await engine.checkLesson(handout)).toMatchObject([
    { holds: true, values: { gap: 2, "gap_2[1]": 1 } },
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
    "",
  ]);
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
  const rows = optiscope("grade", [lesson, Buffer.from(links.join("\n"))], "--seconds=2").stdout.split("\r\n");
  expect(rows.slice(1, 3)).toEqual([
    expect.stringMatching(/^,1,false,,.*was stopped/),
    expect.stringMatching(/^,1,true/),
  ]);
});
