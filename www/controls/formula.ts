// A box for a formula, which marks the column of a mistake.

import { html, nothing, type TemplateResult } from "lit-html";
import { fromFault } from "../engine/errors.js";
import type { Path } from "../engine/paths.js";
import type { Context } from "../state/context.js";
import { textOf, unlessTyping } from "./widgets.js";

export function formulaBox(
  context: Context,
  label: string,
  path: Path,
  text: string,
  set: (text: string) => void,
): TemplateResult {
  const { fault } = context.session;
  const faulty = context.isFaulty(path);
  const column = faulty && fault ? fromFault(fault).column : undefined;
  const characters = [...text, " "];
  const marked = (at: number) =>
    html`${characters.slice(0, at).join("")}<mark>${characters[at]}</mark>${characters.slice(at + 1).join("")}`;
  // The copy behind the box carries the mark, and gives the box its height.
  return html`<div class="formula">
      <div aria-hidden="true">${column ? marked(column - 1) : characters.join("")}</div>
      <textarea rows="1" spellcheck="false" autocapitalize="off" autocorrect="off" aria-label=${label} aria-invalid=${faulty}
        .value=${unlessTyping(text)} @input=${(event: Event) => set(textOf(event))}
        @keydown=${(event: KeyboardEvent) => event.key === "Enter" && event.preventDefault()}></textarea>
    </div>
    ${faulty ? context.complaint(path) : nothing}`;
}
