// Keeping the scene in the address. One gesture makes one entry in the history, however many edits it has.

import type { Scene } from "../engine/types.js";
import { viewOf } from "../state/view-name.js";
import { type Fragment, fragmentOf } from "./fragment.js";
import { START } from "./views.js";

/** Safari throws after 100 changes of address in 30 seconds. */
const BETWEEN_WRITES_MS = 350;
/** A longer link takes over a frame to write, so it waits until the edits rest. */
const LONG_LINK = 4000;

export class Address {
  #waiting: { scene: Scene; push: boolean } | undefined;
  #timer: number | undefined;
  #writes = Promise.resolve();
  /** Rises with each move through the history, after which an older write would land on the wrong entry. */
  #moves = 0;
  #wasLong = false;
  /** The latest scene, until the address holds it. */
  unwritten: Scene | undefined;

  /** `written` is given each scene's fragment, even if the reader has moved on meanwhile. */
  constructor(readonly written: (view: string, fragment: Fragment) => void) {}

  /** The view of this entry in the history, if the reader has been here before. */
  get view(): string | undefined {
    return history.state?.view;
  }

  set view(view: string) {
    history.replaceState({ view }, "");
  }

  /** `push` starts a new entry. */
  keep(scene: Scene, push: boolean): void {
    if (push) this.flush();
    [this.#waiting, this.unwritten] = [{ scene, push }, scene];
    if (this.#wasLong && !push) this.#flushLater();
    else if (push || this.#timer === undefined) this.flush();
  }

  #flushLater(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), BETWEEN_WRITES_MS);
  }

  flush(): void {
    const [waiting, moves] = [this.#waiting, this.#moves];
    clearTimeout(this.#timer);
    this.#waiting = this.#timer = undefined;
    if (!waiting) return;
    this.#flushLater();
    const write = async () => {
      const { scene, push } = waiting;
      const [view, fragment] = [viewOf(scene), await fragmentOf(scene)];
      const hash = `#${fragment.text}`;
      this.#wasLong = fragment.data !== "linked" || hash.length > LONG_LINK;
      if (moves === this.#moves && hash !== (location.hash || `#${START}`))
        history[push ? "pushState" : "replaceState"]({ view }, "", hash);
      if (this.unwritten === scene) this.unwritten = undefined;
      this.written(view, fragment);
    };
    this.#writes = this.#writes.then(write).catch(console.warn);
  }

  /** Call when the user has moved through the history. */
  moved(): void {
    this.flush();
    this.#moves++;
    this.unwritten = undefined;
  }
}

/** Tells whether an edit begins a new gesture, or goes on with a drag or with typing. */
export function watchGestures(element: HTMLElement, ended: () => void): () => boolean {
  let [pressed, held, lastEdit] = [true, false, 0];
  let lastFocus: unknown;
  addEventListener("pointerdown", () => (pressed = held = true), true);
  addEventListener("popstate", () => (pressed = true));
  for (const type of ["pointerup", "pointercancel"]) {
    const release = () => {
      held = false;
      ended();
    };
    addEventListener(type, release, true);
  }
  return () => {
    const [now, focus] = [performance.now(), element.shadowRoot?.activeElement];
    const begins = pressed || (!held && (focus !== lastFocus || now - lastEdit > 1500));
    [pressed, lastEdit, lastFocus] = [false, now, focus];
    return begins;
  };
}
