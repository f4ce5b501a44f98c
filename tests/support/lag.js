// A slow machine on demand, so that a test which relies on a quick one fails every time, not once in fifty.

/** Runs in the page. */
function delayFramesAndCalls(ms) {
  const [frame, cancel, later] = [requestAnimationFrame, cancelAnimationFrame, setTimeout];
  const waiting = new Map();
  let last = 0;
  globalThis.requestAnimationFrame = (callback) => {
    const id = ++last;
    waiting.set(id, 0);
    const run = (time) => waiting.delete(id) && callback(time);
    later(() => waiting.has(id) && waiting.set(id, frame(run)), ms);
    return id;
  };
  globalThis.cancelAnimationFrame = (id) => {
    cancel(waiting.get(id) ?? 0);
    waiting.delete(id);
  };
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (call) {
    const copy = structuredClone(call);
    later(() => postMessage.call(this, copy), ms / 2);
  };
}

/** Delays the page's frames, its calls to Workers and its lazily loaded parts. */
export async function lag(page, ms) {
  await page.addInitScript(delayFramesAndCalls, ms);
  await page.route(/\/(part-[^/]+\.js|[^/]+\.json)$/, (route) =>
    setTimeout(() => route.fallback().catch(() => {}), ms),
  );
}
