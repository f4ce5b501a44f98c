// Workers that die, and wasm that traps.

import { smallNetwork } from "../support/device.js";
import { beforeEachWorker, probe } from "../support/probe.js";
import { axis } from "../support/sweep.js";
import { host, tag } from "./host.js";
import { bowl, expect, test } from "./site.js";

test.skip(({ webgpu }) => webgpu, "A lost GPU has tests of its own.");

const SCENE = { version: 1, problem: bowl, runs: [{ optimizer: "SGD", options: { lr: 0.1 } }] };
const ONE_SLIDER = 'panels="loss" controls="runs[0].options.lr"';

const reportAfter = (element, steps) => element.evaluate((it, steps) => it.step(steps).then(() => it.report()), steps);
const xAfter = async (element, steps) => (await reportAfter(element, steps)).runs[0].params.xy.data[0];

/** From then on the page's clock can be run ahead, and `globalThis.started` lists its Workers. */
async function takeControl(page) {
  await page.clock.install();
  await page.addInitScript(() => {
    globalThis.started = [];
    globalThis.Worker = class extends Worker {
      constructor(...args) {
        super(...args);
        globalThis.started.push(this);
      }
    };
  });
}

/** Runs the clock ahead until another Worker is started. */
async function outwait(page) {
  const count = () => page.evaluate(() => globalThis.started.length);
  for (const before = await count(); (await count()) === before; ) await page.clock.runFor(10_000);
}

test("a Worker that throws, traps, closes or is terminated is replaced, and the reader told", async ({
  page,
  server,
}) => {
  await takeControl(page);
  await beforeEachWorker(page, probe);
  const element = await host({ page, server }, tag(SCENE, ONE_SLIDER));
  await element.getByRole("textbox", { name: "lr" }).fill("0.25");
  await xAfter(element, 0);
  const deaths = [
    [/out of memory/, (worker) => worker.evaluate(() => reportError(new Error("out of memory")))],
    [/RuntimeError/, (worker) => worker.evaluate(() => globalThis.spoilMemory())],
    [/no answer/, (worker) => worker.evaluate(() => void setTimeout(close))],
    [/no answer/, () => page.evaluate(() => globalThis.started.at(-1).terminate())],
  ];
  for (const [index, [reason, kill]] of deaths.entries()) {
    const [worker] = page.workers();
    const [silent, closed] = [reason.test("no answer"), worker.waitForEvent("close")];
    await kill(worker).catch(() => {});
    if (silent) await closed;
    const x = xAfter(element, 5);
    if (silent) await outwait(page);
    // At the rate that the reader typed, each step multiplies x by 0.95.
    expect(await x).toBeCloseTo(-5 * 0.95 ** (5 * index + 5), 5);
    await closed;
    await expect(element.getByRole("status")).toHaveText(reason);
    await element.getByRole("button", { name: "Dismiss" }).press("Enter");
    await expect(element.locator(".notice")).toHaveCount(0);
  }
});

test("a Worker that is slow, but answers, is left to finish", async ({ page, server }) => {
  await page.clock.install();
  const element = await host({ page, server }, tag(SCENE, ONE_SLIDER));
  await xAfter(element, 0);
  const [worker] = page.workers();
  await worker.evaluate(() => {
    const send = postMessage;
    const held = new Promise((release) => Object.assign(globalThis, { release, pings: 0 }));
    globalThis.postMessage = (reply) =>
      reply.result ? held.then(() => send(reply)) : send(reply, void globalThis.pings++);
  });
  const x = xAfter(element, 5);
  while ((await worker.evaluate(() => globalThis.pings)) < 25) await page.clock.runFor(3000);
  await worker.evaluate(() => globalThis.release());
  expect(await x).toBeCloseTo(-5 * 0.98 ** 5, 5);
  expect(page.workers()).toEqual([worker]);
  await expect(element.locator(".notice")).toHaveCount(0);
});

test("a network comes back from a trap with the same bits, its data fetched again", async ({ page, server }) => {
  await beforeEachWorker(page, probe);
  const element = await host({ page, server }, tag(smallNetwork(), 'panels="loss"'));
  const before = await reportAfter(element, 40);
  await page
    .workers()
    .at(-1)
    .evaluate(() => globalThis.spoilMemory());
  expect(await reportAfter(element, 0)).toEqual(before);
  await expect(element.getByRole("status")).toContainText("Your scene is intact");
});

test("a figure that fails every time stops and says so, spares the others, and can go on", async ({ page, server }) => {
  await beforeEachWorker(page, () =>
    addEventListener("message", (event) => {
      const { id, args } = event.data;
      if (!(args?.[0]?.step > 10 && args[0].step < 100)) return;
      event.stopImmediatePropagation();
      postMessage({
        id,
        fault: { kind: "InternalError", code: "trapped", path: "", args: [["reason", "unreachable"]] },
      });
    }),
  );
  const element = await host({ page, server }, tag(SCENE, ONE_SLIDER) + tag(smallNetwork(), 'panels="loss"'));
  const other = page.locator("optiscope-playground").last();
  await Promise.all([xAfter(element, 10), reportAfter(other, 0)]);
  const [{ step }] = await Promise.all([reportAfter(other, 8000), element.evaluate((it) => it.play())]);
  expect(step).toBe(8000);
  await expect(other.getByRole("alert")).toHaveCount(0);
  await expect(element.getByRole("alert")).toContainText("keeps stopping: unreachable");
  await expect(element.getByRole("button", { name: "Play" })).toBeVisible();
  expect(await xAfter(element, 100)).toBeCloseTo(-5 * 0.98 ** 110, 5);
  await expect(element.getByRole("alert")).toHaveCount(0);
});

test("a trap that comes back far into a replay is given up on", async ({ page, server }) => {
  await beforeEachWorker(page, () => {
    const [send, fault] = [postMessage, { kind: "InternalError", code: "trapped", path: "", args: [] }];
    let frames = 0;
    // Each Worker gets part of the way first.
    globalThis.postMessage = (reply) => send(reply.result?.step > 0 && ++frames > 2 ? { id: reply.id, fault } : reply);
  });
  const element = await host({ page, server }, tag(smallNetwork(), 'panels="loss"'));
  await element.evaluate((it) => it.step(1e7));
  await expect(element.getByRole("alert")).toContainText("keeps stopping");
});

test("a sweep outlives Workers of its pool that throw or close in mid-tile", async ({ page, server }) => {
  await takeControl(page);
  const sweep = { x: axis("lr", 0.01, 1.2, 70), y: axis("momentum", 0, 0.9, 45) };
  const element = await host({ page, server }, tag({ ...SCENE, steps: 120, sweep }, 'panels="sweep"'));
  const done = element.locator(".sweep-status [role=status]");
  const picture = () => element.locator(".sweep-plot canvas").evaluate((canvas) => canvas.toDataURL());
  const sweepFor = async (steps, meanwhile) => {
    await element.evaluate(
      (it, steps) => it.ready.then(() => Object.assign(it, { scene: { ...it.scene, steps } })),
      steps,
    );
    await meanwhile;
    await expect(done).toContainText(`of ${steps} steps`);
    return picture();
  };
  const healthy = await sweepFor(120);
  for (const reason of ["out of memory", "no answer"]) {
    expect(await sweepFor(20)).not.toEqual(healthy);
    const victim = page.workers().at(-1);
    await victim.evaluate((reason) => {
      const die = () => (reason === "no answer" ? close() : reportError(new Error(reason)));
      const send = postMessage;
      // At its first tile, since the other Worker may take all the rest.
      globalThis.postMessage = (reply) => (reply.result?.loss ? die() : send(reply));
    }, reason);
    const replaced = victim.waitForEvent("close").then(() => reason === "no answer" && outwait(page));
    expect(await sweepFor(120, replaced)).toEqual(healthy);
    await expect(element.locator(".notice")).toContainText(reason);
  }
});

test("after a trap an engine refuses every call, and a new one starts afresh", async ({ page, server }) => {
  await page.addInitScript(probe);
  await page.goto(`${server.origin}/blank.html`);
  const [kinds, x] = await page.evaluate(async (scene) => {
    const { createEngine } = await import("/dist/index.js");
    const engine = await createEngine();
    const spoiled = await engine.experiment(scene);
    globalThis.spoilMemory();
    const kinds = [
      await spoiled.advance(5).catch(({ kind }) => kind),
      await engine.catalog().catch(({ kind }) => kind),
    ];
    await engine.dispose();
    const experiment = await (await createEngine()).experiment(scene);
    await experiment.advance(5);
    return [kinds, (await experiment.report()).runs[0].params.xy.data[0]];
  }, SCENE);
  expect(kinds).toEqual(["InternalError", "InternalError"]);
  expect(x).toBeCloseTo(-5 * 0.98 ** 5, 5);
});
