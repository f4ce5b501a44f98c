// The file that `?open=` names beside the site, which is how `python -m optiscope` shows one.

import type { Playground } from "../element.js";
import { t } from "../engine/language.js";
import { tell } from "./message.js";

const named = new URLSearchParams(location.search).get("open");
const address = named && URL.canParse(named, location.href) ? new URL(named, location.href) : undefined;

/** A link must not make the site ask another server for anything, nor must a redirect. */
export const fileToOpen = address?.origin === location.origin ? address : undefined;

export async function openServedFile(playground: Playground, file: URL): Promise<void> {
  // After a reload, the address holds the scene with the reader's edits.
  if (location.hash) return;
  const name = decodeURIComponent(file.pathname.replace(/.*\//, ""));
  const contents = await fetch(file, { mode: "same-origin" })
    .then((response) => (response.ok ? response.blob() : undefined))
    .catch(() => undefined);
  if (!contents) return tell(t`${name} could not be fetched. Its server may have been stopped.`);
  // The element says what was wrong.
  await playground.open(new File([contents], name)).catch(() => {});
}
