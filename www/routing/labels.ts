// The words and numbers on the stages.

import { type SVGTemplateResult, svg } from "lit-html";
import { showCount } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Pair } from "../worker/protocol.js";
import { lossCount } from "./batch.js";
import { endsOf, type Geometry } from "./geometry.js";
import { type Selection, shareEdge } from "./shapes.js";

/** The height of a line, and the widths of a digit and of a title's letter, in pixels. */
const LINE = 12;
const DIGIT = 6.4;
const LETTER = 7.2;

const text = (className: string, x: number, y: number, words: string | number) =>
  svg`<text class=${className} x=${x.toFixed(1)} y=${Math.round(y)}>${words}</text>`;

/** A Chinese character takes about two letters' room. */
const lengthOf = (words: string | number = "") => String(words).replace(/\p{Script=Han}/gu, "..").length;

const fits = (words: string | number, [left, right]: Pair) => lengthOf(words) * DIGIT <= right - left;

/** The first wording that fits, in the middle of a column. */
function within(className: string, edges: Pair, y: number, ...wordings: (string | number)[]): SVGTemplateResult[] {
  const words = wordings.find((one) => fits(one, edges));
  return words === undefined ? [] : [text(className, (edges[0] + edges[1]) / 2, y, words)];
}

const fraction = (value: number) => value.toFixed(2).replace(/^0/, "");

export function headings({ bands, columns, narrow }: Geometry): SVGTemplateResult[] {
  const { batch, kept, slots } = bands.tally;
  const { router, choice, sort, queue, cut, row, expert, combine, output } = columns;
  const lost = lossCount(batch, slots - kept);
  const stages: [string, string, number, number][] = [
    [t`Router`, t`probabilities`, router[0], router[1] - 6],
    [`Top-${batch.choices}`, t`choices`, choice[0], choice[1]],
    [t`Sort`, t`by expert, stably`, sort[0] + (narrow ? 10 : 0), sort[1]],
    [t`Cut`, lost, queue[0] - (narrow ? -8 : 12), cut[1]],
    [t`Experts`, showCount(batch.rows, "row"), row[0], expert[1] + 6],
    [t`Combine`, batch.gates ? t`weighted by gate` : t`back to tokens`, combine[0] + 14, output[1]],
  ];
  const shown = stages.slice(bands.shares ? 0 : 1);
  const middles = shown.map(([, , left, right]) => (left + right) / 2);
  // Where the columns are narrower than their names, the names make room for each other.
  const apart = (at: number) => (LETTER * (lengthOf(shown[at]?.[0]) + lengthOf(shown[at + 1]?.[0]) + 2)) / 2;
  for (let at = shown.length - 2; at >= 0; at--)
    middles[at] = Math.min(middles[at] ?? 0, (middles[at + 1] ?? 0) - apart(at));
  return shown.flatMap(([name, note], at) => {
    const [className, middle = 0] = [note === lost && kept < slots ? "note alarming" : "note", middles[at]];
    return narrow
      ? [text("title", middle, 10, name)]
      : [text("title", middle, 10, name), text(className, middle, 26, note)];
  });
}

function tokenLabels({ bands, columns, groups }: Geometry, chosen: number[]): SVGTemplateResult[] {
  const { token_classes: classes } = bands.tally.batch;
  const pitch = (groups.tops[1] ?? Infinity) - (groups.tops[0] ?? 0);
  const stride = chosen.length > 1 ? 2 ** Math.ceil(Math.log2(Math.max(1, LINE / pitch))) : 1;
  const wordings: ((token: number) => string | number)[] = bands.single
    ? [(token) => (stride === 1 && classes ? t`class ${classes[token]}` : `t${token}`), (token) => `t${token}`, String]
    : [String, (token) => `${Math.round(token / 1000)}k`];
  const shown = chosen.filter((group) => group % stride === 0);
  const wording = wordings.find((word) => shown.every((group) => fits(word(group * bands.span), columns.token)));
  return shown.map((group) => {
    const y = (groups.tops[group] ?? 0) + (bands.single ? (groups.heights[group] ?? 0) : LINE) / 2;
    return text("token", columns.token[1] - 5, y, wording?.(group * bands.span) ?? "");
  });
}

/** Where there is no room for every name, the busiest experts get theirs. */
function expertLabels({ bands, columns, lanes }: Geometry, shown: number[]): SVGTemplateResult[] {
  const all = bands.tally.lanes;
  const [taken, room]: [number[], number] = [[], LINE * (all.length > 32 ? 1.5 : 1)];
  const busiestFirst = shown.toSorted((a, b) => (all[b]?.chosen ?? 0) - (all[a]?.chosen ?? 0));
  return busiestFirst.flatMap((lane) => {
    const [{ first = 0, rows = 0, chosen = 0 } = {}, height = 0] = [all[lane], lanes.heights[lane]];
    const y = (lanes.tops[lane] ?? 0) + (rows ? rows * lanes.unit : Math.min(height, 20)) / 2;
    // A name over an idle sliver would seem to be its neighbour's.
    const idle = !chosen && shown.length > 1 && height < 0.8 * LINE;
    if (idle || taken.some((other) => Math.abs(other - y) < room)) return [];
    taken.push(y);
    return within("expert-name", columns.expert, y, `E${first}`, first);
  });
}

function slotLabels(geometry: Geometry, selection: Selection): SVGTemplateResult[] {
  const { bands, columns, groups, lanes } = geometry;
  const { batch } = bands.tally;
  const slots = selection.bands.flatMap((band) => {
    const { slot, group, lane, kept } = band;
    const { from, to } = endsOf(geometry, band);
    const [left, right, expert] = [from + groups.unit / 2, to + lanes.unit / 2, batch.expert_idx[slot] ?? 0];
    const share = batch.probabilities?.[group * batch.experts + expert];
    const middle = (groups.tops[group] ?? 0) + (groups.heights[group] ?? 0) / 2;
    const edges: Pair = [shareEdge(geometry, group, lane), shareEdge(geometry, group, lane + 1)];
    const gate = batch.gates && fraction(batch.gates[slot] ?? 0);
    return [
      share === undefined ? [] : within("share", edges, middle, fraction(share)),
      within("choice", columns.choice, left, `E${expert}`, expert),
      within("queued", columns.queue, right, `t${group}`),
      kept ? within("made", columns.row, right, `${batch.expanded_row_idx[slot]}: t${group}`, `t${group}`) : [],
      kept
        ? within("gate", columns.output, left, ...(gate ? [`×${gate}`, gate] : [`E${expert}`]))
        : within("alarming", columns.output, left, t`none`),
    ].flat();
  });
  const padding = selection.padded.flatMap((lane) => {
    const { first = 0, kept = 0, rows = 0 } = bands.tally.lanes[lane] ?? {};
    return Array.from({ length: rows - kept }, (_, spare) => {
      const y = (lanes.tops[lane] ?? 0) + (kept + spare + 0.5) * lanes.unit;
      return within("made note", columns.row, y, t`${first * batch.capacity + kept + spare}: zeros`, "0");
    }).flat();
  });
  return [...slots, ...padding];
}

export function labels(geometry: Geometry, selection: Selection): SVGTemplateResult[] {
  return [
    ...tokenLabels(geometry, selection.groups),
    ...expertLabels(geometry, selection.lanes),
    ...(geometry.roomy ? slotLabels(geometry, selection) : []),
  ];
}
