// The results table: each run's score over the seeds, what it spent to reach a target, and which runs the seeds separate.

import { html, nothing, type TemplateResult } from "lit-html";
import { term } from "../controls/term.js";
import { readNumber, textButton, textOf, unlessTyping } from "../controls/widgets.js";
import { showBytes, showCount, showNumber } from "../display/format.js";
import { badge, lookOf } from "../display/palette.js";
import { toFault } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import type { Results, RunResult, Spread } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import type { Cell } from "../views/save.js";

/** What the button under a single seed's results sets. */
const SUGGESTED_SEEDS = 5;

interface Column {
  title: unknown;
  spread(run: RunResult): Spread | null | undefined;
  show(value: number): string;
  /** What an infinite value means. */
  never: string;
}

const showTime = (ms: number) => (ms < 1000 ? t`${showNumber(ms, 2)} ms` : t`${showNumber(ms / 1000, 3)} s`);

function columnsOf({ frame, view }: Context): [scores: Column[], efforts: Column[]] {
  const score = (title: unknown, spread: Column["spread"], show: Column["show"]) => ({
    title,
    spread,
    show,
    never: t`diverged`,
  });
  const effort = (
    title: unknown,
    key: "steps" | "examples" | "gradients" | "ms",
    show = (it: number) => showCount(it),
  ) => ({
    title,
    spread: ({ to_target }: RunResult) => to_target?.[key],
    show,
    never: t`not yet`,
  });
  return [
    [
      score(
        frame.training ? term("test-loss", t`Test loss`) : term("loss", t`Loss`),
        (run) => run.loss,
        (loss) => showNumber(loss, 3),
      ),
      score(
        term("accuracy", t`Accuracy`),
        (run) => run.accuracy,
        (share) => `${(100 * share).toFixed(1)}%`,
      ),
    ],
    [
      effort(term("step", t`Steps`), "steps"),
      ...(view.across?.key === "examples" ? [effort(t`Examples`, "examples")] : []),
      ...(view.across?.key === "gradients" ? [effort(t`Gradients`, "gradients")] : []),
      effort(t`Time`, "ms", showTime),
    ],
  ];
}

function cell(run: RunResult, { spread, show, never }: Column): TemplateResult {
  const { median = NaN, low = NaN, high = NaN } = spread(run) ?? {};
  const text = (value: number) => (value === Infinity ? never : Number.isNaN(value) ? "" : show(value));
  return html`<td><b>${text(median)}</b>${low < high ? html`<small>${high === Infinity ? t`${text(low)} or more` : t`${text(low)} to ${text(high)}`}</small>` : nothing}</td>`;
}

function named({ shown, frame }: Context, index: number): TemplateResult {
  return html`<span class="named">${badge(lookOf(shown.runs?.[index], index))}${frame.runs[index]?.label}</span>`;
}

/** For each run, the later ones that the seeds don't separate it from. */
const tiesOf = ({ runs }: Results) =>
  runs.map(({ separated }, index) => [...separated.keys()].filter((other) => other > index && !separated[other]));

function verdict(context: Context, results: Results): unknown {
  const { frame, shown } = context;
  if (results.runs.length < 2) return nothing;
  if (results.seeds < 2) {
    const more = textButton(t`Try ${SUGGESTED_SEEDS} seeds`, () => context.edit(["seeds"], SUGGESTED_SEEDS));
    return html`<p>${t`One seed cannot tell a real difference from luck.`} ${context.editable(shown.problem.kind) ? more : nothing}</p>`;
  }
  const steps = frame.training?.positions.flatMap(({ step, slowest }) => [step, slowest]) ?? [];
  if (new Set(steps).size > 1) return html`<p>${t`Some runs are still catching up.`}</p>`;
  const ties = tiesOf(results).flatMap((others, index) => {
    const list = others.map((other, at) => [at ? ` ${t`or`} ` : "", named(context, other)]);
    return others.length
      ? html`<p class="tie">${marked`With these ${results.seeds} seeds, the difference between ${named(context, index)} and ${list} may be luck.`}</p>`
      : [];
  });
  return ties.length
    ? ties
    : html`<p>${t`With these ${results.seeds} seeds, none of the differences between runs is likely to be luck.`}</p>`;
}

function rowsOf({ frame }: Context, { step, seeds, target_loss, runs }: Results): Cell[][] {
  const loss = frame.training ? "test_loss" : "loss";
  const spreads = (run: RunResult) => ({
    [loss]: run.loss,
    test_accuracy: run.accuracy,
    ...Object.fromEntries(Object.entries(run.to_target ?? {}).map(([name, spread]) => [`${name}_to_target`, spread])),
  });
  const names = [
    ...new Set(runs.flatMap((run) => Object.entries(spreads(run)).flatMap(([name, it]) => (it ? name : [])))),
  ];
  const ends = ["median", "low", "high"] as const;
  const labels = frame.runs.map(({ label }) => label);
  const header = [
    "run",
    "step",
    "seeds",
    "diverged",
    "target_loss",
    ...names.flatMap((name) => ends.map((end) => `${name}_${end}`)),
  ];
  return [
    [...header, "state_bytes", "not_separated_from", ...labels.map((label) => `p_value against ${label}`)],
    ...runs.map((run, index) => [
      ...[
        labels[index],
        frame.training?.positions[index]?.slowest ?? step,
        seeds,
        run.diverged,
        target_loss ?? undefined,
      ],
      ...names.flatMap((name) => ends.map((end) => spreads(run)[name]?.[end])),
      run.state_bytes,
      labels.filter((_, other) => other !== index && !run.separated[other]).join(" | "),
      ...run.p_value.map((p, other) => (other === index ? undefined : (p ?? undefined))),
    ]),
  ];
}

async function save(context: Context, results: Results): Promise<void> {
  const [{ csvOf }, { download }] = await Promise.all([import("../share/csv.js"), import("../share/files.js")]);
  download("results.csv", csvOf(rowsOf(context, results)));
}

/** An empty box leaves the target to the engine, whose choice it then shows. */
function targetBox(context: Context, { target_loss }: Results): unknown {
  const chosen = target_loss == null ? "" : showNumber(target_loss, 3);
  if (!context.offers(["target_loss"])) return html`<b>${chosen}</b>`;
  const typed = (event: Event) => context.edit(["target_loss"], readNumber(textOf(event)));
  return html`<input class="number" type="text" autocomplete="off" aria-label=${t`Target loss`} placeholder=${chosen}
    title=${t`If left empty, the target is the lowest loss that every run has reached.`}
    aria-invalid=${context.isFaulty(["target_loss"])} .value=${unlessTyping(String(context.draft.target_loss ?? ""))} @change=${typed} />`;
}

export function resultsTable(context: Context): Markup {
  const { results } = context.frame;
  if (!results?.runs.length) return nothing;
  const inUse = (columns: Column[]) => columns.filter(({ spread }) => results.runs.some(spread));
  const [scores = [], efforts = []] = columnsOf(context).map(inUse);
  const row = (run: RunResult, index: number) => html`<tr>
    <th scope="row">${named(context, index)}${run.diverged && run.diverged < results.seeds ? html`<small>${t`${run.diverged} of ${results.seeds} diverged`}</small>` : nothing}</th>
    ${[...scores, ...efforts].map((column) => cell(run, column))}<td>${showBytes(run.state_bytes)}</td></tr>`;
  const heading = ({ title }: Column) => html`<th scope="col">${title}</th>`;
  const saving = () => save(context, results).catch((error: unknown) => context.session.refuse(toFault(error)));
  return html`<div class="results" role="group" aria-label=${t`Results`}>
    <div class="scroller" tabindex="0" role="group" aria-label=${t`Results table`}><table>
      <thead>
        <tr><td>${textButton(t`Save CSV`, saving)}</td><th scope="colgroup" colspan=${scores.length}>${t`At step ${showCount(results.step)}`}</th>
          ${efforts.length ? html`<th scope="colgroup" colspan=${efforts.length}>${marked`To a loss of ${targetBox(context, results)}`}</th>` : nothing}<td></td></tr>
        <tr><th scope="col">${t`Run`}</th>${[...scores, ...efforts].map(heading)}<th scope="col">${term("state", t`Optimizer state`)}</th></tr>
      </thead>
      <tbody>${results.runs.map(row)}</tbody>
    </table></div>
    ${context.complaint(["target_loss"])}
    <div class="verdict">${verdict(context, results)}</div>
    ${results.seeds > 1 ? html`<p class="help">${t`Medians, with the range of the seeds. Runs are compared seed by seed, by a paired t-test at 5%.`}</p>` : nothing}
  </div>`;
}
