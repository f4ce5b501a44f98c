// Everything that the page shows of a surface, at the size that it will be shown.

import type { ExperimentHandle } from "../generated/optiscope.js";
import { slots } from "../generated/outline.js";
import type { Inspection, Landscape, Wants } from "./protocol.js";

const FEWEST_STEPS = 5;
const PROFILE_PIECES = 200;

function inspect(handle: ExperimentHandle, run: number, wants: Wants): Inspection {
  const inspection: Inspection = {
    run,
    buffers: handle.buffers(run),
    explanation: handle.explain(run, wants.weight),
    // The light build has no 16-bit formats, and lacks this method.
    rounding: handle.rounding?.(run, 0, 0),
    charts: {},
  };
  if (!wants.bufferSize || wants.brief) return inspection;
  // A run that diverged early would otherwise be a sliver at the left.
  const end = Math.max(FEWEST_STEPS, handle.reports()[run]?.diverged_at ?? Infinity);
  const size = [...wants.bufferSize, Math.min(wants.lastStep, end)];
  const signed = [slots.parameter, slots.gradient, ...(handle.path(run, true).length ? [slots.ema] : [])];
  for (const slot of signed) inspection.charts[slot] = handle.chart(slot, run, size, false);
  for (const { slot, role } of inspection.buffers) {
    inspection.charts[slot] = handle.chart(slot, run, size, role === "magnitude");
  }
  inspection.charts[slots.rate] = handle.chart(slots.rate, run, size, true);
  inspection.sharpness = handle.chart("sharpness", run, size, true);
  return inspection;
}

export function drawLandscape(handle: ExperimentHandle, runs: number, wants: Wants): Landscape {
  const { field, probe, profile, lossSize, lrSize, lastStep } = wants;
  const [x = 0, y = 0] = handle.start();
  return {
    start: [x, y],
    sharpness: handle.constantSharpness(),
    paths: Array.from({ length: runs }, (_, run) => ({ main: handle.path(run, false), ema: handle.path(run, true) })),
    field: field && { ...handle.field(field.window.flat(), ...field.grid), minimum: [...handle.minimumBelowStart()] },
    probe: probe && { ...handle.probe(...probe), at: probe },
    profile:
      profile &&
      Array.from({ length: PROFILE_PIECES + 1 }, (_, at) =>
        handle.probe(profile[0] + ((profile[1] - profile[0]) * at) / PROFILE_PIECES, y),
      ),
    loss: lossSize && handle.chart("loss", 0, [...lossSize, lastStep], wants.logLoss),
    lr: lrSize && handle.chart("lr", 0, [...lrSize, lastStep], false),
    inspection: runs ? inspect(handle, Math.min(wants.run, runs - 1), wants) : undefined,
  };
}
