// Reading and changing a scene by path, the way errors name its fields.

export type Path = readonly (string | number)[];

type Container = Record<string | number, unknown>;

export function pathText(path: Path): string {
  return path.map((key, depth) => (typeof key === "number" ? `[${key}]` : depth ? `.${key}` : key)).join("");
}

/** The reverse of `pathText`, for text that is known to be a path. */
export function pathOf(text: string): Path {
  return [...text.matchAll(/\[(\d+)\]|\w+/g)].map(([key, index]) => (index ? Number(index) : key));
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce((value, key) => (value as Container | undefined)?.[key], root);
}

/** A copy with `value` at `path`. `undefined` removes the key, or the list's entry. */
export function withValue<T>(root: T, [key, ...rest]: Path, value: unknown): T {
  if (key === undefined) return value as T;
  const changed = withValue((root as Container | undefined)?.[key], rest, value);
  if (typeof key === "number") {
    return (Array.isArray(root) ? root : []).toSpliced(key, 1, ...(changed === undefined ? [] : [changed])) as T;
  }
  const copy: Container = { ...root, [key]: changed };
  if (changed === undefined) delete copy[key];
  return copy as T;
}
