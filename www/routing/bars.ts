// Upright bars on one axis, for the load of experts and of ranks.

import { html, svg, type TemplateResult } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { term } from "../controls/term.js";
import { showCount } from "../display/format.js";

export interface Bar {
  name: number;
  label: string;
  /** From the ground up. */
  parts: [kept: number, lost: number, spare: number];
  style?: string;
  point: string;
}

export interface Bars {
  label: string;
  /** Drawn again only when it is another array. */
  list: Bar[];
  /** A level to mark, with its name. */
  line: [number, string];
  /** The places of the bars that stand out, if any do. */
  lit: number[];
}

/** Past this many, the bars touch. */
const FEW = 16;
/** The drawing is this high, and as wide for each bar, before it is stretched to its box. */
const SIDE = 1000;

const total = ({ parts }: Bar) => parts[0] + parts[1] + parts[2];

/** As polygons and two paths, which a browser redraws several times faster than a box for each part. */
function shapes(list: Bar[], places: number[], most: number): TemplateResult {
  const gap = list.length > FEW ? 0 : 0.07 * SIDE;
  const corners = (place: number, from: number, size: number) => {
    const [left, right] = [place * SIDE + gap, (place + 1) * SIDE - gap];
    const [foot, top] = [Math.round(SIDE * (1 - from / most)), Math.round(SIDE * (1 - (from + size) / most))];
    return `${left} ${foot} ${left} ${top} ${right} ${top} ${right} ${foot}`;
  };
  let [lostPath, sparePath] = ["", ""];
  const solids = places.map((place) => {
    const { parts, style = "" } = list[place] as Bar;
    const [kept, lost, spare] = parts;
    if (lost) lostPath += `M${corners(place, kept, lost)}z`;
    if (spare) sparePath += `M${corners(place, kept + lost, spare)}z`;
    return svg`<polygon points=${corners(place, 0, kept)} .style=${style} />`;
  });
  return svg`<path class="spare" d=${sparePath} /><path class="lost" d=${lostPath} />${solids}`;
}

export function bars({ label, list, line, lit }: Bars): TemplateResult {
  const most = Math.max(1, line[0], ...list.map(total));
  const stride = 2 ** Math.ceil(Math.log2(Math.max(1, list.length / 8)));
  const item = ({ label, point, name }: Bar, place: number) =>
    html`<div role="listitem" aria-label=${label} data-point=${point} tabindex=${place ? -1 : 0}
      >${place % stride ? undefined : html`<span aria-hidden="true">${name}</span>`}</div>`;
  const picking = lit.length > 0 && lit.length < list.length;
  const level = Math.round(SIDE * (1 - line[0] / most));
  return html`<div class="bars ${list.length > FEW ? "many" : ""}">
    <span class="most" aria-hidden="true">${showCount(Math.round(most))}</span><span class="none" aria-hidden="true">0</span>
    <div class="bar-plot" .style=${`max-width:${list.length * 80}px`}>
      <svg viewBox="0 0 ${list.length * SIDE} ${SIDE}" preserveAspectRatio="none" aria-hidden="true">
        <g opacity=${picking ? 0.4 : 1}>${guard([list, most], () => shapes(list, [...list.keys()], most))}</g>
        ${shapes(list, picking ? lit : [], most)}
        <path class="ground" d="M0 ${SIDE}h${list.length * SIDE}" /><path class="level" d="M0 ${level}h${list.length * SIDE}" />
      </svg>
      <div role="list" aria-label=${label}>${guard([list], () => list.map(item))}</div>
      <span class="level-name"><i></i>${line[1]}</span>
    </div>
  </div>`;
}

export function figures(list: [value: string, name: string, ids?: string][]): TemplateResult {
  return html`<dl class="figures">${list.map(([value, name, ids]) => html`<div><dt>${ids ? term(ids, name) : name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

export const percent = (part: number, whole = 1): string => `${Number(((100 * part) / (whole || 1)).toFixed(1))}%`;
