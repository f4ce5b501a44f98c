// Seeing inside the Workers: their wasm memory and their GPU buffers.

/** Runs before the engine does. */
export function probe() {
  const { instantiate } = WebAssembly;
  // A module whose one function, `f`, is the instruction `unreachable`.
  const bytes = Uint8Array.from(atob("AGFzbQEAAAABBAFgAAADAgEABwUBAWYAAAoFAQMAAAs="), (byte) => byte.charCodeAt(0));
  const trap = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.f;
  let isSpoiled = false;
  const spoiling =
    (call) =>
    (...args) => {
      if (!isSpoiled) return call(...args);
      isSpoiled = false;
      new Uint8Array(globalThis.memory.buffer).fill(0);
      return trap();
    };
  WebAssembly.instantiate = async (module, imports = {}) => {
    for (const functions of Object.values(imports)) {
      for (const [name, call] of Object.entries(functions))
        if (typeof call === "function") functions[name] = spoiling(call);
    }
    const made = await instantiate(module, imports);
    // The engine's comes first. The decoder of files has one too.
    globalThis.memory ??= (made.instance ?? made).exports.memory;
    return made;
  };
  /** When the wasm next calls out, it loses its memory and meets a real trap. Lost memory alone may only make it loop. */
  globalThis.spoilMemory = () => {
    isSpoiled = true;
  };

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
