// Long use, under which nothing may pile up.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { encodeLink } from "../../www/engine/link.ts";
import { host, tag } from "../page/host.js";
import { beforeEachWorker, probe } from "../support/probe.js";
import { axis } from "../support/sweep.js";
import { expect, test } from "../support/test.js";
import { readGauges } from "./gauges.js";

const STEPS = 1_000_000;
const ELEMENTS = Number(process.env.SOAK_ELEMENTS ?? 500);
const READINGS = 5;

const runs = [{ optimizer: "Adam", options: { lr: 0.01 } }];
const network = (name, model) => ({ kind: "network", data: { name }, batch_size: 8, model });
const surface = { kind: "surface", name: "rosenbrock", noise: {} };
const scene = (problem, device, rest) => ({ version: 1, problem, runs, device: { device }, ...rest });

/** Pools and caches fill at first, so `slack` is what a gauge may gain after the middle reading. */
async function expectFlat(page, work, slack) {
  const readings = [];
  for (let part = 0; part < READINGS; part++) {
    await work(part);
    readings.push(await readGauges(page));
    console.log(JSON.stringify(readings.at(-1)));
  }
  for (const [gauge, middle] of Object.entries(readings[READINGS >> 1]))
    expect.soft(readings.at(-1)[gauge], gauge).toBeLessThanOrEqual(middle + (slack[gauge] ?? 0));
}

/** Compiled code counts towards the heap, and the GPU's spare buffers are of whatever sizes were used last. */
const SLACK = { heapKB: 1024, gpuKB: 512 };
/** History grows with the logarithm of the steps, and the charts' axes differ by a few ticks. */
const HISTORY_SLACK = { ...SLACK, wasmKB: 512, nodes: 200 };

test.beforeEach(({ page }) => beforeEachWorker(page, probe));

for (const [name, problem, device, steps] of [
  ["a surface on the CPU", surface, "cpu", STEPS],
  ["a surface on WebGPU", surface, "webgpu", STEPS],
  ["a network on the CPU", network("moons", { hidden: [8] }), "cpu", STEPS],
  // A software adapter would take hours over a million.
  ["a network on WebGPU", network("moons", { hidden: [8] }), "webgpu", STEPS / 1000],
]) {
  test(`${steps} steps of ${name}`, async ({ page, server }) => {
    const element = await host({ page, server }, tag(scene(problem, device, { steps })));
    const frames = 10;
    const goOn = () =>
      element.evaluate(
        async (it, [frames, stride]) => {
          for (let frame = 0; frame < frames; frame++) await it.step(stride);
        },
        [frames, steps / READINGS / frames],
      );
    await expectFlat(page, goOn, HISTORY_SLACK);
    const report = await element.evaluate((it) => it.report());
    expect(report).toMatchObject({ step: steps, runs: [{ status: "running", device }] });
  });
}

/** About the smallest whose runs are spread over Workers. */
const characterModel = {
  ...network("shakespeare", { kind: "transformer", hidden_size: 32, num_hidden_layers: 1 }),
  context: 16,
};

/** The attributes of each, and what a reader does with it. */
const FIGURES = [
  { scene: scene(surface, "cpu") },
  { scene: scene(surface, "webgpu"), panels: "surface loss" },
  { scene: scene(network("iris", { hidden: [8] }), "cpu") },
  { scene: scene(network("iris", { hidden: [8] }), "webgpu"), panels: "loss moments" },
  { scene: scene(network("moons", { kind: "moe", experts: 4, top_k: 2, hidden: [4] }), "cpu") },
  { scene: scene(network("modular_addition", { kind: "transformer", hidden_size: 8, num_hidden_layers: 1 }), "cpu") },
  { scene: { version: 1, problem: { kind: "routing", expert_idx: [[0], [2], [1]] } } },
  { scene: scene(surface, "cpu", { sweep: { x: axis("lr", 0.01, 1, 16), y: axis("betas[0]", 0, 0.9, 16) } }) },
  { scene: scene(surface, "cpu"), panels: "device" },
  { scene: scene(surface, "cpu"), controls: "runs[0].options.lr", playground: "/" },
  { lesson: "momentum" },
  { scene: scene(characterModel, "cpu", { seeds: 2 }), use: "spread" },
  { lesson: "derivative/2", use: "lookUp" },
  { lesson: "build" },
  { lesson: "grade", use: "grade" },
];

/** Runs in the page. Some figures go at rest, some while they play, and some before they have loaded. */
async function addAndRemove([figures, count]) {
  const found = async ({ shadowRoot }, selector) => {
    while (!shadowRoot.querySelector(selector)) await new Promise(requestAnimationFrame);
    return shadowRoot.querySelector(selector);
  };
  const uses = {
    async spread(element) {
      for (const before = globalThis.loans; globalThis.loans === before; ) await element.step(20);
    },
    async lookUp(element) {
      await found(element, ".guide math");
      (await found(element, ".guide [data-term]")).click();
      await found(element, "[role=tooltip]");
    },
    async grade(element) {
      (await found(element, ".grading .primary")).click();
      await found(element, ".grades .good");
    },
  };
  for (let made = 0; made < count; made++) {
    const element = document.createElement("optiscope-playground");
    const { use, ...attributes } = figures[made % figures.length];
    for (const [name, value] of Object.entries(attributes))
      element.setAttribute(name, name === "scene" ? JSON.stringify(value) : value);
    document.body.append(element);
    const when = Math.floor(made / figures.length) % 3;
    if (when === 2) await Promise.race([element.ready, new Promise((resume) => setTimeout(resume, 5))]);
    else await element.step(5).then(() => uses[use]?.(element));
    if (when === 1) await element.play();
    element.remove();
  }
}

/** Runs in the page. It counts the times that runs are lent to a helper, for which any machine then has a core. */
function countLoans() {
  Object.defineProperty(navigator, "hardwareConcurrency", { value: 2 });
  globalThis.loans = 0;
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (message, ...rest) {
    if (message.args?.[0]?.kind === "train") globalThis.loans++;
    postMessage.call(this, message, ...rest);
  };
}

/** The browser keeps the teacher's file and the link for every later grading page. */
async function handInHomework(page) {
  const file = new URL("../../www/data/lesson-momentum.json", import.meta.url);
  const { steps } = JSON.parse(readFileSync(file));
  const step = steps.findIndex(({ challenge }) => challenge);
  const answer = await encodeLink(steps[step].challenge.solution);
  await page.getByLabel("Your lesson file").setInputFiles(fileURLToPath(file));
  await expect(page.locator(".file-title")).toBeVisible();
  await page.getByLabel("The class's links").fill(`${page.url()}#lesson/momentum/${step + 1}/${answer}`);
}

test(`${ELEMENTS} elements are added and removed`, async ({ page, server }) => {
  await page.addInitScript(countLoans);
  const grading = await host({ page, server }, '<optiscope-playground lesson="grade"></optiscope-playground>');
  await handInHomework(page);
  await grading.evaluate((it) => it.remove());
  await expectFlat(page, () => page.evaluate(addAndRemove, [FIGURES, ELEMENTS / READINGS]), SLACK);
  // Only the figures' own Worker outlasts them.
  await expect.poll(() => page.workers().length, { timeout: 60_000 }).toBe(1);
});
