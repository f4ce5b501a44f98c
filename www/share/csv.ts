// Curves and buffers as CSV.

import type { Tensors } from "../engine/types.js";
import type { Series } from "../generated/optiscope.js";
import type { Cell } from "../views/save.js";

function cellText(cell: Cell): string {
  if (typeof cell !== "string") return cell === undefined || Number.isNaN(cell) ? "" : String(cell);
  // A spreadsheet would run these as formulas, quoted or not. One that splits at semicolons or tabs
  // would find a cell's start after those too.
  const inert = cell.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "$1'");
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

export const csvLine = (row: Cell[]): string => `${row.map(cellText).join(",")}\r\n`;

/** With a byte order mark, without which Excel misreads UTF-8. */
export function csvOf(rows: Iterable<Cell[]>): Blob {
  return new Blob(["\ufeff", Array.from(rows, csvLine).join("")], { type: "text/csv" });
}

/** A row for each step that any series has. */
export function curveRows(across: string, columns: [name: string, Series][]): Cell[][] {
  const rows = new Map<number, Cell[]>();
  columns.forEach(([, { samples }], column) => {
    for (let at = 0; at < samples.length; at += 2) {
      const step = samples[at] as number;
      const row = rows.get(step) ?? [step, ...columns.map(() => undefined)];
      row[column + 1] = samples[at + 1];
      rows.set(step, row);
    }
  });
  return [[across, ...columns.map(([name]) => name)], ...[...rows].sort(([a], [b]) => a - b).map(([, row]) => row)];
}

/** A row for each weight, in row-major order, with the buffers that have a value for each. */
export function* bufferRows(runs: (Tensors & { label: string })[], only?: string): Generator<Cell[]> {
  const tensors = runs.flatMap(({ label, params, state }) =>
    Object.entries(params)
      // A run with a moving average has two models, "0." and "1.".
      .filter(([name]) => !only || name.replace(/^\d\./, "") === only)
      .map(([name, { data }]) => {
        const buffers = Object.entries(state[name] ?? {}).filter(([, it]) => it.data.length === data.length);
        return { label, name, data, buffers: new Map(buffers) };
      }),
  );
  const names = [...new Set(tensors.flatMap(({ buffers }) => [...buffers.keys()]))];
  yield ["run", "tensor", "index", "weight", ...names];
  for (const { label, name, data, buffers } of tensors) {
    for (let at = 0; at < data.length; at++) {
      yield [label, name, at, data[at], ...names.map((buffer) => buffers.get(buffer)?.data[at])];
    }
  }
}
