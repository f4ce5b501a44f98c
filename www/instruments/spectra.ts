// The singular values of one matrix's gradient, momentum and update, at this step.

import { html, nothing, svg, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { titleTerm } from "../controls/term.js";
import { menu } from "../controls/widgets.js";
import { showNumber } from "../display/format.js";
import { lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import type { Chart } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { drawing } from "../views/chart.js";
import { ARROWS, pixelOf } from "../views/gestures.js";
import { saveButton } from "../views/save.js";
import type { Training } from "../worker/protocol.js";
import { apart } from "./apart.js";

/** The cursor counts singular values, from 1 for the largest. */
const cursorOf = perSession((): { cursor: number | undefined } => ({ cursor: undefined }));

/** A series' `run` says which of the three it is. */
const curves = ({ backdrop, series }: Chart) =>
  svg`<g transform="scale(${1 / backdrop.units})">${series.map(({ run, path }) => svg`<path class="line kind${run}" d=${path} />`)}</g>`;

export function spectraCard(
  shared: Context,
  { spectra, summary, tensor, run }: Training,
  title: string,
): TemplateResult {
  const context = apart(shared, cursorOf(shared));
  const matrices = (summary?.tensors ?? []).flatMap(({ name, shape }, index) =>
    shape.length > 1 || index === tensor ? [[index, name.replace(/^model\.|\.weight$/g, "")] as const] : [],
  );
  const count = spectra?.gradient.length ?? 0;
  const rank = Math.min(context.view.cursor ?? 1, count);
  const kinds = (
    [
      [t`gradient`, spectra?.gradient],
      [t`momentum`, spectra?.momentum],
      [t`update`, spectra?.update],
    ] as const
  ).flatMap(([name, values], kind) => (values?.[0] ? { name, values, kind } : []));
  const moveTo = (to: number) => context.glance({ cursor: Math.max(1, Math.min(count, Math.round(to))) });
  const point = (event: PointerEvent) => {
    const [left = 0, , right = 1] = spectra?.chart.backdrop.area ?? [];
    moveTo((count * (pixelOf(event, event.currentTarget as Element)[0] - left)) / (right - left));
  };
  const key = (event: KeyboardEvent) => {
    const [way] = ARROWS[event.key] ?? [];
    if (!way) return;
    event.preventDefault();
    moveTo(rank + way);
  };
  const leave = (event: Event) =>
    (event as PointerEvent).pointerType === "touch" || context.glance({ cursor: undefined });
  const told = kinds
    .map(
      ({ name, values }) =>
        t`${name}: from ${showNumber(values[0] ?? NaN)} down to ${showNumber(values.at(-1) ?? NaN)}.`,
    )
    .join("\n");
  const table = () => [
    [t`rank`, ...kinds.map(({ name }) => name)],
    ...Array.from({ length: count }, (_, at) => [at + 1, ...kinds.map(({ values }) => values[at])]),
  ];
  const help = spectra?.past_limit
    ? t`This matrix is too large for its singular values to be computed: its shorter side is over ${spectra.past_limit}.`
    : summary?.tensors[tensor]?.shape.length === 1
      ? t`This tensor is a vector. Choose a matrix.`
      : t`Singular values from largest to smallest, divided by the largest. A flat curve means that all directions count alike.`;
  return html`<figure class="instrument spectra ${lookOf(context.shown.runs?.[run], run).className.replace("ghost", "")}">
    <figcaption><h3>${titleTerm("singular-values", title)}</h3>${menu(t`Matrix`, matrices, tensor, (chosen) => shared.look({ tensor: chosen, cell: 0 }))}
      <span class="values" aria-live=${context.view.cursor === undefined ? "off" : "polite"}>
        ${count ? html`<span><span>σ<sub>${rank}</sub></span></span>` : nothing}
        ${kinds.map(({ name, values, kind }) => html`<span><i class="swatch kind${kind}"></i>${name} <b>${showNumber(values[rank - 1] ?? NaN, 3)}</b></span>`)}
      </span></figcaption>
    <div class="chart" data-measure="spectra" tabindex="0" role="group" aria-label=${t`${title}. Arrow keys read off values.`} aria-description=${told}
      @pointerdown=${point} @pointermove=${point} @pointerleave=${leave} @blur=${leave} @keydown=${key}>
      <svg aria-hidden="true">${spectra && count ? [drawing(context, { ...spectra.chart, series: [] }, []), curves(spectra.chart)] : nothing}</svg>
    </div>
    <p class="help">${help}</p>
    ${count ? saveButton(shared, { title, summary: told, table }) : nothing}
  </figure>`;
}
