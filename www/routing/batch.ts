// One batch's routing, as the pictures take it.

import { showCount } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Metrics, Mode, RoutingReport } from "../generated/optiscope.js";

/** Pictures are cached by `expanded_row_idx`, so a new batch needs a new array. */
export interface RoutedBatch {
  tokens: number;
  experts: number;
  choices: number;
  mode: Mode;
  /** Zero unless the mode is Drop/Pad. */
  capacity: number;
  /** The rows produced, which is where Active cuts. */
  rows: number;
  /** Tokens × choices, like `expanded_row_idx` and `gates`. */
  expert_idx: Int32Array;
  expanded_row_idx: Int32Array;
  /** Tokens × experts. */
  probabilities?: Float32Array;
  gates?: Float32Array;
  metrics: Pick<Metrics, "max_load" | "dropped" | "padding" | "router_entropy">;
  /** The name of each token's class. */
  token_classes?: string[];
}

/** The index of `padding` is its expert's id. */
export interface Pointed {
  kind: "token" | "slot" | "band" | "padding" | "expert";
  index: number;
}

/** A slot that is `cut` has an index, but one past the end of `expanded_x`. */
export function fateOf({ expanded_row_idx, rows }: RoutedBatch, slot: number): "kept" | "dropped" | "cut" {
  const row = expanded_row_idx[slot] ?? -1;
  return row < 0 ? "dropped" : row < rows ? "kept" : "cut";
}

/** What a mode does to the slots that get no row. */
export const lossWord = ({ mode }: RoutedBatch): string => (mode === "active" ? t`cut` : t`dropped`);

export const lossCount = ({ mode }: RoutedBatch, count: number): string =>
  mode === "active" ? t`${showCount(count)} cut` : t`${showCount(count)} dropped`;

export function batchOf({ expert_idx: ids, outputs, ...report }: RoutingReport): RoutedBatch {
  const [tokens = 0, choices = 1] = ids.shape;
  return {
    tokens,
    choices,
    experts: report.expert_num,
    mode: report.mode,
    capacity: report.expert_capacity,
    rows: outputs.expanded_x.data.length / (outputs.expanded_x.shape.at(-1) ?? 1),
    expert_idx: ids.data as Int32Array,
    expanded_row_idx: outputs.expanded_row_idx.data as Int32Array,
    metrics: { ...report.metrics, router_entropy: report.router_entropy ?? undefined },
    probabilities: report.probabilities?.data as Float32Array | undefined,
    gates: report.gates?.data as Float32Array | undefined,
  };
}
