// The list of lessons, by course.

import { html, nothing, type TemplateResult } from "lit-html";
import { filePicker } from "../controls/file-picker.js";
import { fromFault } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import type { Wording } from "../engine/lesson/format.js";
import { readSceneFile } from "../share/files.js";
import type { Context } from "../state/context.js";
import syllabus from "./courses.json";
import type { Guide } from "./guide.js";
import { BUILDER, GRADING } from "./place.js";
import { solvedSteps } from "./progress.js";
import { focusWanted } from "./step-page.js";
import { TITLES, worded } from "./titles.js";

const summaries = import.meta.glob<Wording>("../data/lesson-*.json", { eager: true, import: "summary" });

export function contentsPage(context: Context, guide: Guide): TemplateResult {
  const { language } = context.view;
  const title = (id: string) => worded(TITLES.get(id), language);
  const ids = [...TITLES.keys()];
  const isSolved = (id: string) => solvedSteps(id).length > 0;
  const card = (id: string) =>
    html`<li><button type="button" class=${isSolved(id) ? "solved" : ""} @click=${() => guide.goToLesson(id)}>
      <i aria-label=${isSolved(id) ? t`Solved.` : nothing} role=${isSolved(id) ? "img" : nothing}>${isSolved(id) ? "✓" : ids.indexOf(id) + 1}</i>
      <b>${title(id)}</b><span>${worded(summaries[`../data/lesson-${id}.json`], language)}</span></button></li>`;
  const open = (file: File) => guide.host.open(() => readSceneFile(file, guide.host.connection));
  const next = ids.find((id) => !isSolved(id));
  const { refusal } = context.session;
  return html`<div class="contents">
    <div class="lead">
      <h2 tabindex="-1" ${focusWanted(guide)}>${t`Lessons`}</h2>
      <p>${t`Each takes about five minutes. You predict, try it on the real optimizer, and end with a challenge.`}</p>
      ${next ? html`<button type="button" class="primary" @click=${() => guide.goToLesson(next)}>${ids.some(isSolved) ? t`Go on: ${title(next)}` : t`Start: ${title(next)}`}</button>` : nothing}
    </div>
    ${syllabus.courses.map((course) => html`<div class="course"><h3>${worded(course.title, language)}</h3><ul>${course.lessons.map(card)}</ul></div>`)}
    ${refusal ? html`<p class="notice error" role="alert">${fromFault(refusal).message}</p>` : nothing}
    <div class="teaching">
      <div><h3>${t`A 90-minute class`}</h3>
        <ol>${syllabus.class.map((id) => html`<li><button type="button" class="text" @click=${() => guide.goToLesson(id)}>${title(id)}</button></li>`)}</ol></div>
      <div><h3>${t`Your own lesson`}</h3>
        <p>${t`Build a lesson from any scene, hand out its link as homework, and grade the links that come back.`}</p>
        <div class="teacher"><button type="button" class="next" @click=${() => guide.goToLesson(BUILDER)}>${t`Build a lesson`}</button>
          <button type="button" class="next" @click=${() => guide.goToLesson(GRADING)}>${t`Grade homework`}</button></div>
        ${filePicker(marked`Drop a lesson file here, or ${html`<span>${t`choose one`}</span>`}`, t`Open a lesson file`, open, ".json,application/json")}</div>
    </div>
    ${language.startsWith("zh") ? html`<p class="help">${t`This translation was written by a language model.`}</p>` : nothing}
  </div>`;
}
