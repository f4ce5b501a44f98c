// "Tune for me": each run's best learning rate, from a sweep of its own.

import { html, nothing, type TemplateResult } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { hasRateToTune, labelOf } from "../controls/run-edits.js";
import { textButton } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { describe as wordingOf } from "../engine/errors.js";
import { t } from "../engine/language.js";
import { withValue } from "../engine/paths.js";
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
  /** Which end of the range it is at, if either. */
  edge?: "lowest" | "highest";
  why(): string;
}

/** One run's search. It knows the run by `identityOf`, before and after its rate is set. */
interface Search {
  job: Job;
  before: string;
  after?: string;
  verdict?: Verdict;
}

interface Tuning {
  /** It holds only while the scene has these `conditionsOf`. */
  conditions: unknown[];
  searches: Search[];
  done?: boolean;
}

const conditionsOf = ({ problem, seed, seeds, steps, device }: Scene) => [problem, seed, seeds, steps, device];

/** The same wherever the run moves in the list, and whatever it is called. Its colour tells it from a copy. */
function identityOf({ label: _label, color, ...recipe }: Run, index: number): string {
  return JSON.stringify([color ?? index, recipe]);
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
  return { lr, why, edge: best === 0 ? "lowest" : best === losses.length - 1 ? "highest" : undefined };
}

function finding(run: Run, { why, edge }: Verdict): TemplateResult {
  const warning =
    edge === "lowest"
      ? t`That is the lowest rate tried, so a better one may lie below it.`
      : t`That is the highest rate tried, so a better one may lie above it.`;
  return html`<p>${t`${labelOf(run)}: ${why()}`}</p>${edge ? html`<p class="diverged">${warning}</p>` : nothing}`;
}

export async function tune(context: Context): Promise<void> {
  const { session, shown } = context;
  const x = RATES[shown.problem.kind];
  if (!x) return;
  const request = { x, steps: session.lastStep };
  const searches = (shown.runs ?? []).flatMap((run, index): Search[] =>
    hasRateToTune(context.catalog, run)
      ? [{ job: new Job(session, shown, run, request), before: identityOf(run, index) }]
      : [],
  );
  const tuning: Tuning = { conditions: conditionsOf(shown), searches };
  tunings.set(session, tuning);
  context.glance();
  // A run that has been edited or removed meanwhile is left alone.
  const isWanted = ({ before }: Search) => session.draft?.runs?.some((run, at) => identityOf(run, at) === before);
  for (const search of searches) if (tunings.get(session) === tuning && isWanted(search)) await search.job.start();
  if (tunings.get(session) !== tuning) return;
  const finished = searches.filter(isWanted).every(({ job }) => job.complete || job.fault);
  if (!finished || !holds(tuning, session)) return cancel(context);
  const tuned = (run: Run, index: number) => {
    const search = searches.find(({ before }) => before === identityOf(run, index));
    if (!search) return run;
    search.verdict = verdictOf(search.job);
    const best = search.verdict.lr === undefined ? run : runWith(context, run, request, [search.verdict.lr]);
    search.after = identityOf(best, index);
    return best;
  };
  tuning.done = true;
  context.edit(["runs"], session.draft?.runs?.map(tuned));
}

const holds = ({ conditions }: Tuning, { draft }: Session) =>
  draft && conditionsOf(draft).every((condition, at) => condition === conditions[at]);

function cancel(context: Context): void {
  for (const { job } of tunings.get(context.session)?.searches ?? []) job.stop();
  if (tunings.delete(context.session)) context.glance();
}

export const isTuning = ({ session }: Context): boolean => tunings.has(session) && !tunings.get(session)?.done;

/** The button is the last of the controls, so what follows it is often out of sight. Only they are scrolled. */
function reveal(note: Element | undefined): void {
  requestAnimationFrame(() => note?.closest(".controls")?.scrollBy(0, note.clientHeight + 16));
}

/** Progress, and then what was found for each run that is still as it was left. A change of problem ends either. */
export function tuningNote(context: Context): TemplateResult | typeof nothing {
  const tuning = tunings.get(context.session);
  if (!tuning || !holds(tuning, context.session)) {
    cancel(context);
    return nothing;
  }
  const { searches, done } = tuning;
  if (!done) {
    const share = searches.reduce((sum, { job }) => sum + job.share, 0) / searches.length || 0;
    return html`<div class="row tuning" ${ref(reveal)}><progress aria-label=${t`Tuning`} .value=${share}></progress>${textButton(t`Cancel`, () => cancel(context))}</div>`;
  }
  const runs = context.draft.runs ?? [];
  const found = runs.map((run, index) => searches.find(({ after }) => after === identityOf(run, index)));
  const job = found.find(Boolean)?.job;
  if (!job) return nothing;
  const undo = () => {
    cancel(context);
    context.edit(
      ["runs"],
      runs.map((run, index) => (found[index] ? withValue(run, ["options"], found[index].job.run.options) : run)),
    );
  };
  return html`<div class="tuning help" role="status" ${ref(reveal)}>
    <p>${t`The best of ${job.total} rates, over ${showCount(job.request.steps ?? 0, "step")}:`}</p>
    ${runs.map((run, index) => found[index]?.verdict && finding(run, found[index].verdict))}${textButton(t`Undo`, undo)}
  </div>`;
}
