// How much of a figure is redrawn while it plays.
//
// The main picture and the loss curve are smooth parts, and a frame redraws those alone. All else is a detail,
// which the Worker sends about twice a second. The paced parts that show details then redraw in turns, so that no
// one frame has to lay them all out.

import { noChange } from "lit-html";
import { AsyncDirective, directive, type Part } from "lit-html/async-directive.js";
import type { Scene } from "../engine/types.js";
import type { Frame, Wants } from "../worker/protocol.js";
import type { Context } from "./context.js";
import type { Player } from "./player.js";
import type { Session } from "./session.js";

/** How long details stand before new ones are asked for. Numbers that change faster cannot be read. */
const READING_MS = 350;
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

/** A place in the template that can be redrawn without the rest. It is in `group` while it is on the page. */
class Region extends AsyncDirective {
  part!: Part;
  #group: Set<Region> | undefined;
  #draw!: () => unknown;

  render(_group: Set<Region>, _draw: () => unknown, _drawsNow: boolean): void {}

  override update(part: Part, [group, draw, drawsNow]: Parameters<this["render"]>): unknown {
    const isNew = group !== this.#group;
    if (isNew) this.disconnected();
    [this.part, this.#group, this.#draw] = [part, group.add(this), draw];
    return isNew || drawsNow ? draw() : noChange;
  }

  redraw(): void {
    this.setValue(this.#draw());
  }

  override disconnected(): void {
    this.#group?.delete(this);
  }
}

const region = directive(Region);

export class Pacer {
  /** The newest frame that has details. */
  detailed: Frame | undefined;
  /** What the session had at its last change. */
  #last: Partial<Pick<Session, "frame" | "shown" | "target">> = {};
  #lastRequest = { time: 0, wants: "", brief: false };
  /** Whether the next render is of the whole template, and whether that is to draw the paced parts too. */
  #rendersWhole = true;
  #drawsAll = true;
  #isDrawingAll = true;
  /** The render's context, with the newest frame. */
  #newest: Context | undefined;
  readonly #smooth = new Set<Region>();
  readonly #paced = new Set<Region>();
  /** The paced parts that have yet to show the newest details. Each comes before those that it holds. */
  #waiting: Region[] = [];
  #renderedAt = 0;
  #lastTurnAt = 0;

  constructor(
    readonly session: Session,
    readonly player: Player,
  ) {}

  /** A fault is shown by the first control that can, so they must all be drawn together. */
  get isPacing(): boolean {
    return this.player.playing && this.player.speed > READABLE_SPEED && !this.session.fault;
  }

  /** Leaves the details out of a request, unless they are due or the reader has asked for others. */
  thinned(wanted: Wants, scene: Scene): Wants {
    const [time, wants, last] = [performance.now(), JSON.stringify({ ...wanted, lastStep: 0 }), this.#lastRequest];
    // Where one request takes that long, each has details.
    const areFresh = this.#waiting.length > 0 || time - Math.min(this.#lastTurnAt, last.time) < READING_MS;
    const brief = this.isPacing && areFresh && scene === this.session.shown && wants === last.wants;
    this.#lastRequest = { time, wants, brief };
    return { ...wanted, brief, playing: this.isPacing };
  }

  /**
   * Call at each change of the session. Tells whether it needs a render. Playback only moves the target and
   * brings frames, so any other change is the reader's, and redraws every part at once.
   */
  changed(): boolean {
    const [{ frame, shown, target }, last] = [this.session, this.#last];
    this.#last = { frame, shown, target };
    this.#drawsAll ||= !this.isPacing || shown !== last.shown || (frame === last.frame && target === last.target);
    if (frame !== last.frame && !(this.#lastRequest.brief && shown === last.shown)) {
      [this.detailed, this.#rendersWhole, this.#lastTurnAt] = [frame, true, performance.now()];
      if (!this.#drawsAll) this.#waiting = [...this.#paced].filter(({ part }) => elementsOf(part).some(isInView));
    }
    return this.#drawsAll || frame !== last.frame;
  }

  /** Redraws what is due. `whole` renders the template. */
  render(newest: Context | undefined, whole: () => void): void {
    const began = performance.now();
    [this.#newest, this.#isDrawingAll] = [newest, this.#drawsAll || !this.isPacing || !newest];
    const isWhole = this.#rendersWhole || this.#isDrawingAll;
    this.#rendersWhole = this.#drawsAll = false;
    if (this.#isDrawingAll) this.#waiting = [];
    if (isWhole) whole();
    else for (const part of this.#smooth) part.redraw();
    const turnsEnd = performance.now() + TURNS_SHARE * (began - this.#renderedAt);
    for (
      let part = this.#waiting.shift();
      part;
      part = this.#lastTurnAt < turnsEnd ? this.#waiting.shift() : undefined
    ) {
      if (part.isConnected) part.redraw();
      this.#lastTurnAt = performance.now();
    }
    this.#renderedAt = performance.now();
    this.player.renderMs += (this.#renderedAt - began - this.player.renderMs) / 10;
  }

  smooth(draw: (newest: Context) => unknown): unknown {
    return region(this.#smooth, () => draw(this.#newest as Context), true);
  }

  paced(draw: () => unknown): unknown {
    return region(this.#paced, draw, this.#isDrawingAll);
  }
}
