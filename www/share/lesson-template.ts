// A scene as the first step of a new lesson, for a teacher to fill in.

import { t } from "../engine/language.js";
import type { Lesson } from "../engine/lesson/format.js";
import { writeScene } from "../engine/scene-text.js";
import type { Context } from "../state/context.js";
import { download } from "./files.js";

export function saveAsLessonStep({ shown, session }: Context): void {
  const { sweep: _sweep, ...scene } = shown;
  const runs = scene.runs ?? [];
  const step = {
    title: t`First step`,
    scene: runs.length ? { ...scene, steps: session.lastStep } : scene,
    controls: runs.length ? runs.map((_, run) => `runs[${run}].options.lr`) : ["problem.expert_capacity"],
    text: t`Say what the reader is looking at.`,
    predict: { question: t`What will happen?`, choices: [t`The right answer`, t`A tempting wrong one`], answer: 0 },
    try: t`Say what to change, and what to watch.`,
    values: { result: { read: runs.length ? "loss" : "metrics.dropped" } },
    explain: t`Explain it. The result is ${"{result}"}.`,
  };
  const lesson: Lesson = { lesson: 1, id: "my-lesson", title: t`My lesson`, steps: [step] };
  const text = writeScene(lesson, { exact: false, limit: Infinity });
  download("my-lesson.optiscope.json", new Blob([text, "\n"], { type: "application/json" }));
}
