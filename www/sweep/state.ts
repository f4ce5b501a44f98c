// What an element remembers of its sweep, which follows the scene.

import { coloured, distinct } from "../controls/run-edits.js";
import type { SweepRequest } from "../engine/sweep.js";
import type { Run } from "../engine/types.js";
import type { Context } from "../state/context.js";
import type { Session } from "../state/session.js";
import type { Pair } from "../worker/protocol.js";
import { firstRequest, runWith } from "./axes.js";
import { Job } from "./job.js";
import { Previewer } from "./preview.js";

export class SweepState {
  job: Job | undefined;
  cancelled = false;
  /** The column and row that are pointed at, and where a drag began. */
  cell: Pair | undefined;
  anchor: Pair | undefined;
  /** The axes from before each zoom. */
  wider: Pick<SweepRequest, "x" | "y">[] = [];
  readonly previewer = new Previewer();
  #sources: unknown[] = [];

  /** Starts again if anything that decides a cell has changed. */
  follow(context: Context): Job | undefined {
    const { session, shown, frame } = context;
    const { show: _show, ...asked } = requestOf(context);
    const request = { ...asked, steps: asked.steps ?? session.lastStep };
    const run = shown.runs?.[request.run ?? 0];
    const { label: _label, color: _color, ...numbers } = run ? runWith(context, run, request, []) : ({} as Run);
    const sources = [shown.problem, JSON.stringify([shown.seed, shown.device, numbers, request, frame.fallback])];
    if (sources.some((source, at) => source !== this.#sources[at])) {
      this.job?.stop();
      this.job = run && new Job(session, shown, run, request);
      [this.#sources, this.cancelled, this.cell, this.anchor] = [sources, false, undefined, undefined];
    }
    if (!this.cancelled) this.job?.start();
    return this.job;
  }

  /** The values of the cell that is pointed at. */
  get values(): Pair | undefined {
    const { cell, job } = this;
    return cell && job?.facts && [job.facts.x[cell[0]] ?? 0, job.facts.y[cell[1]] ?? 0];
  }

  pointedRun(context: Context): Run | undefined {
    const { job, values } = this;
    const run = job && context.shown.runs?.[job.request.run ?? 0];
    return run && values && runWith(context, run, job.request, values);
  }

  addPointedRun(context: Context): void {
    const [pointed, runs] = [this.pointedRun(context), coloured(context.draft.runs)];
    if (!pointed || runs.length >= context.catalog.most_runs) return;
    const { ghost: _ghost, ...run } = pointed;
    context.view.selected = runs.length;
    context.edit(["runs"], [...runs, distinct(runs, run)]);
  }
}

const states = new WeakMap<Session, SweepState>();

export function stateOf({ session }: Context): SweepState {
  const state = states.get(session) ?? new SweepState();
  states.set(session, state);
  return state;
}

/** Call when the sweep is not on screen. */
export function setAside({ session }: Context): void {
  states.get(session)?.job?.stop();
  states.delete(session);
}

/** The scene's own, or else one for a panel that was asked for by name. Its run may have been removed. */
export function requestOf(context: Context, scene = context.shown): SweepRequest {
  const request = scene.sweep ?? firstRequest(context, 0);
  return scene.runs?.[request.run ?? 0] ? request : { ...request, run: undefined };
}
