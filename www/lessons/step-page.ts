// The words of one step: predict, try, explain, and the challenge.

import { html, nothing, type TemplateResult } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { ref } from "lit-html/directives/ref.js";
import { leadTo, rootOf } from "../controls/signposts.js";
import { textButton } from "../controls/widgets.js";
import { fromFault } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import type { Challenge, Check, Claim, Wording } from "../engine/lesson/format.js";
import type { Context, Markup } from "../state/context.js";
import type { Guide } from "./guide.js";
import { isStored } from "./place.js";
import { solvedSteps, wasRefused } from "./progress.js";
import { inline, paragraphs, plain } from "./prose.js";
import { TITLES, worded } from "./titles.js";
import { showReading, showValue } from "./values.js";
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
    // In one column the picture lies below the question, and is about to play.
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

function target({ near, within, above, below }: Claim): string {
  if (near !== undefined) return `${showValue(near)} ± ${showValue(within)}`;
  if (above !== undefined && below !== undefined) return t`from ${showValue(above)} to ${showValue(below)}`;
  return above === undefined ? t`under ${showValue(below)}` : t`over ${showValue(above)}`;
}

function handIn({ solution, place: { name } }: Visit, home: URL | undefined): Markup {
  if (!solution) return nothing;
  const place = solution.handIn;
  if (!place) return html`<p class="help">${t`This answer is too large for a link to hand in.`}</p>`;
  const text = home ? new URL(`#lesson/${place}`, home).href : `#lesson/${place}`;
  const copy = (event: Event) => {
    (event.target as HTMLElement).parentElement?.querySelector("input")?.select();
    navigator.clipboard?.writeText(text).catch(() => {});
  };
  return html`<div class="row"><input type="text" readonly aria-label=${t`Link to hand in`} .value=${text} />
      <button type="button" class="text" @click=${copy}>${t`Copy`}</button></div>
    <p class="help">${home ? t`Hand in this link. It runs the check again when it is opened.` : t`Hand this in. At the end of any playground's address, it runs the check again.`}
      ${isStored(name) ? t`Whoever opens it must have opened the lesson's file there first.` : nothing}</p>`;
}

function challenge(
  context: Context,
  guide: Guide,
  visit: Visit,
  { goal, hint, checks }: Challenge,
  home: URL | undefined,
): TemplateResult {
  const { language } = context.view;
  const { stale, reviewing } = visit;
  const results = visit.outcome?.results;
  const { progressKey, step } = visit.place;
  const solved = visit.solved && !stale;
  const solvedEarlier = solvedSteps(progressKey).includes(step + 1);
  const bringBack = () => {
    visit.returnToSolution();
    guide.goToStep(step);
  };
  const row = (check: Check, index: number) => {
    if (check.hidden) return nothing;
    const { met, value } = results?.[index] ?? {};
    return html`<li class=${met ? "met" : ""}><span>${inline(worded(check.label, language))}</span>
      <b>${showReading(visit, check.value, value)}</b><small>${met ? "✓" : "✗"} ${target(check)}</small></li>`;
  };
  const hidden = checks.filter((check) => check.hidden).length;
  const hiddenMet = results?.filter(({ check, met }) => check.hidden && met).length ?? 0;
  const hiddenRow = html`<li class=${hiddenMet === hidden ? "met" : ""}><span>${t`Hidden checks`}</span>
    <small>${hiddenMet === hidden ? "✓" : "✗"} ${t`${hiddenMet} of ${hidden} passed`}</small></li>`;
  const outcome = reviewing
    ? [t`The answer handed in was run again, and it fails.`, t`The answer handed in was run again, and it passes.`]
    : [solvedEarlier ? t`Solved earlier, but not with these settings.` : t`Not yet.`, t`Solved.`];
  return html`<div class="part challenge ${solved ? "solved" : ""}" role="group" aria-label=${t`Challenge`}>
    <h3>${t`Challenge`}</h3>${paragraphs(worded(goal, language), visit)}
    <ul class="checks">${checks.map(row)}${hidden ? hiddenRow : nothing}</ul>
    <p class="outcome" role="status">${stale ? t`Checking…` : outcome[Number(solved)]}</p>
    ${reviewing ? nothing : handIn(visit, home)}
    ${visit.solution && !reviewing && !visit.solved ? textButton(t`Bring back the settings that solved it`, bringBack) : nothing}
    ${hint && !solved ? html`<details><summary>${t`Hint`}</summary>${paragraphs(worded(hint, language), visit)}</details>` : nothing}
  </div>`;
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

export function stepPage(context: Context, guide: Guide, visit: Visit, home: URL | undefined): unknown {
  const { step, phase, fault } = visit;
  const words = (text: Wording | undefined) => paragraphs(worded(text, context.view.language), visit);
  const explain = (event: Event) => {
    visit.explain();
    context.glance();
    leadTo(context, rootOf(event), ".explanation");
  };
  const { source } = visit.place.lesson;
  const explanation = () => [
    html`<div class="part explanation"><h3>${t`Why`}</h3>${words(step.explain)}</div>`,
    step.challenge ? challenge(context, guide, visit, step.challenge, home) : nothing,
  ];
  return keyed(
    visit,
    html`<div class="guide" aria-busy=${visit.stale}>
      <div class="before">
        ${heading(context, guide, visit)}${storageNotice(guide, visit)}${words(step.text)}${prediction(context, guide, visit)}
        ${phase === "predicting" || !step.try ? nothing : html`<div class="part"><h3>${t`Try`}</h3>${words(step.try)}</div>`}
      </div>
      <div class="after">
        ${phase === "trying" ? html`<button type="button" class="primary" @click=${explain}>${t`Explain`}</button>` : nothing}
        ${phase === "explained" ? explanation() : nothing}
        ${fault ? html`<p class="complaint" role="alert">${fromFault(fault).message}</p>` : nothing}
        ${onwards(context, guide, visit)}
        ${source ? html`<p class="help">${marked`Source: ${inline(worded(source, context.view.language))}`}</p>` : nothing}
      </div>
    </div>`,
  );
}
