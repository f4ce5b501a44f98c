// The element, as its users' code sees it.

import type { OptiscopeError } from "../engine/errors.js";
import type { Report, Scene } from "../engine/types.js";

export interface Details {
  /** A scene given by an attribute or the property is on screen. */
  ready: { scene: Scene };
  /** The reader's edit has been accepted. */
  scenechange: { scene: Scene };
  /** The pictures show another step. */
  step: { step: number };
  play: { step: number };
  pause: { step: number };
  /** A scene or an edit has been refused. */
  error: { error: OptiscopeError };
}

export type PlaygroundEvents = { [Type in keyof Details]: CustomEvent<Details[Type]> };

export interface Playground extends HTMLElement {
  /** The last valid scene. It may be set to a scene, a promise of one, its JSON or its link. */
  get scene(): Scene | undefined;
  set scene(scene: Scene | string | Promise<Scene> | undefined);
  /** The place in a lesson that is on screen, such as `momentum/2`. Empty is the list of lessons. */
  get lesson(): string | undefined;
  set lesson(place: string);
  /** Settles when the latest scene given is on screen, or has been refused. */
  readonly ready: Promise<void>;
  /** The step that the timeline is at. */
  readonly currentStep: number;
  play(): Promise<void>;
  pause(): Promise<void>;
  /** Pauses, and moves by `count` steps, backwards if it is negative. */
  step(count?: number): Promise<void>;
  report(): Promise<Report>;
  /** Opens a scene, a lesson, a table, a routing or a model, whichever the file holds. */
  open(file: File): Promise<void>;
  addEventListener<Type extends keyof PlaygroundEvents>(
    type: Type,
    listener: (this: Playground, event: PlaygroundEvents[Type]) => unknown,
    options?: boolean | AddEventListenerOptions,
  ): void;
  addEventListener<Type extends keyof HTMLElementEventMap>(
    type: Type,
    listener: (this: Playground, event: HTMLElementEventMap[Type]) => unknown,
    options?: boolean | AddEventListenerOptions,
  ): void;
  addEventListener(...args: Parameters<HTMLElement["addEventListener"]>): void;
}

declare global {
  interface HTMLElementTagNameMap {
    "optiscope-playground": Playground;
  }
}
