// What a batch would cost with its experts split over several ranks.

import { html, nothing, type TemplateResult } from "lit-html";
import { perSession } from "../controls/per-session.js";
import { titleTerm } from "../controls/term.js";
import { numberBox } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { type Fault, toFault } from "../engine/errors.js";
import { t } from "../engine/language.js";
import { type Context, complaintAbout } from "../state/context.js";
import { pixelOf } from "../views/gestures.js";
import { colourAt, divergingRamp, gradientOf, pixels } from "../views/pixels.js";
import { type Cell, saveButton } from "../views/save.js";
import type { Pair } from "../worker/protocol.js";
import { type Bar, bars, figures, percent } from "./bars.js";
import type { RoutedBatch } from "./batch.js";
import { pointing } from "./pointing.js";
import { layOutRanks, type RankLayout, type RankLoad } from "./ranks.js";
import { perBatch } from "./tally.js";

/** As typed. Until ranks are typed, they follow the number of experts. */
interface Settings {
  ranks?: unknown;
  alignment?: unknown;
  /** The sender and receiver pointed at. A bar is a receiver alone. */
  route?: [number | undefined, number];
}

const ALIGNMENT = 8;
const MOST_NUMBERED = 6;

const settingsOf = perSession((): Settings => ({}));
const layouts = perBatch<RankLayout | Fault>();

const rowsOf = ({ kept, padding, rounding }: RankLoad) => kept + padding + rounding;

function loadStory(load: RankLoad, rank: number): string {
  return t`Rank ${rank} computes ${showCount(rowsOf(load), "row")}: ${showCount(load.kept)} routed, ${showCount(load.padding)} of padding and ${showCount(load.rounding)} from rounding up.`;
}

function tableOf({ ranks, sent, loads }: RankLayout): Cell[][] {
  const senders = loads.map((_, rank) => t`from rank ${rank}`);
  return [
    [t`rank`, t`routed`, t`padding`, t`rounding`, ...senders],
    ...loads.map(({ kept, padding, rounding }, to) => [
      to,
      kept,
      padding,
      rounding,
      ...loads.map((_, from) => sent[from * ranks + to]),
    ]),
  ];
}

function traffic(context: Context, layout: RankLayout, own: Settings, set: (change: Settings) => void): TemplateResult {
  const { ranks, sent } = layout;
  const { dark } = context.view;
  const most = sent.reduce((high, count) => Math.max(high, count), 1);
  const ramp = divergingRamp(dark).slice(0, 3).reverse();
  const [from, to = 0] = own.route ?? [];
  const go = (route: number[]) => set({ route: route.map((rank) => Math.max(0, Math.min(ranks - 1, rank))) as Pair });
  const point = (event: PointerEvent) => {
    const grid = event.currentTarget as Element;
    go(
      pixelOf(event, grid)
        .map((pixel) => Math.floor((pixel / grid.clientWidth) * ranks))
        .reverse(),
    );
  };
  const key = (event: KeyboardEvent) => {
    const way = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!way) return;
    event.preventDefault();
    go(from === undefined ? [0, 0] : [from + (way[0] ?? 0), to + (way[1] ?? 0)]);
  };
  const numbered = ranks <= MOST_NUMBERED && most < 10 ** Math.floor(18 / ranks);
  return html`<figure class="traffic">
    <span class="to">${t`to rank 0–${ranks - 1}`} →</span>
    <svg class="from" aria-hidden="true"><text transform="rotate(-90)" y="11">← ${t`from rank`}</text></svg>
    <div class="routes" tabindex="0" role="img" aria-label=${t`Rows that each rank sends to each other. Arrow keys read off values.`}
      .style=${`--ranks:${ranks};--from:${from ?? 0};--to:${to}`} @pointermove=${point} @pointerdown=${point} @click=${point} @keydown=${key}>
      ${pixels([ranks, ranks], [layout, dark], (x, y) => colourAt(ramp, (sent[y * ranks + x] ?? 0) / most))}
      ${numbered ? Array.from(sent, (count) => html`<span class=${count > 0.62 * most ? "strong" : ""}>${count}</span>`) : nothing}
      ${from === undefined ? nothing : html`<i class="chosen"></i>`}
    </div>
    <div class="scale">0<i .style=${gradientOf(ramp)}></i>${showCount(most)}</div>
  </figure>`;
}

function pictures(
  context: Context,
  layout: RankLayout,
  own: Settings,
  set: (change: Settings) => void,
): TemplateResult {
  const { ranks, sent, loads } = layout;
  const sum = (part: (load: RankLoad, rank: number) => number) =>
    loads.reduce((total, load, rank) => total + part(load, rank), 0);
  const [rows, kept] = [sum(rowsOf), sum((load) => load.kept)];
  const most = Math.max(...loads.map(rowsOf));
  const slowest = loads.findIndex((load) => rowsOf(load) === most);
  const level = loads.every((load) => rowsOf(load) === most);
  const [from, to = slowest] = own.route && own.route[1] < ranks ? own.route : [];
  const list = loads.map(
    (load, rank): Bar => ({
      name: rank,
      label: loadStory(load, rank),
      parts: [load.kept, 0, load.padding + load.rounding],
      point: String(rank),
    }),
  );
  const over = ({ target }: Event) => {
    const { point } = (target as HTMLElement).dataset;
    if (point) set({ route: [undefined, Number(point)] });
  };
  const leave = (event: Event) => (event as PointerEvent).pointerType === "touch" || set({ route: undefined });
  const routed = showCount(sent[(from ?? 0) * ranks + to] ?? 0, "row");
  const route = from === to ? t`Rank ${from} keeps ${routed}.` : t`Rank ${from} sends rank ${to} ${routed}.`;
  const reading = from === undefined || from >= ranks ? loadStory(loads[to] as RankLoad, to) : route;
  const crossing = percent(kept - sum((_, rank) => sent[rank * ranks + rank] ?? 0), kept);
  const waste = percent(
    sum((load) => load.rounding),
    rows,
  );
  const summary = `${t`Over ${showCount(ranks, "rank")}, ${crossing} of the kept slots cross ranks, and alignment wastes ${waste} of the rows.`} ${loadStory(loads[slowest] as RankLoad, slowest)}`;
  return html`<div class="rank-pictures" @pointerover=${over} @focusin=${over} @pointerleave=${leave} @focusout=${leave}
      @keydown=${pointing(context).key}>
      ${traffic(context, layout, own, set)}${bars({ label: t`Rows that each rank computes`, list, line: [rows / ranks, t`mean rows`], lit: level && !own.route ? [] : [to] })}
    </div>
    <p class="help reading" role="status" aria-live=${own.route ? "polite" : "off"}>${reading}</p>
    ${figures([
      level
        ? [t`a tie`, t`for slowest rank`]
        : [t`rank ${slowest}`, t`slowest, ${((most * ranks) / rows).toFixed(2)}× the mean`],
      [crossing, t`cross ranks`],
      [waste, t`alignment waste`],
    ])}
    ${saveButton(context, { title: t`Expert parallelism`, summary, table: () => tableOf(layout) })}`;
}

export function expertParallel(context: Context, batch: RoutedBatch): TemplateResult {
  const own = settingsOf(context);
  const set = (change: Settings) => {
    Object.assign(own, change);
    context.glance();
  };
  const { ranks = [4, 3, 2].find((count) => batch.experts % count === 0) ?? 1, alignment = ALIGNMENT } = own;
  const layout = layouts(batch, JSON.stringify([ranks, alignment]), () => {
    try {
      return layOutRanks(batch, ranks, alignment);
    } catch (error) {
      return toFault(error);
    }
  });
  const box = (name: "ranks" | "alignment", label: string, value: unknown) =>
    html`<label>${label} ${numberBox(label, value, "path" in layout && layout.path === name, (typed) => set({ [name]: typed }))}</label>`;
  return html`<section class="expert-parallel" role="group" aria-label=${t`Expert parallelism`}>
    <h2><span class="unsaved">${titleTerm("expert-parallelism", t`Expert parallelism`)}</span> <small>${t`calculated, not run`}</small></h2>
    <div class="rank-settings unsaved">${box("ranks", t`ranks`, ranks)}${box("alignment", t`alignment`, alignment)}</div>
    ${"path" in layout ? complaintAbout(layout) : pictures(context, layout, own, set)}
  </section>`;
}
