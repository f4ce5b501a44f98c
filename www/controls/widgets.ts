// Small controls that know nothing of scenes.

import { html, noChange, type TemplateResult } from "lit-html";
import { Directive, directive, type PropertyPart } from "lit-html/directive.js";
import { live } from "lit-html/directives/live.js";

const ICONS = {
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  back: "M11.5 3.5L6 8l5.5 4.5zM4 3.5v9",
  forward: "M4.5 3.5L10 8l-5.5 4.5zM12 3.5v9",
  reset: "M3 8a5 5 0 1 0 1.7-3.8L3 5.7M3 2.5v3.2h3.2",
  copy: "M6 6h7v7H6zM10 6V3H3v7h3",
  pin: "M6 2.5h4M6.7 2.5v4L4.5 9.5h7L9.3 6.5v-4M8 9.5v4",
  remove: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3",
};

export function iconButton(
  icon: keyof typeof ICONS,
  label: string,
  act: (event: Event) => void,
  disabled = false,
): TemplateResult {
  return html`<button type="button" class="icon ${icon}" aria-label=${label} title=${label} ?disabled=${disabled} @click=${act}>
    <svg viewBox="0 0 16 16" aria-hidden="true"><path d=${ICONS[icon]} /></svg>
  </button>`;
}

export function textButton(text: string, act: (event: Event) => void, disabled = false): TemplateResult {
  return html`<button type="button" class="text" ?disabled=${disabled} @click=${act}>${text}</button>`;
}

/** In a menu, neighbours with one heading form a group. */
export type Choice<T> = readonly [value: T, text: string, heading?: string];

/** A few choices side by side. */
export function segmented<T>(
  label: string,
  choices: readonly Choice<T>[],
  chosen: T,
  choose: (value: T) => void,
): TemplateResult {
  return html`<div class="segmented" role="group" aria-label=${label}>
    ${choices.map(
      ([value, text]) =>
        html`<button type="button" aria-pressed=${value === chosen} @click=${() => value === chosen || choose(value)}>${text}</button>`,
    )}
  </div>`;
}

export function menu<T>(
  label: string,
  choices: readonly Choice<T>[],
  chosen: T,
  choose: (value: T) => void,
): TemplateResult {
  const changed = ({ target }: Event) => {
    const choice = choices[(target as HTMLSelectElement).selectedIndex];
    if (choice) choose(choice[0]);
  };
  const part = (heading: string | undefined) => {
    const options = choices
      .filter((choice) => choice[2] === heading)
      .map(
        ([value, text]) => html`<option value=${String(value)} .selected=${live(value === chosen)}>${text}</option>`,
      );
    return heading ? html`<optgroup label=${heading}>${options}</optgroup>` : options;
  };
  return html`<select aria-label=${label} @change=${changed}>
    ${[...new Set(choices.map(([, , heading]) => heading))].map(part)}
  </select>`;
}

export function checkbox(label: unknown, checked: boolean, set: (checked: boolean) => void): TemplateResult {
  const changed = ({ target }: Event) => set((target as HTMLInputElement).checked);
  return html`<label class="check"><input type="checkbox" .checked=${live(checked)} @change=${changed} />${label}</label>`;
}

/** Sets a box's text, except while someone is typing in it. */
export const unlessTyping = directive(
  class extends Directive {
    render(text: string): string | typeof noChange {
      return text;
    }

    override update({ element }: PropertyPart, [text]: [string]): typeof noChange {
      const box = element as HTMLInputElement;
      const typing = (box.getRootNode() as ShadowRoot).activeElement === box;
      if (!typing && box.value !== text) box.value = text;
      return noChange;
    }
  },
);

export const textOf = ({ target }: Event): string => (target as HTMLInputElement).value;

/** A number, nothing for an empty box, or else the text itself, for the engine to refuse. */
export function readNumber(text: string): number | string | undefined {
  const trimmed = text.trim().replaceAll("−", "-");
  // "0,5" is a half in much of the world. "1,000" could be either.
  const plain = /^-?[1-9]\d{0,2},\d{3}$/.test(trimmed) ? trimmed : trimmed.replace(",", ".");
  return trimmed === "" ? undefined : Number.isNaN(Number(plain)) ? text : Number(plain);
}

export function numberText(value: unknown): string {
  if (typeof value !== "number") return String(value ?? "");
  return value !== 0 && Math.abs(value) < 1e-4 ? value.toExponential() : String(value);
}

/** Numbers take effect on `when`. Anything else waits for Enter, or until the box is left. */
export function numberBox(
  label: string,
  value: unknown,
  invalid: boolean,
  set: (value: unknown) => void,
  when: "input" | "change" = "input",
): TemplateResult {
  const typed = (event: Event) => {
    const read = readNumber(textOf(event));
    if (read !== value && (event.type === "change" || (when === "input" && typeof read === "number"))) set(read);
  };
  return html`<input class="number" type="text" autocomplete="off" spellcheck="false" aria-label=${label}
    aria-invalid=${invalid} .value=${unlessTyping(numberText(value))} @input=${typed} @change=${typed} />`;
}
