// Where comparing joins the panels. Everything behind this loads on demand.

import type { Context } from "../state/context.js";
import { isLight } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";

const part = new Lazy(() => import("../compare/index.js"));

/** Nothing until it has arrived. Unless it is `needed`, a plain race between runs of different names does without. */
export function comparing(context: Context, needed?: boolean) {
  const { draft, frame, view } = context;
  const hasTwins = new Set(frame.runs.map(({ label }) => label)).size < frame.runs.length;
  const toTranslate = view.language.startsWith("zh") && draft.runs?.some(({ label }) => label);
  const isWanted = needed || hasTwins || toTranslate || part.loaded || (frame.runs[0] && !isLight(draft));
  return isWanted ? context.part(part) : undefined;
}
