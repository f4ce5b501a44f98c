// A modal dialog inside the element, and the buttons that go in one.

import { html, nothing, render, type TemplateResult } from "lit-html";
import { iconButton } from "../controls/widgets.js";
import { fromFault, toFault } from "../engine/errors.js";
import { keepLanguage, t } from "../engine/language.js";

/** The engine's errors are worded again, in the language of the render. */
export const messageOf = (error: Error): string => ("kind" in error ? fromFault(toFault(error)) : error).message;

export class Dialog {
  readonly #element = document.createElement("dialog");
  readonly #worded = keepLanguage();

  /** Takes the language that is being spoken. Call `show` next. `body` may use the dialog. */
  constructor(
    opener: Element,
    readonly title: string,
    readonly body: () => unknown,
  ) {
    const dialog = Object.assign(this.#element, { className: "away", ariaLabel: title });
    const root = opener.closest(".root");
    // A second click may come while this part is still loading.
    root?.querySelector(":scope > .away")?.remove();
    root?.append(dialog);
    dialog.addEventListener("close", () => dialog.remove());
    dialog.addEventListener("pointerdown", ({ target }) => target === dialog && this.close());
  }

  show(): void {
    this.redraw();
    if (this.#element.isConnected) this.#element.showModal();
  }

  close(): void {
    this.#element.close();
  }

  redraw(said?: string | Error): void {
    const failed = typeof said === "object";
    const contents = () =>
      html`<div>
        <div class="heading"><h2>${this.title}</h2>${iconButton("remove", t`Close`, () => this.close())}</div>
        ${this.body()}
        <p class=${failed ? "complaint" : "help"} role=${failed ? "alert" : "status"}>${failed ? messageOf(said) : (said ?? nothing)}</p>
      </div>`;
    render(this.#worded(contents), this.#element);
  }

  /** Says `done` afterwards, or why it failed. */
  async attempt(act: () => unknown, done?: string): Promise<void> {
    try {
      await act();
      this.redraw(done);
    } catch (error) {
      this.redraw(error as Error);
    }
  }

  button(text: string, act: () => unknown, done?: string): TemplateResult {
    return html`<button type="button" class="plain" @click=${() => this.attempt(act, done)}>${text}</button>`;
  }

  copyButton(text: string, contents: string | Promise<string>): TemplateResult {
    const refusal = t`The browser refused the clipboard. Select the text, and copy it by hand.`;
    const copy = async () => {
      // There is no clipboard on plain HTTP, and a frame may be refused it.
      const copied = await navigator.clipboard?.writeText(await contents).then(
        () => true,
        () => false,
      );
      if (!copied) throw new Error(refusal);
    };
    return this.button(text, copy, t`Copied.`);
  }
}

/** Text to read and copy, which selects itself. */
export function textBox(label: string, text: string, rows: number): TemplateResult {
  const select = ({ target }: Event) => (target as HTMLTextAreaElement).select();
  return html`<textarea readonly spellcheck="false" aria-label=${label} rows=${rows} .value=${text} @focus=${select}></textarea>`;
}
