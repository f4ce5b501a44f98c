// A pool Worker, as the figures' Worker sees it. The page owns the pool, and passes each request and answer on.

import type { Scene } from "../engine/types.js";
import type { Request } from "./protocol.js";
import type { Answer, Task } from "./twins.js";

/** How long it waits to ask again after a refusal. Each further one doubles that. */
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 16_000;

const unanswered = new Map<number, (answer: Answer | undefined) => void>();
let lastId = 0;

export interface HelperServices {
  /** The page's answer to a request. There is none if the pool could not help. */
  helped(request: number, answer: Answer | undefined): Promise<void>;
}

export const helperServices: HelperServices = {
  async helped(request, answer) {
    unanswered.get(request)?.(answer);
    unanswered.delete(request);
  },
};

export class Helper {
  /** Whether it has the scene, and answers in good time. */
  isReady = false;
  /** The runs that it last trained, and so has twins of. */
  runs: number[] = [];
  /** The share of the budget that its twins take. */
  memory = 0;
  readonly #name = `helper ${++lastId}`;
  #last: Promise<unknown> = Promise.resolve();
  #isEnded = false;
  #startsAt = 0;
  #wait = FIRST_WAIT_MS;

  /** `place` counts an experiment's helpers from 0. The page refuses those that it has no core for. */
  constructor(readonly place: number) {}

  /** Gets it ready, unless it is or has just been refused. Nobody waits for that. */
  async start(scene: Scene, memory: number): Promise<void> {
    if (this.isReady || performance.now() < this.#startsAt) return;
    [this.#startsAt, this.memory, this.runs] = [Infinity, memory, []];
    // A scene may hold a large table, so it is sent only once there is a Worker to take it.
    this.isReady = Boolean((await this.ask({ kind: "start" })) && (await this.ask({ kind: "read", scene })));
  }

  /** Tasks take turns. */
  ask(task: Task): Promise<Answer | undefined> {
    const answered = this.#last.then(async () => {
      const answer = this.#isEnded ? undefined : await this.#send(task);
      if (!answer) this.giveUp();
      else if (task.kind === "train") this.#wait = FIRST_WAIT_MS;
      return answer;
    });
    this.#last = answered;
    return answered;
  }

  /** Leaves it out for a while. */
  giveUp(): void {
    [this.isReady, this.runs, this.#startsAt] = [false, [], performance.now() + this.#wait];
    this.#wait = Math.min(LONGEST_WAIT_MS, 2 * this.#wait);
  }

  /** Gives its Worker back to the pool. */
  end(): void {
    this.#isEnded = true;
    this.#last.then(() => this.#send({ kind: "end" }));
  }

  #send(task: Task): Promise<Answer | undefined> {
    const request: Request = { request: ++lastId, helper: this.#name, place: this.place, memory: this.memory, task };
    const loans = task.kind === "train" ? task.loans : [];
    postMessage(request, { transfer: loans.flatMap(({ handover }) => handover?.buffer ?? []) });
    return new Promise((resolve) => unanswered.set(request.request, resolve));
  }
}
