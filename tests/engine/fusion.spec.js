// One kernel for a rule, or one for each of its operators.

import { everyRecipe, race, standsAlone, surfaceScene, train } from "../support/drive.js";
import { expect, test } from "../support/engine.js";
import { EXACT, expectClose, PARAMETER, randomFloats, relative, seeded } from "../support/numbers.js";

test("AdamWeightDecay gives MindSpore's worked example, fused and unfused", async ({ createEngine, device }) => {
  const state = { w: { adam_m: [5, 6, 7, 8], adam_v: [3, 1, 7, 4] } };
  const byDecay = [
    [0.9, [0.9963869, 1.9925227, 2.99488, 3.9925601]],
    [0, [0.9972869, 1.9943227, 2.99758, 3.99616]],
  ];
  // Two steps of f32's grid.
  const close = relative(2.4e-7);
  for (const fused of [true, false]) {
    const engine = await createEngine({ device, fused });
    for (const [weight_decay, weights] of byDecay) {
      const options = { lr: 1e-3, betas: [0.9, 0.999], eps: 1e-8, weight_decay };
      const config = { optimizer: "AdamWeightDecay", options, params: { w: [1, 2, 3, 4] }, state };
      const found = await train(engine, config, [{ w: [2, 3, 1, 5] }]);
      expectClose(found.params.w.data, weights, close, `fused ${fused}, decay ${weight_decay}`);
      expectClose(found.state.w.adam_m.data, [4.7, 5.7, 6.3999996, 7.7], close);
      expectClose(found.state.w.adam_v.data, [3.001, 1.0079999, 6.994, 4.021], close);
    }
  }
});

test("every rule is the same unfused, with every transform around it", async ({ engine, createEngine, device }) => {
  const unfused = await createEngine({ device, fused: false });
  const random = seeded(3);
  const tensors = () => ({ w: { data: randomFloats(random, 15), shape: [3, 5] }, b: [[random()]] });
  const [params, ...gradients] = Array.from({ length: 4 }, tensors);
  const around = { clip: { value: 0.9, norm: 1 }, ema: { tau: 0.2 }, grad_centralization: true };
  // A GPU's compiler may join a product and a sum.
  const tolerance = device === "cpu" ? EXACT : PARAMETER;
  // Compiling is slow on a software adapter, so it takes each rule only with its switches on.
  const recipes = everyRecipe(await engine.catalog()).filter(standsAlone);
  for (const recipe of recipes.filter((_, at) => device === "cpu" || at % 2)) {
    const config = { ...recipe, ...around, params };
    const [found, expected] = await Promise.all([unfused, engine].map((each) => train(each, config, gradients)));
    for (const name of Object.keys(params)) {
      const held = { ...found.state[name], weights: found.params[name] };
      for (const [buffer, { data }] of Object.entries({ ...expected.state[name], weights: expected.params[name] })) {
        expectClose(held[buffer].data, data, tolerance, `${JSON.stringify(recipe)} ${name} ${buffer}`);
      }
    }
  }
});

test("unfused, every intermediate is stored at the dtype", async ({ engine }) => {
  // Fused, 1 − 0.999 · 1 keeps its thousandth. Unfused, the product is first rounded to 1.
  const runs = [true, false].map((fused) => ({
    optimizer: "SGD",
    options: { lr: 0.999 },
    device: { dtype: "bf16", fused },
  }));
  const report = await race(engine, surfaceScene({ formula: "x + y", start: [1, 1] }, runs), 1);
  expect(report.runs.map(({ params }) => params.xy.data[0])).toEqual([131 / 2 ** 17, 0]);
});
