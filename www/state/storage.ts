// Work that is too large for an address, kept in the browser's IndexedDB.

import { createStore, get, set } from "idb-keyval";

const work = createStore("optiscope", "work");

/** The keys of work that the browser refused. Leaving the page would lose it. */
const refused = new Set<string>();
const askFirst = (event: Event) => event.preventDefault();
let persistenceAsked = false;

/** Stops asking before the page is left, as far as this key goes. */
export function forgetRefusal(key: string): void {
  refused.delete(key);
  if (!refused.size) removeEventListener("beforeunload", askFirst);
}

/** Says whether the browser took `value`. Until it has, the reader is asked before they leave the page. */
export async function store(key: string, value: unknown): Promise<boolean> {
  refused.add(key);
  addEventListener("beforeunload", askFirst);
  try {
    await set(key, value, work);
  } catch {
    return false;
  }
  forgetRefusal(key);
  // Safari clears a site's storage after seven idle days, unless it is persistent.
  if (!persistenceAsked) navigator.storage?.persist?.().catch(() => {});
  persistenceAsked = true;
  return true;
}

/** What was stored under `key`, if the browser still has it. It may be anything. */
export async function stored(key: string): Promise<unknown> {
  try {
    return await get(key, work);
  } catch {
    return undefined;
  }
}
