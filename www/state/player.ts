// Playback: a clock that moves the session's target. Frame rate changes nothing but smoothness.

import type { Session } from "./session.js";

/** About the longest that one request for more steps should take. */
const PATIENCE_MS = 250;

const STALL_MS = 600;
/** Frames are at least this many times their script's time apart, which leaves the page's thread mostly free. */
const REST = 30;
/** However slow they are, they rest no longer than this, which is just under two frames of a 60 Hz screen. */
const LONGEST_REST_MS = 28;

/** In steps a second. */
export const SPEEDS = [5, 20, 60, 200, 1000, 10_000, 100_000];
export const USUAL_SPEED = 60;

export class Player {
  playing = false;
  speed = USUAL_SPEED;
  /** Whether playback has been waiting long for its steps. */
  stalled = false;
  /** How long a render's script has lately taken. */
  renderMs = 0;
  #visible = true;
  #request = 0;

  constructor(readonly session: Session) {}

  play(): void {
    if (this.session.target >= this.session.lastStep) this.session.goTo(0);
    this.playing = true;
    this.#restartClock();
  }

  pause(): void {
    // At rest, a frame has every detail, and a network is scored on its whole test split.
    if (this.playing) this.session.refresh();
    this.playing = false;
    this.#restartClock();
  }

  /** Pauses, and gives up a seek that is under way. */
  stop(): void {
    this.pause();
    this.session.halt();
  }

  /** Pauses, and goes to `step`. */
  seek(step: number): void {
    this.pause();
    this.session.goTo(step);
  }

  /** A figure that nobody can see stands still. */
  set visible(visible: boolean) {
    this.#visible = visible;
    this.#restartClock();
  }

  #restartClock(): void {
    const { session } = this;
    cancelAnimationFrame(this.#request);
    session.listener.changed();
    let owed = 0;
    // On a slow model, asking for many steps at once would make pausing slow.
    let [burst, asked] = [1, 0];
    let before: number | undefined;
    const tick = (now: number) => {
      // Time lost to a slow device or a hidden tab is not made up for.
      owed = Math.min(owed + (this.speed * (now - (before ?? now))) / 1000, 1 + this.speed / 4);
      before = now;
      if (owed >= 1 && !session.busy && now - asked >= Math.min(REST * this.renderMs, LONGEST_REST_MS)) {
        burst = Math.ceil(Math.min(this.speed, burst * Math.min(4, asked ? PATIENCE_MS / (now - asked) : 1)));
        asked = now;
        session.goTo(Math.min(session.lastStep, session.target + Math.min(burst, Math.floor(owed))));
        owed %= 1;
      }
      const wasStalled = this.stalled;
      this.stalled = session.busy && now - asked > STALL_MS;
      if (this.stalled !== wasStalled) session.listener.changed();
      if (session.shown && session.target >= session.lastStep) this.pause();
      else this.#request = requestAnimationFrame(tick);
    };
    if (this.playing && this.#visible) this.#request = requestAnimationFrame(tick);
  }
}
