// The user's own table: asking for it, previewing it, and choosing its target and features.

import { html, nothing, type TemplateResult } from "lit-html";
import { filePicker } from "../controls/file-picker.js";
import { checkbox, menu } from "../controls/widgets.js";
import { showCount } from "../display/format.js";
import { marked, t } from "../engine/language.js";
import { grouped } from "../engine/messages.js";
import type { Data, TableOptions } from "../engine/types.js";
import { type Context, complaintAbout, type Markup } from "../state/context.js";
import { setData } from "./edits.js";
import { encodingMenu } from "./encodings.js";
import { lastAttempt, openTable, readingOf, type TableData, take } from "./open-table.js";

const PREVIEW_ROWS = 5;
const PREVIEW_COLUMNS = 100;

/** A file that is not valid in its encoding has no preview, but may be right in another. */
function otherEncodings(context: Context): Markup {
  const { attempt } = lastAttempt(context);
  const { encoding } = Object.fromEntries(context.view.tableFault?.args ?? []);
  const { problem } = context.draft;
  const previewed = problem.kind === "network" && "columns" in problem.data && readingOf(problem.data.columns);
  if (!attempt || !encoding || (previewed && previewed.source === attempt.source)) return nothing;
  return encodingMenu(encoding, (chosen) => take(context, { ...attempt, told: { encoding: chosen } }));
}

export function tableSource(context: Context): TemplateResult {
  const { tableFault } = context.view;
  const takeGiven = (source?: Blob | string) => source && take(context, { source });
  const transferred = (event: DragEvent | ClipboardEvent) => {
    const transfer = "dataTransfer" in event ? event.dataTransfer : event.clipboardData;
    event.preventDefault();
    // A spreadsheet offers a picture of the cells as well as their text.
    const file = transfer?.files[0];
    takeGiven(file && !file.type.startsWith("image/") ? file : transfer?.getData("text"));
  };
  return html`<div class="drop" @dragover=${(event: Event) => event.preventDefault()} @drop=${transferred}>
      ${filePicker(marked`Drop a CSV or TSV file here, or ${html`<span>${t`choose one`}</span>`}`, t`Table file`, (file) => openTable(context, file))}
      <textarea rows="1" aria-label=${t`Paste a table`} placeholder=${t`…or paste its cells here`} @paste=${transferred}
        @change=${({ target }: Event) => takeGiven((target as HTMLTextAreaElement).value)}></textarea>
      <p class="help">${t`It never leaves this browser.`}</p>
    </div>
    ${tableFault ? [complaintAbout(tableFault), otherEncodings(context)] : nothing}`;
}

/** The notes on preparing `data`. There are none while the pictures still show other data. */
export function preparation({ shown, frame }: Context, data: Data) {
  const isShown = shown.problem.kind === "network" && shown.problem.data === data;
  return (isShown && frame.training?.summary?.notes) || [];
}

export function tableEditor(context: Context, data: TableData): TemplateResult {
  const { columns, target } = data;
  const names = columns.map(({ name }) => name);
  const notes = preparation(context, data);
  const leftOut = notes
    .filter(({ code }) => code === "left_out" || code === "left_out_id")
    .map(({ args }) => Object.fromEntries(args).column);
  const splitNote = notes.find(({ code }) => code === "split");
  const split = splitNote && Object.fromEntries(splitNote.args);
  const features = data.features ?? names.filter((name) => name !== target && !leftOut.includes(name));
  const set = (change: Partial<TableData>) => setData(context, { ...data, ...change });
  const toggle = (toggled: string) => (on: boolean) =>
    set({ features: names.filter((name) => (name === toggled ? on : features.includes(name))) });
  const retarget = (name: string) => {
    const swapped = names.filter((other) => other !== name && (other === target || features.includes(other)));
    set({ target: name, task: undefined, features: data.features && swapped });
  };
  const shown = columns.slice(0, PREVIEW_COLUMNS);
  const rows = columns[0]?.values.length ?? 0;
  const [height, width] = [showCount(rows, "row"), showCount(columns.length, "column")];
  const role = (name: string) => (name === target ? "target" : features.includes(name) ? "" : "unused");
  const reading = readingOf(columns);
  const reread = (told: TableOptions) =>
    reading && take(context, { source: reading.source, told: { ...reading.told, ...told } }, data);
  const tasks = [
    [undefined, t`by its values`],
    ["classify", t`as classes`],
    ["regress", t`as a number`],
  ] as const;
  return html`<div class="preview" tabindex="0" role="group" aria-label=${t`Preview of the table`}><table>
      <thead><tr>${shown.map(
        ({ name, kind }) => html`<th class=${role(name)}>
          ${name === target ? html`<span class="check">${name}</span>` : checkbox(name, features.includes(name), toggle(name))}
          <small>${name === target ? t`target` : kind === "number" ? t`number` : t`category`}</small></th>`,
      )}</tr></thead>
      <tbody>${Array.from({ length: Math.min(PREVIEW_ROWS, rows) }, (_, row) => html`<tr>${shown.map(({ name, values }) => html`<td class=${role(name)}>${values[row] ?? "–"}</td>`)}</tr>`)}</tbody>
    </table></div>
    <p class="help">${shown.length < columns.length ? t`${height} and ${width}, of which ${shown.length} are shown.` : t`${height} and ${width}.`} ${split ? t`The rows are split into ${grouped(split.train)} for training and ${grouped(split.test)} for testing.` : nothing}
      ${t`Ticked columns are the features.`}</p>
    ${reading ? checkbox(t`The first row names the columns`, reading.header, (header) => reread({ header })) : nothing}
    ${reading?.encoding ? encodingMenu(reading.encoding, (encoding) => reread({ encoding })) : nothing}
    <div class="row"><span class="name">${t`target`}</span>${menu(
      t`Target`,
      names.map((name) => [name, name] as const),
      target,
      retarget,
    )}</div>
    <div class="row"><span class="name">${t`predict`}</span>${menu<TableData["task"]>(t`Task`, tasks, data.task, (task) => set({ task }))}</div>`;
}
