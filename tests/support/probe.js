// Seeing inside the Workers: their wasm memory and their GPU buffers.

/** Runs before the engine does. */
export function probe() {
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (...args) => {
    const made = await instantiate(...args);
    globalThis.memory = (made.instance ?? made).exports.memory ?? globalThis.memory;
    return made;
  };
  /** The next call into wasm follows a null pointer, which is a real trap. */
  globalThis.spoilMemory = () => void new Uint8Array(globalThis.memory.buffer).fill(0);

  const made = new Set();
  const destroyed = new WeakSet();
  globalThis.gpuBuffers = () => {
    for (const held of made) if (!held.deref() || destroyed.has(held.deref())) made.delete(held);
    return [...made].map((held) => held.deref());
  };
  if (!globalThis.GPUDevice) return;
  const [{ createBuffer }, { destroy }] = [GPUDevice.prototype, GPUBuffer.prototype];
  GPUDevice.prototype.createBuffer = function (description) {
    const buffer = createBuffer.call(this, description);
    made.add(new WeakRef(buffer));
    return buffer;
  };
  GPUBuffer.prototype.destroy = function () {
    destroyed.add(this);
    destroy.call(this);
  };
}

/** Each Worker that `page` starts from now on first runs the functions in `preludes`. */
export function beforeEachWorker(page, ...preludes) {
  return page.route(/\/worker(-light)?\.js$/, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: preludes.map((it) => `(${it})();\n`).join("") + (await response.text()) });
  });
}
