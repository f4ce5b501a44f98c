// Path data for the stages' boxes and ribbons. It is kept short, since a large batch has a thousand of them.

import type { Pair } from "../worker/protocol.js";
import type { Ribbon } from "./geometry.js";

const PER_PIXEL = 20;

const snapped = (pixels: number) => Math.round(pixels * PER_PIXEL);

/** Printing a fraction takes longer than all the rest of a shape's arithmetic. */
const printed = new Map<number, string>();

function print(steps: number): string {
  let text = printed.get(steps);
  if (text === undefined) {
    text = String(steps / PER_PIXEL);
    printed.set(steps, text);
  }
  return text;
}

export const short = (pixels: number): string => print(snapped(pixels));

export function box(left: number, right: number, top: number, height: number, round = 0): string {
  const r = Math.min(round, height / 2, (right - left) / 2);
  if (r <= 0) return `M${short(left)} ${short(top)}H${short(right)}v${short(height)}H${short(left)}z`;
  const corner = (x: number, y: number) => `a${short(r)} ${short(r)} 0 0 1 ${short(x * r)} ${short(y * r)}`;
  return `M${short(left + r)} ${short(top)}H${short(right - r)}${corner(1, 1)}V${short(top + height - r)}${corner(-1, 1)}H${short(left + r)}${corner(-1, -1)}V${short(top + r)}${corner(1, -1)}z`;
}

export function ribbonsAcross([left, right]: Pair): (ribbon: Ribbon) => string {
  const half = (right - left) / 2;
  const [start, out, across] = [`M${left} `, `c${half} 0 ${half} `, ` ${2 * half} `];
  const [home, back] = [`c${-half} 0 ${-half} `, ` ${-2 * half} `];
  return ([from, thick, to, thickThere]) => {
    const top = snapped(from - thick / 2);
    const fall = snapped(to - thickThere / 2) - top;
    const down = snapped(thickThere);
    const rise = print(snapped(thick) - fall - down);
    return `${start}${print(top)}${out}${print(fall)}${across}${print(fall)}v${print(down)}${home}${rise}${back}${rise}z`;
  };
}

/** Boxes in one column, from the top down. Those that touch become one. */
export class Pile {
  #done = "";
  #top = 0;
  #bottom = 0;

  constructor(
    readonly left: number,
    readonly right: number,
    readonly round = 0,
  ) {}

  add(top: number, height: number): void {
    if (Math.abs(top - this.#bottom) > 1e-6) {
      this.#close();
      this.#top = top;
    }
    this.#bottom = top + height;
  }

  /** Gives the path of the boxes so far, and starts again. */
  take(): string {
    this.#close();
    const path = this.#done;
    this.#done = "";
    this.#top = this.#bottom = 0;
    return path;
  }

  #close(): void {
    if (this.#bottom > this.#top)
      this.#done += box(this.left, this.right, this.#top, this.#bottom - this.#top, this.round);
  }
}
