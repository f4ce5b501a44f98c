// "Compare with…": whether the text takes the same steps as a built-in rule. The verdict follows the typing.

import { html, nothing, type TemplateResult } from "lit-html";
import { optimizerChoices } from "../controls/optimizer-choices.js";
import { variantOf } from "../controls/run-edits.js";
import { iconButton, menu, numberText } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { type Fault, toFault, describe as wordingOf } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import type { Comparison, ComparisonRequest, Run } from "../engine/types.js";
import type { Parting } from "../generated/optiscope.js";
import type { Connection } from "../state/connection.js";
import type { Context, Markup } from "../state/context.js";
import { remember, remembered } from "../state/tab-memory.js";
import type { Draft } from "./draft.js";
import { type Reading, readingsOf } from "./readings.js";

interface Verdict extends Reading {
  outcome: Comparison | Fault;
}

/** The last request to be sent, and the last to be answered, with its verdict. */
const states = new WeakMap<Draft, { asked?: string; answered?: string; verdict?: Verdict }>();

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

/** The reading of the arguments under which the rules stay together longest. It gives up once it is not `wanted`. */
async function bestVerdict(
  connection: Connection,
  request: ComparisonRequest,
  readings: Reading[],
  wanted: () => boolean,
): Promise<Verdict | undefined> {
  const lasts = ({ outcome }: Verdict) => ("code" in outcome ? 0 : (outcome.weights?.step ?? Infinity));
  let best: Verdict | undefined;
  for (const reading of readings) {
    if (!wanted() || (best && lasts(best) === Infinity)) break;
    const reference = { ...request.reference, options: reading.options };
    const verdict = {
      ...reading,
      outcome: await connection.call("compareRules", { ...request, reference }).catch(toFault),
    };
    if (!best || lasts(verdict) > lasts(best)) best = verdict;
  }
  return best;
}

/** Asks again if the rule or its options have changed. Gives the last verdict, and whether it is of them as they are. */
function verdictOn(context: Context, draft: Draft, run: Run, optimizer: string): [Verdict | undefined, boolean] {
  const { catalog, shown, session } = context;
  const own = variantOf(catalog, run);
  const other = variantOf(catalog, { optimizer, dialect: own?.dialect });
  const state = states.get(draft) ?? {};
  states.set(draft, state);
  if (!own || !other) return [state.verdict, false];
  const request: ComparisonRequest = {
    rule: { optimizer: run.optimizer, source: run.source, dialect: run.dialect, options: run.options },
    reference: { optimizer, dialect: other.dialect },
    problem: shown.problem.kind === "surface" ? "surface" : "network",
  };
  const asked = JSON.stringify(request);
  if (state.asked !== asked) {
    state.asked = asked;
    const wanted = () => state.asked === asked;
    const readings = readingsOf(own.options, run.options ?? {}, other.options);
    bestVerdict(session.connection, request, readings, wanted).then((verdict) => {
      if (wanted()) Object.assign(state, { answered: asked, verdict });
      context.glance();
    });
  }
  return [state.verdict, state.answered === asked];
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
      html`<b>${marked`Differs from ${name} at step ${buffer.step}, in ${code(`s.${buffer.names[0]}`)}.`}</b>`,
      differs(buffer),
    ];
  const [ours, theirs] = bothValues(weights);
  return [
    html`<b>${t`Differs from ${name} at step ${weights.step}, in the weights.`}</b>`,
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
  const { options, unshared, outcome } = verdict;
  const settings = Object.entries(options).flatMap(([name, value]) =>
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
    settings.length ? t`${optimizer} was run with your values: ${settings.join(", ")}.` : nothing,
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
