// The numbers behind a picture, and a table of them that is short enough to read.

import { html, type TemplateResult } from "lit-html";
import { roundUp, showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Report } from "../engine/types.js";
import type { Chart, Series } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import type { Cell, Subject } from "../views/save.js";
import { acrossName, namedCurves } from "../views/summaries.js";
import type { Landscape, Pair } from "../worker/protocol.js";
import { bufferRows, curveRows } from "./csv.js";
import styles from "./picture-table.css?inline";

addStyles(styles);

/** Besides the last, which is always shown. */
const MOST_ROWS = 50;
/** For a chart that is asked for only for its samples. */
const ANY_SIZE: Pair = [200, 100];

/** The header first. They are made afresh for each use, since there may be millions. */
export type Rows = () => Iterable<Cell[]>;

/** A path has a point for each sample of its run's loss, and takes its steps from those. */
function pathColumns(context: Context, { paths, loss }: Landscape): [string, Series][] {
  return (loss ? namedCurves(context, loss) : []).flatMap(([name, series]) => {
    if (series.part !== "main" && series.part !== "ema") return [];
    const points = paths[series.run]?.[series.part === "ema" ? "ema" : "main"] ?? [];
    const column = (axis: string, index: number): [string, Series] => [
      `${name} ${axis}`,
      { ...series, samples: series.samples.map((step, at) => (at % 2 ? (points[at - 1 + index] ?? NaN) : step)) },
    ];
    return ["x", "y"].map(column);
  });
}

export async function rowsOf(context: Context, subject: Subject, chart: Chart | undefined): Promise<Rows | undefined> {
  if (subject.table) return subject.table;
  if (chart) return () => curveRows(acrossName(context), namedCurves(context, chart));
  if (subject.paths) {
    const { landscape } = await context.session.frameWith((wants) => ({ ...wants, lossSize: ANY_SIZE }));
    return landscape && (() => curveRows(acrossName(context), pathColumns(context, landscape)));
  }
  if (!subject.tensor) return undefined;
  const { runs } = (await context.session.report()) as Report;
  const inspected = runs.filter((_, run) => run === context.inspected);
  return () => bufferRows(inspected, subject.tensor);
}

function cellText(cell: Cell): string {
  if (typeof cell !== "number") return cell ?? "";
  if (Number.isNaN(cell)) return "";
  return showNumber(cell, Number.isInteger(cell) && Math.abs(cell) < 1e9 ? 9 : 5);
}

export function readableTable(title: string, rows: Rows): TemplateResult {
  let count = -1;
  for (const _ of rows()) count++;
  const stride = roundUp(Math.max(1, (count - 1) / MOST_ROWS));
  const kept: Cell[][] = [];
  let at = -1;
  for (const row of rows()) {
    if (at < 0 || at % stride === 0 || at === count - 1) kept.push(row);
    at++;
  }
  const [header = [], ...body] = kept;
  const all = showCount(count, "row");
  const extent = stride > 1 ? t`One in ${showCount(stride)} of ${all}, and the last. The CSV has them all.` : all;
  const line = ([name, ...cells]: Cell[]) =>
    html`<tr><th scope="row">${cellText(name)}</th>${cells.map((cell) => html`<td>${cellText(cell)}</td>`)}</tr>`;
  return html`<h3>${t`Data table`} <small>${extent}</small></h3>
    <div class="readable" tabindex="0" role="group" aria-label=${t`Data table`}>
      <table aria-label=${title}>
        <thead><tr>${header.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
        <tbody>${body.map(line)}</tbody>
      </table>
    </div>`;
}
