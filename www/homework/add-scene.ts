// The scene on screen as a new step of the teacher's draft.

import { ratePaths } from "../controls/run-edits.js";
import { optionsAt } from "../embed/options.js";
import { valueAt, withValue } from "../engine/paths.js";
import type { Scene } from "../engine/types.js";
import { panelsFor } from "../share/embed-tab.js";
import type { Context } from "../state/context.js";
import { Draft } from "./draft.js";

/** Each run's rate, or the arguments that a routing scene gives and that can be set alone. */
function controlsFor(context: Context): string[] {
  const { problem, runs = [] } = context.shown;
  if (problem.kind !== "routing") return ratePaths(context.catalog, runs);
  const options = optionsAt(context, ["problem"]).map(({ name }) => name);
  const given = options.filter((name) => valueAt(problem, [name]));
  return (given.length ? given : options.slice(0, 1)).map((name) => `problem.${name}`);
}

/** A lesson's scene has a last step. Without a device it runs on the CPU, where every reader sees the same numbers. */
export function sceneForLesson({ shown, session }: Context): Scene {
  const scene = shown.device ? withValue(shown, ["device", "device"], undefined) : shown;
  return shown.problem.kind === "routing" ? scene : { ...scene, steps: session.lastStep };
}

export async function addScene(context: Context): Promise<void> {
  const scene = sceneForLesson(context);
  const routing = scene.problem.kind === "routing";
  await Draft.load({
    title: "",
    scene,
    panels: [panelsFor(scene)[0], ...(routing || scene.sweep ? [] : ["loss"])].join(" "),
    controls: controlsFor(context),
    values: routing ? { dropped: { read: "metrics.dropped" } } : { loss: { read: "loss" } },
  });
}
