// WebGPU against the CPU, on scenes drawn from the catalog. docs/fuzzing.md says how to try more.

import { weightsOf } from "../support/device.js";
import { race } from "../support/drive.js";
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
    const [precise, expected, found] = await Promise.all([exact, cpu, gpu].map((it) => race(it, scene, STEPS)));
    // Where rounding alone moves the result by a hundredth of the tolerance, the scene decides nothing.
    const [wide, narrow] = [precise, expected].map(numbersOf);
    const isSteady = narrow.every((value, at) => Math.abs(value - wide[at]) <= PARAMETER(value) / 10);
    if (!isSteady) continue;
    compared++;
    const label = `SEED=${number} CASES=1`;
    expectClose(numbersOf(found), narrow, (value) => 10 * PARAMETER(value), label);
    expect.soft(found.runs[0]?.diverged_at, label).toBe(expected.runs[0]?.diverged_at);
  }
  expect(compared).toBeGreaterThan(numbers.length / 2);
});
