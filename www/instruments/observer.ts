// The page's end of the instruments' Worker. There is one only while an instrument is in use.

import { type Fault, toFault } from "../engine/errors.js";
import type { Scene } from "../engine/types.js";
import type { Connection } from "../state/connection.js";
import type { Context } from "../state/context.js";
import { Pool } from "../state/pool.js";
import type { Session } from "../state/session.js";
import type { InstrumentWants, Observation } from "../worker/instruments.js";

/** How often it looks whether the instruments are still on screen, and how long it keeps their results when not. */
const CHECK_MS = 2000;
const KEPT_MS = 120_000;

/** A problem may hold a large table. An edit that leaves it alone keeps the very same object. */
const problemIds = new WeakMap<object, number>();
let lastId = 0;

/** Each run as a scene of its own, on the device that it really has, and a text that stands for that scene. */
function twinsOf({ shown, frame }: Context): [key: string, scene: Scene][] {
  const { problem, seed, steps, device, runs = [] } = shown;
  if (!problemIds.has(problem)) problemIds.set(problem, ++lastId);
  return runs.map(({ label, color, ghost, ...run }, index) => {
    const placed = { ...run, device: { ...run.device, device: frame.runs[index]?.device } };
    const rest = { version: 1 as const, seed, steps, device, runs: [placed] };
    return [JSON.stringify([problemIds.get(problem), rest]), { ...rest, problem }];
  });
}

export class Observer {
  observation: Observation | undefined;
  fault: Fault | undefined;
  #worker: ReturnType<Pool["keepWorker"]> | undefined;
  #timer: ReturnType<typeof setInterval> | undefined;
  /** The last request that has been answered in full, or has failed. */
  #answered = "";
  #isAsking = false;

  constructor(readonly session: Session) {}

  get isWorking(): boolean {
    return this.#isAsking;
  }

  /** Call at every render. Each reply causes another, so the work goes on only while the instruments are shown. */
  follow(context: Context, wants: Omit<InstrumentWants, "runs">): void {
    if (this.#isAsking) return;
    const twins = twinsOf(context);
    const request = { ...wants, runs: twins.map(([key]) => key) };
    const text = JSON.stringify(request);
    if (text === this.#answered) return;
    this.#worker ??= this.#connect(() => context.view.sizes.has("Instruments"));
    void this.#ask(
      this.#worker.connection,
      request,
      text,
      twins.map(([, scene]) => scene),
    );
  }

  /** Ends the Worker, unless it owes a reply. */
  close(): void {
    if (this.#isAsking) return;
    clearInterval(this.#timer);
    this.#worker?.end();
    this.#worker = this.observation = this.fault = undefined;
    this.#answered = "";
  }

  #connect(isShown: () => boolean): ReturnType<Pool["keepWorker"]> {
    let unseenMs = 0;
    this.#timer = setInterval(() => {
      unseenMs = isShown() ? 0 : unseenMs + CHECK_MS;
      if (unseenMs > KEPT_MS || !this.session.active) this.close();
    }, CHECK_MS);
    return Pool.of(this.session.connection).keepWorker();
  }

  async #ask(connection: Connection, request: InstrumentWants, text: string, scenes: Scene[]): Promise<void> {
    this.#isAsking = true;
    try {
      const observation = await connection.call("observe", request).catch((error: unknown) => {
        if (toFault(error).code !== "scene_needed") throw error;
        return connection.call("observe", request, scenes);
      });
      if (observation.plane) observation.plane.field ??= this.observation?.plane?.field;
      [this.observation, this.fault, this.#answered] = [observation, undefined, observation.isFinished ? text : ""];
    } catch (error) {
      [this.observation, this.fault, this.#answered] = [undefined, toFault(error), text];
    }
    this.#isAsking = false;
    this.session.listener.changed();
  }
}
