// What a reader has made outside the scene. It is in `sessionStorage`, so it outlasts a reload, and each tab has its own.

/** What the browser refused to store. */
const unsaved = new Map<string, string | undefined>();

/** `undefined` forgets it. */
export function rememberText(key: string, text: string | undefined): void {
  try {
    if (text === undefined) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, text);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, text);
  }
}

export function rememberedText(key: string): string | undefined {
  try {
    return unsaved.has(key) ? unsaved.get(key) : (sessionStorage.getItem(key) ?? undefined);
  } catch {
    return undefined;
  }
}

/** `undefined` forgets it. */
export const remember = (key: string, value: unknown): void => rememberText(key, JSON.stringify(value));

/** It may be anything. */
export function remembered(key: string): unknown {
  try {
    return JSON.parse(rememberedText(key) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}
