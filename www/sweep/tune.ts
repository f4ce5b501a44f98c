// "Tune for me": each run's best learning rate, from a sweep of its own.

import { html, nothing, type TemplateResult } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { labelOf } from "../controls/run-edits.js";
import { textButton } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { describe as wordingOf } from "../engine/errors.js";
import { t } from "../engine/language.js";
import type { SweepAxis } from "../engine/sweep.js";
import type { Run, Scene } from "../engine/types.js";
import type { Context } from "../state/context.js";
import type { Session } from "../state/session.js";
import { runWith } from "./axes.js";
import { bestCell, steadiestCell } from "./best.js";
import { Job } from "./job.js";

/** Rounded before they are tried, so that the rate which is set is the one that won. */
const RATES: Record<string, SweepAxis> = {
  surface: { option: "lr", from: 1e-6, to: 1e3, count: 361, scale: "log", digits: 2 },
  network: { option: "lr", from: 1e-4, to: 10, count: 16, scale: "log", digits: 1 },
};

interface Verdict {
  lr?: number;
  why(): string;
}

interface Tuning {
  /** It holds only while the scene is this one. */
  scene: Scene | undefined;
  jobs: Job[];
  verdicts?: [Run, Verdict][];
  before: Scene["runs"];
}

const tunings = new WeakMap<Session, Tuning>();

/** It has no rate if none works, or if the rate makes no difference. */
function verdictOf({ cells, facts, fault, scene }: Job): Verdict {
  if (fault || !cells || !facts) return { why: () => (fault ? wordingOf(fault) : "") };
  const losses = cells.test_loss;
  const best = scene.problem.kind === "surface" ? bestCell(cells) : steadiestCell(losses);
  if (best === undefined) return { why: () => t`every rate diverges.` };
  if (losses.every((loss) => loss === losses[best])) return { why: () => t`lr makes no difference.` };
  const [lr = 0, taken = NaN, loss] = [facts.x[best], cells.steps[best], showNumber(losses[best] ?? NaN, 3)];
  const why = () => {
    if (Number.isFinite(taken)) return t`lr ${showNumber(lr)} converges soonest, in ${showCount(taken, "step")}.`;
    return scene.problem.kind === "surface"
      ? t`lr ${showNumber(lr)} ends lowest, at ${loss}.`
      : t`lr ${showNumber(lr)} ends at a test loss of ${loss}.`;
  };
  return { lr, why };
}

export async function tune(context: Context): Promise<void> {
  const { session, shown } = context;
  const x = RATES[shown.problem.kind];
  if (!x) return;
  const request = { x, steps: session.lastStep };
  const runs = shown.runs ?? [];
  const jobs = new Map(runs.filter((run) => !run.ghost).map((run) => [run, new Job(session, shown, run, request)]));
  const tuning: Tuning = { scene: shown, jobs: [...jobs.values()], before: runs };
  tunings.set(session, tuning);
  context.glance();
  for (const job of tuning.jobs) if (tunings.get(session) === tuning) await job.start();
  if (tunings.get(session) !== tuning || session.draft !== shown) return;
  if (!tuning.jobs.every((job) => job.complete || job.fault)) return cancel(context);
  tuning.verdicts = [];
  const tuned = (run: Run) => {
    const job = jobs.get(run);
    if (!job) return run;
    const verdict = verdictOf(job);
    tuning.verdicts?.push([run, verdict]);
    return verdict.lr === undefined ? run : runWith(context, run, request, [verdict.lr]);
  };
  context.edit(["runs"], runs.map(tuned));
  tuning.scene = session.draft;
}

function cancel(context: Context): void {
  for (const job of tunings.get(context.session)?.jobs ?? []) job.stop();
  if (tunings.delete(context.session)) context.glance();
}

export const isTuning = ({ session }: Context): boolean => tunings.has(session) && !tunings.get(session)?.verdicts;

/** The button is the last of the controls, so what follows it is often out of sight. Only they are scrolled. */
function reveal(note: Element | undefined): void {
  requestAnimationFrame(() => note?.closest(".controls")?.scrollBy(0, note.clientHeight + 16));
}

/** Progress, and then what was found. An edit ends either. */
export function tuningNote(context: Context): TemplateResult | typeof nothing {
  const tuning = tunings.get(context.session);
  if (tuning?.scene !== context.draft) cancel(context);
  if (!tuning || tuning.scene !== context.draft) return nothing;
  const { jobs, verdicts, before } = tuning;
  if (!verdicts) {
    const share = jobs.reduce((sum, job) => sum + job.share, 0) / jobs.length || 0;
    return html`<div class="row tuning" ${ref(reveal)}><progress aria-label=${t`Tuning`} .value=${share}></progress>${textButton(t`Cancel`, () => cancel(context))}</div>`;
  }
  return html`<div class="tuning help" role="status" ${ref(reveal)}>
    <p>${t`The best of ${jobs[0]?.total} rates, over ${showCount(jobs[0]?.request.steps ?? 0, "step")}:`}</p>
    ${verdicts.map(([run, { why }]) => html`<p>${t`${labelOf(run)}: ${why()}`}</p>`)}${textButton(t`Undo`, () => context.edit(["runs"], before))}
  </div>`;
}
