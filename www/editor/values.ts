// The words for what a rule's lines gave: each one's value, which weight and step that is, and where the run diverged.

import { html, nothing } from "lit-html";
import { explainDivergence } from "../controls/divergence.js";
import { segmented } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { marked, t } from "../engine/language.js";
import type { LineValue, LineView } from "../generated/optiscope.js";
import { cellName } from "../network/cells.js";
import type { Context, Markup } from "../state/context.js";
import type { Marks } from "./marks.js";

const WEIGHTS = [[0, "x"] as const, [1, "y"] as const];

const shapeText = ({ shape }: LineValue) => `[${shape.join(", ")}]`;

function valueText(entry: LineValue, digits: number): string {
  if (entry.value == null) return entry.shape.length ? shapeText(entry) : "·";
  return entry.is_flag ? (entry.value ? "True" : "False") : showNumber(entry.value, digits);
}

export function lineMarks({ values, culprit }: LineView): Marks["lines"] {
  const lines = [...new Set(values.map(({ line }) => line))].filter((line) => line !== culprit?.line);
  const shown = lines.map((line) => {
    const entries = values.filter((entry) => entry.line === line);
    const exact = (entry: LineValue) =>
      entry.shape.length && entry.value != null
        ? t`${valueText(entry, 7)}, in a tensor of shape ${shapeText(entry)}`
        : valueText(entry, 7);
    const text = entries.map((entry) => valueText(entry, entries.length > 1 ? 3 : 4)).join(", ");
    return { line, text, title: entries.map(exact).join("; ") };
  });
  if (culprit) shown.push({ line: culprit.line, text: showNumber(culprit.value, 2), title: "" });
  return { values: shown, culprit: culprit?.line };
}

export function valuesCaption(context: Context): Markup {
  const { landscape, training } = context.frame;
  if (landscape?.inspection) {
    const { step } = landscape.inspection.explanation;
    const choice = segmented(t`Weight whose values are shown`, WEIGHTS, context.view.weight, (weight) =>
      context.look({ weight }),
    );
    return html`${marked`Values at step ${step}, for ${choice}`}`;
  }
  const [spec, view] = [training?.summary?.tensors[training.tensor], training?.view];
  if (!training || !spec || !view) return nothing;
  const step = context.lastGoodStep;
  const cell = html`<code>${cellName(spec, view, view.cell)}</code>`;
  if (step < 1) return html`${t`Take a step to see each line's value.`}`;
  if (!context.frame.lines?.values.length) return html`${marked`Another rule trains ${cell}.`}`;
  return html`${marked`Values at step ${step}, for ${cell}`}`;
}

/** Nothing if the run has not diverged. */
export function divergenceWords(context: Context, index: number, lines: LineView | undefined): string | undefined {
  const [why, culprit] = [explainDivergence(context, index), lines?.culprit];
  if (!why || !culprit) return why;
  const [{ line }, value] = [culprit, showNumber(culprit.value, 2)];
  const tensor = context.frame.training?.summary?.tensors[culprit.tensor]?.name;
  const blame = Number.isFinite(culprit.value)
    ? t`Line ${line} was the first to pass 1e30, with ${value}.`
    : t`Line ${line} was the first to give a value that is not finite: ${value}.`;
  const { cause, step } = context.frame.runs[index]?.divergence ?? {};
  // The advice on growth, a lower rate, is no cure for a division by zero.
  const rest = cause === "growth" && !Number.isFinite(culprit.value) ? t`The run stopped at step ${step}.` : why;
  return [blame, tensor && t`That was in ${tensor}.`, rest].filter(Boolean).join(" ");
}
