// What an element remembers of its sweep, which follows the scene.

import { insertRun } from "../controls/run-list-edits.js";
import type { SweepRequest } from "../engine/sweep.js";
import type { Run } from "../engine/types.js";
import type { Context } from "../state/context.js";
import { hashOf, hashOfPart } from "../state/hash.js";
import type { Session } from "../state/session.js";
import type { Pair } from "../worker/protocol.js";
import { batchOf, firstRequest, runWith } from "./axes.js";
import { Job } from "./job.js";
import { lasting } from "./paths.js";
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
  /** Everything that decides the job's cells. */
  #sources = "";

  /** Starts again if anything that decides a cell has changed. */
  follow(context: Context): Job | undefined {
    const { session, shown, frame } = context;
    // Its place in the list decides nothing, so the cells are kept when other runs come and go.
    const { show: _show, run: index = 0, ...asked } = requestOf(context);
    const request = asked.examples === undefined ? { ...asked, steps: asked.steps ?? session.lastStep } : asked;
    const run = shown.runs?.[index];
    const numbers = run && unswept(context, run, request);
    const sources = JSON.stringify([
      hashOfPart(shown.problem),
      shown.seed,
      shown.seeds,
      // A schedule may go by them.
      run?.schedule && asked.examples === undefined && shown.steps,
      shown.device,
      numbers,
      request,
      frame.fallback,
    ]);
    if (sources !== this.#sources) {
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
    const run = job && context.shown.runs?.[requestOf(context).run ?? 0];
    return run && values && runWith(context, run, job.request, values);
  }

  /** The timeline then goes to the cell's last step, where the run has the loss that the cell shows. */
  async addPointedRun(context: Context): Promise<void> {
    const { session, player, draft, catalog } = context;
    const [pointed, { examples, steps: asked = 0 } = {}] = [
      this.pointedRun(context),
      this.job?.request as Partial<SweepRequest>,
    ];
    const count = draft.runs?.length ?? 0;
    if (!pointed || count >= catalog.most_runs) return;
    const { ghost: _ghost, ...run } = pointed;
    const steps = examples === undefined ? asked : Math.ceil(examples / batchOf(context, run));
    // A longer timeline would stretch a schedule that goes by it, which the cell's did not.
    const scheduled = examples === undefined ? (draft.steps ?? steps) : steps;
    const keepsLength = scheduled === Math.max(steps, session.lastStep);
    insertRun(context, count, keepsLength ? run : lasting(context, run, scheduled));
    if (steps > session.lastStep) context.edit(["steps"], steps);
    // The timeline is as long as the scene on show, which this one is only once it has been accepted.
    const added = session.draft;
    player.stop();
    await session.settled();
    if (session.shown === added) player.seek(steps);
  }
}

/** All that decides a run's cells: everything but its looks, and the numbers that the axes set. */
function unswept(context: Context, run: Run, request: SweepRequest): string {
  const { label: _label, color: _color, ...numbers } = runWith(context, run, request, []);
  return hashOf(numbers);
}

/** The index among `runs` of one whose sweep is the same picture as the draft's, such as a run added from it. */
export function twinOfSwept(context: Context, runs: Run[]): number | undefined {
  const request = requestOf(context, context.draft);
  const swept = context.draft.runs?.[request.run ?? 0];
  const index = runs.findIndex((run) => swept && unswept(context, run, request) === unswept(context, swept, request));
  return index < 0 ? undefined : index;
}

const states = new WeakMap<Session, SweepState>();

export function stateOf({ session }: Context): SweepState {
  const state = states.get(session) ?? new SweepState();
  states.set(session, state);
  return state;
}

/** Call when the sweep is not on screen. Its cells are kept, in case it comes back. */
export function setAside({ session }: Context): void {
  const state = states.get(session);
  state?.job?.stop();
  if (state) [state.wider, state.cancelled, state.cell] = [[], false, undefined];
}

/** The scene's own, or else one for a panel that was asked for by name. Its run may have been removed. */
export function requestOf(context: Context, scene = context.shown): SweepRequest {
  const request = scene.sweep ?? firstRequest(context, 0);
  return scene.runs?.[request.run ?? 0] ? request : { ...request, run: undefined };
}
