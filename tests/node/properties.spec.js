// What holds for every valid scene, tried on scenes drawn from the catalog. docs/fuzzing.md says how to try more.

import { deepStrictEqual } from "node:assert";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { Dice } from "../support/dice.js";
import { race } from "../support/drive.js";
import { randomScene, sceneNumbers } from "../support/random-scenes.js";

const EXTREME = 0.03;

function property(title, usualCases, check) {
  test(title, async () => {
    const numbers = sceneNumbers(usualCases);
    test.setTimeout(120_000 + 200 * numbers.length);
    const catalog = await (await createEngine()).catalog();
    for (const number of numbers) {
      const [engine, scene] = [await createEngine(), randomScene(catalog, number, EXTREME)];
      await check(engine, scene, new Dice(~number)).catch((error) => {
        expect.soft(error.message.slice(0, 1500), `SEED=${number} CASES=1 ${JSON.stringify(scene)}`).toBeUndefined();
      });
      await engine.dispose();
    }
  });
}

/** On a surface, now and then past the 1,024 steps that each have a snapshot. */
const stepsFor = ({ problem }, dice) =>
  problem.kind === "surface" && dice.chance(0.1) ? dice.whole(1025, 2500) : dice.whole(1, 70);

property("a scene runs, and whatever it reports of a live run is finite", 200, async (engine, scene) => {
  const { step, runs } = await race(engine, scene, 12);
  deepStrictEqual([step, runs.length], [12, scene.runs?.length ?? 0]);
  for (const { loss, params, state } of runs.filter(({ status }) => status === "running")) {
    const tensors = [params, ...Object.values(state)].flatMap(Object.values);
    const values = [loss, ...tensors.flatMap(({ data }) => [...data])];
    deepStrictEqual(
      values.filter((value) => !Number.isFinite(value)),
      [],
    );
  }
});

property(
  "the result does not depend on how steps are batched, or on reports between",
  64,
  async (engine, scene, dice) => {
    const [steps, experiment] = [stepsFor(scene, dice), await engine.experiment(scene)];
    for (let left = steps; left > 0; ) {
      const batch = dice.chance(0.4) ? 1 : dice.whole(0, left);
      await experiment.advance(batch);
      if (dice.chance(0.5)) await experiment.report();
      left -= batch;
    }
    deepStrictEqual(await experiment.report(), await race(engine, scene, steps));
  },
);

property("seeking gives what a new experiment gives", 64, async (engine, scene, dice) => {
  const [steps, experiment] = [stepsFor(scene, dice), await engine.experiment(scene)];
  await experiment.advance(steps);
  for (const step of [dice.whole(0, steps), dice.whole(0, steps), steps + 3]) {
    await experiment.seek(step);
    deepStrictEqual(await experiment.report(), await race(engine, scene, step));
  }
});

property("a run gives the same alone as beside another", 64, async (engine, scene) => {
  if (!scene.runs) return;
  const alone = await race(engine, { ...scene, runs: scene.runs.slice(-1) }, 9);
  const beside = await race(engine, { ...scene, runs: [{ optimizer: "Adam" }, ...scene.runs] }, 9);
  deepStrictEqual(beside.runs.at(-1), alone.runs[0]);
});

property("a link gives its scene back", 64, async (engine, scene) => {
  deepStrictEqual(await engine.fromLink(await engine.toLink(scene)), scene);
});
