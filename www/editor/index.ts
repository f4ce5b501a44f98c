// Opening and closing the rule editor. While it is open it takes the place of the controls, and shows the selected run.

import { html, type TemplateResult } from "lit-html";
import { LEFT_OPEN } from "../controls/editor-entry.js";
import { perSession } from "../controls/per-session.js";
import { givenLabel, suggestedRate } from "../controls/run-edits.js";
import { insertRun } from "../controls/run-list-edits.js";
import { rootOf } from "../controls/signposts.js";
import { t } from "../engine/language.js";
import type { Run } from "../engine/types.js";
import type { Context } from "../state/context.js";
import { remember, remembered } from "../state/tab-memory.js";
import { placeOf } from "../state/view-name.js";
import { addStyles } from "../styles/sheet.js";
import codeStyles from "./code.css?inline";
import type { Draft } from "./draft.js";
import layoutStyles from "./layout.css?inline";
import panelStyles from "./panel.css?inline";
import { draftOf, editorPanel, hasBrokenDraft } from "./panel.js";

addStyles(panelStyles + codeStyles + layoutStyles);

export { editorPanel, hasBrokenDraft };

/** Scenes are counted as `ViewState.scenesLoaded` counts them. */
const stateOf = perSession(() => ({ openInScene: 0, resumedScene: 0, wantsFocus: false }));

const nameOf = (run: Run, index: number) => `${index} ${givenLabel(run)}`;

/** For each place, the run whose editor is open there. */
const leftOpen = (): Record<string, unknown> => Object(remembered(LEFT_OPEN));

function noteOpen({ draft }: Context, name: string | undefined): void {
  const [all, place] = [leftOpen(), placeOf(draft)];
  if (all[place] === name) return;
  const kept = Object.entries({ ...all, [place]: name }).filter(([, run]) => run);
  remember(LEFT_OPEN, kept.length ? Object.fromEntries(kept) : undefined);
}

function close(context: Context): void {
  stateOf(context).openInScene = 0;
  noteOpen(context, undefined);
}

function sidePanel(context: Context): TemplateResult | undefined {
  const [state, { view, draft }] = [stateOf(context), context];
  if (state.openInScene !== view.scenesLoaded) return undefined;
  const [index, run] = [view.selected, draft.runs?.[view.selected]];
  if (!run || run.ghost) return void close(context);
  noteOpen(context, nameOf(run, index));
  const done = (event: Event) => {
    const root = rootOf(event);
    close(context);
    context.glance();
    requestAnimationFrame(() => root.querySelector<HTMLElement>(".run[aria-current=true] .edit-rule")?.focus());
  };
  const focus = ({ box }: Draft, parent: Element) => {
    if (!state.wantsFocus) return;
    state.wantsFocus = false;
    // In one column it opens under the picture, which may be screens from the button.
    const side = parent.closest(".controls");
    side?.scrollIntoView({ block: side.clientWidth === side.parentElement?.clientWidth ? "start" : "nearest" });
    box.focus();
  };
  const actions = html`<button type="button" class="plain" @click=${done}>${t`Done`}</button>`;
  return html`<div class="controls writing">${editorPanel(context, run, index, actions, focus)}</div>`;
}

function show(context: Context, selected: number): void {
  stateOf(context).openInScene = context.view.scenesLoaded;
  const run = context.draft.runs?.[selected];
  if (run) draftOf(context, run, selected).reconsider();
  context.look({ selected, inPlaceOfControls: sidePanel });
}

function addRun(context: Context): number {
  const { catalog, draft } = context;
  const source = `def step(p, g, s, t, lr=${suggestedRate(catalog, { optimizer: "SGD" }, draft.problem)}):
    # ${t`p is the weights, g their gradient, s your state (such as s.m) and t the step.`}
    return p - lr * g
`;
  const index = draft.runs?.length ?? 0;
  insertRun(context, index, { label: t`My rule`, source });
  return index;
}

/** Without an index, it adds a run that starts as plain gradient descent. */
export function open(context: Context, index?: number): void {
  stateOf(context).wantsFocus = true;
  show(context, index ?? context.worded(() => addRun(context)));
}

/** Opens the editor if the reader left it open on one of this scene's runs. */
export function resume(context: Context): void {
  const [state, { view, draft }] = [stateOf(context), context];
  if (state.resumedScene === view.scenesLoaded) return;
  state.resumedScene = view.scenesLoaded;
  const name = leftOpen()[placeOf(draft)];
  const index = draft.runs?.findIndex((run, at) => nameOf(run, at) === name) ?? -1;
  if (index >= 0) show(context, index);
}
