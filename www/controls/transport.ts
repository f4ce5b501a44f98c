// Play, pause and the timeline.

import { html, noChange, type TemplateResult } from "lit-html";
import { Directive, directive, type PropertyPart } from "lit-html/directive.js";
import { live } from "lit-html/directives/live.js";
import { showCount } from "../display/format.js";
import { lookOf } from "../display/palette.js";
import { marked, t } from "../engine/language.js";
import type { Context } from "../state/context.js";
import { SPEEDS } from "../state/player.js";
import { iconButton, menu, numberBox, readNumber, textOf } from "./widgets.js";

/** Where options change, and where runs diverge. */
function marks({ shown, frame, session }: Context): TemplateResult[] {
  return (shown.runs ?? []).flatMap((run, index) => {
    const mark = (kind: string, step: number, text: string) =>
      html`<i class="${kind} ${lookOf(run, index).className}" role="img" aria-label=${text} title=${text}
        .style=${`--share:${step / session.lastStep}`}></i>`;
    const changes = (run.changes ?? []).filter(({ step }) => step <= session.lastStep);
    const { label, diverged_at: diverged } = frame.runs[index] ?? {};
    return [
      ...changes.map(({ step, options }) =>
        mark("change", step, t`${label}: ${Object.keys(options).join(", ")} changes after step ${step}`),
      ),
      ...(diverged == null ? [] : [mark("stop", diverged, t`${label} diverges at step ${diverged}`)]),
    ];
  });
}

/** A frame may still arrive once the box has the focus. It must spoil neither the selection nor what is typed. */
const readyToReplace = directive(
  class extends Directive {
    #written = "";

    render(text: string): string | typeof noChange {
      return text;
    }

    override update({ element }: PropertyPart, [text]: [string]): typeof noChange {
      const box = element as HTMLInputElement;
      const focused = (box.getRootNode() as ShadowRoot).activeElement === box;
      if (box.value !== text) {
        if (focused && box.value !== this.#written) return noChange;
        box.value = text;
        if (focused) box.select();
      }
      this.#written = text;
      return noChange;
    }
  },
);

/** The step on screen, in a box that goes to any other. */
function stepBox({ player, session, frame }: Context): TemplateResult {
  const begin = ({ target }: Event) => {
    if (player.playing) player.stop();
    (target as HTMLInputElement).select();
  };
  const typed = ({ target }: Event) => {
    const box = target as HTMLInputElement;
    const step = box.value ? Math.max(0, Math.min(Math.round(box.valueAsNumber), session.lastStep)) : frame.step;
    box.value = String(step);
    player.seek(step);
  };
  return html`<span class="now"><b aria-hidden="true">${String(frame.step).replace(/./g, "0")}</b><input class="number" type="number" inputmode="numeric" min="0" max=${session.lastStep}
    autocomplete="off" aria-label=${t`Go to step`} .value=${readyToReplace(String(frame.step))} @focus=${begin} @change=${typed} /></span>`;
}

/** `progress` is what a network says of its long work. */
export function transport(context: Context, progress?: unknown): TemplateResult {
  const { player, session, draft } = context;
  const { target, lastStep } = session;
  const speeds = SPEEDS.map((speed) => [speed, t`${showCount(speed)}/s`] as const);
  const setSpeed = (speed: number) => {
    player.speed = speed;
    context.glance();
  };
  // A count has no decimals, so its commas can only be thousands.
  const setLength = (steps: unknown) =>
    context.edit(["steps"], typeof steps === "string" ? readNumber(steps.replaceAll(",", "")) : steps);
  const going = session.replaying && !session.halting;
  const now = context.smooth(stepBox);
  const slider = ({ frame }: Context) =>
    html`<input type="range" min="0" max=${session.lastStep} aria-label=${t`Timeline`} .style=${`--share:${frame.step / (session.lastStep || 1)}`}
      .value=${live(String(session.target))} @input=${(event: Event) => player.seek(Number(textOf(event)))} />`;
  return html`<div class="transport" role="group" aria-label=${t`Playback`}>
    ${iconButton("reset", t`Reset`, () => player.seek(0))}
    ${iconButton("back", t`Step back`, () => player.seek(session.target - 1))}
    ${player.playing || going ? iconButton("pause", t`Pause`, () => player.stop()) : iconButton("play", t`Play`, () => player.play())}
    ${iconButton("forward", t`Step`, () => player.seek(session.target + 1))}
    <div class="timeline">
      ${marks(context)}
      ${context.smooth(slider)}
    </div>
    <div class="count">
      <span>${!player.playing && going ? marked`at ${now}, going to ${target} of` : marked`step ${now} of`}</span>
      ${context.offers(["steps"]) ? numberBox(t`Steps`, draft.steps ?? lastStep, context.isFaulty(["steps"]), setLength, "change") : lastStep}
    </div>
    ${menu(t`Steps a second`, speeds, player.speed, setSpeed)}${progress}
  </div>`;
}
