// A run's parameter groups: tensors with options, or a whole rule, of their own.

import { html, noChange, nothing, type TemplateResult } from "lit-html";
import { optimizerChoices } from "../controls/optimizer-choices.js";
import { entriesOf, type Holder, holderAt, optionControl } from "../controls/option.js";
import { rateOf, ruleNameOf, suggestedRate, variantOf } from "../controls/run-edits.js";
import { switchPart } from "../controls/switching.js";
import { iconButton, menu, textButton, textOf, unlessTyping } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import type { Path } from "../engine/paths.js";
import type { Group, Run } from "../engine/types.js";
import type { Context } from "../state/context.js";

const MOST_NAMED = 6;
/** The menu's value for a group's own text. It is no optimizer's name. */
const OWN_TEXT = " ";

const hasOwnRule = ({ optimizer, source }: Group) => (source ?? optimizer) != null;

/** As in the engine, `*` stands for any run of characters. */
function matches(pattern: string, name: string): boolean {
  const [head = "", ...pieces] = pattern.split("*");
  const end = pieces.pop();
  if (end === undefined) return pattern === name;
  let at = head.length;
  for (const piece of pieces) {
    const found = name.indexOf(piece, at);
    at = found < 0 ? Infinity : found + piece.length;
  }
  return name.startsWith(head) && name.endsWith(end) && at <= name.length - end.length;
}

const isIn = ({ params }: Group, name: string) => [params].flat().some((pattern) => matches(pattern, name));

const listed = (names: string[]) =>
  names.length > MOST_NAMED
    ? t`${names.slice(0, MOST_NAMED).join(", ")} and ${names.length - MOST_NAMED} more`
    : names.join(", ");

/** A group of the last layer that is still free, or of the last such tensor. */
function nextGroup(names: string[], free: string[]): Group | undefined {
  const last = free.at(-1);
  if (last === undefined) return undefined;
  const layer = { params: last.replace(/[^.]*$/, "*") };
  return names.every((name) => free.includes(name) || !isIn(layer, name)) ? layer : { params: last };
}

function underRule({ catalog, draft }: Context, { params }: Group, optimizer: string): Group {
  return optimizer ? { params, optimizer, lr: suggestedRate(catalog, { optimizer }, draft.problem) } : { params };
}

function optionsOf(context: Context, run: Run, group: Group, path: Path): TemplateResult {
  const own = hasOwnRule(group);
  const rule = own ? group : run;
  const tensors = context.frame.training?.summary?.tensors.filter(({ name }) => isIn(group, name)) ?? [];
  // A rule for matrices hands some tensors to AdamW, with only its lr and weight_decay.
  const { leaves_vectors, leaves_embeddings } = variantOf(context.catalog, rule) ?? {};
  const handsOn =
    tensors.every(({ shape, is_embedding }) =>
      is_embedding ? leaves_embeddings && !own : leaves_vectors && shape.length < 2,
    ) && tensors.length > 0;
  const given = own ? {} : (run.options ?? {});
  const shared = variantOf(context.catalog, rule)?.options.filter(
    ({ name }) => name === "lr" || name === "weight_decay",
  );
  const inherited = handsOn
    ? Object.fromEntries((shared ?? []).map((spec) => [spec.name, entriesOf(spec, given)[0]]))
    : given;
  const variant = variantOf(context.catalog, handsOn ? { optimizer: "AdamW" } : rule);
  const holder: Holder = { ...holderAt(context, path), values: { ...inherited, ...group } };
  const rate = rateOf(variant);
  const others = variant?.options.filter((spec) => spec !== rate && (own || spec.name !== "max_grad_norm")) ?? [];
  return html`${rate ? optionControl(context, rate, holder, false) : nothing}
    <details .open=${others.some(({ name }) => context.isFaulty([...path, name])) || noChange}>
      <summary>${t`Other options`}</summary>
      ${others.map((spec) => optionControl(context, spec, holder, false))}
    </details>`;
}

function groupEditor(context: Context, run: Run, group: Group, path: Path, names: string[]): TemplateResult {
  const [groups, number] = [run.groups ?? [], Number(path.at(-1)) + 1];
  const remove = () => context.edit(groups.length > 1 ? path : path.slice(0, -1), undefined);
  const retype = (event: Event) => {
    const patterns = textOf(event).match(/[^\s,]+/g) ?? [];
    context.edit([...path, "params"], patterns.length === 1 ? patterns[0] : patterns);
  };
  const rules = [
    ["", t`${ruleNameOf(run)}, as in the run`] as const,
    ...(group.source == null ? [] : [[OWN_TEXT, t`${ruleNameOf(group)} (own rule)`] as const]),
    ...optimizerChoices(context.catalog, context.draft.problem),
  ];
  const chosen = group.source == null ? (group.optimizer ?? "") : OWN_TEXT;
  const choose = (rule: string) => switchPart(context, path, [chosen, rule], underRule(context, group, rule));
  return html`<div class="nested" role="group" aria-label=${t`Group ${number}`}>
    <div class="row">
      <input type="text" class="patterns" spellcheck="false" autocapitalize="off" aria-label=${t`Tensors of group ${number}`}
        aria-invalid=${context.isFaulty([...path, "params"])} .value=${unlessTyping([group.params].flat().join(", "))} @change=${retype} />
      ${iconButton("remove", t`Remove group ${number}`, remove)}
    </div>
    ${context.complaint([...path, "params"])}
    <p class="help">${listed(names.filter((name) => isIn(group, name)))}</p>
    ${menu(t`Rule of group ${number}`, rules, chosen, choose)}
    ${optionsOf(context, run, group, path)}
    ${context.complaint(path)}
  </div>`;
}

export function groupsEditor(context: Context, run: Run, index: number): TemplateResult {
  const [path, groups] = [["runs", index, "groups"], run.groups ?? []];
  const names = context.frame.training?.summary?.tensors.map(({ name }) => name) ?? [];
  const free = names.filter((name) => !groups.some((group) => isIn(group, name)));
  const next = nextGroup(names, free);
  // Muon is meant for the hidden layers, and its authors train the head with AdamW.
  const add = () =>
    next &&
    context.edit(path, [
      ...groups,
      underRule(context, next, run.optimizer === "Muon" && !groups.length ? "AdamW" : ""),
    ]);
  return html`<h3>${t`Parameter groups`}</h3>
    <p class="help">${t`Give some tensors their own options, or another rule. In a name, * stands for anything.`}</p>
    ${groups.map((group, place) => groupEditor(context, run, group, [...path, place], names))}
    ${groups.length && free.length ? html`<p class="help">${t`In no group: ${listed(free)}`}</p>` : nothing}
    ${textButton(t`Add a group`, add, !next)}`;
}
