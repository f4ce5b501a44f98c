// The frame of some recordings at a step. It is what a network's experiment would give, so the same views draw it.

import { checked } from "../engine/recording/scene.js";
import { named, placeOf } from "../engine/recording/steps.js";
import type { Recording } from "../engine/recording/types.js";
import type { Loads } from "../experts/over-time.js";
import type { NetworkSummary, RunReport } from "../generated/optiscope.js";
import type { Panels } from "../state/kinds.js";
import type { Session } from "../state/session.js";
import type { Frame, Pair, Training } from "../worker/protocol.js";
import { loadsOf, type Replay, replayOf } from "./routers.js";
import { recordingOf } from "./shelf.js";
import { sizesAt, sizesOver, stateOf, summariesOf, viewAt } from "./tensors.js";

/** For a chart that is not on screen yet. */
const ANY_SIZE: Pair = [320, 80];
const MOST_SCALARS = 24;

export interface RecordedFrame extends Frame {
  training: Training;
  recordings: Recording[];
  /** The step that the heatmaps are from. */
  sampled?: number;
  loads?: Loads;
  replay?: Replay;
  /** Of what was logged besides the loss and the first rate. */
  scalarCharts: Training["sizeCharts"];
}

/** The router that is open, by its place. */
export const layers = new WeakMap<Session, number>();

function curve(steps: readonly number[] = [], values: readonly number[] = []): Float64Array {
  const samples = new Float64Array(2 * values.length);
  for (let at = 0; at < values.length; at++) [samples[2 * at], samples[2 * at + 1]] = [steps[at] ?? 0, values[at] ?? 0];
  return samples;
}

function reportOf({ scalars: { loss } }: Recording, label: string, step: number): RunReport {
  const broken = loss && !Number.isFinite(loss.value.at(-1));
  const diverged_at = broken ? loss.step[loss.value.findLastIndex(Number.isFinite) + 1] : undefined;
  const hasDiverged = diverged_at !== undefined && diverged_at <= step;
  return {
    label,
    status: hasDiverged ? "diverged" : "running",
    diverged_at: hasDiverged ? diverged_at : undefined,
    divergence: undefined,
    device: "cpu",
    loss: loss?.value[placeOf(loss.step, step)] ?? NaN,
    metrics: {},
  };
}

/** One that is not finite comes last, as the spike that led to it tells more. */
function highestSpike({ spikes, scalars: { loss } }: Recording): number | undefined {
  const height = (step: number) => loss?.value[placeOf(loss.step, step)] ?? NaN;
  const steps = spikes.map(({ step }) => step);
  return steps.filter((step) => Number.isFinite(height(step))).sort((a, b) => height(b) - height(a))[0] ?? steps[0];
}

export const frame: NonNullable<Panels["frame"]> = async (session, given, asked, wants, isNew) => {
  const [{ connection }, { runs, problem, steps = 0 }] = [session, checked(given)];
  const recordings = await Promise.all(runs.map((run) => recordingOf(connection, run)));
  const run = Math.min(wants.run, runs.length - 1);
  const own = recordings[run] as Recording;
  // It opens on what most needs a look.
  const step = Math.min(steps, isNew && !asked ? (highestSpike(own) ?? steps) : asked);
  const tensors = summariesOf(own);
  const tensor = Math.max(0, Math.min(wants.tensor, tensors.length - 1));
  const opened = tensors[tensor]?.name ?? "";
  const held = named(own.tensors, opened);
  const [view, sampled] = (held && viewAt(held, step, wants.cell)) ?? [];

  const request = (size: Pair | undefined, log: boolean, of: (recording: Recording) => Float64Array) => ({
    curves: recordings.map(of),
    size: [...(size ?? ANY_SIZE), steps] satisfies [number, number, number],
    log,
  });
  const scalar = (name: string, size: Pair | undefined, log = false) =>
    request(size, log, ({ scalars }) => curve(named(scalars, name)?.step, named(scalars, name)?.value));
  const size = (name: string) =>
    request(wants.bufferSize, true, ({ tensors }) => {
      const same = named(tensors, opened);
      return curve(same?.step, same && sizesOver(same, name));
    });
  const sizeNames = ["grad", "update_ratio", ...(held ? stateOf(held) : [])];
  const logged = Object.keys(own.scalars).filter((name) => name !== "loss" && name !== "lr");
  const scalarNames = logged.slice(0, MOST_SCALARS);
  const routers = Object.values(own.routers);
  const layer = Math.min(layers.get(session) ?? 0, routers.length - 1);
  const replay = replayOf(routers[layer], step, problem.capacity_factor);
  const [[loss, lr, ...charts], routing] = await Promise.all([
    connection.call("drawCurves", [
      scalar("loss", wants.lossSize, wants.logLoss),
      scalar("lr", wants.lrSize),
      ...sizeNames.map(size),
      ...scalarNames.map((name) => scalar(name, wants.bufferSize)),
    ]),
    replay?.problem && connection.call("route", replay.problem),
  ]);
  const take = (names: string[]) => Object.fromEntries(names.map((name) => [name, charts.shift()]));
  const training: Training = {
    run,
    tensor,
    positions: runs.map(() => ({ id: 0, step: sampled ?? step, slowest: step })),
    // A recording has no data, which is all that the rest is about.
    summary: { tensors } as NetworkSummary,
    predictions: [],
    memory: [],
    sizes: sizesAt(own, step),
    view,
    loss,
    lr,
    sizeCharts: take(sizeNames),
  };
  const made: RecordedFrame = {
    step,
    cursor: step,
    runs: recordings.map((recording, at) => reportOf(recording, runs[at]?.label ?? "", step)),
    ownRules: [],
    devices: [],
    training,
    routing,
    recordings,
    sampled,
    loads: loadsOf(routers, layer),
    replay,
    scalarCharts: take(scalarNames),
  };
  return made;
};
