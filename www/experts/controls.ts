// The settings of a mixture of experts.

import { html, nothing, type TemplateResult } from "lit-html";
import { holderAt, optionControl } from "../controls/option.js";
import { labelOf, rateOf, variantOf } from "../controls/run-edits.js";
import { term, titleTerm } from "../controls/term.js";
import { segmented } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import type { NetworkProblem } from "../engine/types.js";
import type { Context, Markup } from "../state/context.js";
import { withImplied } from "./implied.js";

type Model = NetworkProblem["model"];

const MODEL = ["problem", "model"];
const modes = () =>
  [
    ["dropless", t`Dropless`],
    ["active", t`Active`],
    ["drop_pad", t`Drop/Pad`],
  ] as const;
const FACTORS = { dropless: undefined, active: 0.75, drop_pad: 1.25 };
const balances = () =>
  [
    ["none", t`None`],
    ["switch", t`Switch`],
    ["bias", t`Bias`],
  ] as const;
const STRENGTHS: Record<string, string> = { switch: "balance_weight", bias: "bias_rate" };

/** The selected run's learning rate for the router, as a parameter group. */
function routerRate(context: Context, router: string): Markup {
  const index = context.view.selected;
  const run = context.draft.runs?.[index];
  const lr = run && rateOf(variantOf(context.catalog, run));
  if (!run || !lr) return nothing;
  const groups = run.groups ?? [];
  const at = groups.findIndex(({ params }) => params === router);
  const example = [Number(typeof run.options?.lr === "number" ? run.options.lr : lr.default[0])];
  const set = (_: unknown, value: unknown) => {
    const group = { ...groups[at], params: router, lr: value };
    const kept = [...groups.filter(({ params }) => params !== router), ...(value === undefined ? [] : [group])];
    context.edit(["runs", index, "groups"], kept.length ? kept : undefined);
  };
  const help = t`A parameter group that gives the router its own rate in ${labelOf(run)}.`;
  const spec = { ...lr, name: t`router lr`, aliases: [], default: [], required: false, example, help };
  const path = ["runs", index, "groups"];
  return html`${optionControl(context, spec, { path, values: { [spec.name]: groups[at]?.lr }, set })}${context.complaint(path)}`;
}

export function balanceSwitch(context: Context, { balance = "none" }: Model): TemplateResult {
  return html`<div class="row"><span class="name">${term("balance", "balance")}</span>
    ${segmented<string>(t`Balancing`, balances(), balance, (chosen) => context.edit([...MODEL, "balance"], chosen))}</div>`;
}

export function mixtureControls(context: Context, model: Model): TemplateResult {
  const [isMixtral, given] = [model.kind === "transformer", holderAt(context, MODEL)];
  const holder = isMixtral ? { ...given, values: { renorm: true, ...withImplied(model) } } : given;
  const option = (name: string, withHelp = false) => {
    const spec = [...context.catalog.mixture, ...context.catalog.transformer].find((other) => other.name === name);
    // The mode decides whether there is a capacity factor, so it needs no box to tick.
    return spec
      ? optionControl(context, { ...spec, default: [...spec.default, ...spec.example] }, holder, withHelp)
      : nothing;
  };
  const { balance = "none", capacity_factor, mode: named = "auto" } = model;
  const mode = named !== "auto" ? named : capacity_factor === undefined ? "dropless" : "drop_pad";
  const setMode = (chosen: typeof mode) => {
    const { capacity_factor: _factor, ...rest } = model;
    context.edit(MODEL, { ...rest, mode: chosen, ...(FACTORS[chosen] && { capacity_factor: FACTORS[chosen] }) });
  };
  return html`<section role="group" aria-label=${t`Router`}>
    <h2>${titleTerm("router expert", t`Router`)}</h2>
    ${(isMixtral ? ["num_local_experts", "num_experts_per_tok"] : ["experts", "top_k"]).map((name) => option(name))}
    ${segmented<typeof mode>(t`Routing mode`, modes(), mode, setMode)}
    ${mode === "dropless" ? nothing : option("capacity_factor", true)}
    ${balanceSwitch(context, model)}
    ${option(STRENGTHS[balance] ?? "")}
    <details>
      <summary>${t`Gates, noise and z-loss`}</summary>
      ${["renorm", "router_noise", "z_loss_weight"].map((name) => option(name, true))}
      ${isMixtral ? [option("output_router_logits", true), model.output_router_logits ? option("router_aux_loss_coef") : nothing] : nothing}
      ${routerRate(context, isMixtral ? "*.gate.weight" : "router.*")}
    </details>
  </section>`;
}
