// Words that explain themselves from the glossary, which loads when the first one is reached.

import { html, type TemplateResult } from "lit-html";
import { Lazy } from "../state/lazy.js";
import type { ViewState } from "../state/view-state.js";

const glossary = new Lazy(() => import("../glossary/tip.js"));

/** `ids` are keys of `glossary/terms.json`, between spaces. The arrow keys reach it from a title. */
export const term = (ids: string, text: unknown, tabindex = -1): TemplateResult =>
  html`<span data-term=${ids} tabindex=${tabindex}>${text}</span>`;

/** A term that Tab stops at. */
export const titleTerm = (ids: string, text: unknown): TemplateResult => term(ids, text, 0);

/** An option or a buffer. Its own `help` comes first, and then any entry that lists its `name`. */
export const codeTerm = (name: string, help: string, text: unknown = name, ids = ""): TemplateResult =>
  html`<span data-term=${ids} data-name=${name} data-help=${help} tabindex="-1">${text}</span>`;

/** Any element with `data-term` is a term, such as a symbol or a mark in a picture. */
export function explainTerms(root: ShadowRoot, view: ViewState): void {
  for (const type of ["pointerover", "focusin", "click"]) {
    root.addEventListener(type, ({ target }) => {
      const reached = (target as Element).closest<HTMLElement>("[data-term]");
      // Without the network there is no note, and the next try loads it again.
      if (reached) glossary.load().then(({ explain }) => explain(reached, type, view), console.warn);
    });
  }
}
