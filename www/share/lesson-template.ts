// A scene as the first step of a new lesson, for a teacher to fill in.

import { ratePaths } from "../controls/run-edits.js";
import { optionsAt } from "../embed/options.js";
import { t } from "../engine/language.js";
import type { Lesson } from "../engine/lesson/format.js";
import { valueAt, withValue } from "../engine/paths.js";
import { writeScene } from "../engine/scene-text.js";
import type { Context } from "../state/context.js";
import { panelsFor } from "./embed-tab.js";
import { download } from "./files.js";

/** Each run's rate, or the arguments that a routing scene gives and that can be set alone. */
function controlsFor(context: Context): string[] {
  const { problem, runs = [] } = context.shown;
  if (problem.kind !== "routing") return ratePaths(context.catalog, runs);
  const options = optionsAt({ ...context, draft: context.shown } as Context, ["problem"]).map(({ name }) => name);
  const given = options.filter((name) => valueAt(problem, [name]));
  return (given.length ? given : options.slice(0, 1)).map((name) => `problem.${name}`);
}

export function saveAsLessonStep(context: Context): void {
  const { shown, session } = context;
  const routing = shown.problem.kind === "routing";
  // Without a device, a lesson runs on the CPU, where every reader sees the same numbers.
  const scene = shown.device ? withValue(shown, ["device", "device"], undefined) : shown;
  const step = {
    title: t`First step`,
    scene: routing ? scene : { ...scene, steps: session.lastStep },
    panels: [panelsFor(scene)[0], ...(routing || scene.sweep ? [] : ["loss"])].join(" "),
    controls: controlsFor(context),
    text: t`Say what the reader is looking at.`,
    predict: { question: t`What will happen?`, choices: [t`The right answer`, t`A tempting wrong one`], answer: 0 },
    try: t`Say what to change, and what to watch.`,
    values: { result: { read: routing ? "metrics.dropped" : "loss" } },
    explain: t`Explain it. The result is ${"{result}"}.`,
  };
  // Readers' progress is kept by the id, so no two lessons may have the same.
  const id = `lesson-${Math.random().toString(36).slice(2, 10)}`;
  const lesson: Lesson = { lesson: 1, id, title: t`My lesson`, steps: [step] };
  const text = writeScene(lesson, { exact: false, limit: Infinity });
  download("my-lesson.optiscope.json", new Blob([text, "\n"], { type: "application/json" }));
}
