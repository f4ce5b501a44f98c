// A link to a place in a lesson, in a box to copy it from.

import { html, type TemplateResult } from "lit-html";
import { t } from "../engine/language.js";

/** Without a playground to open it in, there is only the address's end. */
export const addressOf = (place: string, home: URL | undefined): string =>
  home ? new URL(`#lesson/${place}`, home).href : `#lesson/${place}`;

const COPIED_MS = 1500;

export function linkBox(label: string, link: string): TemplateResult {
  const copy = async ({ currentTarget }: Event) => {
    const button = currentTarget as HTMLElement;
    // Where the clipboard is refused, the link is at least selected.
    button.parentElement?.querySelector("input")?.select();
    if (
      !(await navigator.clipboard?.writeText(link).then(
        () => true,
        () => false,
      ))
    )
      return;
    button.classList.add("copied");
    setTimeout(() => button.classList.remove("copied"), COPIED_MS);
  };
  return html`<div class="row link-box"><input type="text" readonly aria-label=${label} .value=${link} />
    <button type="button" class="text" @click=${copy}>${t`Copy`}</button></div>`;
}
