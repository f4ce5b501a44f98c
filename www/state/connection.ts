// The page's end of the shared Worker. The Worker is disposable: when it fails, another starts
// and the calls under way are made again.

import { failure, fileWanted, fromFault } from "../engine/errors.js";
import { phrase } from "../engine/language.js";
import { memoryBudget } from "../engine/memory.js";
import type { Call, Frame, MemoryShares, Position, Reply, Request, Services } from "../worker/protocol.js";
import type { Thread } from "./thread.js";
import { Watchdog } from "./watchdog.js";

/** Where this build keeps its parts. `light` asks for the smaller ones, which only race on surfaces. */
export interface Parts {
  compileWasm(light: boolean): Promise<WebAssembly.Module>;
  startWorker(light: boolean): Thread;
  /** By its name in `dist/`. */
  loadFile(name: string): Promise<Uint8Array>;
}

interface Pending {
  call: Call;
  resolve(result: never): void;
  reject(error: unknown): void;
}

/** What the light Worker can do, for the scenes that it can run. */
const LIGHT_SERVICES: readonly (keyof Services)[] = ["frame", "report", "release", "takeReadings"];

/** A Worker may ask for a file and for the timings. One that is replaced forgets them, and so may ask twice. */
const MOST_FILES = 4;

/** What `auto` goes by in all the page's Workers: the first timings that any of them took. */
let timings: Float64Array | undefined;

const PING: Call = { id: -1, method: "ping", args: [] };

/** Seconds of silence. A surface always works in short slices, but one step of a network, or a download, may take minutes. */
const PATIENCE = { surfaces: 10, otherwise: 300 };

/** A long job takes many calls, each of which gets part of the way. This names the job that a call belongs to. */
function jobOf({ id, method, args }: Call): string {
  if (method === "frame") return `figure ${(args[0] as Position).figure}`;
  return method === "sweepTile" ? "sweep" : `call ${id}`;
}

function endsJob({ method, args }: Call, result: unknown): boolean {
  if (method === "frame") return (result as Frame).step === (args[0] as Position).step;
  return method !== "sweepTile" || typeof result !== "number";
}

export class Connection {
  /** The last failure of any of the page's Workers. */
  static lastFailure: { reason: string } | undefined;

  /** The share of the page's memory budget that the Worker held at its last reply. */
  reserved = 0;
  /** Set once the page has a pool, which shares out the budget. */
  budget: { shares(): MemoryShares; changed(): void } | undefined;
  module: Promise<WebAssembly.Module> | undefined;

  readonly #watchdog = new Watchdog(
    () => this.#worker?.postMessage(PING),
    () => this.#replace(phrase("no answer")),
  );
  readonly #pending = new Map<number, Pending>();
  #worker: Thread | undefined;
  /** Whether the Worker has been heard from, and so has loaded. */
  #heard = false;
  /** The jobs that are on their second and last try. */
  readonly #retried = new Set<string>();
  #nextId = 0;
  #light = true;

  constructor(readonly parts: Parts) {}

  async call<Method extends keyof Services>(
    method: Method,
    ...args: Parameters<Services[Method]>
  ): Promise<Awaited<ReturnType<Services[Method]>>> {
    if (!LIGHT_SERVICES.includes(method)) this.requireFull();
    for (let files = 0; ; files++) {
      try {
        return await new Promise<never>((resolve, reject) => {
          this.#send({ call: { id: this.#nextId++, method, args }, resolve, reject });
        });
      } catch (error) {
        const file = fileWanted(error);
        if (!file || files === MOST_FILES) throw error;
        if (file === "timings") {
          const taken = timings ?? (await this.call("timeDevices"));
          timings ??= taken;
          await this.call("adoptTimings", timings);
        } else await this.call("provideFile", file, await this.parts.loadFile(`data/${file}`));
      }
    }
  }

  get isLight(): boolean {
    return this.#light;
  }

  /** Moves every figure to a Worker that has everything. */
  requireFull(): void {
    if (!this.#light) return;
    [this.#light, this.module] = [false, undefined];
    this.restart();
  }

  /** Ends the Worker. Another starts for the calls that are under way, or else for the next. */
  restart(): void {
    for (const pending of this.#stop()) this.#send(pending);
  }

  async #send(pending: Pending): Promise<void> {
    try {
      const light = this.#light;
      this.module ??= this.parts.compileWasm(light);
      const module = await this.module;
      if (light !== this.#light) return this.#send(pending);
      this.#worker ??= this.#start(module);
      this.#worker.postMessage({ ...pending.call, memory: this.budget?.shares() } satisfies Call);
      this.#pending.set(pending.call.id, pending);
      this.#watch();
    } catch (error) {
      this.module = undefined;
      pending.reject(error);
    }
  }

  #watch(): void {
    this.#watchdog.start(this.#light && this.#heard ? PATIENCE.surfaces : PATIENCE.otherwise);
  }

  #start(module: WebAssembly.Module): Thread {
    this.#heard = false;
    const worker = this.parts.startWorker(this.#light);
    worker.postMessage(module);
    worker.postMessage({ ...PING, method: "fitMemoryBudget", args: [memoryBudget()] } satisfies Call);
    worker.onerror = ({ message }) => this.#replace(message);
    worker.onunavailable = (error) => {
      for (const pending of this.#stop()) pending.reject(error);
    };
    worker.onmessage = ({ data: reply }: MessageEvent<Reply | Request>) => {
      // The Worker never waits for a helper to start, so it does without if the pool fails to load.
      if ("task" in reply) return import("./pool.js").then(({ Pool }) => Pool.of(this).relay(reply, worker), Boolean);
      if ("fault" in reply && reply.fault.kind === "InternalError")
        return this.#replace(reply.fault.args[0]?.[1] ?? "", reply.id);
      if ("fault" in reply && reply.fault.code === "needs_full_build") return this.requireFull();
      const pending = this.#pending.get(reply.id);
      this.#pending.delete(reply.id);
      if (pending && "result" in reply && endsJob(pending.call, reply.result))
        this.#retried.delete(jobOf(pending.call));
      this.#heard = true;
      this.#watchdog.stop();
      if (this.#pending.size) this.#watch();
      if ("fault" in reply) pending?.reject(fromFault(reply.fault));
      else pending?.resolve(reply.result as never);
      this.reserved = reply.reserved ?? 0;
      this.budget?.changed();
    };
    return worker;
  }

  /** Gives the calls that were under way. */
  #stop(): Pending[] {
    this.#watchdog.stop();
    this.#worker?.terminate();
    [this.#worker, this.reserved] = [undefined, 0];
    const interrupted = [...this.#pending.values()];
    this.#pending.clear();
    return interrupted;
  }

  /** Where the `culprit` is known, other figures' calls do not use up their second try. */
  #replace(reason: string, culprit?: number): void {
    Connection.lastFailure = { reason };
    const known = this.#pending.has(culprit ?? PING.id);
    for (const pending of this.#stop()) {
      if (known && pending.call.id !== culprit) this.#send(pending);
      else if (this.#retried.delete(jobOf(pending.call))) pending.reject(failure("worker_failed", "", { reason }));
      else {
        this.#retried.add(jobOf(pending.call));
        this.#send(pending);
      }
    }
  }
}
