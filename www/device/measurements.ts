// The queue of measurements that the panel is showing. They are made one at a time, and kept for
// as long as only device settings change.

import { perSession } from "../controls/per-session.js";
import type { Scene } from "../engine/types.js";
import type { Session } from "../state/session.js";
import type { Effect } from "../worker/trial.js";
import { type Answer, areSame, settle } from "./answers.js";
import type { Scope, Values } from "./scope.js";

/** A dragged slider makes a new subject at every move, so measuring waits for it to rest. */
const REST_MS = 250;

/**
 * A browser optimises wasm only once it has run a while, which would count against whatever is timed first.
 * So each is timed again, for as long as that takes it below this share of its best time.
 */
const STILL_WARMING = 0.8;
const MOST_ROUNDS = 4;

interface Known extends Answer<Effect> {
  rounds: number;
  settled: boolean;
}

function merged(earlier: Known | undefined, answer: Answer<Effect>): Known {
  const [best, cost] = [earlier?.value?.cost, answer.value?.cost];
  if (!earlier?.value || !best) return { ...answer, rounds: 1, settled: !cost };
  const [ms, rounds] = [Math.min(best.ms, cost?.ms ?? Infinity), earlier.rounds + 1];
  const settled = rounds === MOST_ROUNDS || ms >= STILL_WARMING * best.ms;
  return { value: { ...earlier.value, cost: { ...best, ms } }, rounds, settled };
}

let lastSubject = 0;

class Measurements {
  /** Counts the runs that have been measured, whatever their device settings. */
  subject = 0;
  /** How many have come back, in all. */
  finished = 0;
  #identity: unknown[] = [];
  #known = new Map<string, Known>();
  #wanted = new Map<string, Scene>();
  #busy = false;

  constructor(readonly session: Session) {}

  /** Call at the start of each render, which then says afresh what it wants. */
  follow(scope: Scope): void {
    const { problem, seed, runs } = scope.trial(undefined);
    const identity = [problem, seed, JSON.stringify(runs)];
    this.#wanted.clear();
    if (areSame(identity, this.#identity)) return;
    [this.#identity, this.#known, this.subject] = [identity, new Map(), ++lastSubject];
  }

  /** Unset until it has been measured. */
  of(scope: Scope, settings: Values): Answer<Effect> | undefined {
    const key = JSON.stringify(settings);
    if (!this.#known.get(key)?.settled) {
      this.#wanted.set(key, scope.trial(settings));
      if (!this.#busy) this.#work();
    }
    return this.#known.get(key);
  }

  forget(): void {
    this.#known = new Map();
    this.session.listener.changed();
  }

  async #work(): Promise<void> {
    this.#busy = true;
    for (let rested = -1; rested !== this.subject; ) {
      rested = this.subject;
      await new Promise((resume) => setTimeout(resume, this.#known.size ? 0 : REST_MS));
    }
    const known = this.#known;
    const rounds = (key: string) => known.get(key)?.rounds ?? 0;
    const [next] = [...this.#wanted].sort(([a], [b]) => rounds(a) - rounds(b));
    if (next) {
      const [key, scene] = next;
      known.set(key, merged(known.get(key), await settle(this.session.connection.call("effect", scene, this.subject))));
    }
    // The next render asks for the rest, unless the panel has been closed.
    this.#wanted.clear();
    [this.#busy, this.finished] = [false, this.finished + 1];
    this.session.listener.changed();
  }
}

export const measurementsOf = perSession((session) => new Measurements(session));
