// The note that explains a term when it is pointed at, tapped or focused.

import { html, nothing, render } from "lit-html";
import type { ViewState } from "../state/view-state.js";
import { addStyles } from "../styles/sheet.js";
import { idOfCode, wordingOf } from "./terms.js";
import styles from "./tip.css?inline";

addStyles(styles);

type Term = Element & HTMLOrSVGElement;

/** A pointer that only passes over a term opens nothing. */
const HOVER_MS = 220;
/** In pixels, from the term and from the window's edges. */
const GAP = 6;

let open: { term: Term; close(): void } | undefined;

const isShown = (term: Element) => term.getClientRects().length > 0;

/** What the rule or the catalog says of this very option or buffer, and then the glossary's entries. */
function contents({ dataset: { term = "", name = "", help } }: Term, language: string): unknown[] {
  const entries = [...new Set([...term.split(" "), idOfCode(name) ?? ""])].flatMap(
    (id) => wordingOf(id, language) ?? [],
  );
  return [
    help ? html`<p><code>${name}</code> ${help}</p>` : nothing,
    entries.map(({ title, meaning }) => html`<p><b>${title}</b> ${meaning}</p>`),
  ];
}

/** Above the term if there is room, since a control usually lies under its name. */
function place(tip: HTMLElement, term: Element): void {
  const [anchor, { width, height }] = [term.getBoundingClientRect(), tip.getBoundingClientRect()];
  const room = document.documentElement.clientWidth;
  const left = Math.max(GAP, Math.min(anchor.left + (anchor.width - width) / 2, room - width - GAP));
  const top = anchor.top > height + 2 * GAP ? anchor.top - height - GAP : anchor.bottom + GAP;
  // Presenting zooms the element, and lengths inside it with it.
  const zoom = width / tip.offsetWidth;
  tip.style.translate = `${Math.round(left / zoom)}px ${Math.round(top / zoom)}px`;
}

/** Only titles are stops for Tab. The arrow keys lead from one to all the other terms. */
function moveOn(event: KeyboardEvent, root: ShadowRoot): void {
  const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const from = root.activeElement as Term | null;
  if (!way || !from?.matches("[data-term]")) return;
  event.preventDefault();
  const all = [...root.querySelectorAll<Term>("[data-term][tabindex]")].filter(isShown);
  all[all.indexOf(from) + way]?.focus();
}

function isNear({ clientX: x, clientY: y }: PointerEvent, element: Element, gap: number): boolean {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return x > left - gap && x < right + gap && y > top - gap && y < bottom + gap;
}

function show(term: Term, { language, dark }: ViewState): void {
  if (open?.term === term || !isShown(term)) return;
  open?.close();
  const root = term.getRootNode() as ShadowRoot;
  const tip = Object.assign(document.createElement("div"), { id: "tip", role: "tooltip", popover: "manual" });
  tip.className = dark ? "tip dark" : "tip";
  const byKeys = term.matches(":focus-visible");
  render([contents(term, language), byKeys ? html`<p aria-hidden="true"><kbd>←</kbd> <kbd>→</kbd></p>` : nothing], tip);
  // Before what Lit renders, which it leaves alone.
  root.prepend(tip);
  tip.showPopover();
  term.setAttribute("aria-describedby", tip.id);

  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  const close = () => {
    listening.abort();
    tip.remove();
    term.removeAttribute("aria-describedby");
    open = undefined;
  };
  open = { term, close };
  // The page may scroll, and a new frame may move the term or put another in its place.
  const meaning = () => JSON.stringify(term.dataset);
  const first = meaning();
  const follow = () => {
    if (listening.signal.aborted) return;
    if (!isShown(term) || meaning() !== first) return close();
    place(tip, term);
    requestAnimationFrame(follow);
  };
  follow();
  const leaves = (event: PointerEvent) => !byKeys && !isNear(event, term, GAP) && !isNear(event, tip, GAP);
  addEventListener("pointermove", (event) => leaves(event) && close(), options);
  // A finger on the note closes it by its click, which would otherwise land on what lies beneath.
  const isOurs = (event: Event) => [term, tip].some((part) => event.composedPath().includes(part));
  addEventListener("pointerdown", (event) => isOurs(event) || close(), options);
  tip.onclick = close;
  addEventListener("keydown", ({ key }) => key === "Escape" && close(), options);
  term.addEventListener("blur", close, options);
}

const listened = new WeakSet<ShadowRoot>();

/** `type` is that of the event which reached the term. The glossary may have taken a while to load since. */
export function explain(term: Term, type: string, view: ViewState): void {
  const root = term.getRootNode();
  if (!(root instanceof ShadowRoot)) return;
  if (!listened.has(root))
    root.addEventListener("keydown", (event) => moveOn(event as KeyboardEvent, root), { capture: true });
  listened.add(root);
  if (type === "pointerover") setTimeout(() => term.matches(":hover") && show(term, view), HOVER_MS);
  else if (type === "click" || term.matches(":focus-visible")) show(term, view);
}
