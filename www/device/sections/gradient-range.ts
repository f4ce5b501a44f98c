// The sizes of the selected run's gradients, against the range of its 16-bit format.

import { html, nothing, svg, type TemplateResult } from "lit-html";
import { showCount, showNumber } from "../../display/format.js";
import { lookOf } from "../../display/palette.js";
import { marked, t } from "../../engine/language.js";
import type { Mark, RoundingView } from "../../generated/optiscope.js";
import { MARKS } from "../../precision/marks.js";
import { addStyles } from "../../styles/sheet.js";
import { saveButton } from "../../views/save.js";
import styles from "../gradient-range.css?inline";
import type { Section } from "../section.js";

addStyles(styles);

/** The powers of two at the ends of the axis. Sizes beyond them are drawn at the ends. */
const [LOWEST, HIGHEST] = [-40, 26];
const TICKS = [-30, -20, -10, 0, 10, 20];
/** In pixels. */
const [TOP, BASE] = [20, 96];

const within = (power: number, room = 0) => Math.max(LOWEST, Math.min(HIGHEST - room, power));
const share = (octaves: number) => `${(100 * octaves) / (HIGHEST - LOWEST)}%`;
const across = (power: number) => share(within(power) - LOWEST);

function picture({ dtype, edges: [zero, normal, beyond], octaves, loss_scale }: RoundingView): TemplateResult {
  const zone = (from: number, to: number, name: string, colour = [128, 128, 128]) => {
    const width = within(to) - within(from);
    if (!width) return nothing;
    return svg`<rect class="zone" x=${across(from)} width=${share(width)} height=${BASE} fill="rgb(${colour.join(" ")})" />
      <text x=${across(within(from) + width / 2)} y="13">${name}</text>`;
  };
  const most = Math.max(...octaves.map(([, count]) => count));
  const bars = (shift: number, kind: string) =>
    octaves.map(([power, count]) => {
      const height = Math.max(1.5, ((BASE - TOP) * count) / most);
      return svg`<rect class=${kind} x=${across(within(power + shift, 1))} y=${BASE - height} width=${share(0.85)} height=${height}>
        <title>${t`${showCount(count, "value")} from ${showNumber(2 ** (power + shift), 2)} to twice that`}</title></rect>`;
    });
  const tick = (power: number) =>
    svg`<text x=${across(power)} y=${BASE + 16}>2<tspan dy="-4" font-size="8">${showNumber(power)}</tspan></text>`;
  return html`<svg role="img" aria-label=${t`Histogram of the gradient's sizes, against the range of ${dtype}`}>
    ${zone(-Infinity, zero, t`lost to 0`, MARKS.underflowed?.colour)}${zone(zero, normal, t`coarse`)}
    ${zone(beyond, Infinity, "∞", MARKS.overflowed?.colour)}
    <text x=${across((within(normal) + within(beyond)) / 2)} y="13">${t`full ${dtype} precision`}</text>
    ${loss_scale ? bars(0, "unscaled") : nothing}${bars(Math.log2(loss_scale ?? 1), "held")}
    <line x2="100%" y1=${BASE} y2=${BASE} />${TICKS.map(tick)}
  </svg>`;
}

function summaryOf({ dtype, loss_scale: scale, buffers, legend, skipped }: RoundingView): string {
  const count = (mark: Mark) => showCount(buffers[0]?.counts[legend.indexOf(mark)] ?? 0);
  const sentences = [
    scale &&
      t`Grey is the true gradient. Colour is the gradient as ${dtype} stores it, multiplied by ${showNumber(scale, 7)}.`,
    t`Of its values, ${count("underflowed")} underflowed and ${count("overflowed")} overflowed.`,
    skipped && t`The step is skipped.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

export const section: Section = {
  group: "precision",
  view(context) {
    const { frame, inspected = 0, shown } = context;
    const view = (frame.landscape?.inspection ?? frame.training)?.rounding;
    if (!view)
      return html`<p class="help">${t`In f16 or bf16, the selected run's gradients are drawn here against the format's range.`}</p>`;
    const tensor = frame.training?.summary?.tensors[frame.training.tensor]?.name;
    const when = tensor ? marked`of ${html`<code>${tensor}</code>`} at step ${view.step}` : t`at step ${view.step}`;
    const [title, summary] = [t`Gradient sizes`, summaryOf(view)];
    const table = () => [
      [t`At least`, t`Less than`, t`Count`],
      ...view.octaves.map(([power, count]) => [2 ** power, 2 ** (power + 1), count]),
    ];
    return html`<figure class="gradient-range ${lookOf(shown.runs?.[inspected], inspected).className}">
      <h3>${title} <small>${when}</small></h3>
      ${picture(view)}${saveButton(context, { title, summary, table })}
      <figcaption class="help">${summary}</figcaption>
    </figure>`;
  },
};
