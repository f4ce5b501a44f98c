// Choosing how many seeds each run is repeated with.

import { html, nothing } from "lit-html";
import { term } from "../controls/term.js";
import { menu } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Context, Markup } from "../state/context.js";
import { problemOf } from "./settings.js";

const COUNTS = [1, 3, 5, 10, 20];

/** It is left out where nothing is random. */
export function seedsRow(context: Context): Markup {
  const { draft } = context;
  const problems = (draft.runs ?? []).map((run) => problemOf(draft, run));
  if (!draft.seeds && problems.every((problem) => problem.kind === "surface" && !problem.noise)) return nothing;
  const seeds = draft.seeds ?? 1;
  const choices = [...new Set([...COUNTS, seeds])]
    .sort((a, b) => a - b)
    .map((it) => [it, showCount(it, "seed")] as const);
  const choose = (count: number) => context.edit(["seeds"], count > 1 ? count : undefined);
  return html`<div class="row seeds"><span class="name">${term("seed", t`Each run with`)}</span>${menu(t`Seeds`, choices, seeds, choose)}</div>
    ${context.complaint(["seeds"])}`;
}
