// Spreading a network's runs and seeds over the pool's Workers.
//
// The experiment stays whole in this Worker, and goes forwards in stages. For each stage some runs are lent to helpers,
// the rest are trained here, and all meet at the same step. A run that does not come back is trained here too, so a
// helper can only ever change how long a stage takes.

import type { Owned } from "../engine/owned.js";
import { nextTask, travel } from "../engine/travel.js";
import type { Scene } from "../engine/types.js";
import type { ExperimentHandle, RunWork } from "../generated/optiscope.js";
import { Helper } from "./helper.js";

const MOST_HELPERS = 8;
/** About the longest that a stage takes, unless copying a large state would be more than a quarter of that. */
const LONGEST_STAGE_MS = 200;
/** What lending a run for a stage costs: the messages, and copying its state. */
const lendingMs = ({ state_bytes }: RunWork) => 3 + 4e-6 * state_bytes;
/** A helper that is dead may say nothing, so it is waited for only this long, and this many times its stage. */
const [PATIENCE_MS, PATIENCE_IN_STAGES] = [2000, 4];
/** How often a wait for the helpers looks up. */
const GLANCE_MS = 50;

/** The runs of one Worker. This one's has no `helper`. */
interface Share {
  helper?: Helper;
  runs: number[];
}

interface Stage {
  stop: number;
  overdueAt: number;
  /** `back` has the handover of each run, once the helper has answered. */
  loans: (Required<Share> & { back?: Map<number, Uint8Array | undefined> })[];
  allBack: Promise<unknown>;
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const msOf = (runs: RunWork[]) => sum(runs.map((it) => it.ms_per_step));

/** The slowest run goes first, and each to the Worker that has least so far. */
function divide(work: RunWork[], helpers: Helper[]): Share[] {
  const own = { helper: undefined, work: work.filter((it) => !it.can_be_lent) };
  const shares = [...helpers.map((helper) => ({ helper, work: [] as RunWork[] })), own];
  for (const run of work.filter((it) => it.can_be_lent).sort((a, b) => b.ms_per_step - a.ms_per_step))
    shares.reduce((least, share) => (msOf(share.work) < msOf(least.work) ? share : least)).work.push(run);
  return shares.map(({ helper, work }) => ({ helper, runs: work.map(({ run }) => run) }));
}

const memoryOf = (runs: RunWork[]) => sum(runs.map((it) => it.memory_share));

export class Spread {
  /** None if the experiment stays in this Worker. */
  readonly #helpers: Helper[] = [];
  readonly #isWorthIt: boolean;
  /** It stands while the same runs and helpers do, since moving a run costs a handover. */
  #division: { key: string; shares: Share[] } | undefined;
  #stage: Stage | undefined;
  #stageMs = LONGEST_STAGE_MS;
  readonly #scoring = new Set<Helper>();

  constructor(
    readonly experiment: Owned<ExperimentHandle>,
    readonly scene: Scene,
  ) {
    this.#isWorthIt = "WorkerGlobalScope" in globalThis && experiment.use((handle) => handle.isWorthSpreading());
  }

  free(): void {
    for (const helper of this.#helpers) helper.end();
  }

  /** A frame can be made only between stages, so they are about as long as a frame may take. */
  set patience(ms: number) {
    this.#stageMs = Math.min(LONGEST_STAGE_MS, 1.7 * ms);
  }

  /** Forgets the stage that is under way. Call before anything else changes a run. */
  abandonStage(): void {
    this.#stage = undefined;
  }

  /**
   * Goes to `target`, or until about `deadline`. `breathe` is awaited now and then within a slow step or stage. If it
   * fails, so does this, and the next call carries on.
   */
  async travel(target: number, deadline = Infinity, breathe: () => Promise<unknown> = nextTask): Promise<void> {
    const { experiment } = this;
    const midway = (handle: ExperimentHandle) => (handle.isMidway() ? breathe() : undefined);
    const goTo = (step: number, skipped: number[], goOn: (step: number) => boolean = () => true) => {
      experiment.use((handle) => handle.skipRuns(Uint32Array.from(skipped)));
      return travel(experiment, step, goOn, midway);
    };
    if (this.#stage && this.#stage.stop > target) this.abandonStage();
    if (!this.#stage && !this.#begin(target))
      await goTo(target, [], (step) => step !== target && performance.now() < deadline && !this.#begin(target));
    for (let stage = this.#stage; stage; stage = this.#stage) {
      await goTo(
        stage.stop,
        stage.loans.flatMap(({ runs }) => runs),
      );
      await this.#takeBack(stage, breathe);
      await goTo(stage.stop, []);
      if (stage.stop === target) return;
      // The helpers go on while a frame is made.
      const goesOn = this.#begin(target);
      if (performance.now() + this.#stageMs / 2 > deadline) return;
      if (!goesOn) return this.travel(target, deadline, breathe);
    }
  }

  /** For a lesson's readings: goes all the way to `step`, and scores the test split there if it `isTested`. */
  readonly reach = async (step: number, isTested: boolean): Promise<void> => {
    await this.travel(step);
    if (!isTested || !this.#helpers.length) return;
    this.shareScoring();
    while ((await this.experiment.useAsync((handle) => handle.testSome())) < 1) await nextTask();
  };

  /** Has each helper score its twins on the test split, for as long as their runs stay at this step. */
  shareScoring(): void {
    for (const helper of this.#helpers.filter((it) => it.isReady && !this.#scoring.has(it))) {
      this.#scoring.add(helper);
      this.#score(helper).finally(() => this.#scoring.delete(helper));
    }
  }

  async #score(helper: Helper): Promise<void> {
    const { experiment } = this;
    for (const run of helper.runs) {
      for (let wantsMore = true; wantsMore; ) {
        const [scores] = (await helper.ask({ kind: "test", run })) ?? [];
        if (!scores || experiment.freed || this.#stage) return;
        wantsMore = experiment.use((handle) => handle.takeScores(run, scores));
      }
    }
  }

  /** Sends the helpers off on the next stage, and says whether any went. */
  #begin(target: number): boolean {
    if (!this.#isWorthIt || this.experiment.use((handle) => handle.isMidway())) return false;
    const ahead = this.experiment.use((handle) => handle.workAhead(target));
    // After an edit, the runs that it restarted catch up alone.
    const from = Math.min(...ahead.map((it) => it.from));
    const reach = from + LONGEST_STAGE_MS / msOf(ahead.filter((it) => it.from === from));
    const work = ahead.filter((it) => it.from < reach);
    const pays = (it: RunWork) => (target - it.from) * it.ms_per_step > lendingMs(it);
    if (work.length < 2 || Number.isNaN(msOf(work)) || !work.some((it) => it.can_be_lent && pays(it))) return false;

    const workOf = ({ runs }: Share) => work.filter(({ run }) => runs.includes(run));
    const shares = this.#divide(work);
    const lent = shares.filter((it): it is Required<Share> => it.helper !== undefined && it.runs.length > 0);
    if (!lent.length) return false;
    const stepMs = Math.max(...shares.map((share) => msOf(workOf(share))));
    const stageMs = Math.max(this.#stageMs, 4 * sum(lent.flatMap(workOf).map(lendingMs)));
    // Stages of one length leave no short one at the end.
    const stages = Math.max(1, Math.round(((target - from) * stepMs) / stageMs));
    const stop = Math.max(from + Math.round((target - from) / stages), ...work.map((it) => it.from + 1));
    const loans: Stage["loans"] = lent.map((share) => ({ ...share }));
    const allBack = Promise.all(
      loans.map(async (loan) => {
        loan.back = await this.#lend(loan.helper, workOf(loan), target, stop);
      }),
    );
    const overdueAt = performance.now() + PATIENCE_MS + PATIENCE_IN_STAGES * (stop - from) * stepMs;
    this.#stage = { stop, overdueAt, loans, allBack };
    return true;
  }

  /** Among this Worker and the helpers that are ready. It asks for more of them, for later stages. */
  #divide(work: RunWork[]): Share[] {
    const wanted = Math.min(MOST_HELPERS, work.length - 1);
    while (this.#helpers.length < wanted) this.#helpers.push(new Helper(this.#helpers.length));
    const helpers = this.#helpers.slice(0, wanted);
    for (const helper of helpers) helper.start(this.scene, memoryOf(work) / work.length);
    const ready = helpers.filter((it) => it.isReady);
    const key = JSON.stringify([work.map((it) => [it.run, it.can_be_lent]), ready.map((it) => it.place)]);
    if (this.#division?.key !== key) this.#division = { key, shares: divide(work, ready) };
    return this.#division.shares;
  }

  async #lend(helper: Helper, work: RunWork[], target: number, stop: number) {
    const loans = work.map(({ run, gap }) => {
      const handover = this.experiment.use((handle) => handle.lend(run, target, helper.runs.includes(run)));
      return { run, gap, handover };
    });
    const runs = work.map(({ run }) => run);
    for (const other of this.#helpers) other.runs = other.runs.filter((run) => !runs.includes(run));
    [helper.runs, helper.memory] = [runs, memoryOf(work)];
    const answer = await helper.ask({ kind: "train", stop, loans });
    return new Map(loans.map(({ run }, at) => [run, answer?.[at]]));
  }

  async #takeBack(stage: Stage, breathe: () => Promise<unknown>): Promise<void> {
    const isOut = () => stage.loans.some(({ back }) => !back);
    // Answers that came while this Worker was busy count, however late it is.
    await nextTask();
    while (isOut() && performance.now() < stage.overdueAt) {
      await Promise.race([stage.allBack, new Promise((resume) => setTimeout(resume, GLANCE_MS))]);
      if (isOut()) await breathe();
    }
    this.abandonStage();
    for (const { helper, back } of stage.loans) {
      if (!back) helper.giveUp();
      for (const [run, handover] of back ?? [])
        if (handover) this.experiment.use((handle) => handle.takeBack(run, handover));
    }
  }
}
