// A pool Worker's help with another Worker's runs. It holds twins of one scene's runs at a time.

import { failure } from "../engine/errors.js";
import { Owned } from "../engine/owned.js";
import type { Scene } from "../engine/types.js";
import type { EngineHandle, TwinsHandle } from "../generated/optiscope.js";

/** One turn at the test split. Training may have to wait this long. */
const SCORING_MS = 150;

/** A run to train. Its twin is where the run is already, unless there is a `handover`. */
export interface Loan {
  run: number;
  gap: number;
  handover?: Uint8Array;
}

export type Task =
  | { kind: "start" | "end" }
  | { kind: "read"; scene: Scene }
  | { kind: "train"; stop: number; loans: Loan[] }
  | { kind: "test"; run: number };

/** For each run of the task, what the run's own experiment takes in, if anything. */
export type Answer = (Uint8Array<ArrayBuffer> | undefined)[];

export interface TwinServices {
  help(task: Task): Promise<Answer>;
}

export function twinServices(engine: Owned<EngineHandle>): TwinServices {
  const { runtime } = engine;
  let twins: Owned<TwinsHandle> | undefined;
  const answer = (task: Task): (Uint8Array | undefined)[] => {
    if (task.kind !== "train" && task.kind !== "test") {
      twins?.free();
      twins = undefined;
      if (task.kind === "read")
        twins = engine.use((it) => new Owned(runtime, new runtime.wasm.TwinsHandle(it.scene(task.scene)), "twins"));
      return [];
    }
    if (!twins) throw failure("scene_needed");
    return twins.use((handle) => {
      if (task.kind === "test") return [handle.test(task.run, SCORING_MS)];
      handle.keepOnly(Uint32Array.from(task.loans, ({ run }) => run));
      return task.loans.map(({ run, gap, handover }) => {
        if (handover) handle.receive(run, handover);
        return handle.train(run, task.stop, gap);
      });
    });
  };
  return { help: async (task) => answer(task) as Answer };
}
