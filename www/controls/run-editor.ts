// Every option of one run.

import { html, noChange, nothing, type TemplateResult } from "lit-html";
import { marked, say, t } from "../engine/language.js";
import { valueAt } from "../engine/paths.js";
import type { Run } from "../engine/types.js";
import type { OptimizerDialect, OptionSpec } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import { comparing } from "./compare-entry.js";
import { panel as devicePanel } from "./device.js";
import { editsFromHere, optionsOf } from "./from-here.js";
import { optimizerChoices } from "./optimizer-choices.js";
import { entriesOf, exampleOf, optionalSection, optionControl, optionControls } from "./option.js";
import {
  builtInOf,
  DIALECT_NAMES,
  givenLabel,
  inDialect,
  labelOf,
  rateOf,
  ruleNameOf,
  withOptimizer,
} from "./run-edits.js";
import { insertRun } from "./run-list-edits.js";
import { scheduleEditor } from "./schedule.js";
import { switchPart } from "./switching.js";
import { term } from "./term.js";
import { menu, segmented, textButton, textOf, unlessTyping } from "./widgets.js";

/** The built-in rules' options that people commonly tune. The rest are under Advanced. */
const COMMON_OPTIONS =
  /^(momentum|nesterov|betas|alpha|rho|etas|eps|weight_decay|damping|ns_steps|precondition_frequency)$/;
/** The other keys of a run that are under Advanced. */
const ADVANCED_KEYS = ["problem", "groups", "ema", "sam", "device", "loss_scale", "grad_centralization"];

function dialects(context: Context, run: Run, index: number, variant: OptimizerDialect): Markup {
  const { catalog, draft } = context;
  const spec = builtInOf(catalog, run);
  const other = spec?.dialects.find(({ dialect }) => dialect !== variant.dialect)?.dialect;
  if (!spec || !other) return nothing;
  const race = () => {
    const rival = { ...inDialect(catalog, run, other), label: `${givenLabel(run)} (${DIALECT_NAMES[other]})` };
    insertRun(context, index + 1, rival, index);
  };
  const choices = spec.dialects.map(({ dialect }) => [dialect, DIALECT_NAMES[dialect]] as const);
  const speak = (dialect: OptimizerDialect["dialect"]) =>
    switchPart(context, ["runs", index], [variant.dialect, dialect], inDialect(catalog, run, dialect));
  const full = (draft.runs?.length ?? 0) >= catalog.most_runs;
  return html`${segmented(t`Dialect`, choices, variant.dialect, speak)}
    <p class="help">${spec.difference ? [say(spec.difference), " ", textButton(t`Race the two`, race, full)] : t`Both dialects have the same equations, under other names.`}</p>`;
}

/** The built-in rules, after the run's own if it has one. */
export function optimizerMenu(context: Context, run: Run, index: number): TemplateResult {
  const { catalog, draft } = context;
  const own = run.source == null ? [] : [["", t`${ruleNameOf(run)} (own rule)`] as const];
  const swap = (name: string) => name && context.edit(["runs", index], withOptimizer(catalog, run, name, draft));
  return menu(
    t`Optimizer`,
    [...own, ...optimizerChoices(catalog, draft.problem)],
    builtInOf(catalog, run)?.name ?? "",
    swap,
  );
}

export function runEditor(
  context: Context,
  run: Run,
  index: number,
  variant: OptimizerDialect,
  more?: Markup,
): TemplateResult {
  const { catalog } = context;
  const path = ["runs", index];
  const holder = optionsOf(context, run, index);
  const rate = rateOf(variant);
  const others = variant.options.filter((spec) => spec !== rate);
  const rename = (event: Event) => context.edit([...path, "label"], textOf(event) || undefined);
  const fit = {
    lr: Number(rate && entriesOf(rate, run.options ?? {})[0]) || (rate?.default[0] ?? 0),
    steps: context.session.lastStep,
    cycles: variant.dialect === "torch" && others.some(({ name }) => name === "momentum" || name === "betas"),
  };
  const required = catalog.ema.filter((spec) => spec.required).map((spec) => [spec.name, exampleOf(spec)]);
  // A surface's weights are a vector, which centralization leaves alone.
  const scaling = catalog.gradient.filter(
    ({ name, kind }) => (kind !== "flag" || context.frame.training) && !others.some((own) => own.name === name),
  );
  const step = context.session.target;
  const rare = run.source == null ? others.filter(({ name }) => !COMMON_OPTIONS.test(name)) : [];
  const controlsOf = (specs: OptionSpec[]) => specs.map((spec) => optionControl(context, spec, holder));
  const given = [run.options, ...(run.changes ?? []).map(({ options }) => options)].flatMap((it) =>
    Object.keys(it ?? {}),
  );
  // What the scene sets is never hidden. Unsetting it does not fold the section away from under the pointer.
  const isSet =
    variant.dialect !== (builtInOf(catalog, run)?.dialects[0] ?? variant).dialect ||
    ADVANCED_KEYS.some((key) => valueAt(run, [key]) != null) ||
    rare.some(({ name, aliases }) => [name, ...aliases].some((key) => given.includes(key)));
  return html`<div class="editor">
    ${editsFromHere(run) ? html`<p class="help">${step ? t`Edits to the rule's options leave the first ${step} steps as they were. Anything else changes the whole run.` : t`Move the timeline first: at step 0, edits change the whole run.`}</p>` : nothing}
    ${optimizerMenu(context, run, index)}
    <p class="help">${say(variant.summary)} ${run.source == null ? marked`Follows ${html`<code>${variant.source}</code>`}.` : nothing}</p>
    ${controlsOf(others.filter((spec) => !rare.includes(spec)))}
    ${rate ? html`<h3>${term("schedule", t`Schedule`)}</h3>${scheduleEditor(context, [...path, "schedule"], fit)}` : nothing}
    ${optionalSection(context, t`Clip the gradient`, [...path, "clip"], { norm: 1 }, () => optionControls(context, catalog.clip, [...path, "clip"]))}
    <label class="row"><span class="name">${t`label`}</span>
      <input type="text" placeholder=${labelOf(run)} .value=${unlessTyping(run.label ?? "")} @input=${rename} /></label>
    <details class="advanced-options" .open=${isSet || noChange}><summary>${t`Advanced`}</summary><div>
    ${dialects(context, run, index, variant)}
    ${controlsOf(rare)}
    <p class="help">${marked`Any number may be a formula in t, such as ${html`<code>min(0.95, 0.85 + t/3000)</code>`}.`}</p>
    ${comparing(context, true)?.ownProblem(context, run, index)}${more}
    ${optionalSection(context, t`Moving average of the weights`, [...path, "ema"], Object.fromEntries(required), () => optionControls(context, catalog.ema, [...path, "ema"]))}
    ${optionalSection(context, t`Sharpness-aware (SAM)`, [...path, "sam"], { rho: 0.05 }, () => optionControls(context, catalog.sam, [...path, "sam"]))}
    ${optionControls(context, scaling, path)}
    ${optionalSection(context, t`Its own device settings`, [...path, "device"], {}, () => context.part(devicePanel)?.runSettings(context, index))}
    </div></details>
  </div>`;
}
