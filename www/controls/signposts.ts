// In one column the controls and the inspector are screens away, so a row of links leads to them.

import { html, nothing } from "lit-html";
import { t } from "../engine/language.js";
import type { Context, Markup } from "../state/context.js";
import type { Shows } from "../state/kinds.js";

export const rootOf = ({ target }: Event) => (target as Element).getRootNode() as ShadowRoot;

function goTo(root: ShadowRoot, selector: string, block: ScrollLogicalPosition = "start"): void {
  const part = root.querySelector<HTMLElement>(selector);
  if (!part) return;
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView({ block });
}

/** For a button that goes away when pressed: leads to its result, once that is drawn. */
export async function leadTo({ session }: Context, root: ShadowRoot, selector: string): Promise<void> {
  await session.settled();
  await new Promise(requestAnimationFrame);
  goTo(root, selector, "nearest");
}

/** `problem` is the heading of the first controls. */
export function signposts(shows: Shows, problem: string): Markup {
  if (!["loss", "controls", "equation", "moments", "device"].every(shows)) return nothing;
  const post = (name: string, selector: string) =>
    html`<button type="button" aria-label=${t`Go to ${name}`} @click=${(event: Event) => goTo(rootOf(event), selector)}>${name}</button>`;
  return html`<div class="signposts">
    ${post(problem, ".controls")}${post(t`Runs`, "section:has(> .runs)")}${post(t`Inside`, ".inspector")}
  </div>`;
}
