// One update as equations: each in symbols, then with this step's numbers.

import { html, mathml, nothing, type TemplateResult } from "lit-html";
import { ref } from "lit-html/directives/ref.js";
import { t } from "../engine/language.js";
import type { Equation } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import styles from "./equations.css?inline";
import { withoutIdle } from "./idle.js";
import { lighting } from "./lighting.js";
import { condition, numberPiece, type Style, summands, symbolMarkup } from "./mathml.js";
import { meaningOf } from "./symbols.js";

addStyles(styles);

/** MathML does not wrap, so each part of a line is a formula of its own. */
const parts = (list: unknown[]) => list.map((part) => html`<math displaystyle="true">${part}</math>`);

/** Makes a quantity explain itself, and light up its buffer. Without a `tabindex`, the keyboard passes it by. */
function marker(context: Context, tabindex?: number): Style["mark"] {
  const isBuiltIn = context.shown.runs?.[context.inspected ?? 0]?.source == null;
  return (quantity, markup) => {
    const [{ ids, name, help }, { slot }] = [meaningOf(quantity, isBuiltIn), quantity];
    const light = slot == null ? undefined : lighting(context, slot);
    return mathml`<mrow class=${light ? `term ${light.className}` : ""} data-slot=${slot ?? nothing} tabindex=${tabindex ?? nothing}
      data-term=${ids} data-name=${name} data-help=${help}
      @pointerenter=${light?.enter} @pointerleave=${light?.leave} @focus=${light?.enter} @blur=${light?.leave}>${markup}</mrow>`;
  };
}

function line(context: Context, { result, term, conditions }: Equation, isFirst: boolean): TemplateResult {
  const symbols: Style = { numbers: false, mark: marker(context, -1) };
  const numbers: Style = { numbers: true, mark: marker(context) };
  const [first, ...rest] = summands(term, symbols);
  const [firstValue, ...restValues] = summands(term, numbers);
  const equals = mathml`<mo form="infix">=</mo>`;
  // A later test that held makes those before it moot.
  const deciding = conditions.at(-1)?.[1] ? conditions.slice(-1) : conditions;
  const reasons =
    "routine" in term
      ? [t`taken over the whole tensor`]
      : deciding.map((one) => condition(one, symbols)).filter(Boolean);
  // A bare value needs no working.
  const worked = "apply" in term ? [mathml`${equals}${firstValue}`, ...restValues] : [];
  return html`<li class="equation">
    <math class="target">${marker(context, isFirst ? 0 : -1)(result, symbolMarkup(result))}</math>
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
  const shown = withoutIdle(equations, context.catalog.slots.rate);
  return html`<div class="lines"><ol class="equations" ${ref(holdHeight)}>${shown.map((equation, at) => line(context, equation, !at))}</ol></div>`;
}
