// The words of one step: predict, try and explain.

import { html, nothing, type TemplateResult } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { ref } from "lit-html/directives/ref.js";
import { leadTo, rootOf } from "../controls/signposts.js";
import { textButton } from "../controls/widgets.js";
import { fromFault } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import type { Wording } from "../engine/lesson/format.js";
import type { Context, Markup } from "../state/context.js";
import { challengePart } from "./challenge.js";
import type { Guide } from "./guide.js";
import { isStored } from "./place.js";
import { solvedSteps, wasRefused } from "./progress.js";
import { inline, paragraphs, plain } from "./prose.js";
import { TITLES, worded } from "./titles.js";
import type { Visit } from "./visit.js";

/** For the element that takes the focus when the one that had it is gone. */
export function focusWanted(guide: Guide) {
  return ref((element) => {
    if (!element || !guide.wantsFocus) return;
    guide.wantsFocus = false;
    queueMicrotask(() => (element as HTMLElement).focus());
  });
}

function prediction(context: Context, guide: Guide, visit: Visit): Markup {
  const { predict } = visit.step;
  if (!predict) return nothing;
  const { language } = context.view;
  const choose = (choice: number, root: ShadowRoot) => {
    if (visit.phase !== "predicting") return;
    visit.choose(choice);
    guide.begin(context);
    context.glance();
    // In one column the picture now moves below the question, and is about to play.
    requestAnimationFrame(() => root.querySelector(".stage")?.scrollIntoView({ block: "nearest" }));
  };
  const option = (choice: Wording, index: number) => {
    const [chosen, right] = [index === visit.choice, visit.phase === "explained" && index === predict.answer];
    const verdict = right ? "right" : chosen && visit.phase === "explained" ? "wrong" : "";
    return html`<button type="button" class=${verdict} aria-pressed=${chosen} aria-disabled=${visit.phase !== "predicting"} @click=${(event: Event) => choose(index, rootOf(event))}>
      <span>${inline(worded(choice, language))}</span>${verdict ? html`<small>${right ? t`✓ right` : t`✗ not so`}</small>` : nothing}</button>`;
  };
  return html`<div class="part" role="group" aria-label=${t`Predict`}><h3>${t`Predict`}</h3>
    ${paragraphs(worded(predict.question, language))}<div class="choices">${predict.choices.map(option)}</div></div>`;
}

/** On a phone the choices are a screen or two above the explanation, so it says again how the prediction fared. */
function verdict({ step: { predict }, choice }: Visit, language: string): Markup {
  if (!predict || choice === undefined) return nothing;
  const answer = inline(worded(predict.choices[predict.answer], language));
  return choice === predict.answer
    ? html`<div class="predicted right">${marked`✓ You predicted right: ${answer}`}</div>`
    : html`<div class="predicted wrong">${marked`✗ Not as you predicted. The answer is: ${answer}`}</div>`;
}

function onwards(context: Context, guide: Guide, visit: Visit): TemplateResult {
  const { lesson, step, name } = visit.place;
  const ids = [...TITLES.keys()];
  const following = ids.includes(name) ? ids[ids.indexOf(name) + 1] : undefined;
  const [text, go] = lesson.steps[step + 1]
    ? [t`Next step`, () => guide.goToStep(step + 1)]
    : following
      ? [t`Next: ${worded(TITLES.get(following), context.view.language)}`, () => guide.goToLesson(following)]
      : [t`All lessons`, () => guide.goToLesson("")];
  const startAgain = () => {
    visit.forget();
    guide.goToStep(step);
  };
  return html`<div class="onwards">
    <div>${textButton(t`Open in the playground`, () => guide.openPlayground(context.shown))}
      ${visit.phase === "predicting" || visit.reviewing ? nothing : textButton(t`Start again`, startAgain)}</div>
    <button type="button" class="next ${visit.phase === "explained" ? "primary" : ""}" @click=${go}>${text}</button>
  </div>`;
}

function heading(context: Context, guide: Guide, visit: Visit): TemplateResult {
  const [{ lesson, step }, { language }] = [visit.place, context.view];
  const solved = solvedSteps(visit.place.progressKey);
  const dot = ({ title }: Visit["step"], index: number) =>
    html`<button type="button" class=${solved.includes(index + 1) ? "solved" : ""} aria-current=${index === step ? "step" : nothing}
      aria-label=${t`Step ${index + 1}: ${plain(worded(title, language))}`} title=${plain(worded(title, language))} @click=${() => guide.goToStep(index)}>${index + 1}</button>`;
  return html`<div class="crumbs">${textButton(t`Lessons`, () => guide.goToLesson(""))}<span>${worded(lesson.title, language)}</span>
      <div class="dots" role="group" aria-label=${t`Steps of the lesson`}>${lesson.steps.map(dot)}</div></div>
    <h2 tabindex="-1" ${focusWanted(guide)}>${inline(worded(visit.step.title, language))}</h2>`;
}

/** For a lesson that the site's address names, but cannot hold. */
function storageNotice({ host }: Guide, { place }: Visit): Markup {
  if (!isStored(place.name) || !host.framing().share) return nothing;
  return wasRefused(place.name)
    ? html`<p class="complaint" role="alert">${t`This lesson is too large for the address, and the browser would not keep it. After a reload, open its file again.`}</p>`
    : html`<p class="help" role="status">${t`This lesson is kept in this browser. It is too large for the address alone to share it, so hand out its file.`}</p>`;
}

/** The site's address holds the whole lesson, so a teacher who handed it out would give the answers away. */
function teachersNotice(guide: Guide, { place }: Visit): Markup {
  const hasSolutions = place.lesson.steps.some(({ challenge }) => challenge?.solution);
  if (!place.fromFile || !hasSolutions || !guide.host.framing().share) return nothing;
  return html`<p class="help">${t`This file and this page's address hold the solutions.`}
    ${textButton(t`Get a link for students`, () => guide.edit(place.lesson))}</p>`;
}

export function stepPage(context: Context, guide: Guide, visit: Visit, home: URL | undefined): unknown {
  const [{ step, phase, fault }, { language }] = [visit, context.view];
  const words = (text: Wording | undefined) => paragraphs(worded(text, language), visit);
  const explain = (event: Event) => {
    visit.explain();
    context.glance();
    leadTo(context, rootOf(event), ".explanation");
  };
  const { source } = visit.place.lesson;
  const explanation = () => [
    step.explain
      ? html`<div class="part explanation">${verdict(visit, language)}<h3>${t`Why`}</h3>${words(step.explain)}</div>`
      : verdict(visit, language),
    step.challenge ? challengePart(context, guide, visit, step.challenge, home) : nothing,
  ];
  return keyed(
    visit,
    html`<div class="guide" aria-busy=${visit.stale}>
      <div class="before">
        ${heading(context, guide, visit)}${storageNotice(guide, visit)}${teachersNotice(guide, visit)}${words(step.text)}
      </div>
      <div class="asking">${prediction(context, guide, visit)}
        ${phase === "predicting" || !step.try ? nothing : html`<div class="part"><h3>${t`Try`}</h3>${words(step.try)}</div>`}
      </div>
      <div class="after">
        ${phase === "trying" ? html`<button type="button" class="primary" @click=${explain}>${t`Explain`}</button>` : nothing}
        ${phase === "explained" ? explanation() : nothing}
        ${fault ? html`<p class="complaint" role="alert">${fromFault(fault).message}</p>` : nothing}
        ${onwards(context, guide, visit)}
        ${source ? html`<p class="help">${marked`Source: ${inline(worded(source, language))}`}</p>` : nothing}
      </div>
    </div>`,
  );
}
