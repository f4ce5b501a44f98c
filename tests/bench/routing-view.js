// What the routing pictures cost the page's own thread. Runs in the page.

import { quartiles } from "./figures.js";
import { check } from "./measure.js";

const [EXPERTS, CHOICES, ROUNDS, GAPS_IN_DRAG] = [64, 2, 31, 6];

const nextFrame = () => new Promise(requestAnimationFrame);

/** When the thread was at work: `{ isFrame, from, to }`. */
const stretches = [];

/** Times a callback, with whatever follows it in the same task, such as a frame's layout and painting. */
const timed = (callback, isFrame) => (argument) => {
  const [from, { port1, port2 }] = [performance.now(), new MessageChannel()];
  port1.onmessage = () => stretches.push({ isFrame, from, to: performance.now() });
  port2.postMessage(null);
  callback(argument);
};

/** Times frames, and the handling of a Worker's answers. Gives what undoes that. */
function watchThread() {
  const { requestAnimationFrame, Worker } = globalThis;
  globalThis.requestAnimationFrame = (callback) => requestAnimationFrame(timed(callback, true));
  globalThis.Worker = class extends Worker {
    set onmessage(listener) {
      super.onmessage = timed(listener, false);
    }
  };
  return () => Object.assign(globalThis, { requestAnimationFrame, Worker });
}

/** Stretches may overlap. */
function covered(list) {
  let [total, reached] = [0, 0];
  for (const { from, to } of list.toSorted((a, b) => a.from - b.from)) {
    total += Math.max(0, to - Math.max(from, reached));
    reached = Math.max(reached, to);
  }
  return total;
}

function summary(name, samples) {
  const [low, median, high] = quartiles(samples);
  return { name, low, median, high, samples };
}

/** Each round lasts from `act` until the picture's `text` has changed. */
async function rounds(name, act, text) {
  const [slowest, all] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    await globalThis.yieldTurn?.();
    const before = text();
    stretches.length = 0;
    timed(act, false)(round);
    for (let frames = 0; text() === before; await nextFrame()) check(frames++ < 600, `${name} changed nothing`);
    await nextFrame();
    await new Promise(setTimeout);
    slowest.push(Math.max(...stretches.filter(({ isFrame }) => isFrame).map(({ from, to }) => to - from)));
    all.push(covered(stretches));
  }
  return [summary(`${name}, slowest frame`, slowest), summary(`${name}, in all`, all)];
}

/** With an input in every frame, as a hand gives them: the time from one new picture to the next. */
async function unbroken(name, act, text, settled) {
  const gaps = [];
  for (let frame = 0; gaps.length < ROUNDS; await settled()) {
    await globalThis.yieldTurn?.();
    const changes = [];
    for (let shown = text(); changes.length <= GAPS_IN_DRAG; shown = text()) {
      act(frame++ % 60);
      await nextFrame();
      if (text() !== shown) changes.push(performance.now());
    }
    gaps.push((changes.at(-1) - changes[0]) / GAPS_IN_DRAG);
  }
  return summary(name, gaps);
}

export async function measure(_engine, tokens = 16_384) {
  const unwatch = watchThread();
  await import("/dist/element.js");
  const data = Float32Array.from(
    { length: tokens * EXPERTS },
    (_, at) => 4 * Math.random() + ((at % EXPERTS) % 7) / 49,
  );
  const problem = { kind: "routing", logits: { data, shape: [tokens, EXPERTS] }, top_k: CHOICES, capacity_factor: 1 };
  const element = Object.assign(document.createElement("optiscope-playground"), { scene: { version: 1, problem } });
  await document.body.appendChild(element).ready;
  const part = (selector) => element.shadowRoot.querySelector(selector);
  check(part(".stages h2").textContent.includes((tokens * CHOICES).toLocaleString("en")), "some slots are not drawn");

  // A quarter of the height is one band of tokens, so each move reaches another.
  const point = (round) => {
    const { left, top, width, height } = part(".stages-picture").getBoundingClientRect();
    const place = { clientX: left + 0.1 * width, clientY: top + (0.15 + 0.24 * (round % 4)) * height };
    part(".stages-picture").dispatchEvent(new PointerEvent("pointermove", place));
  };
  const slide = (round) =>
    Object.assign(part("[aria-label=capacity_factor]"), { value: 0.9 + round / 100 }).dispatchEvent(
      new Event("input", { bubbles: true }),
    );
  const times = [
    ...(await rounds("a new batch", slide, () => part(".stages h2").textContent)),
    await unbroken(
      "dragging, between pictures",
      slide,
      () => part(".stages h2").textContent,
      () => element.step(0),
    ),
    ...(await rounds("pointing", point, () => part(".story").textContent)),
  ];
  element.remove();
  unwatch();
  return times;
}
