// A recording is refused with a reason, or all its lists fit each other.

import { ok, strictEqual } from "node:assert";
import { pathToFileURL } from "node:url";
import { framed } from "../../tests/support/recording.js";
import { unlessRefused } from "./refusals.js";

// The built engine, for the wasm that reads safetensors.
const engine = await (await import(pathToFileURL("dist/index.js").href)).createEngine();

const rises = (steps) => ok(steps.every((step, at) => Number.isInteger(step) && step > (steps[at - 1] ?? -1)));

/** The bytes stand in turn for a whole file, and for its records without their checks. */
export async function fuzz(bytes) {
  await engine.readRecording(bytes).catch(unlessRefused);
  const recording = await engine.readRecording(framed(bytes)).catch(unlessRefused);
  if (!recording) return false;
  for (const { step, value } of Object.values(recording.scalars)) {
    rises(step);
    strictEqual(value.length, step.length);
  }
  for (const { step, rms, buffers } of Object.values(recording.tensors)) {
    rises(step);
    for (const sizes of Object.values(rms)) strictEqual(sizes.length, step.length);
    for (const { grid, samples, histograms } of Object.values(buffers)) {
      strictEqual(samples.values.length, samples.step.length * grid[0] * grid[1]);
      strictEqual(histograms.counts.length, 24 * histograms.step.length);
    }
  }
  for (const { step, load, samples } of Object.values(recording.routers)) {
    rises(step);
    for (const [at, logits] of samples.logits.entries())
      strictEqual(logits.length % load[step.indexOf(samples.step[at])].length, 0);
  }
  // Or the search would drift to files that hold nothing.
  return [recording.tensors, recording.routers, recording.spikes].every((all) => Object.keys(all).length);
}
