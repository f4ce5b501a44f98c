// Routing again without gating again, so that a slider never sends megabytes of logits to the Worker.

import type { Panels } from "../state/kinds.js";

/** All that the gating reads. An edit copies only what it changes, so the same logits are the same object. */
const GATING = ["logits", "index", "top_k", "renorm", "expert_idx", "expert_num"] as const;

export const shortcut: Panels["shortcut"] = (scene, { problem: before }, { routing }) => {
  const { problem } = scene;
  if (problem.kind !== "routing" || before.kind !== "routing" || !routing?.probabilities) return undefined;
  if (GATING.some((key) => problem[key] !== before[key])) return undefined;
  const { logits, index, top_k, renorm, ...rest } = problem;
  const { expert_idx, expert_num, probabilities, gates, router_entropy } = routing;
  return {
    scene: { ...scene, problem: { ...rest, expert_idx, expert_num } },
    complete: (frame) => ({
      ...frame,
      routing: frame.routing && { ...frame.routing, probabilities, gates, router_entropy },
    }),
  };
};
