// How evenly a batch loads the experts.

import { html, type TemplateResult } from "lit-html";
import { titleTerm } from "../controls/term.js";
import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Context } from "../state/context.js";
import { saveButton } from "../views/save.js";
import { bandsOf, litBands } from "./bands.js";
import { type Bar, bars, figures, percent } from "./bars.js";
import { lossCount, lossWord, type RoutedBatch } from "./batch.js";
import { pointing } from "./pointing.js";
import { laneStory } from "./story.js";
import { laneName, laneStyle, laneWith, perBatch, type Tally, tallyOf } from "./tally.js";

const loads = perBatch<Bar[]>();

function figuresOf({ batch, bounded }: Tally): [string, string, string][] {
  const { dropped = 0, padding = 0, max_load = 0, router_entropy: nats } = batch.metrics;
  const shown: [string, string, string][] = [
    [percent(dropped), lossWord(batch), "dropped"],
    [percent(padding), t`padding`, "padding"],
  ];
  if (bounded) shown.push([`${max_load.toFixed(2)}×`, t`max ÷ mean`, "load"]);
  const most = showNumber(Math.log2(batch.experts), 2);
  if (nats != null) shown.push([`${Math.max(0, nats / Math.LN2).toFixed(2)} / ${most}`, t`entropy, bits`, "entropy"]);
  return shown;
}

function barsOf(tally: Tally, dark: boolean): Bar[] {
  return tally.lanes.map((lane, at) => ({
    name: lane.first,
    label: laneStory(tally.batch, lane),
    parts: [lane.kept, lane.chosen - lane.kept, lane.rows - lane.kept],
    style: laneStyle(tally, at, dark),
    point: `expert ${lane.first}`,
  }));
}

/** `layer` is given where the model has a router in each. */
export function expertLoad(context: Context, batch: RoutedBatch, layer?: number): TemplateResult {
  const { pointed, dark } = context.view;
  const tally = tallyOf(batch);
  const { lanes, slots, kept } = tally;
  const place = pointed?.kind === "expert" || pointed?.kind === "padding" ? laneWith(tally, pointed.index) : -1;
  const own = lanes[place];
  const lit = own ? [place] : [...new Set(litBands(bandsOf(context, tally), pointed).map(({ lane }) => lane))];
  const list = loads(batch, dark + t`Load`, () => barsOf(tally, dark));
  const level = batch.capacity ? (lanes[0]?.rows ?? 0) : slots / lanes.length;
  const line = batch.capacity ? t`capacity ${showCount(level)}` : t`mean ${showNumber(level, 3)}`;
  const table = () => [
    [t`expert`, t`kept`, lossWord(batch), t`padding`],
    ...list.map(({ name, parts }) => [name, ...parts]),
  ];
  const busiest = lanes.reduce((most, lane) => (lane.chosen > most.chosen ? lane : most));
  const title = t`Load of each expert`;
  const summary = `${t`${lossCount(batch, slots - kept)}, of ${showCount(slots, "slot")}. The busiest is ${laneName(busiest)}.`} ${laneStory(batch, busiest)}`;
  const keys = {
    dropless: t`Every slot is kept.`,
    active: t`Red is cut.`,
    drop_pad: t`Red is dropped, and grey is padding.`,
  };
  const on = pointing(context);
  const merged = lanes[0]?.first !== lanes[0]?.last;
  return html`<section class="expert-load" role="group" aria-label=${t`Load`}
    @pointerover=${on.over} @pointerleave=${on.out} @focusin=${on.over} @focusout=${on.out} @keydown=${on.key}>
    <h2>${titleTerm("load slot", layer === undefined ? t`Load` : t`Load in layer ${layer}`)} <small>${merged ? t`slots for each group of experts` : t`slots for each expert`}</small></h2>
    ${bars({ label: title, list, line: [level, line], lit })}
    <p class="help reading">${own ? laneStory(batch, own) : keys[batch.mode]}</p>
    ${figures(figuresOf(tally))}
    ${saveButton(context, { title, summary, table })}
  </section>`;
}
