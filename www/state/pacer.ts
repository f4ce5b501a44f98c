// How much of a figure is redrawn while it plays.
//
// The main picture and the loss curve follow every frame. All else is a detail, which the Worker sends a few
// times a second. The parts that show details then redraw in turns, so that no one frame has to lay them all out.

import { noChange } from "lit-html";
import { Directive, directive, type Part } from "lit-html/directive.js";
import type { Scene } from "../engine/types.js";
import type { Frame, Wants } from "../worker/protocol.js";
import type { Player } from "./player.js";
import type { Session } from "./session.js";

/** Between details. Numbers that change faster than this cannot be read. */
const DETAILS_MS = 500;
/** At up to this many steps a second, every step is shown in full. */
const READABLE_SPEED = 5;
/** The share of the time since the last render in which turns may begin. Laying them out takes far longer. */
const TURNS_SHARE = 0.015;

function isInView(element: Element): boolean {
  const { top, bottom, width } = element.getBoundingClientRect();
  return width > 0 && bottom > 0 && top < innerHeight;
}

/** The elements that a part has drawn, or else the one that holds it. */
function elementsOf(part: Part): Element[] {
  if ("element" in part) return [part.element];
  const elements = [];
  for (let node = part.startNode; node && node !== part.endNode; node = node.nextSibling)
    if (node instanceof Element) elements.push(node);
  return elements.length ? elements : [part.parentNode as Element];
}

const inTurn = directive(
  class extends Directive {
    #isNew = true;

    render(_pacer: Pacer, _draw: () => unknown): void {}

    override update(part: Part, [pacer, draw]: [Pacer, () => unknown]): unknown {
      const drawn = pacer.takeTurn(part, draw, this.#isNew);
      this.#isNew = false;
      return drawn;
    }
  },
);

export class Pacer {
  /** The newest frame that has details. */
  detailed: Frame | undefined;
  /** What the session had at its last change. */
  #last: Partial<Pick<Session, "frame" | "shown" | "target">> = {};
  /** When details were last asked for, and of what. */
  #asked = { time: 0, wants: "" };
  #askedBriefly = false;
  /** Whether the next render is to draw every part. */
  #drawsAll = true;
  /** The paced parts of the last render, and those of them that have yet to show the newest details. */
  #parts: Part[] = [];
  #waiting = new Set<Part>();
  #renderedAt = 0;
  #turnsEnd: number | undefined;
  #isInTurn = false;

  constructor(
    readonly session: Session,
    readonly player: Player,
  ) {}

  /** A fault is shown by the first control that can, so they must all be drawn together. */
  get isPacing(): boolean {
    return this.player.playing && this.player.speed > READABLE_SPEED && !this.session.fault;
  }

  /** Leaves the details out of a request, unless they are due or the reader has asked for others. */
  thinned(wants: Wants, scene: Scene): Wants {
    const asked = { time: performance.now(), wants: JSON.stringify({ ...wants, lastStep: 0 }) };
    const areFresh = this.#waiting.size > 0 || asked.time - this.#asked.time < DETAILS_MS;
    const brief = this.isPacing && areFresh && scene === this.session.shown && asked.wants === this.#asked.wants;
    if (!brief) this.#asked = asked;
    this.#askedBriefly = brief;
    return { ...wants, brief };
  }

  /**
   * Call at each change of the session. Tells whether it needs a render. Playback only moves the target and
   * brings frames, so any other change is the reader's, and redraws every part at once.
   */
  changed(): boolean {
    const [{ frame, shown, target }, last] = [this.session, this.#last];
    this.#last = { frame, shown, target };
    this.#drawsAll ||= shown !== last.shown || (frame === last.frame && target === last.target);
    if (frame !== last.frame && !(this.#askedBriefly && shown === last.shown)) {
      this.detailed = frame;
      if (this.isPacing) this.#waiting = new Set(this.#parts.filter((part) => elementsOf(part).some(isInView)));
    }
    return this.#drawsAll || frame !== last.frame || !this.isPacing;
  }

  /** Call around each render. */
  render(render: () => void): void {
    const began = performance.now();
    this.#drawsAll ||= !this.isPacing;
    [this.#parts, this.#turnsEnd] = [[], undefined];
    render();
    this.#drawsAll = false;
    this.#waiting = new Set(this.#parts.filter((part) => this.#waiting.has(part)));
    this.#renderedAt = performance.now();
    this.player.renderMs += (this.#renderedAt - began - this.player.renderMs) / 10;
  }

  /** A part inside another is drawn with it. */
  paced(draw: () => unknown): unknown {
    return this.#isInTurn ? draw() : inTurn(this, draw);
  }

  takeTurn(part: Part, draw: () => unknown, isNew: boolean): unknown {
    this.#parts.push(part);
    if (!isNew && !this.#drawsAll) {
      if (!this.#waiting.has(part)) return noChange;
      const now = performance.now();
      this.#turnsEnd ??= now + TURNS_SHARE * (now - this.#renderedAt);
      if (now > this.#turnsEnd) return noChange;
    }
    this.#waiting.delete(part);
    this.#isInTurn = true;
    try {
      return draw();
    } finally {
      this.#isInTurn = false;
    }
  }
}
