// A batch on its way through the experts, stage by stage.

import { html, nothing, svg, type TemplateResult } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { titleTerm } from "../controls/term.js";
import { showCount } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Context } from "../state/context.js";
import { pixelOf } from "../views/gestures.js";
import { type Cell, saveButton } from "../views/save.js";
import { type Bands, bandsOf, litBands, threadOf } from "./bands.js";
import { fateOf, lossCount, type Pointed, type RoutedBatch } from "./batch.js";
import { endsOf, type Geometry, geometryOf, partAt } from "./geometry.js";
import { headings, labels } from "./labels.js";
import { pointAt, pointing } from "./pointing.js";
import { needsPixels, ribbonPixels } from "./ribbon-pixels.js";
import { type Selection, shapes } from "./shapes.js";
import { story } from "./story.js";
import { laneWith, perBatch, tallyOf } from "./tally.js";

const upTo = (length: number) => Array.from({ length }, (_, index) => index);

function everything({ list, groups, tally }: Bands): Selection {
  const lanes = upTo(tally.lanes.length);
  return { bands: list, groups: upTo(groups), lanes, padded: lanes };
}

function partners(bands: Bands, pointed: Pointed): Selection {
  const lit = litBands(bands, pointed);
  const own = pointed.kind === "expert" || pointed.kind === "padding" ? [laneWith(bands.tally, pointed.index)] : [];
  return {
    bands: lit,
    groups: pointed.kind === "expert" ? [] : [...new Set(lit.map(({ group }) => group))],
    lanes: [...new Set([...own, ...lit.map(({ lane }) => lane)])].filter((lane) => lane >= 0).sort((a, b) => a - b),
    padded: own,
  };
}

/** The way that one slot takes inside its band. */
function thread(geometry: Geometry, { bands: [band] }: Selection, slot: number): unknown {
  if (!band) return nothing;
  const one = threadOf(geometry.bands, band, slot);
  const { choice, sort, cut, combine, output } = geometry.columns;
  const { from: top, to: there } = endsOf(geometry, one);
  const [from, to] = [top + geometry.groups.unit / 2, there + geometry.lanes.unit / 2];
  const curve = ([left = 0, right = 0]: number[], a: number, b: number) =>
    `H${left}C${(left + right) / 2} ${a} ${(left + right) / 2} ${b} ${right} ${b}`;
  const onward = one.kept ? `${curve(combine, to, from)}H${output[1]}` : `H${cut[1] - 11}m2-4l8 8m0-8l-8 8`;
  return svg`<path class="thread" d="M${choice[0]} ${from}${curve(sort, from, to)}${onward}" />`;
}

/** Up and down go through the parts of one kind, and left and right change the kind. */
function moved({ tally, span, groups }: Bands, pointed: Pointed | undefined, key: string): Pointed | undefined {
  const { choices, expert_idx: ids } = tally.batch;
  const down = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (!down && key !== "ArrowLeft" && key !== "ArrowRight") return undefined;
  const within = (place: number, count: number) => Math.max(0, Math.min(count - 1, place + (down ?? 0)));
  const { kind, index = 0 } = pointed ?? {};
  if (kind === "token") {
    if (key === "ArrowRight") return { kind: "slot", index: index * choices };
    return { kind, index: within(Math.floor(index / span), groups) * span };
  }
  if (kind === "slot") {
    if (key === "ArrowRight") return { kind: "expert", index: ids[index] ?? 0 };
    return down ? { kind, index: within(index, tally.slots) } : { kind: "token", index: Math.floor(index / choices) };
  }
  if (kind !== "expert") return { kind: "token", index: 0 };
  if (key === "ArrowLeft") return { kind: "slot", index: Math.max(0, tally.laneOf.indexOf(laneWith(tally, index))) };
  return { kind, index: tally.lanes[within(laneWith(tally, index), tally.lanes.length)]?.first ?? 0 };
}

function drawing(geometry: Geometry, pointed: Pointed | undefined, dark: boolean): TemplateResult {
  const {
    bands,
    roomy,
    size: [width, height],
  } = geometry;
  const layer = (selection: Selection) => [shapes(geometry, selection, dark), labels(geometry, selection)];
  const lit = pointed && partners(bands, pointed);
  const grain = roomy ? "roomy" : bands.single ? "fine" : "banded";
  // Three pictures, so that the browser can fade the whole without painting it again.
  // The guard watches a word, since a language's strings arrive some time after it is set.
  const whole = () =>
    html`${needsPixels(geometry) ? [ribbonPixels(geometry, "sort", dark), ribbonPixels(geometry, "combine", dark)] : nothing}
      <svg width=${width} height=${height} class="whole">${layer(everything(bands))}</svg>`;
  return html`<div class="backdrop ${grain} ${lit ? "faded" : ""}">${guard([geometry, dark, t`Routing`], whole)}</div>
    <svg width=${width} height=${height} class="lit ${grain}">${lit ? layer(lit) : nothing}
      ${lit && pointed.kind === "slot" && !bands.single ? thread(geometry, lit, pointed.index) : nothing}</svg>
    <svg width=${width} height=${height}>${headings(geometry)}</svg>`;
}

function slotTable(batch: RoutedBatch): Cell[][] {
  const { choices, expert_idx, expanded_row_idx, gates } = batch;
  const fates = { kept: t`kept`, dropped: t`dropped`, cut: t`cut` };
  const row = (expert: number, slot: number) => [
    Math.floor(slot / choices),
    slot % choices,
    expert,
    gates?.[slot],
    expanded_row_idx[slot],
    fates[fateOf(batch, slot)],
  ];
  return [[t`token`, t`choice`, t`expert`, t`gate`, "expanded_row_idx", t`fate`], ...Array.from(expert_idx, row)];
}

const geometries = perBatch<Geometry>();

export function routingStages(context: Context, batch: RoutedBatch): TemplateResult {
  const { pointed, dark, sizes } = context.view;
  const bands = bandsOf(context, tallyOf(batch));
  const { slots, kept } = bands.tally;
  const size = sizes.get("stages");
  const geometry = size && geometries(batch, String(size), () => geometryOf(bands, size));
  // Also on a click, since a tap ends by blurring whatever was tapped before, which clears what is pointed at.
  const point = (event: PointerEvent) =>
    geometry && pointAt(context, partAt(geometry, pixelOf(event, event.currentTarget as Element)));
  const key = (event: KeyboardEvent) => {
    const next = moved(bands, pointed, event.key);
    if (next) event.preventDefault();
    if (next || event.key === "Escape") pointAt(context, next);
  };
  const { out } = pointing(context);
  const summary = t`${showCount(batch.tokens, "token")} in ${showCount(slots, "slot")}, ${lossCount(batch, slots - kept)}`;
  const about = bands.single ? summary : t`${summary}, in bands of ${showCount(bands.span, "token")}`;
  return html`<section class="stages" role="group" aria-label=${t`Routing`}>
    <h2>${titleTerm("token router expert", t`Routing, stage by stage`)} <small>${about}</small></h2>
    <div class="stages-picture" data-measure="stages" tabindex="0" role="img" .style=${`--slots:${slots}`}
      aria-label=${t`${summary}. Arrow keys move among tokens, slots and experts.`}
      @pointermove=${point} @pointerdown=${point} @click=${point} @pointerleave=${out} @blur=${out} @keydown=${key}>
      ${geometry ? drawing(geometry, pointed, dark) : nothing}
    </div>
    <p class="story unsaved ${pointed ? "" : "hint"}" role="status" tabindex="0">${story(bands, pointed)}</p>
    ${saveButton(context, { title: t`Routing`, summary, table: () => slotTable(batch) })}
  </section>`;
}
