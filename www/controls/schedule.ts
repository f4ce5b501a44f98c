// Editing a run's learning-rate schedule.

import { html, nothing, type TemplateResult } from "lit-html";
import { say, t } from "../engine/language.js";
import { type Path, valueAt } from "../engine/paths.js";
import type { ScheduleConfig } from "../engine/types.js";
import type { OptionSpec, ScheduleSpec } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { formulaBox } from "./formula.js";
import { exampleOf, optionControls } from "./option.js";
import { iconButton, menu, textButton } from "./widgets.js";

/** What a new schedule is fitted to. */
interface Fit {
  lr: number;
  steps: number;
  /** Whether the run has a momentum that its schedules may cycle. */
  cycles: boolean;
}

/** transformers' schedules, which end with the scene's steps. */
const PRESETS = ["cosine", "linear", "warmup_stable_decay"];

/** The frameworks' defaults suit epochs. These make the schedule visible over the scene's steps. */
function fitted(name: string, spec: ScheduleSpec | undefined, { lr, steps }: Fit): ScheduleConfig {
  const part = (share: number) => Math.max(1, Math.round(steps * share));
  if (!spec || PRESETS.includes(name)) {
    const decay = name === PRESETS[2] && { num_decay_steps: part(0.2) };
    return { schedule: name, options: { num_warmup_steps: part(0.1), ...decay } };
  }
  const suited: Record<string, unknown> = {
    ...{ T_max: part(1), total_steps: Math.max(10, steps), total_iters: part(spec.name === "PolynomialLR" ? 1 : 0.2) },
    ...{ step_size: part(0.25), step_size_up: part(0.1), T_0: part(0.25), milestones: [part(0.3), part(0.6)] },
    ...{ max_lr: lr, base_lr: Number((lr / 10).toPrecision(3)) },
  };
  const options: Record<string, unknown> = {};
  for (const option of spec.options) {
    const value = suited[option.name] ?? (option.required ? exampleOf(option) : undefined);
    if (value !== undefined) options[option.name] = value;
  }
  if (spec.form === "formula") options.formula = "lr / sqrt(t)";
  if (spec.form === "sequence") options.milestones = [part(0.1)];
  if (spec.form === "sequence" || spec.form === "chain") {
    options.schedulers = [
      { schedule: "LinearLR", options: { start_factor: 0.01, total_iters: part(0.1) } },
      { schedule: "CosineAnnealingLR", options: { T_max: part(0.9) } },
    ];
  }
  return { schedule: spec.name, options: options as ScheduleConfig["options"] };
}

function memberList(context: Context, path: Path, config: ScheduleConfig, fit: Fit): TemplateResult {
  const members = (config.options?.schedulers ?? []) as ScheduleConfig[];
  const milestones = config.options?.milestones as number[] | undefined;
  // A sequence has one milestone between each two members.
  const set = (schedulers: ScheduleConfig[], between: number[] | undefined) =>
    context.edit([...path, "options"], { schedulers, ...(between && { milestones: between }) });
  const add = () =>
    set(
      [...members, { schedule: "ExponentialLR", options: { gamma: 0.99 } }],
      milestones?.concat(Math.floor(((milestones.at(-1) ?? 0) + fit.steps) / 2) + 1),
    );
  const remove = (index: number) => set(members.toSpliced(index, 1), milestones?.toSpliced(Math.max(0, index - 1), 1));
  return html`${members.map(
    (_, index) => html`<div class="nested member">
      ${scheduleEditor(context, [...path, "options", "schedulers", index], fit, false)}
      ${iconButton("remove", t`Remove part ${index + 1}`, () => remove(index), members.length === 1)}
    </div>`,
  )}${textButton(t`Add a part`, add)}`;
}

/** A list with an entry for each parameter group is edited as a tuple, so that no entry is lost. */
function asGiven(option: OptionSpec, value: unknown): OptionSpec {
  if (option.kind === "integers" || !Array.isArray(value) || value.length < 2) return option;
  return { ...option, symbols: value.map(() => ""), default: value.flatMap(() => option.default) };
}

export function scheduleEditor(context: Context, path: Path, fit: Fit, outermost = true): TemplateResult {
  const { schedules } = context.catalog;
  const config = valueAt(context.draft, path) as ScheduleConfig | undefined;
  const spec = schedules.find(({ name }) => name === config?.schedule);
  const names = [...new Set([...PRESETS, ...schedules.map(({ name }) => name)])].map((name) => [name, name] as const);
  const pick = (name: string) => {
    if (PRESETS.includes(name) && context.draft.steps == null) context.edit(["steps"], fit.steps);
    const picked = schedules.find((other) => other.name === name);
    context.edit(path, name ? fitted(name, picked, fit) : undefined);
  };
  const chooser = menu(t`Schedule`, outermost ? [["", t`Constant rate`], ...names] : names, spec?.name ?? "", pick);
  if (!config || !spec) {
    return html`<div class="row wide">${chooser}${textButton(t`Warm-up + cosine`, () => pick("cosine"))}</div>`;
  }
  const formula = [...path, "options", "formula"];
  const options = spec.options
    .filter(({ name }) => fit.cycles || !name.endsWith("_momentum"))
    .map((option) => asGiven(option, config.options?.[option.name]));
  const {
    num_warmup_steps: up,
    num_decay_steps: down,
    num_stable_steps: stable,
    num_training_steps: all,
  } = config.options ?? {};
  const overlaps = stable == null && Number(up ?? 0) + Number(down ?? 0) > Number(all ?? fit.steps) && down != null;
  return html`${chooser}
    <p class="help">${say(spec.summary)}</p>
    ${overlaps ? html`<p class="diverged" role="status">${t`The warm-up and the decay are longer than the run, so the rate jumps where they meet. Shorten one.`}</p>` : nothing}
    ${spec.form === "formula" ? formulaBox(context, t`Rate formula`, formula, String(config.options?.formula), (text) => context.edit(formula, text)) : nothing}
    ${optionControls(context, options, [...path, "options"])}
    ${spec.form === "sequence" || spec.form === "chain" ? memberList(context, path, config, fit) : nothing}
    ${context.complaint(path)}`;
}
