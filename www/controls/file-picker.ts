// A place to drop a file on, or to click for one. Only parts that load on demand need it.

import { html, nothing, type TemplateResult } from "lit-html";
import { addStyles } from "../styles/sheet.js";
import styles from "./file-picker.css?inline";

addStyles(styles);

/** A `span` in `words` looks like a link. `name` is for screen readers. */
export function filePicker(
  words: unknown,
  name: string,
  take: (file: File, all: File[]) => unknown,
  accept?: string,
  multiple = false,
): TemplateResult {
  const picked = ({ target }: Event) => {
    const input = target as HTMLInputElement;
    if (input.files?.[0]) take(input.files[0], [...input.files]);
    // So that the same file can be picked again, once it has been mended.
    input.value = "";
  };
  const dropped = (event: DragEvent) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    event.stopPropagation();
    take(file, [...(event.dataTransfer?.files ?? [])]);
  };
  return html`<label class="file-picker" @dragover=${(event: Event) => event.preventDefault()} @drop=${dropped}>
    ${words}<input type="file" accept=${accept ?? nothing} ?multiple=${multiple} aria-label=${name} @change=${picked} /></label>`;
}
