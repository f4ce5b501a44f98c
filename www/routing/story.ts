// What happened to the part of a batch that is pointed at, in words.

import { showCount, showNumber } from "../display/format.js";
import { byTouch } from "../display/touch.js";
import { t } from "../engine/language.js";
import { type Band, type Bands, litBands } from "./bands.js";
import { fateOf, lossCount, type Pointed, type RoutedBatch } from "./batch.js";
import { type Lane, laneName, laneWith } from "./tally.js";

const MOST_CHOICES_TOLD = 8;

const hint = () =>
  byTouch()
    ? t`Tap a token, a ribbon or an expert to follow it through. Red marks the slots that get no row.`
    : t`Point at a token, a ribbon or an expert to follow it through. Red marks the slots that get no row.`;

const capital = (words: string) => words.charAt(0).toUpperCase() + words.slice(1);

export const joined = (parts: string[]): string => parts.reduce((list, part) => t`${list}, ${part}`);

function listed(parts: string[]): string {
  if (parts.length < 3) return parts.reduce((first, second) => t`${first} and ${second}`);
  return t`${joined(parts.slice(0, -1))}, and ${parts.at(-1)}`;
}

function tokenName({ token_classes }: RoutedBatch, token: number): string {
  return token_classes ? t`token ${token} (class ${token_classes[token]})` : t`token ${token}`;
}

function slotsAhead({ expert_idx: ids }: RoutedBatch, slot: number): number {
  return ids.subarray(0, slot).reduce((ahead, id) => ahead + Number(id === ids[slot]), 0);
}

function slotFate(batch: RoutedBatch, slot: number): string {
  const { capacity, rows, gates } = batch;
  const [expert, row = 0, ahead] = [batch.expert_idx[slot], batch.expanded_row_idx[slot], slotsAhead(batch, slot)];
  const [queue, gate] = [showCount(ahead, "slot"), gates && showNumber(gates[slot] ?? 0, 3)];
  const fate = fateOf(batch, slot);
  if (fate === "dropped") {
    const end = gate
      ? t`It is dropped despite its gate of ${gate}, and its index is −1.`
      : t`It is dropped, and its index is −1.`;
    return `${t`It has ${queue} ahead of it at expert ${expert}, which has room for ${capacity}.`} ${end}`;
  }
  if (fate === "cut") {
    const end =
      rows === 1
        ? t`Its index is ${row}, but only 1 row is made, so that points past the end.`
        : t`Its index is ${row}, but only ${showCount(rows)} rows are made, so that points past the end.`;
    return `${t`It has ${queue} ahead of it at expert ${expert}.`} ${end}`;
  }
  const start = batch.mode === "drop_pad" ? `${expert} × ${capacity}` : row - ahead;
  return gate
    ? t`It has ${queue} ahead of it at expert ${expert}, whose rows start at ${start}, so it goes to row ${row} and returns with weight ${gate}.`
    : t`It has ${queue} ahead of it at expert ${expert}, whose rows start at ${start}, so it goes to row ${row}.`;
}

function slotStory(batch: RoutedBatch, slot: number): string {
  const token = tokenName(batch, Math.floor(slot / batch.choices));
  return `${t`Slot ${slot} is choice ${slot % batch.choices} of ${token}.`} ${slotFate(batch, slot)}`;
}

function tokenStory(batch: RoutedBatch, token: number): string {
  const fates = Array.from({ length: Math.min(batch.choices, MOST_CHOICES_TOLD) }, (_, choice) => {
    const slot = token * batch.choices + choice;
    const [expert = 0, row] = [batch.expert_idx[slot], batch.expanded_row_idx[slot]];
    const probability = batch.probabilities?.[token * batch.experts + expert];
    const at = t`expert ${expert}` + (probability === undefined ? "" : ` (p = ${showNumber(probability, 3)})`);
    return {
      kept: t`gets row ${row} at ${at}`,
      dropped: t`is dropped at ${at}, which ${showCount(batch.capacity, "earlier slot")} had filled`,
      cut: t`is cut at ${at}, as row ${row} is not among the ${showCount(batch.rows)} made`,
    }[fateOf(batch, slot)];
  });
  const untold = batch.choices - fates.length;
  if (untold) fates.push(t`has ${showCount(untold, "more choice")}`);
  return capital(t`${tokenName(batch, token)} ${listed(fates)}.`);
}

function bandFate({ mode, rows, capacity }: RoutedBatch, lost: number): string {
  if (!lost) return t`Each gets a row.`;
  if (mode === "active") {
    const why = rows === 1 ? t`only the first 1 row is made` : t`only the first ${showCount(rows)} rows are made`;
    return lost === 1 ? t`1 is cut, because ${why}.` : t`${showCount(lost)} are cut, because ${why}.`;
  }
  const why = t`earlier slots had filled the capacity of ${showCount(capacity)}`;
  return lost === 1 ? t`1 is dropped, because ${why}.` : t`${showCount(lost)} are dropped, because ${why}.`;
}

function bandStory({ tally: { batch }, span }: Bands, lit: Band[], to: string): string {
  const first = (lit[0]?.group ?? 0) * span;
  const last = Math.min(batch.tokens, first + span) - 1;
  const lost = lit.reduce((sum, band) => sum + band.lost, 0);
  const slots = lit.reduce((sum, band) => sum + band.kept, lost);
  return `${t`Tokens ${showCount(first)} to ${showCount(last)} send ${showCount(slots, "slot")} to ${to}.`} ${bandFate(batch, lost)}`;
}

export function laneStory(batch: RoutedBatch, lane: Lane): string {
  const { chosen, kept, rows } = lane;
  const fates = [t`${showCount(kept)} kept`];
  if (kept < chosen) fates.push(lossCount(batch, chosen - kept));
  if (rows > kept) fates.push(t`${showCount(rows - kept, "row")} of padding`);
  return capital(t`${laneName(lane)}: chosen by ${showCount(chosen, "slot")}, ${joined(fates)}.`);
}

export function story(bands: Bands, pointed: Pointed | undefined): string {
  if (!pointed) return hint();
  const { tally } = bands;
  const { kind, index } = pointed;
  const lit = litBands(bands, pointed);
  if (kind === "expert" || kind === "padding") {
    const lane = tally.lanes[laneWith(tally, index)];
    const zeros = kind === "padding" ? ` ${t`Padding holds zeros, and costs as much to compute as any row.`}` : "";
    return lane ? laneStory(tally.batch, lane) + zeros : hint();
  }
  const lane = tally.lanes[lit[0]?.lane ?? -1];
  if (!lane) return hint();
  if (kind === "slot") return slotStory(tally.batch, index);
  if (kind === "token" && bands.span === 1) return tokenStory(tally.batch, index);
  return bandStory(bands, lit, kind === "band" ? laneName(lane) : t`the experts`);
}
