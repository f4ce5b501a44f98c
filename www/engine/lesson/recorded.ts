// Reading a lesson's numbers off a recording of a PyTorch run.

import { failure } from "../errors.js";
import { checked, type RecordedRun } from "../recording/scene.js";
import { placeOf } from "../recording/steps.js";
import type { Recording } from "../recording/types.js";
import type { Scene } from "../types.js";
import type { Reading } from "./format.js";
import { Gatherer, lookUp } from "./gatherer.js";

const mapped = <T>(all: Record<string, T>, change: (value: T, name: string) => unknown) =>
  Object.fromEntries(Object.entries(all).map(([name, value]) => [name, change(value, name)]));

/** A tensor's sizes are those of its last capture, except on the way to a spike, where each step has its own. */
function readableAt({ scalars, tensors, spikes }: Recording, at: number): object {
  const spike = spikes.find(({ steps }) => steps.includes(at));
  return {
    scalars: mapped(scalars, ({ step, value }) => value[placeOf(step, at)]),
    tensors: mapped(tensors, ({ step, rms }, name) => ({
      ...mapped(rms, (sizes) => sizes[placeOf(step, at)]),
      ...mapped(spike?.tensors[name] ?? {}, (sizes: number[]) => sizes[placeOf(spike?.steps ?? [], at)]),
    })),
  };
}

export async function recordedReadings(
  scene: Scene,
  readings: Readonly<Record<string, Reading>>,
  open: (run: RecordedRun) => Promise<Recording>,
): Promise<[name: string, value: number][]> {
  const recordings = await Promise.all(checked(scene).runs.map(open));
  const length = Math.max(...recordings.map(({ steps }) => steps));
  return Object.entries(readings).map(([name, reading]) => {
    const { read, run = 0, versus, change } = reading;
    const gatherer = new Gatherer(name, reading, Math.min(length, scene.steps ?? 0));
    for (let step = gatherer.first - (change ? 1 : 0); step <= gatherer.last; step++) {
      const found = (versus === undefined ? [run] : [run, versus]).map((index) => {
        const recording = recordings[index];
        const value = recording && lookUp({ ...readableAt(recording, step), scene }, read);
        if (value === undefined)
          throw failure("nothing_to_read", `values.${name}`, { value: read, step: String(step) });
        return value;
      });
      gatherer.note(step, found, false);
    }
    return [name, gatherer.result];
  });
}
