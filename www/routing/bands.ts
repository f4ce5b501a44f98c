// Gathering a batch's slots into the bands that are drawn.

import type { Context } from "../state/context.js";
import { fateOf, type Pointed } from "./batch.js";
import { laneWith, perBatch, type Tally } from "./tally.js";

/** Up to here each slot is a band. Past it, drawing costs the same however large the batch. */
const MOST_SLOTS = 256;
/** The same during playback, where each frame has a new batch, and so many threads would only flicker. */
const MOST_MOVING_SLOTS = 64;
const MOST_BANDS = 256;

/** The slots that one group of tokens sends to one lane. The kept ones come first. */
export interface Band {
  group: number;
  lane: number;
  /** Its first. */
  slot: number;
  kept: number;
  lost: number;
  /** The sum over its kept slots. */
  gates: number;
  /** How many slots lie before it in its group, and in its lane. */
  inGroup: number;
  inLane: number;
}

export interface Bands {
  tally: Tally;
  /** Whether each slot has a band, and so each token a group. */
  single: boolean;
  groups: number;
  /** Tokens to a group. The last may have fewer. */
  span: number;
  list: Band[];
  /** The largest mean gate of any band. */
  heaviest: number;
  /** Groups × (lanes + 1): the running sum of the group's mean probabilities. */
  shares?: Float32Array;
}

function sharesOf({ batch, lanes }: Tally, groups: number, span: number): Float32Array | undefined {
  const { probabilities, experts, tokens } = batch;
  if (!probabilities) return undefined;
  const shares = new Float32Array(groups * (lanes.length + 1));
  const sums = new Float64Array(experts);
  for (let group = 0; group < groups; group++) {
    const [from, to] = [group * span, Math.min(tokens, (group + 1) * span)];
    sums.fill(0);
    for (let at = from * experts; at < to * experts; at += experts) {
      for (let id = 0; id < experts; id++) sums[id] = (sums[id] ?? 0) + (probabilities[at + id] ?? 0);
    }
    let total = 0;
    lanes.forEach(({ first, last }, lane) => {
      for (let id = first; id <= last; id++) total += sums[id] ?? 0;
      shares[group * (lanes.length + 1) + lane + 1] = total / (to - from);
    });
  }
  return shares;
}

const shared = perBatch<Bands["shares"]>("probabilities");

function gather(tally: Tally, single: boolean): Bands {
  const { batch, slots, lanes, laneOf } = tally;
  const span = single ? 1 : Math.ceil(batch.tokens / Math.max(4, Math.min(12, Math.floor(MOST_BANDS / lanes.length))));
  const groups = Math.ceil(batch.tokens / span);
  const places = new Array<Band | undefined>(single ? slots : groups * lanes.length).fill(undefined);
  const { gates, choices } = batch;
  for (let group = 0; group < groups; group++) {
    const end = Math.min(slots, (group + 1) * span * choices);
    for (let slot = group * span * choices; slot < end; slot++) {
      const lane = laneOf[slot] ?? 0;
      const place = single ? slot : group * lanes.length + lane;
      places[place] ??= { group, lane, slot, kept: 0, lost: 0, gates: 0, inGroup: 0, inLane: 0 };
      const band = places[place];
      if (fateOf(batch, slot) === "kept") {
        band.kept++;
        band.gates += gates?.[slot] ?? 1;
      } else band.lost++;
    }
  }
  const list = places.filter((band) => band !== undefined);
  const [inGroup, inLane] = [new Int32Array(groups), new Int32Array(lanes.length)];
  for (const band of list) {
    band.inGroup = inGroup[band.group] ?? 0;
    band.inLane = inLane[band.lane] ?? 0;
    inGroup[band.group] = band.inGroup + band.kept + band.lost;
    inLane[band.lane] = band.inLane + band.kept + band.lost;
  }
  const heaviest = Math.max(Number.MIN_VALUE, ...list.map(({ gates, kept }) => gates / (kept || 1)));
  const shares = shared(batch, String([span, lanes.map(({ first, last }) => [first, last])]), () =>
    sharesOf(tally, groups, span),
  );
  return { tally, single, groups, span, list, heaviest, shares };
}

const gathered = perBatch<Bands>();

export function bandsOf({ pacer }: Context, tally: Tally): Bands {
  const single = tally.slots <= (pacer.isPacing ? MOST_MOVING_SLOTS : MOST_SLOTS);
  return gathered(tally.batch, single, () => gather(tally, single));
}

export function litBands({ tally, list, span, single }: Bands, pointed: Pointed | undefined): Band[] {
  if (!pointed || pointed.kind === "padding") return [];
  const { kind, index } = pointed;
  if (kind === "band" || (kind === "slot" && single)) return list.slice(index, index + 1);
  const group = Math.floor(index / (kind === "slot" ? span * tally.batch.choices : span));
  const lane = kind === "slot" ? tally.laneOf[index] : laneWith(tally, index);
  return list.filter((band) => (kind === "expert" || band.group === group) && (kind === "token" || band.lane === lane));
}

/** A band of one slot alone, inside the band that holds it. */
export function threadOf({ tally: { batch, laneOf } }: Bands, band: Band, slot: number): Band {
  let ahead = 0;
  for (let at = band.slot; at < slot; at++) ahead += Number(laneOf[at] === band.lane);
  const kept = Number(fateOf(batch, slot) === "kept");
  return { ...band, slot, kept, lost: 1 - kept, inGroup: band.inGroup + ahead, inLane: band.inLane + ahead };
}

/** The slot of a band that has `ahead` of the band's slots before it. */
export function slotIn({ tally: { laneOf } }: Bands, band: Band, ahead: number): number {
  let slot = band.slot;
  for (let left = Math.min(ahead, band.kept + band.lost - 1); left >= 1; left--)
    slot = laneOf.indexOf(band.lane, slot + 1);
  return slot;
}
