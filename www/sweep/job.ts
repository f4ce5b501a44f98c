// One sweep being computed by the pool, and its cells so far.

import { type Fault, toFault } from "../engine/errors.js";
import type { SweepRequest } from "../engine/sweep.js";
import type { Run, Scene } from "../engine/types.js";
import type { SweepCells, SweepFacts } from "../generated/optiscope.js";
import { POOL_SIZE, Pool } from "../state/pool.js";
import type { Session } from "../state/session.js";
import type { SweepOrder, TileOrder } from "../worker/sweeper.js";
import { tilesOf } from "./tiles.js";

const MEASURES = ["loss", "steps", "minimum", "test_loss"] as const;

/** Row by row, from the lowest y. A loss is NaN until its cell has been computed. */
export type Cells = Record<(typeof MEASURES)[number], Float64Array | Float32Array>;

let lastId = 0;

export class Job {
  facts: SweepFacts | undefined;
  cells: Cells | undefined;
  fault: Fault | undefined;
  /** Why the CPU is standing in for the GPU, if it is. */
  fallback: Fault | undefined;
  /** Cells that have arrived. */
  done = 0;
  /** The time spent running, and the Workers that shared it. */
  seconds = 0;
  workers = 0;

  #order: SweepOrder;
  #queue: TileOrder[] = [];
  readonly #partlyDone = new Map<TileOrder, number>();
  #wanted = false;
  #running: Promise<void> | undefined;

  /** `request` varies `run`, whichever of the scene's it names. */
  constructor(
    readonly session: Session,
    { sweep: _sweep, ...scene }: Scene,
    readonly run: Run,
    readonly request: SweepRequest,
  ) {
    this.#order = { id: ++lastId, scene: { ...scene, runs: [run] }, request: { ...request, run: 0 } };
  }

  get scene(): Scene {
    return this.#order.scene;
  }

  get total(): number {
    return this.request.x.count * (this.request.y?.count ?? 1);
  }

  get share(): number {
    return [...this.#partlyDone.values()].reduce((sum, cells) => sum + cells, this.done) / this.total;
  }

  get complete(): boolean {
    return this.done === this.total;
  }

  /** Carries on from wherever it stopped. Settles when it is complete, refused or stopped. */
  start(): Promise<void> {
    this.#wanted = true;
    if (this.complete || !this.#goesOn) return Promise.resolve();
    this.#running ??= this.#compute().finally(() => {
      this.#running = undefined;
      this.session.listener.changed();
    });
    return this.#running;
  }

  stop(): void {
    this.#wanted = false;
  }

  get #goesOn(): boolean {
    return this.#wanted && this.session.active && !this.fault;
  }

  async #compute(): Promise<void> {
    const pool = Pool.of(this.session.connection);
    const refuse = (error: unknown) => {
      this.fault ??= toFault(error);
    };
    if (!this.facts)
      await pool
        .withWorker(0, async (it) => this.#goesOn && this.#plan(await it.call("sweepFacts", this.#order)))
        .catch(refuse);
    // One Worker keeps a GPU busy.
    const fitting = this.facts?.device.target === "webgpu" ? 1 : pool.roomFor() / (this.facts?.memory_share ?? 0);
    this.workers = Math.min(Math.max(1, Math.floor(fitting)), POOL_SIZE, this.#queue.length);
    const began = performance.now();
    await Promise.all(Array.from({ length: this.workers }, () => this.#takeTiles().catch(refuse)));
    this.seconds += (performance.now() - began) / 1000;
    if (this.fault?.kind !== "DeviceError" || this.fallback) return;
    const scene = { ...this.scene, runs: [{ ...this.run, device: { ...this.run.device, device: "cpu" as const } }] };
    this.#order = { ...this.#order, id: ++lastId, scene };
    [this.fallback, this.fault, this.facts] = [this.fault, undefined, undefined];
    return this.#compute();
  }

  #plan(facts: SweepFacts): void {
    const blank = (kind: Float64ArrayConstructor | Float32ArrayConstructor) => new kind(this.total).fill(NaN);
    const onSurface = this.scene.problem.kind === "surface";
    const [coarse, side] = facts.in_lanes
      ? [32, facts.device.target === "webgpu" ? 256 : 128]
      : onSurface
        ? [8, 16]
        : [4, 1];
    const [loss, steps, minimum] = [blank(Float64Array), blank(Float32Array), blank(Float32Array)];
    this.cells = { loss, steps, minimum, test_loss: onSurface ? loss : blank(Float64Array) };
    this.#queue = tilesOf(facts.x.length, facts.y.length, coarse, side);
    [this.facts, this.done] = [facts, 0];
  }

  async #takeTiles(): Promise<void> {
    const pool = Pool.of(this.session.connection);
    while (this.#goesOn && this.#queue.length) {
      await pool.withWorker(this.facts?.memory_share ?? 0, async (connection) => {
        const tile = this.#queue.shift();
        if (!tile) return;
        let reply: SweepCells | number = 0;
        while (typeof reply === "number" && this.#goesOn && !pool.isInTheWay(connection)) {
          this.#partlyDone.set(tile, reply);
          reply = await connection.call("sweepTile", this.#order, tile).finally(() => this.#partlyDone.delete(tile));
          this.session.listener.changed();
        }
        // Under a new id, since the Worker that began it may have been lent out by the time that it resumes.
        if (typeof reply === "number") this.#queue.unshift({ ...tile, id: -++lastId });
        else this.#store(tile, reply);
      });
    }
  }

  #store({ columns, rows }: TileOrder, arrived: SweepCells): void {
    for (const measure of MEASURES) {
      const [values, into] = [arrived[measure]?.data, this.cells?.[measure]];
      if (!values || !into) continue;
      let at = 0;
      for (const row of rows)
        for (const column of columns) into[row * this.request.x.count + column] = values[at++] ?? NaN;
    }
    this.done += columns.length * rows.length;
  }
}
