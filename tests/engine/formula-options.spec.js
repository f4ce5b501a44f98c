// Options that are formulas in t, on each device.

import { race } from "../support/drive.js";
import { expect, test } from "../support/engine.js";
import { expectClose, PARAMETER } from "../support/numbers.js";

const PROBLEMS = [
  { kind: "surface", formula: "0.1*x^2 + 2*y^2", start: [-5, -2] },
  { kind: "network", data: { name: "iris" }, model: { kind: "linear" } },
];

test("a momentum that warms up from 0 ends where a change at every step does on the CPU", async ({ engine }) => {
  const changes = Array.from({ length: 11 }, (_, at) => ({ step: at + 1, options: { momentum: (at + 1) / 16 } }));
  const runs = [
    { optimizer: "SGD", options: { lr: 0.05, momentum: "(t - 1)/16" } },
    { optimizer: "SGD", options: { lr: 0.05 }, changes, device: { device: "cpu" } },
    { optimizer: "SGD", options: { lr: 0.05, momentum: "(4.5 - t)/16" } },
  ];
  for (const problem of PROBLEMS) {
    const report = await race(engine, { version: 1, problem, runs }, 12);
    const [found, expected] = report.runs.map(({ params }) => Object.values(params).flatMap(({ data }) => [...data]));
    expectClose(found, expected, PARAMETER, problem.kind);
    expect(report.runs[2].divergence).toMatchObject({ step: 5, cause: "bad_option", quantity: "momentum" });
  }
});
