// Users' rules: against PyTorch, and on every back end against the others.

import { race, surfaceScene, train } from "../support/drive.js";
import { expect, test } from "../support/engine.js";
import { EXACT, expectClose, fixture, PARAMETER, randomFloats, seeded } from "../support/numbers.js";
import { randomRule } from "../support/random-rules.js";

const F64 = (value) => 1e-9 * Math.max(1, Math.abs(value));
/** State here is a sum of terms near 1, which may cancel. */
const F32_STATE = (value) => 1e-4 * Math.max(1, Math.abs(value));
const { params, grads, cases } = fixture("language");
const only = (tensors, { expected }) =>
  Object.fromEntries(Object.keys(expected.params).map((name) => [name, tensors[name]]));
const CASES = [
  ...fixture("rules").cases,
  ...cases.map((each) => ({ ...each, params: only(params, each), grads: grads.map((step) => only(step, each)) })),
];

/** `expected` has each tensor's values, and each attribute of its state with a shape. */
function expectSame(found, expected, [ofParameters, ofState], label) {
  for (const [name, values] of Object.entries(expected.params)) {
    expectClose(found.params[name].data, values.data ?? values, ofParameters, `${label}: ${name}`);
    for (const [key, { data, shape }] of Object.entries(expected.state[name] ?? {})) {
      expect.soft(found.state[name][key]?.shape, `${label}: ${name}.${key}`).toEqual(shape);
      expectClose(found.state[name][key]?.data, data, ofState, `${label}: ${name}.${key}`);
    }
  }
}

test("rules give PyTorch's results in f64", { tag: "@cpu" }, async ({ createEngine }) => {
  const engine = await createEngine({ device: "cpu", dtype: "f64" });
  for (const { id, source, options, params, grads, expected } of CASES) {
    expectSame(await train(engine, { source, options, params }, grads), expected, [F64, F64], id);
  }
});

for (const fused of [true, false]) {
  test(`rules give PyTorch's results in f32, ${fused ? "fused" : "unfused"}`, async ({ createEngine, device }) => {
    const engine = await createEngine({ device, fused });
    for (const { id, source, options, params, grads, expected } of CASES) {
      expectSame(await train(engine, { source, options, params }, grads), expected, [PARAMETER, F32_STATE], id);
    }
  });
}

const FIRST = Number(process.env.SEED ?? 0);
const numbers = (count) => Array.from({ length: Number(process.env.CASES ?? count) }, (_, at) => FIRST + at);
const SHAPES = [[3, 5], [7], [2, 3, 2], [9, 4], [2, 2], [33, 18]];

test("random rules give the same on every back end", async ({ createEngine, device }) => {
  const settings = [{ device: "cpu", dtype: "f64" }, { device }, { device, fused: false }];
  const engines = await Promise.all(settings.map((each) => createEngine(each)));
  for (const number of numbers(device === "cpu" ? 36 : 12)) {
    const [shape, random] = [SHAPES[number % SHAPES.length], seeded(number)];
    const tensor = () => ({
      data: randomFloats(
        random,
        shape.reduce((a, b) => a * b),
      ),
      shape,
    });
    const pair = () => ({ a: tensor(), b: tensor() });
    const [config, gradients] = [
      { source: randomRule(number, shape), params: pair() },
      Array.from({ length: 6 }, pair),
    ];
    const [interpreted, fused, unfused] = await Promise.all(engines.map((each) => train(each, config, gradients)));
    expectSame(fused, interpreted, [PARAMETER, F32_STATE], `rule ${number}`);
    expectSame(unfused, fused, device === "cpu" ? [EXACT, EXACT] : [PARAMETER, F32_STATE], `rule ${number}, unfused`);
  }
});

test("random rules walk a surface as they step a tensor", async ({ engine, createEngine, device }) => {
  const interpreter = await createEngine({ device: "cpu", dtype: "f64" });
  // On a plane the gradient is the same everywhere.
  const [plane, gradients] = [{ formula: "0.75x - y/2", start: [1, -2] }, Array(6).fill({ xy: [0.75, -0.5] })];
  for (const number of numbers(device === "cpu" ? 40 : 8)) {
    const source = randomRule(number, [2]);
    const [run] = (await race(engine, surfaceScene(plane, [{ source }]), gradients.length)).runs;
    const expected = await train(interpreter, { source, params: { xy: plane.start } }, gradients);
    expectSame(run, expected, [PARAMETER, F32_STATE], `rule ${number}`);
  }
});
