// One run's editor: a toolbar, the text, what there is to say about it, and a control for each argument.

import { indentLess, indentMore, redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import type { StateCommand } from "@codemirror/state";
import { html, nothing, type TemplateResult } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { ref } from "lit-html/directives/ref.js";
import { optionsOf } from "../controls/from-here.js";
import { optionControl } from "../controls/option.js";
import { perSession } from "../controls/per-session.js";
import { labelOf, variantOf } from "../controls/run-edits.js";
import { textButton } from "../controls/widgets.js";
import { badge, lookOf } from "../display/palette.js";
import { fromFault, describe as wordingOf } from "../engine/errors.js";
import { t } from "../engine/language.js";
import { pathText } from "../engine/paths.js";
import type { Run } from "../engine/types.js";
import type { LineView } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import { hashOf, hashOfPart } from "../state/hash.js";
import { Lazy } from "../state/lazy.js";
import { compareMenu, comparison } from "./compare.js";
import { Draft } from "./draft.js";
import type { Place } from "./marks.js";
import { divergenceWords, lineMarks, valuesCaption } from "./values.js";

const editorsOf = perSession(({ connection }) => ({
  drafts: new Map<string, Draft>(),
  names: new Lazy(() => connection.call("ruleNames")),
  figure: { scenesLoaded: 0, name: "" },
}));

/** Tells apart a page's figures and a lesson's steps, by what their author gave them. A playground has no such name. */
function figureOf(context: Context, index: number): string {
  const [editors, { view, draft }] = [editorsOf(context), context];
  if (!view.offered) return "";
  if (editors.figure.scenesLoaded !== view.scenesLoaded) {
    editors.figure = { scenesLoaded: view.scenesLoaded, name: hashOf([view.offered, hashOfPart(draft.problem)]) };
    // The values beside the lines are the selected run's.
    if (view.selected !== index) context.look({ selected: index });
  }
  return editors.figure.name;
}

/** A run is known by its colour, which it keeps when others come and go, and through a sweep or a change of model. */
function slotOf(context: Context, run: Run, index: number): string {
  const colours = context.draft.runs?.map((other, at) => (other.ghost ? undefined : (other.color ?? at))) ?? [];
  const colour = run.color ?? index;
  return `${location.pathname} ${context.draft.problem.kind}${figureOf(context, index)} ${colours.indexOf(colour) === index ? colour : `at ${index}`}`;
}

/** Whether the reader has typed a text for this run that does not run. */
export function hasBrokenDraft(context: Context, run: Run, index: number): boolean {
  const draft = context.view.offered ? undefined : editorsOf(context).drafts.get(slotOf(context, run, index));
  return Boolean(draft?.fault) && draft?.accepted === (run.source ?? draft?.builtIn);
}

export function draftOf(context: Context, run: Run, index: number): Draft {
  const [{ drafts }, slot] = [editorsOf(context), slotOf(context, run, index)];
  const draft = drafts.get(slot) ?? new Draft(slot);
  drafts.set(slot, draft);
  return draft;
}

function tools({ box }: Draft): TemplateResult[] {
  const tool = (label: string, path: string, command: StateCommand, enabled = true) =>
    // The text keeps the focus, so that a phone's keyboard stays up.
    html`<button type="button" class="icon" aria-label=${label} title=${label} ?disabled=${!enabled}
      @mousedown=${(event: Event) => event.preventDefault()} @click=${() => box.run(command)}>
      <svg viewBox="0 0 16 16" aria-hidden="true"><path d=${path} /></svg></button>`;
  return [
    tool(t`Undo`, "M6 3L3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7", undo, undoDepth(box.state) > 0),
    tool(t`Redo`, "M10 3l3 3-3 3M13 6H6.5a3.5 3.5 0 0 0 0 7H9", redo, redoDepth(box.state) > 0),
    tool(t`Indent less`, "M2.5 3h11M8 8h5.5M2.5 13h11M5 6L2.5 8 5 10", indentLess),
    tool(t`Indent more`, "M2.5 3h11M8 8h5.5M2.5 13h11M2.5 6L5 8l-2.5 2", indentMore),
  ];
}

function waysBack(draft: Draft, run: Run): TemplateResult[] {
  const { builtIn, box, earlierText } = draft;
  const ways: TemplateResult[] = [];
  // In one list, so that a button that turns from one way to the other keeps the focus.
  if (builtIn !== null && builtIn !== box.text)
    ways.push(textButton(t`Back to built-in ${run.optimizer}`, () => draft.returnToBuiltIn()));
  if (earlierText !== undefined) ways.push(textButton(t`Bring back my text`, () => box.replace(earlierText)));
  return ways;
}

function placeOfFault({ fault }: Draft): Place | null {
  const { line, column } = fault ? fromFault(fault) : { line: 0, column: 0 };
  return line && column ? { line, column } : null;
}

function messages(context: Context, draft: Draft, index: number, lines: LineView | undefined): TemplateResult {
  const { fault, box } = draft;
  const show = (place: Place | null | undefined) => place && textButton(t`Show me`, () => box.focus(place));
  const diverged = !fault && divergenceWords(context, index, lines);
  const unused = draft.aside.filter((it) => it.withDefault === undefined).map(({ path }) => pathText(path));
  const culprit = lines?.culprit && { line: lines.culprit.line, column: Infinity };
  return html`<div class="rule-messages" role="status">
    ${fault ? html`<p class="complaint">${wordingOf(fault)} <span class="help">${t`The last good rule is still running.`}</span> ${show(placeOfFault(draft))}</p>` : nothing}
    ${diverged ? html`<p class="diverged">${diverged} ${show(culprit)}</p>` : nothing}
    ${unused.length ? html`<p class="help">${t`Not used by this text, and kept in case you need it again: ${unused.join(", ")}.`}</p>` : nothing}
  </div>`;
}

function argumentControls(context: Context, run: Run, index: number): Markup {
  // The frame describes a new text a moment after the scene has it.
  const { catalog, shown } = context;
  const specs = (variantOf(catalog, run) ?? variantOf(catalog, shown.runs?.[index] ?? run))?.options ?? [];
  // What an author has offered by itself has a control already.
  const own = specs.filter(({ name }) => !context.view.offered || !context.offers(["runs", index, "options", name]));
  const holder = optionsOf(context, run, index);
  const controls = own.map((spec) => optionControl(context, spec, holder, false));
  return own.length
    ? html`<div class="rule-arguments" role="group" aria-label=${t`Arguments`}>${controls}</div>`
    : nothing;
}

/** `actions` go at the end of the toolbar. `mounted` is called after each render that shows the text. */
export function editorPanel(
  context: Context,
  run: Run,
  index: number,
  actions: unknown = nothing,
  mounted?: (draft: Draft, parent: Element) => void,
): TemplateResult {
  const [draft, label, look] = [draftOf(context, run, index), labelOf(run), lookOf(run, index)];
  const [isReady, { box }] = [draft.follow(context, run, index), draft];
  box.names = context.part(editorsOf(context).names) ?? [];
  const isInspected = context.inspected === index;
  const isCurrent = (context.shown.runs?.[index]?.source ?? draft.builtIn) === box.text;
  const lines = isInspected && isCurrent ? (context.frame.lines ?? undefined) : undefined;
  const marks = {
    lines: isInspected ? lines && lineMarks(lines) : { values: [] },
    fault: draft.pending ? undefined : placeOfFault(draft),
  };
  const wording = {
    label: t`Rule of ${label}`,
    hint: t`Ctrl+Space completes a name. Ctrl+] and Ctrl+[ indent. Tab leaves the text.`,
    phrases: { Completions: t`Completions`, "folded code": t`Folded docstring`, unfold: t`Unfold` },
  };
  // Later, since CodeMirror must be in the shadow root, and must first read a key that this render came before.
  const mount = (parent?: Element) =>
    queueMicrotask(() => {
      if (!parent) return box.releaseIfUnused();
      if (!isReady) return;
      box.mountIn(parent);
      box.draw(box.text === text ? marks : {}, wording);
      mounted?.(draft, parent);
    });
  const { text } = box;
  return html`<div class="rule-editor ${look.className}" role="group" aria-label=${t`Rule editor`}
    aria-busy=${!isReady || draft.pending} @focusin=${() => context.view.selected === index || context.look({ selected: index })}>
    <div class="rule-bar">
      <h2>${badge(look)}<span>${label}</span></h2>
      ${isReady ? waysBack(draft, run) : nothing}
      <div class="rule-tools">${compareMenu(context, draft)}${tools(draft)}${actions}</div>
    </div>
    ${keyed(draft, html`<div class="rule-code ${isCurrent ? "" : "stale"}" data-measure="rule" ${ref(mount)}></div>`)}
    ${messages(context, draft, index, lines)}
    ${comparison(context, draft, context.shown.runs?.[index] ?? run)}
    <div class="rule-caption"><span>${isInspected ? valuesCaption(context) : nothing}</span><span class="keys" aria-hidden="true">${wording.hint}</span></div>
    ${argumentControls(context, run, index)}
  </div>`;
}
