// Keyboard shortcuts, and the list of them.

import type { Playground } from "../element.js";
import { phrase, say, t } from "../engine/language.js";
import { togglePresenting } from "./presenting.js";

type Shortcut = [keys: string[], shown: string, meaning: string, act: (event: KeyboardEvent) => unknown];

const help = document.getElementById("help") as HTMLDialogElement;

const made = <Tag extends keyof HTMLElementTagNameMap>(tag: Tag, ...children: (Node | string)[]) => {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
};

/** Whether the control with the focus has its own use for the key. */
function isTaken(event: KeyboardEvent): boolean {
  const path = event.composedPath().filter((node) => node instanceof Element);
  const within = (selector: string) => path.some((element) => element.matches(selector));
  // A dialog that has just closed keeps the focus until the next frame.
  if (within("dialog:not([open])")) return false;
  if (within("dialog, textarea, [contenteditable], select, input:not([type=range], [type=checkbox])")) return true;
  if (event.key === " ") return within("button, summary, input:not([type=range]), [role=button]");
  return /^(Arrow|Home)/.test(event.key) && within('input, [tabindex="0"], [data-point], [data-term]');
}

export function listenForKeys(playground: Playground, links: HTMLElement[]): void {
  let playing = false;
  for (const type of ["play", "pause"] as const) playground.addEventListener(type, () => (playing = type === "play"));
  const press = (selector: string) => playground.shadowRoot?.querySelector<HTMLElement>(selector)?.click();
  const step = ({ key, shiftKey }: KeyboardEvent) =>
    playground.step((key === "ArrowLeft" ? -1 : 1) * (shiftKey ? 10 : 1));
  const shortcuts: Shortcut[] = [
    [[" "], "Space", phrase("Play or pause"), () => (playing ? playground.pause() : playground.play())],
    [["ArrowLeft", "ArrowRight"], "← →", phrase("One step, or ten with Shift"), step],
    [["Home"], "Home", phrase("Back to step 0"), () => playground.step(-playground.currentStep)],
    [[..."1234567"], "1 … 7", phrase("Go to a view"), ({ key }) => links[Number(key) - 1]?.click()],
    [["n"], "N", phrase("The lesson's next step"), () => press(".guide .next")],
    [["b"], "B", phrase("The lesson's step before"), () => press(".dots > :has(+ [aria-current])")],
    [["p"], "P", phrase("Presentation mode"), togglePresenting],
    [["?"], "?", phrase("This list"), () => showHelp()],
  ];
  const showHelp = () => {
    const rows = shortcuts.flatMap(([, shown, meaning]) => [made("dt", made("kbd", shown)), made("dd", say(meaning))]);
    const close = Object.assign(made("button", t`Close`), { onclick: () => help.close() });
    help.ariaLabel = t`Keyboard shortcuts`;
    help.replaceChildren(made("h2", help.ariaLabel), made("dl", ...rows), close);
    help.showModal();
  };
  (document.querySelector("[name=help]") as HTMLElement).onclick = showHelp;
  help.onclick = ({ target }) => target === help && help.close();
  const pressed = (event: KeyboardEvent) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const [, , , act] = shortcuts.find(([keys]) => keys.includes(key)) ?? [];
    if (!act || event.ctrlKey || event.metaKey || event.altKey || isTaken(event)) return;
    // Where there is no playback on screen, these keys are for scrolling.
    if (/^( |Arrow|Home)/.test(key) && playground.shadowRoot?.querySelector(".at-contents, .predicting")) return;
    event.preventDefault();
    act(event);
  };
  // The element keeps its keys from bubbling, for the sake of other hosts.
  addEventListener("keydown", pressed, true);
}
