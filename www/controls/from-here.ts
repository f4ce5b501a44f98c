// Whether edits to a run's options hold from the start or from the current step. The reader may say so afterwards.

import { html, nothing, type TemplateResult } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { marked, t } from "../engine/language.js";
import type { Options, Run } from "../engine/types.js";
import type { OptionSpec } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import { type Holder, withOption } from "./option.js";
import { iconButton, numberText, segmented } from "./widgets.js";

/** Edits nearer together than this are one drag, even if playback moves on between them. */
const ONE_GESTURE_MS = 1500;

/** The edits that were made to a run at one step. */
interface Edits {
  fromHere: boolean;
  step: number;
  time: number;
  /** The run's options without them. */
  before: Options;
  values: Map<OptionSpec, unknown>;
}

/** By the run's `options`, so that they follow it through any change to the list of runs. */
const latest = new WeakMap<object, Edits>();

const latestOf = ({ options }: Run) => options && latest.get(options);

export const editsFromHere = (run: Run): boolean => latestOf(run)?.fromHere === true;

const withEdits = (options: Options, values: Edits["values"]) =>
  [...values].reduce((all, [spec, value]) => withOption(all, spec, value) as Options, options);

const changeAt = ({ changes }: Run, step: number): Options => changes?.find((it) => it.step === step)?.options ?? {};

function withChange(run: Run, step: number, options: Options): Run {
  const { changes = [], ...rest } = run;
  const others = changes.filter((change) => change.step !== step);
  const all = Object.keys(options).length ? [...others, { step, options }].sort((a, b) => a.step - b.step) : others;
  return all.length ? { ...rest, changes: all } : rest;
}

const noEdits = (run: Run, step: number): Edits => ({
  fromHere: editsFromHere(run),
  step,
  time: 0,
  before: run.options ?? {},
  values: new Map(),
});

/** Whether the change that holds these edits has since been removed. */
const wereUndone = (run: Run, { fromHere, step }: Edits) => fromHere && !run.changes?.some((it) => it.step === step);

function apply(context: Context, index: number, run: Run, edits: Edits): void {
  const { fromHere, step, before, values } = edits;
  const asChange = fromHere && step > 0;
  const options = { ...(asChange ? before : withEdits(before, values)) };
  const changed = asChange ? withChange(run, step, withEdits(changeAt(run, step), values)) : run;
  latest.set(options, edits);
  if (asChange) context.player.pause();
  context.edit(["runs", index], { ...changed, options });
}

/** The run's options: from the start, or as they stand at the current step and from there on. */
export function optionsOf(context: Context, run: Run, index: number): Holder {
  const step = context.session.target;
  const set = (spec: OptionSpec, value: unknown) => {
    // Playback may have moved on since the control was drawn.
    const [step, now] = [context.session.target, context.session.draft?.runs?.[index] ?? run];
    const [earlier, time] = [latestOf(now), performance.now()];
    const goesOn = earlier && (earlier.step === step || (!earlier.fromHere && time - earlier.time < ONE_GESTURE_MS));
    const edits = goesOn && !wereUndone(now, earlier) ? earlier : noEdits(now, step);
    apply(context, index, now, { ...edits, step, time, values: new Map(edits.values).set(spec, value) });
  };
  if (!editsFromHere(run) || step === 0) return { path: ["runs", index, "options"], values: run.options ?? {}, set };
  const made = (run.changes ?? []).filter((change) => change.step <= step);
  return {
    path: ["runs", index, "changes", made.filter((change) => change.step < step).length, "options"],
    values: Object.assign({}, run.options, ...made.map((change) => change.options)),
    set,
  };
}

/** Takes back the latest edits from the change that holds them. */
function withoutEdits(run: Run, { step, values }: Edits): Run {
  const unset = new Map([...values.keys()].map((spec) => [spec, undefined]));
  return withChange(run, step, withEdits(changeAt(run, step), unset));
}

/** The edited box may be the last thing in view. */
function revealAfterEdit(row?: Element): void {
  if (!row) return;
  queueMicrotask(() => row.parentElement?.matches(":focus-within") && row.scrollIntoView({ block: "nearest" }));
}

/** Shown while the run's options are `open`, and once one has been edited after step 0. */
export function fromHereSwitch(context: Context, run: Run, index: number, open: boolean): Markup {
  const [edits, step] = [latestOf(run), context.session.target];
  if (!open && !edits?.fromHere && !edits?.step) return nothing;
  const choose = (fromHere: boolean) => {
    if (fromHere === editsFromHere(run)) return;
    // An edit before the first step has become part of the run.
    const movable = edits?.step && !wereUndone(run, edits) && (step > 0 || !fromHere);
    const moved = movable && !fromHere ? withoutEdits(run, edits) : run;
    apply(context, index, moved, { ...(movable ? edits : noEdits(run, step)), fromHere, step });
  };
  const choices = [[false, t`From the start`] as const, [true, t`From here`] as const];
  return html`<div class="row from-here" ${ref(revealAfterEdit)}><span>${t`Apply`}</span>
    ${segmented(t`Apply edits`, choices, editsFromHere(run), choose)}</div>`;
}

/** Always in view, as the run's sliders alone would not tell that it has changed on the way. */
export function changeList(context: Context, { changes }: Run, index: number): Markup {
  const item = ({ step, options }: NonNullable<Run["changes"]>[number], position: number): TemplateResult => {
    const text = Object.entries(options).map(([name, value]) => `${name} = ${numberText(value)}`);
    const undo = () => context.edit(["runs", index, "changes", position], undefined);
    return html`<li><span>${marked`After step ${step}: ${html`<code>${text.join(", ")}</code>`}`}</span>
      ${iconButton("remove", t`Undo the change after step ${step}`, undo)}</li>`;
  };
  return changes?.length ? html`<ul class="changes">${changes.map(item)}</ul>` : nothing;
}
