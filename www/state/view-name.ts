// Which of the site's views a scene belongs to.

import type { Scene } from "../engine/types.js";

const OF_MODEL: Record<string, string> = { moe: "experts", transformer: "language" };

export function viewOf({ problem, sweep }: Scene): string {
  if (sweep) return "sweep";
  if (problem.kind === "network") return OF_MODEL[problem.model.kind ?? ""] ?? "network";
  return problem.kind === "surface" ? "landscape" : problem.kind;
}

/** Tells apart the pages of a site, and the views that one element shows in turn. */
export const placeOf = (scene: Scene): string => `${location.pathname} ${viewOf(scene)}`;
