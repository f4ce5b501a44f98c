// The labels of a picture that has a row for each expert.

import { html, type TemplateResult } from "lit-html";
import { expertColour } from "../routing/batch-views.js";
import type { Context } from "../state/context.js";

/** More numbers than this would overlap. */
const MOST_NAMED = 10;

/** Without `coloured`, the rows are layers. */
export function expertRows({ view }: Context, experts: number, coloured = true): TemplateResult {
  const gap = Math.ceil(experts / MOST_NAMED);
  const row = (expert: number) =>
    html`<li .style=${`--colour:${coloured ? expertColour(expert, experts, view.dark).css : "transparent"}`}><span>${expert % gap ? "" : expert}</span></li>`;
  return html`<ol class="rows" aria-hidden="true">${Array.from({ length: experts }, (_, expert) => row(expert))}</ol>`;
}
