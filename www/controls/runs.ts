// The list of runs.

import { html, nothing, type TemplateResult } from "lit-html";
import { repeat } from "lit-html/directives/repeat.js";
import { badge, lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import type { Run } from "../engine/types.js";
import type { Context, Markup } from "../state/context.js";
import { comparing } from "./compare-entry.js";
import { explainDivergence } from "./divergence.js";
import { openEditor, resumeEditor, ruleEditor } from "./editor-entry.js";
import { changeList, fromHereSwitch, optionsOf } from "./from-here.js";
import { optimizerChoices } from "./optimizer-choices.js";
import { entriesOf, optionControl } from "./option.js";
import { runEditor } from "./run-editor.js";
import { coloured, DIALECT_NAMES, firstOptions, labelOf, rateOf, variantOf } from "./run-edits.js";
import { insertRun, removeRun } from "./run-list-edits.js";
import { sweepButtons } from "./sweep-buttons.js";
import { titleTerm } from "./term.js";
import { iconButton, menu, numberBox } from "./widgets.js";

function actions(context: Context, index: number, label: string): TemplateResult {
  const { catalog, frame } = context;
  const runs = coloured(context.draft.runs);
  const run = runs[index] as Run;
  const full = runs.length >= catalog.most_runs;
  const start = frame.landscape && { start: frame.landscape.start };
  const remove = (event: Event) => {
    // The button is about to go, and would take the keyboard's place in the page with it.
    (event.target as Element)
      .closest("section")
      ?.querySelector<HTMLElement>(":scope > .row select")
      ?.focus({ preventScroll: true });
    removeRun(context, index);
  };
  return html`${
    run.ghost
      ? nothing
      : [
          iconButton(
            "pin",
            t`Pin ${label} as a ghost`,
            () => insertRun(context, index + 1, { ...start, ...run, ghost: true, label: `${label} ghost` }, index),
            full,
          ),
          iconButton("copy", t`Copy ${label}`, () => insertRun(context, index + 1, run), full),
        ]
  }${iconButton("remove", t`Remove ${label}`, remove)}`;
}

/** A run that has a start of its own, as one from a sweep over starts does, ignores the surface's. */
function ownStart(context: Context, { start, ghost }: Run, index: number, label: string): Markup {
  if (!Array.isArray(start) || ghost) return nothing;
  const path = ["runs", index, "start"];
  const box = (axis: string, entry: number) =>
    numberBox(t`start ${axis} of ${label}`, start[entry], context.isFaulty([...path, entry]), (value) =>
      context.edit(path, start.with(entry, value ?? "")),
    );
  return html`<div class="row own-start"><span class="name">${t`start`}</span>${["x", "y"].map(box)}
    ${iconButton("remove", t`Start ${label} where the other runs do`, () => context.edit(path, undefined))}</div>`;
}

/** What a kind of problem adds to a run's editor. */
type More = (context: Context, run: Run, index: number) => TemplateResult;

function runCard(context: Context, run: Run, index: number, more?: More): TemplateResult {
  const { view, draft, shown } = context;
  const [label, look, variant] = [labelOf(run), lookOf(run, index), variantOf(context.catalog, run)];
  const selected = index === view.selected;
  const open = selected && view.editing && !run.ghost;
  const rate = rateOf(variant);
  // While the draft is refused, its runs need not line up with the frame's.
  const divergence = draft.runs?.length === shown.runs?.length && explainDivergence(context, index);
  const lr = rate && entriesOf(rate, run.options ?? {})[0];
  const setsOwnRate = run.schedule?.options?.max_lr !== undefined;
  const select = (editing: boolean) => context.look({ selected: index, editing });
  const kind = [
    label.includes(run.optimizer ?? "") ? "" : run.optimizer,
    run.source == null ? "" : t`own rule`,
    variant?.dialect === "mindspore" && !label.includes("MindSpore") ? DIALECT_NAMES.mindspore : "",
    ...(comparing(context, Boolean(run.device))?.ownWords(run, label) ?? []),
  ];
  return html`<li class="run ${look.className}" aria-current=${selected}>
    <div class="run-head">
      <button type="button" class="pick" aria-label=${t`Inspect ${label}`} aria-pressed=${selected} @click=${() => select(view.editing)}>
        ${badge(look)}<b>${label}</b>
      </button>
      <small>${kind.filter(Boolean).join(", ")}</small>
      ${actions(context, index, label)}
    </div>
    ${
      run.ghost
        ? rate && html`<p class="help">${t`Pinned with lr ${lr}.`}</p>`
        : html`<div class="rate">
            ${rate ? optionControl(context, rate, optionsOf(context, run, index), false) : html`<p class="help">${variant && t`This rule has no lr.`}</p>`}
            <button type="button" class="unfold" aria-label=${t`Options of ${label}`} aria-expanded=${open} @click=${() => select(!open)}>${t`Options`}</button>
          </div>
          <button type="button" class="text edit-rule" aria-label=${t`Edit the rule of ${label}`} @click=${openEditor(context, index)}>${t`Edit the rule`}</button>
          ${fromHereSwitch(context, run, index, open)}${changeList(context, run, index)}`
    }
    ${ruleEditor.loaded?.hasBrokenDraft(context, run, index) ? html`<p class="diverged">${t`Your latest text has a mistake, so the last good rule is running.`}</p>` : nothing}
    ${ownStart(context, run, index, label)}
    ${setsOwnRate ? html`<p class="help">${t`${run.schedule?.schedule} sets the rate by its own max_lr, so lr has no effect.`}</p>` : nothing}
    ${divergence ? html`<p class="diverged" role="status">${divergence}</p>` : nothing}
    ${open && variant ? runEditor(context, run, index, variant, more?.(context, run, index)) : nothing}
    ${context.complaint(["runs", index])}
  </li>`;
}

export function runList(context: Context, more?: More): TemplateResult {
  const { catalog, draft, view } = context;
  const runs = coloured(draft.runs);
  resumeEditor(context);
  const choices = optimizerChoices(catalog, draft.problem);
  // The last choice may be one that this problem cannot run.
  const [optimizer = ""] = choices.find(([name]) => name === view.toAdd) ?? choices[0] ?? [];
  const add = () => {
    insertRun(context, runs.length, { optimizer, options: firstOptions(catalog, optimizer, draft.problem) });
  };
  const full = runs.length >= catalog.most_runs;
  // Made now, not when the list is rendered, so that they can claim the fault before the notices do.
  const cards = (draft.runs ?? []).map((run, index) => runCard(context, run, index, more));
  const keyOf = (run: Run, index: number) =>
    run.ghost || runs.findIndex(({ color }) => color === run.color) < index ? `at ${index}` : run.color;
  return html`<section role="group" aria-label=${t`Runs`}>
    <h2>${titleTerm("run optimizer", t`Runs`)}</h2>
    <ul class="runs">${repeat(runs, keyOf, (_, index) => cards[index])}</ul>
    <div class="row">
      ${menu(t`Optimizer to add`, choices, optimizer, (toAdd) => context.glance({ toAdd }))}
      <button type="button" class="plain" ?disabled=${full} @click=${add}>${t`Add run`}</button>
    </div>
    <button type="button" class="plain" ?disabled=${full} @click=${openEditor(context)}>${t`Write your own`}</button>
    ${full ? html`<p class="help">${t`A scene holds at most ${catalog.most_runs} runs.`}</p>` : nothing}
    ${comparing(context, "noise" in draft.problem)?.seedsRow(context)}${sweepButtons(context)}
  </section>`;
}
