// Timing peers against each other. Runs in the page.

import { createGlue } from "../../www/generated/glue.js";
import { quartiles } from "./figures.js";

const WARM_UP_ROUNDS = 3;

/**
 * Milliseconds for one call of each peer: the median, the quartiles, and each round's sample. Peers
 * take turns, so that whatever else the machine does slows them all alike. A sample is the mean of
 * `calls` calls, since a browser's clock is coarse. A call may itself do the work `times` over.
 */
export async function interleaved(peers, { rounds, calls = 1, times = {}, warmUps = WARM_UP_ROUNDS }) {
  const samples = Object.fromEntries(Object.keys(peers).map((name) => [name, []]));
  for (let round = -warmUps; round < rounds; round++) {
    for (const [name, peer] of Object.entries(peers)) {
      const repeats = times[name] ?? 1;
      // Where two builds are compared, they take turns too.
      await globalThis.yieldTurn?.();
      const began = performance.now();
      for (let call = 0; call < calls; call++) await peer(repeats);
      if (round >= 0) samples[name].push((performance.now() - began) / calls / repeats);
    }
  }
  return Object.entries(samples).map(([name, own]) => {
    const [low, median, high] = quartiles(own);
    return { name, low, median, high, samples: own };
  });
}

/** For `interleaved`: how many times each peer must do its work for a sample to last `ms`. */
export async function timesFor(peers, ms) {
  const times = {};
  for (const [name, peer] of Object.entries(peers)) {
    times[name] = 1;
    // Three in a row, since a first call may be compiling, and any may be interrupted.
    for (let long = 0; long < 3; ) {
      const began = performance.now();
      await peer(times[name]);
      if (performance.now() - began >= ms) long++;
      else [long, times[name]] = [0, 2 * times[name]];
    }
  }
  return times;
}

export function check(holds, what) {
  if (!holds) throw new Error(`Wrong result: ${what}`);
}

/** An engine of the wasm's own, whose kernels can be run with no copy in or out. */
export async function bareEngine() {
  const wasm = createGlue();
  await wasm.default({ module_or_path: "/dist/optiscope.wasm" });
  return new wasm.EngineHandle({ device: "cpu" });
}

export const weightsAndGradient = (length) => [
  Float32Array.from({ length }, (_, i) => Math.sin(i)),
  Float32Array.from({ length }, (_, i) => Math.cos(3 * i)),
];
