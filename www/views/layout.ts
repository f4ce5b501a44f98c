// Arranging the panels.

import { html, nothing, type TemplateResult } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { deviceControl, fallbackNotice } from "../controls/device.js";
import { withSweep } from "../controls/sweep-entry.js";
import { textButton } from "../controls/widgets.js";
import { type Fault, fromFault } from "../engine/errors.js";
import { say, t } from "../engine/language.js";
import { PANELS, PANELS_OF } from "../engine/panel-names.js";
import { Connection } from "../state/connection.js";
import type { Context, Markup } from "../state/context.js";
import type { Shows } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";
import { panelsOf } from "./panels.js";
import { shareButton } from "./save.js";

const diagnoses = new Lazy(() => import("../controls/divergence.js"));

/** Keeps the keys typed into a control from the host page's shortcuts. */
export function keepKeys(event: KeyboardEvent): void {
  if (!/^(Tab|Escape|Page)/.test(event.key) && !event.ctrlKey && !event.metaKey) event.stopPropagation();
}

function faultNotice(fault: Fault, lead = "", dismiss?: () => void): TemplateResult {
  return html`<p class="notice error" role="alert">${lead}<b>${fault.kind}</b> ${fromFault(fault).message}${dismiss && [" ", textButton(t`Dismiss`, dismiss)]}</p>`;
}

export function placeholder(fault: Fault | undefined, dark: boolean): TemplateResult {
  return html`<div class="root waiting ${dark ? "dark" : ""}">${fault ? faultNotice(fault) : nothing}<slot></slot></div>`;
}

function restartNotice(context: Context): Markup {
  const failure = Connection.lastFailure;
  if (!failure || failure === context.view.pastFailure || context.session.fault?.kind === "InternalError")
    return nothing;
  return html`<p class="notice warning restart" role="status">
    ${t`The computation stopped (${say(failure.reason)}) and was started again. Your scene is intact.`}
    ${textButton(t`Dismiss`, () => context.glance({ pastFailure: failure }))}</p>`;
}

/** Call after the controls, which may already have shown the fault. */
function notices(context: Context, chosen: string[], shows: Shows): TemplateResult {
  const unknownPanels = chosen.filter((name) => !PANELS.includes(name));
  const { kind } = context.shown.problem;
  const suited = !chosen.length || chosen.some((name) => PANELS_OF[kind].includes(name));
  // These belong in panels that may have been left out.
  const stops = shows("controls")
    ? []
    : context.frame.runs.map(({ label, divergence }, index) => [
        label,
        divergence && context.part(diagnoses)?.explainDivergence(context, index),
      ]);
  const { fault, refusal } = context.session;
  const kept = `${t`Showing the last valid scene.`} `;
  return html`<div class="notices">
    ${unknownPanels.map((name) => html`<p class="notice error">${t`Unknown panel "${name}". Allowed: ${PANELS.join(", ")}.`}</p>`)}
    ${suited ? nothing : html`<p class="notice error">${t`A ${kind} scene has none of these panels. It has: ${PANELS_OF[kind].join(", ")}.`}</p>`}
    ${shows("device") ? nothing : fallbackNotice(context)}
    ${stops.map(([label, why]) => (why ? html`<p class="notice warning" role="status">${label}. ${why}</p>` : nothing))}
    ${restartNotice(context)}
    ${refusal ? faultNotice(refusal, kept, () => context.session.refuse(undefined)) : nothing}
    ${fault && !context.faultShown ? faultNotice(fault, kept) : nothing}
  </div>
  ${fault && context.faultShown ? html`<p class="notice outdated">${kept}</p>` : nothing}`;
}

function controls(context: Context, chosen: string[]): TemplateResult {
  const own = withSweep(context, panelsOf(context.draft.problem.kind)?.loaded, chosen);
  return html`<div class="controls" role="group" aria-label=${t`Controls`}>
    ${keyed(context.view.scenesLoaded, own?.controls(context))}
  </div>`;
}

/** `below` is what the author has added to the panels. */
export function layout(context: Context, chosen: string[], below: unknown): TemplateResult {
  const shows: Shows = (panel) =>
    !(panel === "controls" && context.view.offered) && (!chosen.length || chosen.includes(panel));
  const side = shows("controls")
    ? context.paced(() => context.view.inPlaceOfControls?.(context) ?? controls(context, chosen))
    : nothing;
  const header = shows("device")
    ? html`<header><slot name="header"></slot>${fallbackNotice(context)}${context.frame.cursor === undefined ? [deviceControl(context, String(chosen) === "device"), shareButton(context)] : html`<div class="device"></div>`}</header>`
    : nothing;
  const own = withSweep(context, panelsOf(context.shown.problem.kind)?.loaded, chosen);
  const [picture, ...rest] = own?.pictures(context, shows) ?? [nothing];
  const classes = [
    context.frame.training ? "network" : context.shown.problem.kind,
    chosen.length ? "some" : "all",
    context.view.dark ? "dark" : "",
  ];
  const messages = notices(context, chosen, shows);
  // Playback always has its next step on order, which is no delay.
  const late = context.player.playing
    ? context.session.changing
    : context.session.busy || context.frame !== context.session.frame;
  return html`<div class="root of-${classes.join(" ")}" @keydown=${keepKeys} @keypress=${keepKeys} @keyup=${keepKeys}
    @focusout=${() => context.glance()}>
    ${header}
    <div class="stage ${picture === nothing ? "bare" : ""}" aria-busy=${late}>${picture}${messages}</div>
    ${rest.slice(0, -1)}${side}${rest.at(-1)}${below}
  </div>`;
}
