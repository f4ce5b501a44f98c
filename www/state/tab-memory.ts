// What a reader has made outside the scene. It is in `sessionStorage`, so it outlasts a reload, and each tab has its own.

const unsaved = new Map<string, unknown>();

/** `undefined` forgets it. */
export function remember(key: string, value: unknown): void {
  try {
    if (value === undefined) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}

/** It may be anything. */
export function remembered(key: string): unknown {
  try {
    return unsaved.has(key) ? unsaved.get(key) : (JSON.parse(sessionStorage.getItem(key) ?? "null") ?? undefined);
  } catch {
    return undefined;
  }
}
