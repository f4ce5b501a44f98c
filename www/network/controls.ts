// Choosing the data, the model and the batches.

import { html, nothing, type TemplateResult } from "lit-html";
import { exampleOf, holderAt, optionControl, optionControls } from "../controls/option.js";
import { term, titleTerm } from "../controls/term.js";
import { menu, numberBox, segmented } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { say, t } from "../engine/language.js";
import { wordNote } from "../engine/notes.js";
import type { NetworkProblem } from "../engine/types.js";
import { mixtureControls } from "../experts/controls.js";
import type { Note } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import { optionsOfKind, ratesChangedFor, setData, setKind } from "./edits.js";
import { readingOf } from "./open-table.js";
import { preparation, tableEditor, tableSource } from "./table.js";

/** These are folded away. The rest may surprise a table's owner, and stay in view. */
const ROUTINE_NOTES: Note["code"][] = [
  "encoding",
  "delimiter",
  "percent",
  "currency",
  "assumed_classify",
  "assumed_regress",
  "one_hot",
  "standardised",
  "standardised_target",
  "split",
];

function noteList(notes: Note[] = []): Markup {
  return notes.length
    ? html`<ul class="notes help">${notes.map((note) => html`<li>${wordNote(note)}</li>`)}</ul>`
    : nothing;
}

function dataSection(context: Context, problem: NetworkProblem): TemplateResult {
  const { catalog, view } = context;
  const { data } = problem;
  const spec = view.importing ? undefined : catalog.datasets.find(({ name }) => "name" in data && name === data.name);
  // The user's table is kept aside while a named set is tried.
  const pick = (name: string) => {
    const picked = catalog.datasets.find((other) => other.name === name);
    if (!("name" in data)) view.ownData = data;
    const next = picked ? { name } : view.ownData;
    context.glance({ importing: !next, tableFault: undefined });
    if (next) setData(context, next, Boolean(picked?.image));
  };
  const choices = [
    ...catalog.datasets.filter(({ features }) => features).map(({ name, label }) => [name, say(label)] as const),
    ["", t`Your own table`] as const,
  ];
  // Preparing a table repeats what reading it said of similar levels.
  const reading = "columns" in data ? readingOf(data.columns) : undefined;
  const read = reading?.notes.filter(({ code }) => code !== "similar_levels") ?? [];
  const notes = view.importing ? [] : [...read, ...preparation(context, data)];
  const [routine, surprises] = [true, false].map((wanted) =>
    notes.filter(({ code }) => (Boolean(spec) || ROUTINE_NOTES.includes(code)) === wanted),
  );
  return html`<section role="group" aria-label=${t`Data`}>
    <h2>${titleTerm("data", t`Data`)}</h2>
    ${menu(t`Data`, choices, spec?.name ?? "", pick)}
    ${spec ? [html`<p class="help">${say(spec.summary)} <span lang="en">${spec.credit}</span></p>`, optionControls(context, spec.options, ["problem", "data", "options"])] : tableSource(context)}
    ${"columns" in data && !view.importing ? tableEditor(context, data) : nothing}
    ${context.complaint(["problem", "data"])}
    ${view.importing ? nothing : ratesChangedFor(context).map((change) => html`<p class="help" role="status">${change}</p>`)}
    ${noteList(surprises)}
    ${routine?.length ? html`<details><summary>${t`How it is read and prepared`}</summary>${noteList(routine)}</details>` : nothing}
  </section>`;
}

export function modelSize({ frame }: Context): string {
  const sizes = frame.training?.summary?.tensors.map(({ shape }) => shape.reduce((product, side) => product * side));
  return showCount(sizes?.reduce((sum, size) => sum + size) ?? 0, "parameter");
}

/** The loss, the order of the batches, and the seed. */
export function orderControls(context: Context): TemplateResult {
  return html`${optionControls(context, context.catalog.training.slice(1), ["problem"])}
    <div class="row"><span class="name">${term("seed", t`seed`)}</span>
      ${numberBox(t`seed`, context.draft.seed ?? 0, context.isFaulty(["seed"]), (seed) => context.edit(["seed"], seed))}</div>
    ${context.complaint(["seed"])}
    <p class="help">${t`The seed decides the test split, the initial weights and the batches, which all runs share.`}</p>`;
}

function modelSection(context: Context, problem: NetworkProblem): TemplateResult {
  const { catalog, frame } = context;
  const summary = frame.training?.summary;
  const kind = problem.model.kind === "logistic" ? "linear" : (problem.model.kind ?? "mlp");
  const kinds = [
    ["linear", summary?.classes.length ? t`Logistic` : t`Linear`] as const,
    ["mlp", "MLP"] as const,
    ...(summary?.image ? [["cnn", "CNN"] as const] : []),
    ["moe", "MoE"] as const,
  ];
  const [model, training] = [holderAt(context, ["problem", "model"]), holderAt(context, ["problem"])];
  const hidden = catalog.model.find(({ name }) => name === "hidden");
  const shown = {
    ...model,
    values: { ...(kind !== "cnn" && hidden && { hidden: exampleOf(hidden) }), ...model.values },
  };
  const options = catalog.model.filter(
    ({ name }) => optionsOfKind(kind).includes(name) && (name !== "mup_base_width" || problem.model.mup),
  );
  const [shape, finer] = [true, false].map((main) =>
    options.filter(({ name }) => ["channels", "hidden", "activation"].includes(name) === main),
  );
  const [batch] = catalog.training;
  return html`<section role="group" aria-label=${t`Model`}>
    <div class="heading"><h2>${titleTerm("model weight", t`Model`)}</h2><small>${modelSize(context)}</small></div>
    ${segmented<string>(t`Model`, kinds, kind, (chosen) => setKind(context, problem, chosen))}
    ${shape?.map((spec) => optionControl(context, spec, shown, false))}
    ${batch && optionControl(context, batch, training, false)}
    <details>
      <summary>${kind === "mlp" ? t`Normalisation, μP, loss and seed` : t`Normalisation, loss and seed`}</summary>
      ${finer?.map((spec) => optionControl(context, spec, model))}
      ${orderControls(context)}
    </details>
    ${context.complaint(["problem", "model"])}
  </section>`;
}

export function networkControls(context: Context, problem: NetworkProblem): TemplateResult[] {
  const data = dataSection(context, problem);
  // The router's controls are made first, so that they show their own complaints.
  const router = problem.model.kind === "moe" ? [mixtureControls(context, problem.model)] : [];
  return [data, ...router, modelSection(context, problem)];
}
