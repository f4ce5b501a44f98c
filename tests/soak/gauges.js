// What a page and its Workers hold, once garbage has been collected.

/** Runs in the page or a Worker. Finalizers run between collections. */
async function collect() {
  for (let round = 0; round < 3; round++) {
    globalThis.gc();
    await new Promise((resume) => setTimeout(resume, 100));
  }
}

/** Runs in a Worker that has the probe. */
function heldByWorker() {
  const buffers = globalThis.gpuBuffers();
  return {
    wasmKB: globalThis.memory.buffer.byteLength / 1024,
    gpuBuffers: buffers.length,
    gpuKB: Math.round(buffers.reduce((sum, { size }) => sum + size, 0) / 1024),
  };
}

/** Wasm memory and GPU buffers are those of the Worker that the figures share, which is the oldest. */
export async function readGauges(page) {
  const [worker] = page.workers();
  await Promise.all([page, worker].map((it) => it.evaluate(collect)));
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("HeapProfiler.collectGarbage");
  const { nodes, jsEventListeners: listeners } = await devtools.send("Memory.getDOMCounters");
  const { usedSize } = await devtools.send("Runtime.getHeapUsage");
  await devtools.detach();
  const heldByPage = { listeners, nodes, workers: page.workers().length, heapKB: Math.round(usedSize / 1024) };
  return { ...(await worker.evaluate(heldByWorker)), ...heldByPage };
}
