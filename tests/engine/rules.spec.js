// What must hold for every rule. The catalog drives these, so registering a rule tests it.

import { everyRecipe, race, standsAlone, surfaceScene, train } from "../support/drive.js";
import { expect, test } from "../support/engine.js";
import { expectClose, PARAMETER, randomFloats, STATE, seeded } from "../support/numbers.js";

/** Lengths on either side of a lane, a workgroup and a CPU block. All are matrices, for Muon's sake. */
const AWKWARD = [1, 3, 5, 255, 1025, 4099].map((length) => [1, length]);
const SMALL = [[2, 3]];
/** Enough steps for RAdam to rectify, with two changes of sign. */
const PULLS = [1, 1.7, -0.4, 2.2, 1.1, -0.3, 1.9, 1.4];

/** Each weight's gradients are multiples of one value, so that no average cancels by chance. */
function problem(shapes) {
  const random = seeded(1);
  const tensors = (values) => Object.fromEntries(shapes.map((shape, i) => [`w${i}`, { data: values(i), shape }]));
  const draw = (i) => randomFloats(random, shapes[i][0] * shapes[i][1]);
  const slopes = shapes.map((_, i) => draw(i).map((value) => value / 2 + Math.sign(value)));
  const gradients = PULLS.map((pull) => tensors((i) => slopes[i].map((slope) => pull * slope)));
  return { params: tensors(draw), gradients };
}

/** The GPU is held to the CPU, and the CPU's SIMD to its f64. */
const peerOf = (device) => ({ device: "cpu", dtype: device === "cpu" ? "f64" : "f32" });

test("every rule agrees with its peer at awkward lengths", async ({ engine, createEngine, device }) => {
  const peer = await createEngine(peerOf(device));
  const { params, gradients } = problem(AWKWARD);
  for (const recipe of everyRecipe(await engine.catalog()).filter(standsAlone)) {
    // Their factors are the square of a length. modern.spec.js holds them to f64.
    if (["Shampoo", "SOAP"].includes(recipe.optimizer)) continue;
    const config = { ...recipe, params };
    const [found, expected] = await Promise.all([engine, peer].map((each) => train(each, config, gradients)));
    for (const name of Object.keys(params)) {
      const label = `${JSON.stringify(recipe)} ${name}`;
      expectClose(found.params[name].data, expected.params[name].data, PARAMETER, label);
      for (const [buffer, { data }] of Object.entries(expected.state[name])) {
        // These hold weights, which may lie near zero.
        const tolerance = ["ax", "z", "p0"].includes(buffer) ? PARAMETER : STATE;
        expectClose(found.state[name][buffer].data, data, tolerance, `${label} ${buffer}`);
      }
    }
  }
});

test("every rule resumes from what read() gave as if it had never stopped", async ({ engine }) => {
  const { params, gradients } = problem(SMALL);
  const losses = [5, 4, 4, 4, 4, 3, 3, 3];
  const around = {
    ema: { tau: 0.2, period: 2 },
    schedule: { schedule: "ReduceLROnPlateau", options: { patience: 1, factor: 0.5 } },
  };
  for (const recipe of everyRecipe(await engine.catalog()).filter(standsAlone)) {
    const config = { ...recipe, ...around, params };
    const unbroken = await train(engine, config, gradients, losses);
    const saved = await train(engine, config, gradients.slice(0, 3), losses);
    const resumed = await train(engine, { ...config, ...saved }, gradients.slice(3), losses.slice(3));
    expect(resumed, JSON.stringify(recipe)).toEqual(unbroken);
  }
});

test("every rule walks a surface as it steps a tensor", async ({ engine }) => {
  // On a plane the gradient is the same everywhere.
  const plane = { formula: "3x - y/2", start: [1, -2] };
  for (const recipe of everyRecipe(await engine.catalog()).filter(standsAlone)) {
    const shaped = (xy) => ({ xy: recipe.optimizer === "Muon" ? [xy] : xy });
    const gradients = Array(8).fill(shaped([3, -0.5]));
    const [run] = (await race(engine, surfaceScene(plane, [recipe]), gradients.length)).runs;
    const { params } = await train(engine, { ...recipe, params: shaped(plane.start) }, gradients);
    expect(run.params.xy.data[0]).not.toBe(plane.start[0]);
    expectClose(run.params.xy.data, params.xy.data, PARAMETER, JSON.stringify(recipe));
  }
});
