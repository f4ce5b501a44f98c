// The way from a figure to the full playground, with the reader's edits.

import { html, nothing, type TemplateResult } from "lit-html";
import { t } from "../engine/language.js";
import { encodeLink } from "../engine/link.js";
import type { Scene } from "../engine/types.js";
import type { Context } from "../state/context.js";
import type { Session } from "../state/session.js";

/** The scene last asked about, and the newest text. It has none if it is too large. */
const links = new WeakMap<Session, { scene?: Scene; text?: string; tooLarge?: boolean }>();

function linkOf(context: Context) {
  const { session, shown } = context;
  const link = links.get(session) ?? {};
  links.set(session, link);
  if (link.scene === shown) return link;
  link.scene = shown;
  const finish = (text?: string) => {
    if (link.scene !== shown) return;
    Object.assign(link, { text, tooLarge: text === undefined });
    context.glance();
  };
  encodeLink(shown).then(finish, () => finish());
  return link;
}

/** The iframe page takes the address from its own, so it may be a stranger's `javascript:`. */
export function pageAt(address: string): URL | undefined {
  const url = URL.canParse(address, document.baseURI) ? new URL(address, document.baseURI) : undefined;
  return url && /^(https?|file):$/.test(url.protocol) ? url : undefined;
}

export function openLink(context: Context, address: string): TemplateResult {
  const [page, { text, tooLarge }] = [pageAt(address), linkOf(context)];
  if (!page)
    return html`<div class="way-out complaint">${t`playground must be a web address, but is "${address}".`}</div>`;
  if (tooLarge)
    return html`<div class="way-out help">${t`This scene is too large for a link to the playground.`}</div>`;
  page.hash = text ?? "";
  return html`<div class="way-out">
    <a href=${text ? page.href : nothing} target="_blank" rel="noopener">${t`Open in the playground`}</a>
  </div>`;
}
