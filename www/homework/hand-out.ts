// The end of the builder: what is wrong with the draft, or else the students' link, and the teacher's own file.

import { html, nothing, type TemplateResult } from "lit-html";
import { textButton } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import type { Lesson } from "../engine/lesson/format.js";
import { writeScene } from "../engine/scene-text.js";
import type { Guide } from "../lessons/guide.js";
import { addressOf, linkBox } from "../lessons/link-box.js";
import { worded } from "../lessons/titles.js";
import { download, fileNameOf } from "../share/files.js";
import type { Context } from "../state/context.js";
import { type Draft, finished } from "./draft.js";
import { part } from "./form.js";
import type { Latest, Problem, Review } from "./review.js";

function save(lesson: Lesson, whose: "teacher" | "students"): void {
  const text = writeScene(lesson, { exact: false, limit: Infinity });
  download(
    fileNameOf(worded(lesson.title, "en"), `${whose}.json`),
    new Blob([text, "\n"], { type: "application/json" }),
  );
}

function forStudents(
  guide: Guide,
  { lesson, link, restarted, giveaways }: NonNullable<Review["students"]>,
  home: URL | undefined,
): unknown[] {
  return [
    giveaways.map(
      ({ step, solves }) =>
        html`<p class="complaint">${t`Step ${step} begins with the settings that solve step ${solves}, so students can copy them.`}</p>`,
    ),
    link
      ? linkBox(t`Link for students`, addressOf(`${link}/1`, home))
      : html`<p class="help">${t`This lesson is too large for a link, so hand out the students' file.`}</p>`,
    restarted.map(
      (step) =>
        html`<p class="help">${t`Step ${step} begins from another step's solution. Students begin where that step did.`}</p>`,
    ),
    html`<div class="inputs-row">${link ? textButton(t`Try it as a student`, () => guide.goToLesson(link)) : nothing}
      ${textButton(t`Save the students' file`, () => save(lesson, "students"))}</div>`,
  ];
}

export function handOutPart(
  guide: Guide,
  draft: Draft,
  { result, stale }: Latest<Review>,
  home: URL | undefined,
  goToStep: (index: number) => void,
  context: Context,
): TemplateResult {
  const problem = ({ step, words }: Problem) =>
    html`<li>${step === undefined ? nothing : textButton(t`Step ${step + 1}`, () => goToStep(step))} ${words()}</li>`;
  const students = stale ? undefined : result?.students;
  const status =
    stale || !result
      ? t`Checking…`
      : !students
        ? t`Not ready yet:`
        : students.giveaways.length
          ? t`Checked, but it gives an answer away:`
          : t`✓ Checked. The students' link has no solutions or hidden checks.`;
  return html`<div class="hand-out ${students?.giveaways.length === 0 ? "ready" : ""}" aria-busy=${stale}>${part(
    t`Hand it out`,
    [
      html`<p class="outcome" role="status">${status}</p>`,
      result?.problems.length ? html`<ul class="problems">${result.problems.map(problem)}</ul>` : nothing,
      students ? forStudents(guide, students, home) : nothing,
      html`<div class="inputs-row"><button type="button" class="primary" @click=${() =>
        save(
          context.worded(() => finished(draft.lesson)),
          "teacher",
        )}>${t`Save your file`}</button>
      <span class="help">${t`Keep it to yourself. You grade with it.`}</span></div>`,
    ],
  )}</div>`;
}
