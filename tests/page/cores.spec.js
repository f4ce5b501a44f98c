// A network's runs and seeds on several Workers, and the preview of a rewind.

import { deepStrictEqual } from "node:assert";
import { createEngine } from "../../dist/index.js";
import { exactly } from "../support/bits.js";
import { axis } from "../support/sweep.js";
import { host, tag } from "./host.js";
import { expect, test } from "./site.js";

const adam = (lr) => ({ optimizer: "Adam", options: { lr } });
/** About the smallest that is spread. */
const problem = { kind: "network", data: { name: "digits" }, batch_size: 256, model: { hidden: [56] } };
const SCENE = { version: 1, problem, runs: [adam(0.01), adam(0.003)], seeds: 2, device: { device: "cpu" } };

/** Runs in the page. It counts the runs that helpers train, and the most memory that all Workers have reserved. */
function watchWorkers(device) {
  for (const [name, value] of Object.entries(device)) Object.defineProperty(navigator, name, { value });
  const reserved = new Map();
  Object.assign(globalThis, { trained: new Map(), mostReserved: 0 });
  globalThis.Worker = class extends Worker {
    constructor(...args) {
      super(...args);
      globalThis.figures ??= this;
      this.addEventListener("message", ({ data }) => {
        if ("reserved" in data) reserved.set(this, data.reserved ?? 0);
        const total = [...reserved.values()].reduce((sum, share) => sum + share, 0);
        globalThis.mostReserved = Math.max(globalThis.mostReserved, total);
        if (data.result?.[0]?.length > 1000) globalThis.trained.set(this, 1 + (globalThis.trained.get(this) ?? 0));
      });
    }

    terminate() {
      reserved.delete(this);
      super.terminate();
    }
  };
}

/** Trains until so many Workers have helped since this call, as nothing waits for one to start. */
const trainUntilHelped = (element, helpers) =>
  element.evaluate(async (it, helpers) => {
    globalThis.trained.clear();
    while (globalThis.trained.size < helpers) await it.step(25);
  }, helpers);

/** Against one thread in Node, which takes its steps in other slices. */
async function expectSameBits(element) {
  const [scene, found] = await element.evaluate(async (it) => [it.scene, await it.report()]);
  const experiment = await (await createEngine()).experiment(scene);
  await experiment.advance(found.step);
  deepStrictEqual(exactly(found), exactly(await experiment.report()));
}

test("runs on four Workers keep their bits through an edit, a rewind and a Worker's death @cpu", async ({
  page,
  server,
}) => {
  await page.addInitScript(watchWorkers, { hardwareConcurrency: 32 });
  const element = await host({ page, server }, tag(SCENE, 'panels="loss" controls="runs[1].options.lr"'));
  await trainUntilHelped(element, 3);
  expect(page.workers()).toHaveLength(4);

  await element.evaluate((it) => it.play());
  await element.getByRole("textbox", { name: "lr" }).fill("0.02");
  await element.evaluate((it) => it.step(-20));
  await trainUntilHelped(element, 3);

  for (const victim of page.workers().slice(1))
    await victim.evaluate(() => {
      const send = postMessage;
      globalThis.postMessage = (reply) => (reply.result?.[0] ? reportError(new Error("out of memory")) : send(reply));
    });
  await trainUntilHelped(element, 1);
  await expect(element.getByRole("status")).toContainText("out of memory");
  await expectSameBits(element);
});

test("on two cores there is one helper, and a rewind shows its checkpoint first @cpu", async ({ page, server }) => {
  await page.addInitScript(watchWorkers, { hardwareConcurrency: 2 });
  // This state is over 1 MB, so its checkpoints are 128 steps apart.
  const wide = { ...problem, batch_size: 16, model: { hidden: [290, 290] } };
  const element = await host({ page, server }, tag({ ...SCENE, problem: wide, seeds: undefined }, 'panels="loss"'));
  await element.evaluate((it) => it.step(256));
  await trainUntilHelped(element, 1);
  expect(page.workers()).toHaveLength(2);

  // The frames after the first are held back, so that it stays on screen.
  await page.workers()[0].evaluate(() => {
    const [send, held] = [postMessage, new Promise((release) => Object.assign(globalThis, { release }))];
    let frames = 0;
    globalThis.postMessage = (reply) =>
      reply.result?.training && frames++ ? held.then(() => send(reply)) : send(reply);
  });
  const reached = element.evaluate((it) =>
    it.step(250 - it.currentStep).then(() => it.report().then(({ step }) => step)),
  );
  await expect(element.getByRole("progressbar")).toContainText(
    "Showing the checkpoint at step 128, then catching up to step 250",
  );
  await expect(element.getByLabel("Go to step")).toHaveValue("128");
  await page.workers()[0].evaluate(() => globalThis.release());
  expect(await reached).toBe(250);
  await expect(element.getByRole("progressbar")).toHaveCount(0);
  await expectSameBits(element);
});

test("a lesson's readings are spread too @cpu", async ({ page, server }) => {
  await page.addInitScript(watchWorkers, { hardwareConcurrency: 2 });
  const element = await host({ page, server }, tag(SCENE, 'panels="loss"'));
  const [steps, values] = await element.evaluate(async (it, scene) => {
    await it.step(0);
    const readings = { last: { read: "seeds[1].metrics.test_loss", run: 1 } };
    // Nothing waits for a helper to start, so it takes a longer lesson until one has.
    for (let steps = 60; ; steps *= 2) {
      globalThis.figures.postMessage({ id: "lesson", method: "takeReadings", args: [{ ...scene, steps }, readings] });
      const values = await new Promise((resolve) =>
        globalThis.figures.addEventListener("message", ({ data }) => data.id === "lesson" && resolve(data.result)),
      );
      if (globalThis.trained.size) return [steps, values];
    }
  }, SCENE);
  const experiment = await (await createEngine()).experiment(SCENE);
  await experiment.advance(steps);
  expect(values).toEqual([["last", (await experiment.report()).runs[1].seeds[1].metrics.test_loss]]);
});

test("the pool has only the memory that the figures leave @cpu", async ({ page, server }) => {
  // The budget is 64 MiB. The figure takes most of it, and the sweep alone would fit.
  await page.addInitScript(watchWorkers, { hardwareConcurrency: 4, deviceMemory: 0.25 });
  const large = { ...problem, batch_size: 4, model: { hidden: [1000, 1000] } };
  const scene = {
    version: 1,
    steps: 4,
    problem: large,
    runs: [adam(0.01), adam(0.02), adam(0.03)],
    device: SCENE.device,
  };
  const element = await host(
    { page, server },
    tag({ ...scene, sweep: { x: axis("lr", 0.01, 0.1, 2) } }, 'panels="sweep loss"'),
  );
  await element.evaluate((it) => it.step(4));
  await expect(element.getByRole("alert")).toContainText("past the limit");
  const mostReserved = await page.evaluate(() => globalThis.mostReserved);
  expect(mostReserved).toBeGreaterThan(0.75);
  expect(mostReserved).toBeLessThanOrEqual(1);
});
