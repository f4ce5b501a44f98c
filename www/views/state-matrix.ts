// A surface's state that is not a pair of values, such as Shampoo's 2 × 2 factor, drawn as the matrix that it is.

import { html, nothing, type TemplateResult } from "lit-html";
import { showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import { addStyles } from "../styles/sheet.js";
import { colourAt, divergingRamp } from "./pixels.js";
import styles from "./state-matrix.css?inline";

addStyles(styles);

/** A larger matrix has only colours, and gives its values on hover. */
const MOST_WRITTEN = { rows: 4, columns: 3 };

export function stateMatrix(name: string, shape: number[], values: number[], dark: boolean): TemplateResult {
  const columns = shape.at(-1) ?? 1;
  const isWritten = columns <= MOST_WRITTEN.columns && values.length <= columns * MOST_WRITTEN.rows;
  const largest = Math.max(...values.filter(Number.isFinite).map(Math.abs)) || 1;
  // Under writing, the colours keep to the pale half of their ramp.
  const reach = isWritten ? 0.15 : 0.5;
  const cell = (value: number) => {
    const [colour, text] = [
      colourAt(divergingRamp(dark), 0.5 + (reach * (value || 0)) / largest),
      showNumber(value, 3),
    ];
    return html`<span title=${text} .style=${`background:rgb(${colour.join(" ")})`}>${isWritten ? text : nothing}</span>`;
  };
  return html`<div class="state-matrix" role="group" aria-label=${t`${name}, of shape ${shape.join(" × ")}`}
    .style=${`grid-template-columns:repeat(${columns},1fr)`}>${values.map(cell)}</div>`;
}
