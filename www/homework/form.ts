// What each part of the builder's form is given, and the boxes for texts.

import { html, nothing, type TemplateResult } from "lit-html";
import { iconButton, textOf, unlessTyping } from "../controls/widgets.js";
import type { Edits, Wording } from "../engine/lesson/format.js";
import type { Outcome } from "../engine/lesson/meter.js";
import { type Path, valueAt, withValue } from "../engine/paths.js";
import type { Scene } from "../engine/types.js";
import { paragraphs } from "../lessons/prose.js";
import { worded } from "../lessons/titles.js";
import type { Context } from "../state/context.js";
import type { DraftStep } from "./draft.js";

/** One step's form. It lives for one render. */
export interface Form {
  context: Context;
  step: DraftStep;
  /** The step's scene with the settings that the teacher is trying out, those settings, and what they give. */
  scene: Scene;
  tried: Edits;
  outcome: Outcome | undefined;
  /** With `removes`, it can be undone. */
  change(step: DraftStep, removes?: boolean): void;
  /** Shows the step's scene again, with these settings. */
  tryOut(settings: Edits): void;
  editScene(): void;
}

export const set = (form: Form, path: Path, value: unknown): void => form.change(withValue(form.step, path, value));

export const removeButton = (form: Form, label: string, path: Path): TemplateResult =>
  iconButton("remove", label, () => form.change(withValue(form.step, path, undefined), true));

export const addButton = (text: string, act: () => void, disabled = false): TemplateResult =>
  html`<button type="button" class="text add" ?disabled=${disabled} @click=${act}>${text}</button>`;

export const part = (title: string, body: unknown, button: unknown = nothing): TemplateResult =>
  html`<div class="part" role="group" aria-label=${title}><div class="heading"><h3>${title}</h3>${button}</div>${body}</div>`;

/** A text in several languages keeps the others. */
export function retyped(wording: Wording | undefined, language: string, text: string): Wording {
  if (typeof wording !== "object") return text;
  const main = (tag: string) => tag.toLowerCase().split("-")[0];
  return { ...wording, [Object.keys(wording).find((tag) => main(tag) === main(language)) ?? language]: text };
}

function boxOf(form: Form, path: Path) {
  const [wording, { language }] = [valueAt(form.step, path) as Wording | undefined, form.context.view];
  return {
    text: worded(wording, language),
    typed: (event: Event) => set(form, path, retyped(wording, language, textOf(event))),
  };
}

export function lineBox(form: Form, label: string, path: Path): TemplateResult {
  const { text, typed } = boxOf(form, path);
  return html`<input type="text" aria-label=${label} placeholder=${label} .value=${unlessTyping(text)} @input=${typed} />`;
}

/** A text with any markup is also shown as students will see it. */
export function textArea(form: Form, label: string, path: Path, example = ""): TemplateResult {
  const { text, typed } = boxOf(form, path);
  return html`<label class="text-field"><span>${label}</span>
      <textarea rows="2" placeholder=${example} .value=${unlessTyping(text)} @input=${typed}></textarea></label>
    ${/[*_`$\\{[]|^(-|\d+\.) /m.test(text) ? html`<div class="as-shown">${paragraphs(text, form)}</div>` : nothing}`;
}
