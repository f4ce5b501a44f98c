// JSON Merge Patch (RFC 7386), with which a notebook's figure sends its edits and not all of its data.

import { writeScene } from "../engine/scene-text.js";

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && !!value && !Array.isArray(value) && !ArrayBuffer.isView(value);

const textOf = (value: unknown) => writeScene(value, { exact: true, limit: Infinity });

/** The patch that turns `before` into `after`, or nothing if they are equal. */
export function difference(before: unknown, after: unknown): unknown {
  if (!isObject(before) || !isObject(after)) return textOf(before) === textOf(after) ? undefined : (after ?? null);
  const changes = Object.keys({ ...before, ...after })
    .map((key) => [key, difference(before[key], after[key])])
    .filter(([, change]) => change !== undefined);
  return changes.length ? Object.fromEntries(changes) : undefined;
}

export function patched(before: unknown, patch: unknown): unknown {
  if (!isObject(patch)) return patch;
  const members = new Map(Object.entries(isObject(before) ? before : {}));
  for (const [key, change] of Object.entries(patch)) {
    if (change === null) members.delete(key);
    else members.set(key, patched(members.get(key), change));
  }
  return Object.fromEntries(members);
}
