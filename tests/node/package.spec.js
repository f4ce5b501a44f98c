// The engine in Node, with nothing to configure, and the memory that it takes.

import { spawnSync } from "node:child_process";
import { expect, test } from "@playwright/test";
import { race, refusal, surfaceScene, train } from "../support/drive.js";
import { isolated } from "../support/isolated.js";

test("the package computes in Node, and says that it has no WebGPU", async () => {
  const { createEngine } = await import("optiscope");
  const config = { optimizer: "Adam", options: { lr: 0.1 }, params: { w: [0] } };
  expect((await train(await createEngine(), config, [{ w: [1] }])).params.w.data[0]).toBeCloseTo(-0.1, 6);
  expect((await refusal(createEngine({ device: "webgpu" }))).kind).toBe("DeviceError");
});

test("an uncaught error prints its message, and not the package's source", () => {
  const program = 'await (await (await import("optiscope")).createEngine()).readTable("");';
  const { stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", program], { encoding: "utf8" });
  expect(stderr).toContain("There are no rows of data here");
  expect(stderr.length).toBeLessThan(2000);
});

test("a million steps of 8 runs fit in 64 MB, and any step can be reached", async () => {
  const { engine, megabytes } = await isolated();
  const runs = ["SGD", "Adam", "Adagrad", "RMSprop", "Adan", "NAdam", "Adamax", "Lion"].map((optimizer) => ({
    optimizer,
  }));
  // The bowl moves, so no run ever comes to rest.
  const scene = surfaceScene({ formula: "(x - t/1e4)^2 + 3(y + t/1e5)^2" }, runs);
  const experiment = await engine.experiment(scene);
  await experiment.advance(123_457);
  const passing = await experiment.report();
  await experiment.seek(1e6);
  const end = await experiment.report();
  expect(end.runs.map((run) => run.status)).toEqual(Array(8).fill("running"));
  expect(megabytes()).toBeLessThan(64);

  for (const expected of [passing, await race(engine, scene, 777), end]) {
    await experiment.seek(expected.step);
    expect(await experiment.report()).toEqual(expected);
  }
});

test("making and disposing things again and again leaks no memory", async () => {
  const { engine, megabytes } = await isolated();
  const w = new Float32Array(1e4);
  const cycles = async (count) => {
    for (let cycle = 0; cycle < count; cycle++) {
      await train(engine, { optimizer: "Adam", params: { w } }, [{ w }]);
      await race(engine, surfaceScene({ name: "ackley" }, [{ optimizer: "Adan" }]), 20);
      await refusal(engine.optimizer({ optimizer: "Adam", params: { w, v: [Number.NaN] } }));
    }
    return megabytes();
  };
  const warm = await cycles(20);
  expect(await cycles(1000)).toBe(warm);
});
