// "Compare with…": whether the text takes the same steps as a built-in rule. The verdict follows the typing.

import { html, nothing, type TemplateResult } from "lit-html";
import { optimizerChoices } from "../controls/optimizer-choices.js";
import { entriesOf } from "../controls/option.js";
import { variantOf } from "../controls/run-edits.js";
import { iconButton, menu, numberText } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { type Fault, toFault, describe as wordingOf } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import type { Comparison, ComparisonRequest, Options, OptionValue, Run } from "../engine/types.js";
import type { OptionSpec, Parting } from "../generated/optiscope.js";
import type { Context, Markup } from "../state/context.js";
import type { Draft } from "./draft.js";
import { remember, remembered } from "./memory.js";

interface Verdict {
  request: ComparisonRequest;
  /** The text's arguments that the built-in rule has no place for. */
  unshared: string[];
  outcome: Comparison | Fault;
}

/** The request that was last sent, and the last verdict to come. */
const states = new WeakMap<Draft, { asked?: string; verdict?: Verdict }>();

const keyOf = ({ slot }: Draft) => `optiscope.rule.reference:${slot}`;
const referenceOf = (draft: Draft) => String(remembered(keyOf(draft)) ?? "");

function chooseReference(context: Context, draft: Draft, optimizer: string): void {
  remember(keyOf(draft), optimizer || undefined);
  states.delete(draft);
  context.glance();
}

export function compareMenu(context: Context, draft: Draft): TemplateResult {
  const choices = [["", t`Compare with…`] as const, ...optimizerChoices(context.catalog, context.shown.problem)];
  return menu(t`Compare with…`, choices, "", (optimizer) => optimizer && chooseReference(context, draft, optimizer));
}

/** `b1` is as usual a name as `beta1`. */
const plainSymbol = (symbol: string) => symbol.replace(/^b_/, "β_");

function asOption({ kind, choices, symbols }: OptionSpec, entries: unknown[]): OptionValue | undefined {
  const [first] = entries;
  if (kind === "flag") return Boolean(first);
  if (kind === "choice" || kind === "text") return typeof first === "number" ? choices[first] : (first as string);
  return (symbols.length > 1 ? entries : first) as OptionValue | undefined;
}

/** The values of a run's arguments, for the options of another rule that have their names or their symbols. */
function sharedOptions(own: OptionSpec[], values: Options, others: OptionSpec[]): [Options, unshared: string[]] {
  const given = own.flatMap((spec) =>
    entriesOf(spec, values).map((value, at) => ({ spec, at, value, symbol: plainSymbol(spec.symbols[at] ?? "") })),
  );
  const [options, unshared]: [Options, Set<string>] = [{}, new Set(own.map(({ name }) => name))];
  for (const spec of others) {
    const found = spec.symbols.map(
      (symbol, at) =>
        given.find((it) => it.spec.name === spec.name && it.at === at) ??
        given.find((it) => symbol && it.symbol === symbol),
    );
    for (const entry of found) unshared.delete(entry?.spec.name ?? "");
    const entries = found.map((entry, at) =>
      entry ? entry.value : spec.required ? spec.example[at] : spec.default[at],
    );
    const source = found[0]?.spec;
    if (found.some(Boolean) || spec.required)
      options[spec.name] = asOption({ ...spec, choices: source?.choices ?? [] }, entries);
  }
  return [options, [...unshared]];
}

/** Asks again if the rule or its options have changed. Gives the last verdict, and whether it is of them as they are. */
function verdictOn(context: Context, draft: Draft, run: Run, optimizer: string): [Verdict | undefined, boolean] {
  const { catalog, shown, session } = context;
  const own = variantOf(catalog, run);
  const other = variantOf(catalog, { optimizer, dialect: own?.dialect });
  const state = states.get(draft) ?? {};
  states.set(draft, state);
  if (!own || !other) return [state.verdict, false];
  const [options, unshared] = sharedOptions(own.options, run.options ?? {}, other.options);
  const request: ComparisonRequest = {
    rule: { optimizer: run.optimizer, source: run.source, dialect: run.dialect, options: run.options },
    reference: { optimizer, dialect: other.dialect, options },
    problem: shown.problem.kind === "surface" ? "surface" : "network",
  };
  const asked = JSON.stringify(request);
  const answer = (outcome: Verdict["outcome"]) => {
    if (state.asked === asked) state.verdict = { request, unshared, outcome };
    context.glance();
  };
  if (state.asked !== asked) session.connection.call("compareRules", request).catch(toFault).then(answer);
  state.asked = asked;
  return [state.verdict, JSON.stringify(state.verdict?.request) === asked];
}

const code = (name: string) => html`<code>${name}</code>`;
const listed = (items: unknown[]) => items.flatMap((item, at) => (at ? [", ", item] : [item]));

/** With as many digits as it takes to tell them apart. */
function bothValues({ values }: Parting): string[] {
  const shown = (digits: number) => values.map((value) => showNumber(value, digits));
  return shown([4, 6, 8, 10, 12].find((digits) => new Set(shown(digits)).size > 1) ?? 15);
}

function findings({ steps, weights, buffer, pairs, unpaired }: Comparison, name: string): unknown[] {
  const differs = (parting: Parting) => {
    const [[own, other], [ours, theirs]] = [parting.names, bothValues(parting)];
    return marked`Your ${code(`s.${own}`)} has ${ours} where its ${code(other)} has ${theirs}.`;
  };
  if (!weights) {
    const equal = pairs.map(([own, other]) => code(own === other ? `s.${own}` : `s.${own} = ${other}`));
    const state = buffer
      ? [t`The state is kept differently, from step ${buffer.step}.`, differs(buffer)]
      : [equal.length ? marked`So is the state: ${listed(equal)}.` : nothing];
    return [html`<b>${t`Agrees with ${name}.`}</b>`, t`The weights are the same for ${steps} steps.`, ...state];
  }
  if (buffer)
    return [
      html`<b>${marked`Parts from ${name} at step ${buffer.step}, in ${code(`s.${buffer.names[0]}`)}.`}</b>`,
      differs(buffer),
    ];
  const [ours, theirs] = bothValues(weights);
  return [
    html`<b>${t`Parts from ${name} at step ${weights.step}, in the weights.`}</b>`,
    t`Yours has ${ours} where it has ${theirs}.`,
    unpaired.length
      ? marked`Nothing in your state matches its ${listed(unpaired.map(code))}.`
      : pairs.length
        ? t`The state is still the same there, so look at how the step is made from it.`
        : nothing,
  ];
}

/** `run` is the one on screen, which has the last good text. */
export function comparison(context: Context, draft: Draft, run: Run): Markup {
  const optimizer = referenceOf(draft);
  if (!variantOf(context.catalog, { optimizer })) return nothing;
  const [verdict, isCurrent] = verdictOn(context, draft, run, optimizer);
  if (!verdict) return nothing;
  const { request, unshared, outcome } = verdict;
  const settings = Object.entries(request.reference.options ?? {}).flatMap(([name, value]) =>
    value !== false && value !== undefined
      ? `${name} ${Array.isArray(value) ? `(${value.map(numberText).join(", ")})` : numberText(value)}`
      : [],
  );
  const said =
    "code" in outcome
      ? [t`Cannot compare with ${optimizer}.`, html`<code>${outcome.path}</code>`, wordingOf(outcome)]
      : findings(outcome, optimizer);
  const method = [
    t`Both got the same random gradients, large and small, in f64.`,
    settings.length ? t`${optimizer} took from your arguments: ${settings.join(", ")}.` : nothing,
    unshared.length ? t`It has no ${unshared.join(", ")}.` : nothing,
  ];
  const agrees = !("code" in outcome) && !outcome.weights;
  const isStale = !isCurrent || draft.pending || Boolean(draft.fault);
  const spaced = (parts: unknown[]) => parts.map((part) => [part, " "]);
  return html`<div class="comparison ${agrees ? "agrees" : "parts"}" role="status" aria-label=${t`Comparison`} aria-busy=${isStale}>
    <p>${spaced(said)}<span class="help">${spaced(method)}</span></p>
    ${iconButton("remove", t`Stop comparing`, () => chooseReference(context, draft, ""))}
  </div>`;
}
