// Taking in the user's own text, from a file or the clipboard.

import { html, nothing, type TemplateResult } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { filePicker } from "../controls/file-picker.js";
import { perSession } from "../controls/per-session.js";
import { textOf, unlessTyping } from "../controls/widgets.js";
import { type Fault, failure, overLimit, toFault } from "../engine/errors.js";
import { marked, t } from "../engine/language.js";
import type { Data } from "../engine/types.js";
import { type Context, complaintAbout } from "../state/context.js";

/** The longest text that the engine takes, in the widest encoding. */
const MOST_BYTES = 16_000_000;
/** A longer text would make its box slow, so it is not shown there. */
const LONGEST_EDITED = 20_000;

interface Intake {
  /** Whether the user has asked for a text of their own, and not yet given one. */
  isAsking?: boolean;
  /** Their data, which is kept aside while a named set is tried. */
  own?: Data;
  fault?: Fault;
}

export const intakeOf = perSession((): Intake => ({}));

/** The vocabulary follows the data, unless given weights have fixed its size. */
export function setData(context: Context, data: Data): void {
  const problem = context.session.draft?.problem;
  if (problem?.kind !== "network") return;
  const { vocab_size: _size, pad_token_id: _padding, ...resized } = problem.model;
  const model = problem.model.weights ? problem.model : resized;
  const { context: length, ...rest } = problem;
  const own = [data, problem.data, intakeOf(context).own].find((one) => one && !("name" in one));
  Object.assign(intakeOf(context), { isAsking: false, own, fault: undefined });
  context.edit(["problem"], { ...rest, ...(length && !("sequences" in data) && { context: length }), data, model });
}

/** An accent may be saved as a character of its own, or as part of its letter. */
const takeText = (context: Context, text: string) => setData(context, { text: text.normalize() });

/** If it cannot be read, the scene stays and the page says why. */
export async function openText(context: Context, file: File): Promise<void> {
  try {
    if (file.size > MOST_BYTES) throw overLimit("", file.size, MOST_BYTES, "bytes");
    const text = await context.session.connection.call("readText", file);
    if (text.includes("\0") || text.startsWith("%PDF")) throw failure("not_text", "", { name: file.name });
    takeText(context, text);
  } catch (error) {
    Object.assign(intakeOf(context), { isAsking: true, fault: toFault(error) });
    context.glance();
  }
}

export function textSource(context: Context, data: Data): TemplateResult {
  const [{ fault }, text] = [intakeOf(context), "text" in data ? data.text : ""];
  const take = (event: Event) => textOf(event) && textOf(event) !== text && takeText(context, textOf(event));
  const pasted = (event: InputEvent) => event.inputType === "insertFromPaste" && take(event);
  return html`<div class="drop">
      ${filePicker(marked`Drop a text file here, or ${html`<span>${t`choose one`}</span>`}`, t`Text file`, (file) => openText(context, file))}
      <textarea rows="3" dir="auto" spellcheck="false" aria-label=${t`Your own text`} placeholder=${t`…or paste a text here`}
        .value=${guard([text], () => unlessTyping(text.length > LONGEST_EDITED ? "" : text))} @input=${pasted} @change=${take}></textarea>
      <p class="help">${t`Any language will do. It never leaves this browser.`}</p>
    </div>
    ${fault ? complaintAbout(fault) : nothing}`;
}
