// One update as equations: each in symbols, then with this step's numbers.

import { html, mathml, nothing, type TemplateResult } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { t } from "../engine/language.js";
import type { Equation } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import styles from "./equations.css?inline";
import { lighting } from "./lighting.js";
import { condition, numberPiece, type Style, summands, symbolMarkup } from "./mathml.js";

addStyles(styles);

/** MathML does not wrap, so each part of a line is a formula of its own. */
const parts = (list: unknown[]) => list.map((part) => html`<math displaystyle="true">${part}</math>`);

function line(context: Context, { result, term, conditions }: Equation): TemplateResult {
  const mark: Style["mark"] = ({ slot }, markup) => {
    if (slot == null) return markup;
    const { className, enter, leave } = lighting(context, slot);
    return mathml`<mrow class="term ${className}" data-slot=${slot} @pointerenter=${enter} @pointerleave=${leave}>${markup}</mrow>`;
  };
  const [symbols, numbers] = [false, true].map((numbers): Style => ({ numbers, mark })) as [Style, Style];
  const [first, ...rest] = summands(term, symbols);
  const [firstValue, ...restValues] = summands(term, numbers);
  const equals = mathml`<mo form="infix">=</mo>`;
  const light = result.slot == null ? undefined : lighting(context, result.slot);
  // A later test that held makes those before it moot.
  const deciding = conditions.at(-1)?.[1] ? conditions.slice(-1) : conditions;
  const reasons =
    "routine" in term
      ? [t`taken over the whole tensor`]
      : deciding.map((one) => condition(one, symbols)).filter(Boolean);
  // A bare value needs no working.
  const worked = "apply" in term ? [mathml`${equals}${firstValue}`, ...restValues] : [];
  return html`<li class="equation" tabindex=${light ? 0 : nothing} @focus=${light?.enter} @blur=${light?.leave}>
    <math class="target">${mark(result, symbolMarkup(result))}</math>
    <div>
      <div class="symbols">
        ${parts([mathml`<mo form="infix">←</mo>${first}`, ...rest])}
      </div>
      <div class="numbers"><span class="working">${parts(worked)}</span><math class="result">${equals}${numberPiece(result.value).markup}</math></div>
      ${reasons.map((reason) => html`<span class="when">${reason}</span>`)}
    </div>
  </li>`;
}

export function equationList(context: Context, equations: Equation[]): TemplateResult {
  // During playback the list only grows, or the charts below would jump as its lines rewrap.
  const holdHeight = (list?: Element) => {
    if (list instanceof HTMLElement) list.style.minHeight = context.player.playing ? `${list.offsetHeight}px` : "";
  };
  // A line such as L ← L says nothing, unless it is the only one about L.
  const repeats = ({ result: { symbol }, term }: Equation, at: number) =>
    "quantity" in term &&
    term.quantity.symbol === symbol &&
    equations.findIndex(({ result }) => result.symbol === symbol) < at;
  const shown = equations.filter((equation, at) => !repeats(equation, at));
  return html`<div class="lines"><ol class="equations" ${ref(holdHeight)}>${shown.map((equation) => line(context, equation))}</ol></div>`;
}
