// How a value that rounding changed for the worse is marked, in every view.

import { html, nothing, type TemplateResult } from "lit-html";
import { phrase, say, t } from "../engine/language.js";
import type { Mark, RoundingView } from "../generated/optiscope.js";
import type { Markup } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import type { Rgb } from "../views/contour-canvas.js";
import styles from "./rounding.css?inline";

addStyles(styles);

/** The colours stand apart from the heatmaps' ramps. */
export const MARKS: Partial<Record<Mark, { colour: Rgb; name: string; meaning: string; brief: string }>> = {
  stalled: {
    name: phrase("stalled"),
    colour: [140, 146, 155],
    meaning: phrase("should have changed, and did not"),
    brief: phrase("at the old value"),
  },
  underflowed: {
    name: phrase("underflowed"),
    colour: [222, 40, 190],
    meaning: phrase("became 0"),
    brief: phrase("to 0"),
  },
  overflowed: {
    name: phrase("overflowed"),
    colour: [255, 208, 0],
    meaning: phrase("became ∞ or NaN"),
    brief: phrase("to ∞ or NaN"),
  },
};

export const markName = (mark: Mark): string => say(MARKS[mark]?.name ?? "");

export function markSwatch(mark: Mark): Markup {
  const colour = MARKS[mark]?.colour;
  return colour ? html`<i class="mark" .style=${`background:rgb(${colour.join(" ")})`}></i>` : nothing;
}

export function emulationNote({ dtype }: RoundingView): TemplateResult {
  return html`<p class="help">${t`Emulated in f32: this is the error of ${dtype}, and not the speed of ${dtype} hardware.`}</p>`;
}
