// WebGPU against the CPU, on scenes drawn from the catalog. docs/fuzzing.md says how to try more.

import { weightsOf } from "../support/device.js";
import { race, surfaceScene } from "../support/drive.js";
import { expect, test } from "../support/engine.js";
import { expectClose, PARAMETER } from "../support/numbers.js";
import { randomScene, sceneNumbers } from "../support/random-scenes.js";

const STEPS = 5;

/**
 * Without the settings that round coarsely, which would turn a difference in the last bit into one in the
 * tenth, and without FFT, which WebGPU lacks. Timing and tuning would only slow the test.
 */
function inPlainFloats(scene) {
  const plain = ({ device = {}, ...rest }) => {
    const isKept = ([key, value]) => !/dtype|allow|aoe/.test(key) && !/fft|performance/.test(value);
    return { ...rest, device: Object.fromEntries(Object.entries(device).filter(isKept)) };
  };
  return { ...plain(scene), runs: scene.runs?.slice(0, 1).map(plain) };
}

const numbersOf = ({ runs, routing }) =>
  routing ? Object.values(routing.outputs).flatMap((tensor) => [...(tensor?.data ?? [])]) : weightsOf(runs[0]);

test("the GPU agrees with the CPU wherever f32 agrees with f64", async ({ createEngine, webgpu }) => {
  test.skip(!webgpu, "It needs an adapter.");
  const numbers = sceneNumbers(8);
  test.setTimeout(120_000 + 10_000 * numbers.length);
  const engines = [{ device: "cpu", dtype: "f64" }, { device: "cpu" }, { device: "webgpu" }];
  const [exact, cpu, gpu] = await Promise.all(engines.map((settings) => createEngine(settings)));
  const catalog = await cpu.catalog();
  let compared = 0;
  for (const number of numbers) {
    const scene = inPlainFloats(randomScene(catalog, number));
    // This Adan asks whether a gradient sums to exactly 0. A softmax's does, but for rounding.
    const [{ optimizer, dialect } = {}] = scene.runs ?? [];
    if (optimizer === "Adan" && dialect === "mindspore" && scene.problem.kind === "network") continue;
    const [precise, expected, found] = await Promise.all([exact, cpu, gpu].map((it) => race(it, scene, STEPS)));
    const label = `SEED=${number} CASES=1`;
    expect.soft(found.device_lost, label).toBeUndefined();
    // Where rounding alone moves the result by a hundredth of the tolerance, the scene decides nothing.
    const [wide, narrow] = [precise, expected].map(numbersOf);
    const isSteady = narrow.every((value, at) => Math.abs(value - wide[at]) <= PARAMETER(value) / 10);
    if (!isSteady) continue;
    compared++;
    expectClose(numbersOf(found), narrow, (value) => 10 * PARAMETER(value), label);
    expect.soft(found.runs[0]?.diverged_at, label).toBe(expected.runs[0]?.diverged_at);
  }
  expect(compared).toBeGreaterThan(numbers.length / 2);
});

test("an update with more buffers than a shader may bind stays on the GPU", async ({ createEngine, webgpu }) => {
  test.skip(!webgpu, "It needs an adapter.");
  const problem = {
    name: "beale",
    noise: {},
    bounds: [
      [0.9, 1.2],
      [-1, 1],
    ],
    start: [1, 0.5],
  };
  const run = { optimizer: "Adan", options: { lr: 0.1 }, ema: { tau: 0.5 } };
  // Loss scaling takes a surface's steps one at a time, with each buffer bound.
  const scene = surfaceScene(problem, [run], { device: { loss_scaling: "static" } });
  const on = async (device) => (await race(await createEngine({ device }), scene, STEPS)).runs[0];
  const [expected, found] = [await on("cpu"), await on("webgpu")];
  expect(found.device).toBe("webgpu");
  const values = ({ params, state }) => [...params.xy.data, ...state.xy.ema.data];
  expectClose(values(found), values(expected), PARAMETER);
});
