// The layout of expert parallelism, calculated: each rank holds an equal run of the experts, and of the tokens.

import { failure } from "../engine/errors.js";
import { fateOf, type RoutedBatch } from "./batch.js";
import { tallyOf } from "./tally.js";

const MOST_RANKS = 256;
const MOST_ALIGNMENT = 4096;

export interface RankLoad {
  kept: number;
  padding: number;
  /** The rows that rounding up to the alignment adds. */
  rounding: number;
}

export interface RankLayout {
  ranks: number;
  /** Ranks × ranks: the kept slots that go from one to the other. */
  sent: Int32Array;
  loads: RankLoad[];
}

function whole(value: unknown, most: number, path: string): number {
  if (typeof value === "number" && Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw failure("not_a_count", path, { value: String(value), most: String(most) });
}

/** Takes what was typed, and throws if it makes no layout. */
export function layOutRanks(batch: RoutedBatch, typedRanks: unknown, typedAlignment: unknown): RankLayout {
  const ranks = whole(typedRanks, MOST_RANKS, "ranks");
  const alignment = whole(typedAlignment, MOST_ALIGNMENT, "alignment");
  const { experts, tokens, choices, capacity, expert_idx: ids } = batch;
  if (!tallyOf(batch).bounded) throw failure("ranks_need_experts", "expert_num", { experts: String(experts) });
  if (experts % ranks)
    throw failure("ranks_do_not_divide", "ranks", { experts: String(experts), ranks: String(ranks) });
  const [sent, perRank] = [new Int32Array(ranks * ranks), experts / ranks];
  // Ids that are few and huge get no table.
  const keptBy: Record<number, number> = experts <= ids.length ? new Int32Array(experts) : {};
  for (let from = 0, slot = 0; from < ranks; from++) {
    for (const end = Math.ceil(((from + 1) * tokens) / ranks) * choices; slot < end; slot++) {
      if (fateOf(batch, slot) !== "kept") continue;
      const expert = ids[slot] ?? 0;
      const route = from * ranks + Math.floor(expert / perRank);
      sent[route] = (sent[route] ?? 0) + 1;
      keptBy[expert] = (keptBy[expert] ?? 0) + 1;
    }
  }
  const rounding = (rows: number) => Math.ceil(rows / alignment) * alignment - rows;
  const loads = Array.from({ length: ranks }, () => ({
    kept: 0,
    padding: capacity * perRank,
    rounding: rounding(capacity) * perRank,
  }));
  for (const [expert, kept] of Object.entries(keptBy)) {
    const load = loads[Math.floor(Number(expert) / perRank)] as RankLoad;
    load.kept += kept;
    if (capacity) load.padding -= kept;
    else load.rounding += rounding(kept);
  }
  return { ranks, sent, loads };
}
