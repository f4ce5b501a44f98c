// The Workers beside the one that the figures share. They compute sweeps, train runs for a figure and measure for the
// instruments. They start when wanted, end when left idle, and have what the figures leave of the memory budget.
// Every amount of memory here is a share of that budget.

import type { Call, Request } from "../worker/protocol.js";
import type { Answer } from "../worker/twins.js";
import { Connection } from "./connection.js";
import type { Thread } from "./thread.js";

const IDLE_MS = 20_000;
/** A Worker whose runs have not been trained for this long may be given another figure's. */
const UNUSED_MS = 2000;

/** Besides the one that the figures' Worker takes. */
const SPARE_CORES = (globalThis.navigator?.hardwareConcurrency ?? 2) - 1;

/** How many pieces of work go on at once. The figures rest during a sweep, so even two cores take two. */
export const POOL_SIZE = Math.max(2, Math.min(8, SPARE_CORES));

class PoolWorker {
  readonly connection: Connection;
  /** The memory that its work was admitted with. Unset while it has none. */
  working: number | undefined;
  /** Whether one user has it for good. */
  isKept = false;
  /** The helper whose runs it holds. */
  helper: string | undefined;
  lastUsed = 0;

  constructor(readonly pool: Pool) {
    const { figures } = pool;
    // The figures' module has been optimised as it ran, which a new one would have to wait for.
    const compileWasm = () => (!figures.isLight && figures.module) || figures.parts.compileWasm(false);
    this.connection = new Connection({ ...figures.parts, compileWasm });
    this.connection.requireFull();
    this.connection.budget = { shares: () => [pool.roomFor(this), 0], changed: () => pool.balance() };
  }

  get memory(): number {
    return Math.max(this.working ?? 0, this.connection.reserved);
  }

  get isIdle(): boolean {
    return this.working === undefined && !this.isKept;
  }
}

const memoryOf = (workers: PoolWorker[]) => workers.reduce((sum, { memory }) => sum + memory, 0);

export class Pool {
  static readonly #pools = new WeakMap<Connection, Pool>();

  /** The last one used is last. */
  #workers: PoolWorker[] = [];
  /** Work that waits for a Worker or for memory, in order. */
  readonly #waiting: { memory: number; start(worker: PoolWorker): void }[] = [];
  /** What the figures' Worker was last told that the pool holds. */
  #told = 0;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  private constructor(readonly figures: Connection) {
    const shares = (): [number, number] => {
      this.#told = memoryOf(this.#workers);
      return [1, this.#told];
    };
    figures.budget = { shares, changed: () => this.balance() };
  }

  static of(figures: Connection): Pool {
    const pool = Pool.#pools.get(figures) ?? new Pool(figures);
    Pool.#pools.set(figures, pool);
    return pool;
  }

  /** What one Worker may reserve. Work that is lent a Worker shares that room by waiting for its turn. */
  roomFor(worker?: PoolWorker): number {
    return Math.max(0, 1 - this.figures.reserved - memoryOf(this.#workers.filter((it) => it.isKept && it !== worker)));
  }

  /** Whether long work should queue again, as it no longer fits beside work that began earlier and a figure that has grown. */
  isInTheWay(connection: Connection): boolean {
    return !this.#fits(0) && this.#working[0]?.connection !== connection;
  }

  /** The figures come first. A Worker that is in their way starts afresh, and refuses what no longer fits. */
  balance(): void {
    for (const worker of this.#workers) {
      const isSpare = worker.isIdle && worker.memory > 0 && this.figures.reserved + memoryOf(this.#workers) > 1;
      if (isSpare || worker.connection.reserved > this.roomFor(worker)) worker.connection.restart();
    }
    // Any call tells the figures' Worker, which then drops the retired runs that are in the way.
    if (!this.figures.isLight && memoryOf(this.#workers) > this.#told + 0.01) this.figures.call("ping").catch(() => {});
  }

  /** Lends a Worker to `work` alone, once its `memory` fits beside that of the other work. */
  async withWorker<T>(memory: number, work: (it: Connection) => Promise<T>): Promise<T> {
    const worker = await new Promise<PoolWorker>((start) => {
      this.#waiting.push({ memory, start });
      this.#admit();
    });
    return work(worker.connection).finally(() => this.#release(worker));
  }

  /** A Worker for one user, until that one ends it. It takes no turns, but its memory counts. */
  keepWorker(): { connection: Connection; end(): void } {
    const worker = this.#add();
    worker.isKept = true;
    return { connection: worker.connection, end: () => this.#end((it) => it === worker) };
  }

  /** Passes on a request of the figures' Worker, and its answer. With no Worker to spare, that answer is empty. */
  async relay({ request, helper, place, memory, task }: Request, asker: Thread): Promise<void> {
    const own = this.#workers.find((it) => it.helper === helper);
    const worker = own ?? (task.kind === "start" && place < SPARE_CORES ? this.#unclaimed() : undefined);
    let answer: Answer | undefined;
    if (task.kind === "end" && worker) {
      worker.helper = undefined;
      if (worker.memory) await worker.connection.call("help", task).catch(() => {});
    } else if (worker?.isIdle && !this.#waiting.length && this.#fits(memory)) {
      worker.helper = helper;
      this.#begin(worker, memory);
      answer = await worker.connection.call("help", task).catch(() => undefined);
      this.#release(worker);
    }
    const call: Call = { id: -1, method: "helped", args: [request, answer] };
    asker.postMessage(
      call,
      answer?.flatMap((bytes) => bytes?.buffer ?? []),
    );
  }

  #unclaimed(): PoolWorker | undefined {
    const idle = this.#workers.filter((it) => it.isIdle);
    return (
      idle.findLast((it) => !it.helper) ??
      (this.#workers.filter((it) => !it.isKept).length < POOL_SIZE
        ? this.#add()
        : idle.find((it) => performance.now() - it.lastUsed > UNUSED_MS))
    );
  }

  #add(): PoolWorker {
    const worker = new PoolWorker(this);
    this.#workers.push(worker);
    return worker;
  }

  get #working(): PoolWorker[] {
    return this.#workers.filter((it) => it.working !== undefined);
  }

  #fits(memory: number): boolean {
    return memoryOf(this.#working) + memory <= this.roomFor();
  }

  /** Work that does not fit even alone is started, to be refused with the reason. */
  #admit(): void {
    for (let next = this.#waiting[0]; next && this.#working.length < POOL_SIZE; next = this.#waiting[0]) {
      if (this.#working.length && !this.#fits(next.memory)) return;
      // The last one used still holds its sweep.
      const worker = this.#workers.findLast((it) => it.isIdle) ?? this.#add();
      // Runs that it holds for a figure would be in the way.
      if (worker.helper) worker.connection.call("help", { kind: "end" }).catch(() => {});
      worker.helper = undefined;
      this.#waiting.shift()?.start(this.#begin(worker, next.memory));
    }
  }

  #putLast(worker: PoolWorker): void {
    this.#workers = [...this.#workers.filter((it) => it !== worker), worker];
  }

  #begin(worker: PoolWorker, memory: number): PoolWorker {
    worker.working = memory;
    this.#putLast(worker);
    this.balance();
    return worker;
  }

  #release(worker: PoolWorker): void {
    [worker.working, worker.lastUsed] = [undefined, performance.now()];
    this.#putLast(worker);
    this.balance();
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.#end((it) => it.isIdle), IDLE_MS);
    this.#admit();
  }

  #end(isDone: (worker: PoolWorker) => boolean): void {
    for (const worker of this.#workers.filter(isDone)) worker.connection.restart();
    this.#workers = this.#workers.filter((it) => !isDone(it));
  }
}
