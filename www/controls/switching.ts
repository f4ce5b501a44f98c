// Switches that reshape part of the scene. Switching back, with no other edit between, gives that part as it was.

import { type Path, valueAt } from "../engine/paths.js";
import type { Context } from "../state/context.js";
import { perSession } from "./per-session.js";

interface Trail {
  control?: string;
  /** The draft that the last switch made. */
  draft?: unknown;
  left: Map<unknown, unknown>;
}

const trailOf = perSession((): Trail => ({ left: new Map() }));

/** Sets `path` to what it held when the switch last stood at `to`, or else to `fresh`. */
export function switchPart(context: Context, path: Path, [from, to]: [unknown, unknown], fresh: unknown): void {
  const [trail, { session }, control] = [trailOf(context), context, String(path)];
  if (trail.draft !== session.draft || trail.control !== control) trail.left.clear();
  trail.left.set(from, valueAt(session.draft, path));
  context.edit(path, trail.left.has(to) ? trail.left.get(to) : fresh);
  Object.assign(trail, { control, draft: session.draft });
}
