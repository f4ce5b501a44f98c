// The device panel: four leading settings, and the rest in groups under Advanced.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { labelOf } from "../controls/run-edits.js";
import { iconButton, menu, textButton } from "../controls/widgets.js";
import { marked, phrase, say, t } from "../engine/language.js";
import type { Context } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import { hardware } from "./hardware.js";
import { measurementsOf } from "./measurements.js";
import styles from "./panel.css?inline";
import { repeats } from "./repeats.js";
import { type Scope, scopeFinder } from "./scope.js";
import type { Group, Section } from "./section.js";
import { setting, settingControl } from "./setting.js";
import { LACKS } from "./words.js";

addStyles(styles);

const SECTIONS = Object.values(import.meta.glob<Section>("./sections/*.ts", { eager: true, import: "section" }));

const emulated = (text: string) => () => html`<p class="help">${say(text)}</p>`;

/** Each with what follows its measurements. */
const LEADING: Record<string, (scope: Scope) => unknown> = {
  device: hardware,
  dtype: emulated(phrase("f16 and bf16 are emulated: real rounding, and no speed-up.")),
  matmul_allow_tf32: emulated(phrase("Emulated: real rounding, and no speed-up.")),
  deterministic: repeats,
};

const GROUPS: [Group, title: string, keys: RegExp][] = [
  ["precision", phrase("Mixed precision"), /^(master|stochastic)_|loss_scal/],
  ["narrow", phrase("FP8 and MXFP4, emulated"), /^matmul_format$/],
  ["rounding", phrase("More TF32, and HF32"), /^conv_allow|hf32$/],
  ["fusion", phrase("Fused or unfused"), /^fused$/],
  ["convolution", phrase("Convolution algorithms"), /_algo$/],
  ["compilation", phrase("Compilation, tuning and cache"), /^(op|aoe|aclnn)_/],
  ["benchmark", phrase("Benchmark"), /^$/],
];

const unfoldedOf = perSession(() => new Set<Group>());
const [panelScope, editorScope] = [scopeFinder(), scopeFinder()];

function group(scope: Scope, [name, title, pattern]: (typeof GROUPS)[number]): unknown {
  const { context, catalog } = scope;
  const keys = [...catalog.device.map(({ option }) => option.name), "aclnn_cache"].filter((key) => pattern.test(key));
  const sections = SECTIONS.filter((section) => section.group === name);
  if (!keys.length && !sections.length) return nothing;
  const unfolded = unfoldedOf(context);
  const toggle = () => {
    if (!unfolded.delete(name)) unfolded.add(name);
    context.glance();
  };
  const changed = keys.filter((key) => key in scope.own).length;
  const contents = () => html`<div class="settings">${keys.map((key) => setting(scope, key))}</div>
    ${sections.map((section) => html`<div class="exhibit">${section.view(context)}</div>`)}`;
  return html`<div class="group">
    <button type="button" class="fold" aria-expanded=${unfolded.has(name)} @click=${toggle}>
      ${say(title)}${changed ? html`<small>${t`${changed} changed`}</small>` : nothing}
    </button>
    ${unfolded.has(name) ? contents() : nothing}
  </div>`;
}

function method(scope: Scope): unknown {
  const { context } = scope;
  const run = context.shown.runs?.[scope.measured];
  if (!run) return nothing;
  const measurements = measurementsOf(context);
  const steps = measurements.of(scope, scope.inForce)?.value?.steps ?? t`a few`;
  const again = () => measurements.forget();
  return html`<p class="help method">${marked`Measured here, on ${html`<b>${labelOf(run)}</b>`}.`}
    ${t`Drift is how far the weights are, relatively, from those of an f64 run after ${steps} steps.`}
    ${t`Time, dispatches and bytes moved are for one step.`} ${textButton(t`Measure again`, again)}</p>`;
}

function body(scope: Scope): TemplateResult {
  measurementsOf(scope.context).follow(scope);
  return html`<div class="settings">${Object.entries(LEADING).map(([key, more]) => setting(scope, key, more))}</div>
    ${method(scope)}
    <h2 class="advanced">${t`Advanced`}</h2>
    ${GROUPS.map((each) => group(scope, each))}`;
}

export function devicePanel(context: Context, alone: boolean): TemplateResult {
  const { view, draft } = context;
  const runs = draft.runs ?? [];
  const run = view.deviceRun !== undefined && view.deviceRun < runs.length ? view.deviceRun : undefined;
  const scope = panelScope(context, run);
  const owners = [[undefined, t`Every run`] as const, ...runs.map((each, index) => [index, labelOf(each)] as const)];
  // The exhibits are of the selected run.
  const pick = (deviceRun: number | undefined) => context.look({ deviceRun, selected: deviceRun ?? view.selected });
  const close = ({ currentTarget }: Event) => {
    (currentTarget as Element).closest("header")?.querySelector<HTMLElement>(".chip")?.focus();
    context.glance({ deviceOpen: false });
  };
  const key = (event: KeyboardEvent) => event.key === "Escape" && !alone && close(event);
  return html`<section class="device-panel ${alone ? "alone" : ""}" role="group" aria-label=${t`Device context`} aria-busy=${!scope} @keydown=${key}>
    <div class="heading">
      <h2>${t`Device context`}</h2>
      ${runs.length ? menu(t`Settings of`, owners, run, pick) : nothing}
      ${alone ? nothing : iconButton("remove", t`Close device settings`, close)}
    </div>
    ${scope ? body(scope) : html`<p class="help method">${t`Loading…`}</p>`}
  </section>`;
}

/** The leading settings, in brief, for a run's editor. */
export function runSettings(context: Context, run: number): unknown {
  const scope = editorScope(context, run);
  const row = (scope: Scope, key: string) => {
    const spec = scope.catalog.device.find(({ option }) => option.name === key);
    const lack = scope.idle.get(key);
    return html`<div class="own-setting"><span class="name">${key}</span>${spec && settingControl(scope, spec.option)}
      ${lack ? html`<p class="help">${say(LACKS[lack])}</p>` : nothing}</div>`;
  };
  const rest = () => context.glance({ deviceOpen: true, deviceRun: run });
  return [scope && Object.keys(LEADING).map((key) => row(scope, key)), textButton(t`All of this run's settings`, rest)];
}
