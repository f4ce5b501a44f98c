// Counting a batch by expert.

import { t } from "../engine/language.js";
import type { RoutedBatch } from "./batch.js";
import { expertColour } from "./colours.js";

const MOST_LANES = 256;

/** One expert, or several neighbours where there are too many to draw. */
export interface Lane {
  first: number;
  last: number;
  chosen: number;
  kept: number;
  /** In `expanded_x`, padding included. */
  rows: number;
}

export interface Tally {
  batch: RoutedBatch;
  slots: number;
  kept: number;
  lanes: Lane[];
  /** By slot. */
  laneOf: Uint8Array;
  /** Whether every id is below the number of experts. Without padding or counts, ids have no bound. */
  bounded: boolean;
  /** The most slots that chose one expert. */
  busiest: number;
}

/** Keeps the latest result for each batch, or for each array at `part`, for as long as `key` stays the same. */
export function perBatch<T>(
  part: "expanded_row_idx" | "probabilities" = "expanded_row_idx",
): (batch: RoutedBatch, key: unknown, make: () => T) => T {
  const known = new WeakMap<object, { key: unknown; value: T }>();
  return (batch, key, make) => {
    const source = batch[part] ?? batch.expanded_row_idx;
    const found = known.get(source);
    const entry = found && found.key === key ? found : { key, value: make() };
    known.set(source, entry);
    return entry.value;
  };
}

function count(batch: RoutedBatch): Tally {
  const { expert_idx: ids, expanded_row_idx: rowOf, experts, capacity, rows } = batch;
  let bounded = true;
  for (let slot = 0; slot < ids.length; slot++) bounded &&= (ids[slot] ?? 0) < experts;
  // A table with a place for each id would be too large when a few ids are huge.
  const dense = bounded && (capacity > 0 || experts <= ids.length + MOST_LANES);
  const listed = dense ? undefined : Int32Array.from(new Set(ids)).sort();
  const places = listed && new Map(Array.from(listed, (id, place) => [id, place]));
  const length = listed?.length ?? experts;
  const span = Math.ceil(length / MOST_LANES);
  const [chosen, kept, laneOf] = [new Int32Array(length), new Int32Array(length), new Uint8Array(ids.length)];
  for (let slot = 0; slot < ids.length; slot++) {
    const id = ids[slot] ?? 0;
    const row = rowOf[slot] ?? -1;
    const place = places?.get(id) ?? id;
    laneOf[slot] = place / span;
    chosen[place] = (chosen[place] ?? 0) + 1;
    if (row >= 0 && row < rows) kept[place] = (kept[place] ?? 0) + 1;
  }
  const sum = (counts: Int32Array) => counts.reduce((total, one) => total + one, 0);
  const lanes = Array.from({ length: Math.ceil(length / span) }, (_, lane): Lane => {
    const [from, to] = [lane * span, Math.min(length, (lane + 1) * span)];
    const admitted = sum(kept.subarray(from, to));
    return {
      first: listed?.[from] ?? from,
      last: listed?.[to - 1] ?? to - 1,
      chosen: sum(chosen.subarray(from, to)),
      kept: admitted,
      rows: capacity * (to - from) || admitted,
    };
  });
  const busiest = chosen.reduce((most, one) => Math.max(most, one), 0);
  return { batch, slots: ids.length, kept: sum(kept), lanes, laneOf, bounded, busiest };
}

const tallies = perBatch<Tally>();

export const tallyOf = (batch: RoutedBatch): Tally => tallies(batch, 0, () => count(batch));

export function loadOf(batch: RoutedBatch): RoutedBatch["metrics"] {
  const [{ slots, kept, busiest }, { experts, rows, tokens, probabilities }] = [tallyOf(batch), batch];
  return {
    max_load: busiest / (slots / experts),
    dropped: (slots - kept) / slots,
    padding: (rows - kept) / rows,
    router_entropy: probabilities?.reduce((sum, share) => (share ? sum - (share * Math.log(share)) / tokens : sum), 0),
  };
}

export const laneWith = ({ lanes }: Tally, expert: number): number =>
  lanes.findIndex(({ first, last }) => first <= expert && expert <= last);

export const laneName = ({ first, last }: Lane): string =>
  first === last ? t`expert ${first}` : t`experts ${first} to ${last}`;

/** The style that gives an element its lane's colour. */
export const laneStyle = ({ lanes }: Tally, lane: number, dark: boolean): string =>
  `--colour:${expertColour(lane, lanes.length, dark).css}`;
