// Keeping the scene in the address. One gesture makes one entry in the history, however many edits it has.

import { encodeLink } from "../engine/link.js";
import type { Scene } from "../engine/types.js";
import { VIEWS, viewOf } from "./views.js";

/** Safari throws after 100 changes of address in 30 seconds. */
const BETWEEN_WRITES_MS = 350;
/** A longer link takes over a frame to write, so it waits until the edits rest. */
const LONG_LINK = 4000;

const packedLogits = ({ problem }: Scene) =>
  problem.kind === "routing" ? (problem.logits as { data?: ArrayLike<number> } | undefined)?.data : undefined;

/** By value, since each event brings its own copy of the scene. */
function areEqual(one?: ArrayLike<number>, other?: ArrayLike<number>): boolean {
  if (!one || one.length !== other?.length) return false;
  for (let at = 0; at < one.length; at++) if (one[at] !== other[at]) return false;
  return true;
}

export class Address {
  #waiting: { scene: Scene; push: boolean } | undefined;
  #timer: number | undefined;
  #writes = Promise.resolve();
  /** Rises with each move through the history, after which an older write would land on the wrong entry. */
  #moves = 0;
  /** The logits of the last scene, if they left no room for a link. Finding that out again would stall a slider. */
  #tooLarge: ArrayLike<number> | undefined;
  #wasLong = false;

  /** `written` is told whether the scene was too large. Its entry then names only its view, and is marked. */
  constructor(readonly written: (tooLarge: boolean) => void) {}

  /** Whether this entry's scene was too large for its address. */
  get lacksData(): boolean {
    return history.state?.lacksData === true;
  }

  /** `push` starts a new entry. */
  keep(scene: Scene, push: boolean): void {
    if (push) this.flush();
    this.#waiting = { scene, push };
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
      const view = viewOf(scene);
      const logits = packedLogits(scene);
      const link = areEqual(logits, this.#tooLarge) ? undefined : await encodeLink(scene).catch(() => undefined);
      this.#tooLarge = link ? undefined : logits;
      this.#wasLong = !link || link.length > LONG_LINK;
      const fragment = !link || link === (await encodeLink(VIEWS.get(view))) ? view : link;
      if (moves !== this.#moves) return;
      const same = `#${fragment}` === (location.hash || "#landscape") && this.lacksData === !link;
      if (!same) history[push ? "pushState" : "replaceState"]({ lacksData: !link }, "", `#${fragment}`);
      this.written(!link);
    };
    this.#writes = this.#writes.then(write).catch(console.warn);
  }

  /** Call when the user has moved through the history. */
  moved(): void {
    this.#moves++;
    this.#waiting = undefined;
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
