// Taking an experiment to a step, in slices short enough to share the thread.

import type { ExperimentHandle } from "../generated/optiscope.js";
import type { Owned } from "./owned.js";

export const SLICE_MS = 10;

/** A slice on a GPU may last this many readbacks longer, since a shorter one would be mostly waiting. */
const READBACKS_IN_SLICE = 3;

/** The steps that fit a slice, as last measured for each experiment. */
const strides = new WeakMap<object, number>();

/** One channel serves all, as opening one costs more than a message. */
let channel: MessageChannel | undefined;
const waiting: ((value: unknown) => void)[] = [];

/** Unlike a timer, neither way is delayed when used again and again. */
export function nextTask(): Promise<unknown> {
  const { setImmediate } = globalThis as { setImmediate?: (resume: (value: unknown) => void) => void };
  return new Promise((resume) => {
    if (setImmediate) return setImmediate(resume);
    channel ??= new MessageChannel();
    const { port1, port2 } = channel;
    waiting.push(resume);
    port1.onmessage = () => {
      waiting.shift()?.(null);
      // A port that listens keeps a server's process alive.
      if (!waiting.length) port1.onmessage = null;
    };
    port2.postMessage(null);
  });
}

/** The wait for one readback of each run that is on a GPU, when there is no work to wait for. */
function readbackMs(handle: ExperimentHandle): number {
  return handle.devices().reduce((total, { adapter }) => total + (adapter?.readback_ms ?? 0), 0);
}

/**
 * Stops early, at a whole slice, once `goOn` says no. Slicing never changes the result.
 * Where steps are sliced too, `midway` gives a promise to await while one is unfinished.
 */
export async function travel(
  experiment: Owned<ExperimentHandle>,
  target: number,
  goOn: (step: number) => boolean,
  midway?: (handle: ExperimentHandle) => Promise<unknown> | undefined,
): Promise<void> {
  let lastYield = performance.now();
  for (;;) {
    const began = performance.now();
    const stride = strides.get(experiment) ?? 1;
    const stop = experiment.use((handle) => handle.nextStop(target, stride));
    let allowed = SLICE_MS;
    for (let busy: unknown = true; busy; await busy) {
      busy = experiment.use((handle) => handle.work(stop));
      if (busy) allowed = SLICE_MS + READBACKS_IN_SLICE * experiment.use(readbackMs);
      else if (midway) busy = experiment.use(midway);
    }
    const now = performance.now();
    // A slice that the target cut short shows only whether the stride is too long.
    const growth = Math.min(stop === target ? 1 : 4, allowed / (now - began));
    strides.set(experiment, Math.max(1, Math.min(1e6, Math.floor(stride * growth))));
    if (!goOn(stop) || stop === target) return;
    if (now - lastYield >= SLICE_MS / 2) {
      await nextTask();
      lastYield = performance.now();
    }
  }
}
