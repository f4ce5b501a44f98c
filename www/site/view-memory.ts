// Where the reader left each view. It is kept in `sessionStorage`, so it outlasts a reload, and each tab has its own.

type Part = "fragment" | "step" | "draft";

const unsaved = new Map<string, string>();

export function remember(view: string, part: Part, value: string): void {
  const key = `optiscope.${view}.${part}`;
  try {
    sessionStorage.setItem(key, value);
  } catch {
    unsaved.set(key, value);
  }
}

export function remembered(view: string, part: Part): string | undefined {
  const key = `optiscope.${view}.${part}`;
  try {
    return unsaved.get(key) ?? sessionStorage.getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}
