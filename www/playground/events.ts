// The events that an element sends. Like a video's, they do not bubble.

import { type Fault, fromFault } from "../engine/errors.js";
import type { Scene } from "../engine/types.js";
import type { Player } from "../state/player.js";
import type { Session } from "../state/session.js";
import type { Details } from "./public.js";

/** Of a value that has been accepted in a scene. Several times as fast as `structuredClone`. */
function copyOf(value: unknown): unknown {
  if (typeof value !== "object" || !value) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  if (ArrayBuffer.isView(value)) return (value as Uint8Array).slice();
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, copyOf(member)]));
}

/** A scene may hold megabytes, so the listeners' copy is made only once it is read. */
function withCopyOf(scene: Scene): { scene: Scene } {
  let copy: Scene | undefined;
  return {
    get scene() {
      copy ??= copyOf(scene) as Scene;
      return copy;
    },
    set scene(other) {
      copy = other;
    },
  };
}

/** Turns changes of state into events. */
export class Announcer {
  #scene: Scene | undefined;
  #step = 0;
  #playing = false;
  #faults: (Fault | undefined)[] = [];

  constructor(readonly target: EventTarget) {}

  /** Later, since a listener may call back into the element. */
  send<Type extends keyof Details>(type: Type, detail: Details[Type]): void {
    queueMicrotask(() => this.target.dispatchEvent(new CustomEvent(type, { detail })));
  }

  /** This scene came from outside, so it is no edit. */
  loaded(scene: Scene): void {
    this.#scene = scene;
  }

  compare({ shown, frame, fault, refusal, target }: Session, { playing }: Player): void {
    if (shown && shown !== this.#scene) this.send("scenechange", withCopyOf(shown));
    if (frame && frame.step !== this.#step) this.send("step", { step: frame.step });
    if (playing !== this.#playing) this.send(playing ? "play" : "pause", { step: target });
    for (const found of [fault, refusal]) {
      if (found && !this.#faults.some((known) => known === found)) this.send("error", { error: fromFault(found) });
    }
    [this.#scene, this.#step, this.#playing, this.#faults] = [shown, frame?.step ?? 0, playing, [fault, refusal]];
  }
}
