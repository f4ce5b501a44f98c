// The router's health over time, as small curves.

import { html, type TemplateResult } from "lit-html";
import { term } from "../controls/term.js";
import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { ExpertView, Stretch } from "../generated/optiscope.js";
import { percent } from "../routing/bars.js";
import { joined } from "../routing/story.js";
import type { Context } from "../state/context.js";
import { pixelOf } from "../views/gestures.js";
import { saveButton } from "../views/save.js";
import { sampleAt } from "./over-time.js";

interface Trend {
  name: string;
  /** Its entry in the glossary. */
  id: string;
  value(stretch: Stretch): number;
  /** The axis ends at a multiple of this. */
  unit: number;
  show(value: number): string;
}

const trendsOf = (experts: number): Trend[] => [
  { name: t`Busiest`, id: "load", value: ({ max_load }) => max_load, unit: 2, show: (load) => `${load.toFixed(2)}×` },
  { name: t`Dropped`, id: "dropped", value: ({ dropped }) => dropped, unit: 0.1, show: percent },
  { name: t`Padding`, id: "padding", value: ({ padding }) => padding, unit: 0.1, show: percent },
  {
    name: t`Entropy`,
    id: "entropy",
    value: ({ router_entropy }) => router_entropy / Math.LN2,
    unit: Math.log2(Math.max(2, experts)),
    show: (bits) => t`${bits.toFixed(1)} bits`,
  },
];

export function trends(context: Context, { history, last_step, step, experts }: ExpertView): TemplateResult {
  const [all, firsts] = [trendsOf(experts), history.map(({ first }) => first)];
  const read = history[sampleAt(firsts, (context.view.across ? undefined : context.view.cursor) ?? step)];
  const point = (event: PointerEvent) => {
    const curve = event.currentTarget as Element;
    const share = Math.max(0, pixelOf(event, curve)[0] / curve.clientWidth);
    context.glance({ cursor: Math.min(step, Math.round(share * last_step)) });
  };
  const leave = (event: PointerEvent) => event.pointerType === "touch" || context.glance({ cursor: undefined });
  const curve = ({ name, id, value, unit, show }: Trend) => {
    const top = Math.ceil(Math.max(unit, ...history.map(value)) / unit - 1e-6) * unit;
    const place = (stretch: Stretch) =>
      `${((100 * stretch.first) / last_step).toFixed(1)} ${(1 - value(stretch) / top).toFixed(3)}`;
    const line = history.map(place).join("L") || "0 1";
    return html`<li>${term(id, name)}<b>${read ? show(value(read)) : ""}</b>
      <svg viewBox="0 0 100 1" preserveAspectRatio="none" role="img" aria-label=${t`${name} by step, from 0 to ${show(top)}`}
        @pointermove=${point} @pointerdown=${point} @pointerleave=${leave}>
        <path class="axis" d="M100 0H0V1" /><path class="area" d="M0 1L${line}V1z" /><path d="M${line}h0" />
      </svg><small><i>${unit < 1 ? percent(top) : showNumber(top, 2)}</i><i>0</i></small></li>`;
  };
  const latest = history.at(-1);
  const summary = latest && t`Lately: ${joined(all.map(({ name, value, show }) => `${name} ${show(value(latest))}`))}.`;
  const table = () => [
    [t`step`, ...all.map(({ name }) => name)],
    ...history.map((stretch) => [stretch.first, ...all.map(({ value }) => value(stretch))]),
  ];
  return html`<figure class="health"><ul class="trends">${all.map(curve)}</ul>
    <p class="help">${read && read.steps > 1 ? t`Means of ${showCount(read.steps, "step")}` : ""}</p>
    ${saveButton(context, { title: t`The router's health by step`, summary, table })}</figure>`;
}
