// The text after "#" that stands for a scene: a view's name, a link, or `local/LINK`.
//
// A local link holds all of a scene but its long lists and texts, which are in the browser's storage under a hash of their
// contents. So a table is stored once, however many edits follow, and each of them still has its own address.

import { failure } from "../engine/errors.js";
import { decodeLink, encodeLink } from "../engine/link.js";
import { readScene, writeScene } from "../engine/scene-text.js";
import type { Scene } from "../engine/types.js";
import { hashOf } from "../state/hash.js";
import { forgetRefusal, store, stored } from "../state/storage.js";
import { viewOf } from "../state/view-name.js";
import { NAMED_SCENES, START } from "./views.js";

export const LOCAL = "local/";
const LONG_LIST = 256;
/** Longer than any rule, so that only a text to learn from is set aside. */
const LONG_TEXT = 20_000;
/** In characters. It fits `sessionStorage` in every browser. */
const LONGEST_DRAFT = 2_000_000;

export interface Fragment {
  text: string;
  /** Where the scene's long lists are: in the text, in the browser's storage, or only in this page. */
  data: "linked" | "stored" | "refused";
}

/** The keys that are known to be in storage, and the lists that it refused. */
const safe = new Set<string>();
const refused = new Map<string, unknown>();
/** The keys of the last lists that left no room for a link. Finding that out again would stall a slider. */
let tooLarge: string | undefined;

function holdsMany(value: unknown, counted = { values: 0 }): boolean {
  if (ArrayBuffer.isView(value)) counted.values += (value as Uint8Array).length;
  else if (typeof value !== "object" || !value) counted.values++;
  else (Array.isArray(value) ? value : Object.values(value)).some((member) => holdsMany(member, counted));
  return counted.values >= LONG_LIST;
}

function setAside(value: unknown, lists: Map<string, unknown>): unknown {
  const key = `list/${hashOf(value)}`;
  lists.set(key, value);
  return { $: "stored", key };
}

function withoutLongLists(value: unknown, lists: Map<string, unknown>): unknown {
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return holdsMany(value) ? setAside(value, lists) : value;
  if (typeof value === "string" && value.length > LONG_TEXT) return setAside(value, lists);
  if (typeof value !== "object" || !value) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, withoutLongLists(member, lists)]));
}

async function withLongLists(value: unknown): Promise<unknown> {
  if (typeof value !== "object" || !value || Array.isArray(value) || ArrayBuffer.isView(value)) return value;
  const { $: tag, key } = value as { $?: unknown; key?: unknown };
  if (tag !== "stored" || typeof key !== "string") {
    const entries = Object.entries(value).map(async ([name, member]) => [name, await withLongLists(member)]);
    return Object.fromEntries(await Promise.all(entries));
  }
  const list = refused.get(key) ?? (await stored(key));
  if (list === undefined) throw failure("data_not_stored", "link");
  if (!refused.has(key)) safe.add(key);
  return list;
}

async function storeAll(lists: Map<string, unknown>): Promise<boolean> {
  for (const [key, list] of lists) {
    if (safe.has(key) || refused.has(key)) continue;
    if (await store(key, list)) safe.add(key);
    else refused.set(key, list);
  }
  return [...lists.keys()].every((key) => safe.has(key));
}

const linkOrNone = (scene: unknown) => encodeLink(scene).catch(() => undefined);

export async function fragmentOf(scene: Scene): Promise<Fragment> {
  const lists = new Map<string, unknown>();
  const rest = withoutLongLists(scene, lists);
  const [keys, view] = [String([...lists.keys()]), viewOf(scene)];
  const whole = keys && keys === tooLarge ? undefined : await linkOrNone(scene);
  if (whole) {
    for (const name of [view, START]) {
      if (whole === (await encodeLink(NAMED_SCENES.get(name)))) return { text: name, data: "linked" };
    }
    return { text: whole, data: "linked" };
  }
  tooLarge = keys;
  // Thousands of short lists may be too much for a link, too.
  const link = (await linkOrNone(rest)) ?? (await encodeLink(setAside(rest, lists)));
  return { text: LOCAL + link, data: (await storeAll(lists)) ? "stored" : "refused" };
}

/** The result may be anything: the engine checks it. */
export async function sceneAt(fragment: string): Promise<Scene> {
  const named = NAMED_SCENES.get(fragment);
  if (named || !fragment.startsWith(LOCAL)) return named ?? ((await decodeLink(fragment)) as Scene);
  // Twice, as the rest of the scene may have been set aside as well.
  return (await withLongLists(await withLongLists(await decodeLink(fragment.slice(LOCAL.length))))) as Scene;
}

/** For a page that is closing, and cannot wait for a link. Empty for a large scene that is not in storage. */
export function draftOf(scene: Scene): string {
  const lists = new Map<string, unknown>();
  const rest = withoutLongLists(scene, lists);
  try {
    return writeScene([...lists.keys()].every((key) => safe.has(key)) ? rest : scene, {
      exact: true,
      limit: LONGEST_DRAFT,
    });
  } catch {
    return "";
  }
}

export const sceneOfDraft = async (draft: string): Promise<Scene> => (await withLongLists(readScene(draft))) as Scene;

/** Call once the reader has a file of what storage refused. They may then leave without being asked. */
export function noteSaved(): void {
  for (const key of refused.keys()) forgetRefusal(key);
}
