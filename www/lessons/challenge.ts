// A step's challenge: its checks, how the reader's settings fare, and the link to hand in.

import { html, nothing, type TemplateResult } from "lit-html";
import { textButton, textOf, unlessTyping } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import { signatureOf } from "../engine/lesson/answers.js";
import type { Challenge, Check } from "../engine/lesson/format.js";
import type { Context, Markup } from "../state/context.js";
import type { Guide } from "./guide.js";
import { addressOf, linkBox } from "./link-box.js";
import { isStored } from "./place.js";
import { solvedSteps, studentName } from "./progress.js";
import { inline, paragraphs } from "./prose.js";
import { worded } from "./titles.js";
import { showReading, showTarget } from "./values.js";
import type { Visit } from "./visit.js";

function handIn(visit: Visit, home: URL | undefined): Markup {
  if (!visit.handIn) return nothing;
  const { place } = visit.handIn;
  if (!place) return html`<p class="help">${t`This answer is too large for a link to hand in.`}</p>`;
  const holds =
    visit.solved || !visit.step.challenge?.checks.length
      ? ""
      : visit.solution
        ? t`It holds the last settings that passed.`
        : t`It holds the settings on screen, which do not pass yet.`;
  return html`<div class="hand-in">
    <label class="row"><span>${t`Your name`}</span><input type="text" autocomplete="name" maxlength="200"
      .value=${unlessTyping(studentName())} @input=${(event: Event) => visit.sign(textOf(event))} /></label>
    ${linkBox(t`Link to hand in`, addressOf(place, home))}
    <p class="help">${studentName().trim() ? t`Hand in this link. It carries your name and your answer.` : t`To hand this in, type your name, and then copy the link.`}
      ${holds} ${home ? nothing : t`It opens at the end of any playground's address.`}
      ${isStored(visit.place.name) ? t`Whoever opens it must have opened the lesson's file there first.` : nothing}</p></div>`;
}

function checkRows(visit: Visit, { checks, withheld }: Challenge, language: string): unknown[] {
  const results = visit.outcome?.results;
  const row = (check: Check, index: number) => {
    const { met, value, lacks } = results?.[index] ?? {};
    return html`<li class=${met ? "met" : ""}><span>${inline(worded(check.label, language))}</span>
      <b>${lacks ? t`needs the argument ${lacks}` : showReading(visit.step, visit.scene, check.value, value)}</b><small>${met ? "✓" : "✗"} ${showTarget(check)}</small></li>`;
  };
  const hidden = checks.filter((check) => check.hidden).length;
  const passed = results?.filter(({ check, met }) => check.hidden && met).length ?? 0;
  return [
    checks.map((check, index) => (check.hidden ? nothing : row(check, index))),
    hidden
      ? html`<li class=${passed === hidden ? "met" : ""}><span>${t`Hidden checks`}</span><small>${passed === hidden ? "✓" : "✗"} ${t`${passed} of ${hidden} passed`}</small></li>`
      : nothing,
    withheld ? html`<li><span>${t`Checks that only your teacher runs`}</span><b>${withheld}</b></li>` : nothing,
  ];
}

function outcomeOf(visit: Visit, { checks, withheld }: Challenge): string {
  if (visit.stale) return t`Checking…`;
  if (!checks.length) return t`Nothing is checked here. Your teacher checks what you hand in.`;
  if (visit.solved && withheld) return t`These checks pass. Your teacher's are still to come.`;
  if (visit.reviewing)
    return visit.solved
      ? t`The answer handed in was run again, and it passes.`
      : t`The answer handed in was run again, and it fails.`;
  if (visit.solved) return t`Solved.`;
  const solvedEarlier = solvedSteps(visit.place.progressKey).includes(visit.place.step + 1);
  return solvedEarlier ? t`Solved earlier, but not with these settings.` : t`Not yet.`;
}

export function challengePart(
  context: Context,
  guide: Guide,
  visit: Visit,
  challenge: Challenge,
  home: URL | undefined,
): TemplateResult {
  const [{ language }, { reviewing }] = [context.view, visit];
  const solved = visit.solved && !visit.stale;
  const { name } = signatureOf(visit.place.answer);
  const bringBack = () => {
    visit.returnToSolution();
    guide.goToStep(visit.place.step);
  };
  return html`<div class="part challenge ${solved ? "solved" : ""}" role="group" aria-label=${t`Challenge`}>
    <h3>${t`Challenge`}</h3>${paragraphs(worded(challenge.goal, language), visit)}
    <ul class="checks">${checkRows(visit, challenge, language)}</ul>
    <p class="outcome" role="status">${outcomeOf(visit, challenge)}</p>
    ${reviewing && name ? html`<p class="help">${t`Handed in by ${name}.`}</p>` : nothing}
    ${visit.solution && !reviewing && !visit.solved ? textButton(t`Bring back the settings that solved it`, bringBack) : nothing}
    ${challenge.hint && !solved ? html`<details><summary>${t`Hint`}</summary>${paragraphs(worded(challenge.hint, language), visit)}</details>` : nothing}
    ${reviewing ? nothing : handIn(visit, home)}
  </div>`;
}
