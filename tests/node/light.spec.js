// The light build replays recordings of the built-in rules, where the full one traces their text.
// Both Workers must give the same frames, to the bit.

import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";

const DIST = new URL("../../dist/", import.meta.url);
const WANTS = { lastStep: 12, run: 0, weight: 1, logLoss: true, tensor: 0, cell: 0 };

/** Serves a Worker's calls on this thread, one at a time. */
async function worker(script, wasm) {
  globalThis.self ??= globalThis;
  const port = {};
  (await import(new URL(script, DIST))).serve(port);
  port.onmessage({ data: await WebAssembly.compile(readFileSync(new URL(wasm, DIST))) });
  return (method, ...args) =>
    new Promise((resolve) => {
      port.postMessage = resolve;
      port.onmessage({ data: { id: 0, method, args } });
    });
}

const light = await worker("worker-light.js", "optiscope-light.wasm");
const full = await worker("worker.js", "optiscope.wasm");
const everything = (await (await createEngine()).catalog()).optimizers;
const FULL_ONLY = ["Adafactor", "LAMB", "Shampoo", "SOAP", "Sophia", "Prodigy", "AdEMAMix", "Newton"];
const optimizers = everything.filter(({ name }) => !FULL_ONLY.includes(name));
let revision = 0;

/** As text, which compares far faster than objects do, and shows every bit of a number but the sign of a zero. */
async function frameOf(call, run, step) {
  const scene = { version: 1, problem: { kind: "surface", name: "rosenbrock" }, runs: [run] };
  const { result, fault } = await call("frame", { figure: 0, revision: ++revision, scene, step }, WANTS);
  const { rounding: _, ...inspection } = result?.landscape.inspection ?? {};
  return fault ? fault.code : JSON.stringify([result.runs, result.landscape.paths, inspection]);
}

/** The values of an option that may change which lines of a rule run. */
function switchesOf({ name, kind, default: given, example, choices }) {
  if (name === "caution") return [false];
  if (kind === "flag") return [false, true];
  if (kind === "choice") return choices.filter((choice) => choice !== "spectral_unclamped");
  if (name === "lr") return [0.001];
  if (!given.length) return [undefined, example[0]];
  if (name === "weight_decay" || given[0] === 0) return [0, kind === "integer" ? 3 : 0.25];
  return [undefined];
}

const SURROUNDINGS = [
  {},
  {
    clip: { norm: 2 },
    ema: { tau: 0.5 },
    schedule: { schedule: "OneCycleLR", options: { max_lr: 0.01, total_steps: 20 } },
  },
];

for (const { name: optimizer, dialects } of optimizers) {
  test(`${optimizer} has the same paths, state and equations in the light build, with every switch`, async () => {
    for (const { dialect, options: rows } of dialects) {
      const each = rows.reduce(
        (all, row) => all.flatMap((options) => switchesOf(row).map((value) => ({ ...options, [row.name]: value }))),
        [{}],
      );
      let accepted = 0;
      for (const run of each.flatMap((options) => SURROUNDINGS.map((it) => ({ optimizer, dialect, options, ...it })))) {
        for (const step of [1, 8]) {
          const expected = await frameOf(full, run, step);
          expect(await frameOf(light, run, step), JSON.stringify(run)).toBe(expected);
          accepted += Number(expected.includes("conditions"));
        }
      }
      expect(accepted).toBeGreaterThanOrEqual(each.length);
    }
  });
}

test("the light build asks for the full one where it has no recording", async () => {
  for (const run of [
    { optimizer: "Muon", options: { ns_steps: 3 } },
    { optimizer: "Muon", options: { lr: "1/t" } },
    { optimizer: "Muon", schedule: { schedule: "cosine" } },
    { optimizer: "Muon", options: { adjust_lr_fn: "spectral_unclamped" } },
    { optimizer: "SGD", sam: {} },
    ...["AdamW", "Lion"].map((optimizer) => ({ optimizer, options: { caution: true } })),
    ...FULL_ONLY.map((optimizer) => ({ optimizer, options: { lr: 0.1 } })),
    { optimizer: "SGD", groups: [{ params: "xy", lr: 0.1 }] },
  ]) {
    expect(await frameOf(light, run, 1), JSON.stringify(run)).toBe("needs_full_build");
  }
});

test("the light build has lost its panics' messages, but not the checks behind them", async () => {
  const doomed = await worker("worker-light.js?doomed", "optiscope-light.wasm");
  const scene = { version: 1, problem: { kind: "surface", name: "rosenbrock" }, runs: [{ optimizer: "Adam" }] };
  const { fault } = await doomed("frame", { figure: 0, revision: 1, scene, step: 1 }, { ...WANTS, run: -1 });
  expect([fault.code, fault.args]).toEqual(["trapped", [["reason", "RuntimeError: unreachable"]]]);
  expect(readFileSync(new URL("optiscope-light.wasm", DIST)).includes("src/experiment/")).toBe(false);
});
