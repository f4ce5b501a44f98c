// Choosing a language model's data, its sizes and its experts.

import { html, nothing, type TemplateResult } from "lit-html";
import { holderAt, optionControl, optionControls } from "../controls/option.js";
import { switchPart } from "../controls/switching.js";
import { codeTerm, titleTerm } from "../controls/term.js";
import { checkbox, menu } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { say, t } from "../engine/language.js";
import type { NetworkProblem } from "../engine/types.js";
import { mixtureControls } from "../experts/controls.js";
import { QWEN_MOE_KEYS, withImplied } from "../experts/implied.js";
import type { Context, Markup } from "../state/context.js";
import { badBatchControls } from "./bad-batch.js";
import { intakeOf, setData, textSource } from "./own-text.js";
import { hasContext, SIZES } from "./sizes.js";

const MODEL = ["problem", "model"];
const OF_EXPERTS = ["num_local_experts", "num_experts_per_tok", "output_router_logits", "router_aux_loss_coef"];

function dataSection(context: Context, { data }: NetworkProblem): TemplateResult {
  const [{ catalog, frame, shown }, intake] = [context, intakeOf(context)];
  const sets = catalog.datasets.filter(({ features }) => !features);
  const spec = intake.isAsking ? undefined : sets.find(({ name }) => "name" in data && name === data.name);
  const pick = (name: string) => {
    const next = name ? { name } : intake.own;
    if (next) return setData(context, next);
    intake.isAsking = true;
    context.glance();
  };
  const choices = [...sets.map(({ name, label }) => [name, say(label)] as const), ["", t`Your own text`] as const];
  const summary = shown.problem.kind === "network" && shown.problem.data === data && frame.training?.summary;
  const counts =
    summary && !("name" in data)
      ? html`<p class="help">${t`${showCount(summary.classes.length)} kinds of token, in ${showCount(summary.train.rows, "row")} for training and ${showCount(summary.test.rows)} for testing.`}</p>`
      : nothing;
  return html`<section role="group" aria-label=${t`Data`}>
    <h2>${titleTerm("data token", t`Data`)}</h2>
    ${menu(t`Data`, choices, spec?.name ?? "", pick)}
    ${spec ? [html`<p class="help">${say(spec.summary)} <span lang="en">${spec.credit}</span></p>`, optionControls(context, spec.options, ["problem", "data", "options"])] : [textSource(context, data), counts]}
    ${context.complaint(["problem", "data"])}
    ${badBatchControls(context)}
  </section>`;
}

function sizeMenu(context: Context, name: string, usual: number[]): Markup {
  const [spec, holder] = [context.catalog.transformer.find((other) => other.name === name), holderAt(context, MODEL)];
  if (!spec) return nothing;
  const value = Number(holder.values[name] ?? spec.default[0]);
  const choices = [...new Set([...usual, value])].sort((a, b) => a - b).map((size) => [size, String(size)] as const);
  return html`<div class="row size"><span class="name">${codeTerm(spec.name, say(spec.help), name)}</span>${menu(name, choices, value, (size) => holder.set(spec, size))}</div>
    ${context.complaint([...MODEL, name])}`;
}

/** Weights and parameter groups name the old model's tensors, so they go with it. */
function setExperts(context: Context, problem: NetworkProblem, on: boolean): void {
  const leaving = [
    "weights",
    "model_type",
    "architectures",
    ...OF_EXPERTS,
    ...QWEN_MOE_KEYS,
    ...context.catalog.mixture.map(({ name }) => name),
  ];
  const kept = Object.entries(withImplied(problem.model)).filter(([name]) => !leaving.includes(name));
  const model = { ...Object.fromEntries(kept), ...(on && { num_local_experts: 4, num_experts_per_tok: 2 }) };
  const runs = context.draft.runs?.map(({ groups: _groups, ...run }) => run);
  switchPart(context, [], [!on, on], { ...context.draft, problem: { ...problem, model }, runs });
}

/** `more` has the settings that every network has, and `size` its count of parameters. */
export function languageControls(
  context: Context,
  problem: NetworkProblem,
  size: string,
  more: () => unknown,
): unknown[] {
  const { catalog } = context;
  const values = { ...withImplied(problem.model) };
  const [model, training] = [{ ...holderAt(context, MODEL), values }, holderAt(context, ["problem"])];
  const hasExperts = values.num_local_experts != null;
  const data = dataSection(context, problem);
  const router = hasExperts ? mixtureControls(context, problem.model) : nothing;
  const isIdle = (name: string) => name === "mup_base_width" && !problem.model.mup;
  const others = catalog.transformer.filter(
    ({ name }) => !(name in SIZES || OF_EXPERTS.includes(name) || isIdle(name)),
  );
  const [main, finer] = [true, false].map((wanted) =>
    others.filter(({ name }) => ["qk_norm", "mup"].includes(name) === wanted),
  );
  const sizes = html`<section role="group" aria-label=${t`Model`}>
    <div class="heading"><h2>${titleTerm("language-model", t`Model`)}</h2><small>${size}</small></div>
    ${Object.entries(SIZES).map(([name, usual]) => sizeMenu(context, name, usual))}
    <div class="switches">${main?.map((spec) => optionControl(context, spec, model, false))}
      <div class="name">${checkbox(t`experts`, hasExperts, (on) => setExperts(context, problem, on))}</div></div>
    <details>
      <summary>${t`Batches, other sizes and seed`}</summary>
      ${[...catalog.training.slice(0, 1), ...(hasContext(problem) ? catalog.context : [])].map((spec) => optionControl(context, spec, training))}
      ${finer?.map((spec) => optionControl(context, spec, model))}${more()}
    </details>
    ${context.complaint(MODEL)}
  </section>`;
  return [data, sizes, router];
}
