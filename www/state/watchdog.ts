// Noticing a Worker that has died without a word: no event tells of `close()`, or of a browser that ends it.

/** One long step is as silent as death, so each Worker that is given up on buys the next more time. */
const PATIENCE_GROWTH = 4;

export class Watchdog {
  #leniency = 1;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(
    /** Asks for a sign of life, which a Worker gives between two slices of its work. */
    readonly prod: () => void,
    readonly giveUp: () => void,
  ) {}

  /**
   * Counts the silence from now, unless it is counting already. It counts in ticks of a second,
   * which unlike a deadline stand still while the page is frozen or busy.
   */
  start(seconds: number): void {
    let ticks = 0;
    this.#timer ??= setInterval(() => {
      if (++ticks < seconds * this.#leniency) return this.prod();
      this.#leniency *= PATIENCE_GROWTH;
      this.stop();
      this.giveUp();
    }, 1000);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }
}
