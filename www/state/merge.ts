// Carrying the reader's edits past a mistake that stands elsewhere in the scene.

type Container = Record<string, unknown>;

const isPlainObject = (value: unknown): value is Container =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

const membersInCommon = (one: unknown, other: unknown): number =>
  isPlainObject(one) && isPlainObject(other) ? Object.keys(one).filter((key) => one[key] === other[key]).length : 0;

/** Where `item` was in `list`, before entries were added or removed. An edit copies only what it changes. */
function placeIn(list: unknown[], item: unknown): number {
  const likeness = list.map((other) => membersInCommon(item, other));
  const most = Math.max(...likeness);
  return most > 0 ? likeness.indexOf(most) : -1;
}

/** A three-way merge: `valid`, with the changes that lead from `refused` to `edited`. */
export function withEditsOf(valid: unknown, refused: unknown, edited: unknown): unknown {
  if (Object.is(edited, refused)) return valid;
  if (Object.is(valid, refused)) return edited;
  if (Array.isArray(edited) && Array.isArray(refused) && Array.isArray(valid) && valid.length === refused.length) {
    return edited.map((item, index) => {
      const at = edited.length === refused.length ? index : placeIn(refused, item);
      return at < 0 ? item : withEditsOf(valid[at], refused[at], item);
    });
  }
  // A mistake may have brought in the object that holds it.
  const held = valid ?? {};
  if (!isPlainObject(edited) || !isPlainObject(refused) || !isPlainObject(held)) return edited;
  const keys = [...new Set([...Object.keys(held), ...Object.keys(edited)])];
  const entries = keys.map((key) => [key, withEditsOf(held[key], refused[key], edited[key])]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
