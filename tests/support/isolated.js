let copies = 0;

/** A copy of the package with a wasm instance of its own, and a way to see that instance's size. */
export async function isolated() {
  const { createEngine } = await import(`../../dist/index.js?${copies++}`);
  const { instantiate } = WebAssembly;
  let memory;
  WebAssembly.instantiate = async (...args) => {
    const instance = await instantiate(...args);
    memory = instance.exports.memory;
    return instance;
  };
  const engine = await createEngine().finally(() => Object.assign(WebAssembly, { instantiate }));
  return { engine, megabytes: () => memory.buffer.byteLength / 1e6 };
}
