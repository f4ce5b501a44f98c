// The scene of some recordings. It holds only their names, so that an edit or an address costs nothing.

import { failure, overLimit } from "../errors.js";
import type { Run, Scene } from "../types.js";

const MOST_RECORDINGS = 8;
/** The package's own, in `data/`. */
export const EXAMPLE = "example.optiscope";

export interface RecordedRun extends Run {
  label: string;
  /** `EXAMPLE`, or a hash of the file's bytes. */
  file: string;
}

/** No experiment runs it, so the engine's `Scene` does not list it. */
export interface RecordingScene extends Omit<Scene, "problem" | "runs"> {
  problem: { kind: "recording"; capacity_factor?: number };
  runs: RecordedRun[];
}

export const sceneOf = (runs: RecordedRun[], steps: number): Scene =>
  ({
    version: 1,
    steps,
    problem: { kind: "recording", capacity_factor: 1.25 },
    runs,
  }) satisfies RecordingScene as unknown as Scene;

export const isRecorded = (scene: Scene | undefined): boolean => String(scene?.problem?.kind) === "recording";

export const recorded = (scene: Scene): RecordingScene => scene as unknown as RecordingScene;

export const EXAMPLE_SCENE = sceneOf([{ label: "example", file: EXAMPLE }], 240);

/** One from a link may be anything. */
export function checked(scene: Scene): RecordingScene {
  const { version, runs, steps } = recorded(scene);
  const isRun = (run: RecordedRun | undefined) =>
    typeof run?.label === "string" &&
    (run.file === EXAMPLE || /^[\da-f]{16}$/.test(run.file)) &&
    Number.isInteger(run.color ?? 0) &&
    Object.keys(run).every((key) => ["label", "file", "color"].includes(key));
  if (version !== 1 || !Array.isArray(runs) || !runs.length || !runs.every(isRun))
    throw failure("recording_scene", "runs");
  if (runs.length > MOST_RECORDINGS) throw overLimit("runs", runs.length, MOST_RECORDINGS, "runs");
  if (!Number.isInteger(steps) || Number(steps) < 0 || Number(steps) >= 2 ** 32)
    throw failure("recording_steps", "steps");
  return recorded(scene);
}
