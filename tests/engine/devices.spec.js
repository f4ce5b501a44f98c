// Finding devices, choosing one, moving tensors to it and losing it.

import { keepDevices, relativeError, smallNetwork, weightsOf } from "../support/device.js";
import { refusal } from "../support/drive.js";
import { expect, test } from "../support/engine.js";

/**
 * Runs in the page. As in Firefox, the readbacks that are pending together take 100 ms. The clock counts nothing else,
 * so no result depends on the machine's speed. `globalThis.waits` counts them.
 */
function slowReadbacks() {
  globalThis.waits = 0;
  performance.now = () => 100 * globalThis.waits;
  const { mapAsync } = GPUBuffer.prototype;
  let pending = 0;
  GPUBuffer.prototype.mapAsync = async function (...args) {
    pending++;
    await mapAsync.apply(this, args);
    if (--pending === 0) globalThis.waits++;
  };
}

test("both devices are listed, and an absent one counts 0", async ({ createEngine, webgpu }) => {
  const engine = await createEngine({ device: "cpu" });
  const adapter = webgpu ? { software: true, architecture: "swiftshader" } : null;
  expect(await engine.devices()).toMatchObject([
    { target: "cpu", available: true, count: 1 },
    { target: "webgpu", available: webgpu, count: Number(webgpu), adapter },
  ]);
  if (webgpu) return;
  // The same refusal each time, not only the first.
  for (const _ of [1, 2]) {
    expect(await refusal(engine.moveTo([1], "webgpu"))).toMatchObject({ kind: "DeviceError", path: "to" });
  }
});

test.describe("with an adapter", () => {
  test.skip(({ webgpu }) => !webgpu, "This project's browser is started without one.");
  test.beforeEach(({ page, server }) => page.goto(`${server.origin}/blank.html`));

  test("auto times a hardware adapter once, and only for work that is large enough", async ({ page }) => {
    const dispatches = (hardware) =>
      page.evaluate(async (hardware) => {
        if (hardware) Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
        const engine = await (await import("/dist/index.js")).createEngine();
        const found = [];
        for (const side of [8, 320, 320]) {
          const [square, before] = [
            { data: new Float32Array(side * side), shape: [side, side] },
            await engine.counters(),
          ];
          await engine.matmul(square, square);
          // The product itself counts as one, on either device.
          found.push((await engine.counters()).dispatches - before.dispatches);
        }
        return found;
      }, hardware);
    expect(await dispatches(false)).toEqual([1, 1, 1]);
    await page.reload();
    const [small, first, second] = await dispatches(true);
    expect([small, first > 1, second]).toEqual([1, true, 1]);
  });

  test("a device opens in a browser that knows fewer limits, and has no adapter info", async ({ page }) => {
    const found = await page.evaluate(async () => {
      const { requestDevice } = GPUAdapter.prototype;
      GPUAdapter.prototype.requestDevice = async function (descriptor) {
        const unknown = Object.keys(descriptor?.requiredLimits ?? {}).find((name) =>
          /In(Vertex|Fragment)Stage$/.test(name),
        );
        if (unknown) throw new DOMException(`The limit "${unknown}" is not recognized.`, "OperationError");
        return requestDevice.call(this, descriptor);
      };
      delete GPUAdapter.prototype.info;
      GPUAdapter.prototype.isFallbackAdapter = true;
      const engine = await (await import("/dist/index.js")).createEngine({ device: "webgpu" });
      const { data } = await engine.matmul([[1, 2]], [[3], [4]]);
      return { ...(await engine.device()), product: data[0], leftOnHost: Object.getOwnPropertyNames(navigator.gpu) };
    });
    expect(found).toMatchObject({ target: "webgpu", adapter: { software: true }, product: 11, leftOnHost: [] });
  });

  for (const [host, method] of [
    ["GPU", "requestAdapter"],
    ["GPUAdapter", "requestDevice"],
  ]) {
    test(`a refusal by ${method} is reported in the browser's words, and not remembered`, async ({ page }) => {
      const [asked, moved, later] = await page.evaluate(
        async ([host, method]) => {
          const [{ prototype }, { createEngine }] = [globalThis[host], await import("/dist/index.js")];
          const original = prototype[method];
          prototype[method] = () => Promise.reject(new DOMException("The driver is blocked", "OperationError"));
          const words = ({ kind, message }) => ({ kind, message });
          const found = [await createEngine({ device: "webgpu" }).catch(words)];
          found.push(await (await createEngine()).moveTo([1], "webgpu").catch(words));
          prototype[method] = original;
          return [...found, await (await createEngine({ device: "webgpu" })).device()];
        },
        [host, method],
      );
      for (const error of [asked, moved])
        expect(error).toEqual({ kind: "DeviceError", message: expect.stringContaining("(The driver is blocked)") });
      expect(later.target).toBe("webgpu");
    });
  }

  test("a slow readback does not keep a network to the shortest flights", async ({ page }) => {
    await page.evaluate(slowReadbacks);
    const waits = await page.evaluate(
      async (scene) => {
        const experiment = await (await (await import("/dist/index.js")).createEngine()).experiment(scene);
        const before = globalThis.waits;
        await experiment.advance(256);
        return globalThis.waits - before;
      },
      smallNetwork({ device: "webgpu" }),
    );
    // Flights of 8 steps would take 32. Each of the 8 checkpoints ends a flight, and the first few are short.
    expect(waits).toBeGreaterThanOrEqual(8);
    expect(waits).toBeLessThanOrEqual(16);
  });

  test("auto places each run by the first timings that it is given, readbacks included", async ({ page }) => {
    const scene = smallNetwork();
    scene.problem.data = { name: "moons" };
    const [run] = scene.runs;
    const large = { ...run, problem: { model: { hidden: [600, 600] } } };
    scene.runs = [run, large, { ...large, device: { loss_scaling: "dynamic" } }];
    const choices = await page.evaluate(async (scene) => {
      Object.defineProperty(GPUAdapterInfo.prototype, "isFallbackAdapter", { value: false });
      const wasm = (await import("/www/generated/glue.js")).createGlue();
      await wasm.default({ module_or_path: "/dist/optiscope.wasm" });
      await wasm.openGpu();
      // In milliseconds: a multiplication on each device, a dispatch, a byte moved and a readback. The large model's
      // step then takes the CPU 35 ms, and the GPU about 1 ms and its share of 40.
      wasm.adoptTimings(Float64Array.of(1e-6, 1e-8, 0.02, 0, 40));
      wasm.adoptTimings(Float64Array.of(0, 1, 1, 1, 1));
      return new wasm.EngineHandle().scene(scene).start().devices();
    }, scene);
    expect(choices.map(({ target, choice }) => `${target} ${choice}`)).toEqual([
      "cpu small_problem",
      "webgpu large_problem",
      "cpu slow_readback",
    ]);
  });

  test("a tensor moves to the GPU and back, awaited or not, and its bytes are counted", async ({ page }) => {
    const found = await page.evaluate(async () => {
      const { createEngine } = await import("/dist/index.js");
      const [engine, onCpu] = [await createEngine({ device: "webgpu" }), await createEngine({ device: "cpu" })];
      const moved = [];
      const counted = async (call) => {
        const before = await engine.counters();
        const [result, after] = [await call(), await engine.counters()];
        moved.push([after.bytes_uploaded - before.bytes_uploaded, after.bytes_read - before.bytes_read]);
        return result;
      };
      const data = Float32Array.of(1, 2, 3, 4);
      const square = await counted(() => {
        const moving = engine.moveTo({ data, shape: [2, 2] }, "webgpu", { blocking: false });
        data.fill(0);
        return moving;
      });
      const product = await counted(() => engine.matmul(square, square));
      const back = await counted(() => engine.moveTo(square, "cpu"));
      const integers = await counted(() => engine.moveTo(Int32Array.of(-1, 2 ** 31 - 1), "webgpu"));
      const results = [product, await onCpu.matmul(square, square), back, await engine.moveTo(integers, "cpu")];
      await square.dispose();
      const refused = [engine.matmul(square, square), engine.moveTo(Float64Array.of(1), "webgpu")];
      const kinds = await Promise.all(refused.map((call) => call.catch(({ kind }) => kind)));
      return { square: { ...square }, moved, results: results.map(({ data }) => [...data]), kinds };
    });
    expect(found.square).toEqual({ device: "webgpu", shape: [2, 2], dtype: "f32", bytes: 16 });
    expect(found.results.map(String)).toEqual(["7,10,15,22", "7,10,15,22", "1,2,3,4", "-1,2147483647"]);
    // Waiting for the GPU is itself a read, of one word.
    expect(found.moved.map(String)).toEqual(["16,0", "0,16", "0,16", "8,4"]);
    expect(found.kinds).toEqual(["StateError", "DeviceError"]);
  });

  test("a network carries on from its last checkpoint when the device is destroyed in mid-run", async ({ page }) => {
    await page.evaluate(keepDevices);
    const scene = smallNetwork({ device: "webgpu" });
    scene.runs.push({ ...scene.runs[0], device: { device: "cpu" } });
    const [atCheckpoint, end, rewound] = await page.evaluate(async (scene) => {
      const experiment = await (await (await import("/dist/index.js")).createEngine()).experiment(scene);
      await experiment.advance(32);
      const reports = [await experiment.report()];
      await experiment.advance(8);
      const { submit } = GPUQueue.prototype;
      GPUQueue.prototype.submit = function (commands) {
        submit.call(this, commands);
        globalThis.devices[0].destroy();
      };
      await experiment.advance(20);
      reports.push(await experiment.report());
      await experiment.seek(33);
      return [...reports, await experiment.report()];
    }, scene);
    expect(atCheckpoint.device_lost).toBeUndefined();
    expect([atCheckpoint, end].map(({ runs }) => runs[0].device)).toEqual(["webgpu", "cpu"]);
    expect(end).toMatchObject({ step: 60, device_lost: { step: 32, message: expect.stringContaining("was lost") } });
    for (const { runs } of [end, rewound]) {
      const [rescued, alwaysOnCpu] = runs.map(weightsOf);
      expect(relativeError(rescued, alwaysOnCpu)).toBeLessThan(1e-4);
      // A run that had started again from step 0 would have the CPU's very bits.
      expect(rescued).not.toEqual(alwaysOnCpu);
    }
  });

  test("a mixture of experts rewinds to a checkpoint that has left the GPU", async ({ engine }) => {
    const scene = smallNetwork({}, { optimizer: "SGD" });
    const model = { kind: "moe", experts: 2, top_k: 1, hidden: [2], balance: "bias" };
    const experiment = await engine.experiment({ ...scene, problem: { ...scene.problem, batch_size: 4, model } });
    await experiment.advance(35);
    const straight = await experiment.report();
    await experiment.seek(34);
    await experiment.seek(35);
    expect(await experiment.report()).toEqual(straight);
  });

  test("a surface keeps its dtype when the CPU takes over", async ({ page }) => {
    await page.evaluate(keepDevices);
    const runs = [{ optimizer: "SGD", options: { lr: 0.01 }, device: { device: "webgpu", dtype: "bf16" } }];
    const report = await page.evaluate(async (runs) => {
      const scene = { version: 1, problem: { kind: "surface", formula: "x^2 + y^2", start: [1, 3] }, runs };
      const experiment = await (await (await import("/dist/index.js")).createEngine()).experiment(scene);
      await experiment.advance(2);
      globalThis.devices[0].destroy();
      await experiment.advance(3);
      return experiment.report();
    }, runs);
    expect(report).toMatchObject({ step: 5, device_lost: { step: 2 } });
    const xy = Float32Array.from(report.runs[0].params.xy.data);
    expect(xy[0]).toBeCloseTo(0.98 ** 5, 2);
    expect([...new Uint32Array(xy.buffer)].map((bits) => bits & 0xffff)).toEqual([0, 0]);
  });

  test("a report that finds the device lost is made on the CPU", async ({ page }) => {
    await page.evaluate(keepDevices);
    const layout = { version: 1, problem: { kind: "routing", expert_idx: [[1], [0]], expert_num: 2 } };
    const [network, routing] = await page.evaluate(
      async (scenes) => {
        const engine = await (await import("/dist/index.js")).createEngine({ device: "webgpu" });
        const experiments = await Promise.all(scenes.map((scene) => engine.experiment(scene)));
        await experiments[0].advance(3);
        globalThis.devices[0].destroy();
        return Promise.all(experiments.map((experiment) => experiment.report()));
      },
      [smallNetwork(), layout],
    );
    expect(network).toMatchObject({ step: 3, runs: [{ device: "cpu", status: "running" }], device_lost: { step: 0 } });
    expect([...routing.routing.outputs.expanded_row_idx.data]).toEqual([1, 0]);
    expect(routing.device_lost).toBeDefined();
  });
});
