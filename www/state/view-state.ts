// How the scene is being looked at. None of this changes a number.

import { roundUp } from "../display/format.js";
import type { Fault } from "../engine/errors.js";
import { valueAt } from "../engine/paths.js";
import type { Catalog, Data, Scene } from "../engine/types.js";
import type { Series } from "../generated/optiscope.js";
import type { Pointed } from "../routing/batch.js";
import type { Pasted } from "../routing/intake.js";
import type { Landscape, Pair, Wants } from "../worker/protocol.js";
import type { WritingWants } from "../worker/writer.js";
import { Camera } from "./camera.js";
import { Connection } from "./connection.js";
import type { Context, Markup } from "./context.js";
import type { Shown } from "./session.js";

/** CSS pixels between samples of the surface. */
const SAMPLE_GAP = 3;

/** In the middle of a digit, in a unit that stays alive. The first weight sees only a blank corner. */
const FIRST_CELL = 11 * 64 + 27;

const DATA = ["problem", "data"];
const FEWEST_STEPS_KEPT = 20;
/** Restarts nearer together than this come from one drag, or from typing one number. */
const ONE_DRAG_MS = 1000;

/** What a network's charts have along their horizontal axis. */
export interface Across {
  key: Wants["against"] & string;
  name: string;
  /** Words a place along it. */
  moment(at: number): string;
}

export class ViewState {
  /** Controls are made afresh for each, so that nothing half typed carries over. */
  scenesLoaded = 0;
  /** The paths that the reader may edit, if the author has limited them. */
  offered: string[] | undefined;
  /** The ends that a lesson gives their sliders, by path. */
  ranges: Readonly<Record<string, readonly [number, number]>> | undefined;
  selected = 0;
  /** Whether the selected run's options are unfolded. */
  editing = false;
  /** Gives the rule editor, while that is open. */
  inPlaceOfControls: ((context: Context) => unknown) | undefined;
  /** Gives the graph along x that a lesson shows in place of the contours. */
  inPlaceOfSurface: ((context: Context, landscape: Landscape, ...rest: unknown[]) => Markup) | undefined;
  /** 0 for x, 1 for y. */
  weight = 0;
  logLoss = true;
  arrows = true;
  relief = false;
  keyOpen = false;
  /** Set once the browser turns out to have no WebGL2. */
  flatOnly = false;
  dark = false;
  /** A tag in lower case, such as `zh-cn`. */
  language = "en";
  readonly camera = new Camera();
  /** The step that the pointer is over in a chart. */
  cursor: number | undefined;
  /** The slot whose term, chart or arrow is pointed at. */
  litSlot: number | undefined;
  probe: Pair | undefined;
  pointed: Pointed | undefined;
  pasted: Pasted | undefined;
  /** The tensor and the cell of it that are opened up, and the cell under the pointer. */
  tensor = 0;
  cell = 0;
  hoveredCell: number | undefined;
  /** The entry that is pointed at, in state that has another shape than the weights. */
  stateCell: { slot: number | undefined; cell: number } | undefined;
  /** What a language model is asked to write. */
  writing: WritingWants | undefined;
  /** Unset for steps. */
  across: Across | undefined;
  /** The test losses of the runs that were last restarted, from before that. */
  earlier: Series[] = [];
  #restartedAt = -Infinity;
  /** A surface's paths and curves from before a device setting last changed. */
  beforeToggle: (Landscape & { problem: Scene["problem"] }) | undefined;
  /** Whether the device panel is open, and the run that it edits, if not the whole scene. */
  deviceOpen = false;
  deviceRun: number | undefined;
  /** Whether the user has asked for a table of their own, and not yet given one. */
  importing = false;
  ownData: Data | undefined;
  tableFault: Fault | undefined;
  /** The optimizer that "Add run" adds. */
  toAdd = "RMSprop";
  /** A failure that the reader has dismissed, or that came before this figure. */
  pastFailure = Connection.lastFailure;
  /** Of the elements marked `data-measure`, by that name. */
  readonly sizes = new Map<string, Pair>();

  reset(scene: Scene, catalog: Catalog): void {
    this.scenesLoaded++;
    this.selected = 0;
    // A transformer's first matrix that Muon trains itself comes after its embeddings and a norm.
    this.tensor = "model" in scene.problem && scene.problem.model?.kind === "transformer" ? 2 : 0;
    this.importing = false;
    [this.earlier, this.#restartedAt] = [[], -Infinity];
    this.inPlaceOfSurface = this.pasted = this.pointed = this.probe = this.cursor = undefined;
    if (scene.problem.kind === "surface") this.camera.frame(scene.problem, catalog);
    this.cell = FIRST_CELL;
  }

  /** Of no use once the problem has changed. */
  ghostOn({ problem }: Scene): Landscape | undefined {
    return this.beforeToggle?.problem === problem ? this.beforeToggle : undefined;
  }

  /** Keeps the old curve of each run that an edit has restarted. A slider's drag keeps the one from before it. */
  remember(before: Shown, after: Shown): void {
    const [old, now] = [before.frame.training, after.frame.training?.positions];
    if (!old || !now) return;
    const time = performance.now();
    // Where a run has been added or removed, no other has been edited.
    const restarted = (run: number) => old.positions.length === now.length && old.positions[run]?.id !== now[run]?.id;
    const curves = old.loss?.series.filter(({ part, run }) => part === "main" && restarted(run)) ?? [];
    const worthKeeping =
      !this.across && before.frame.step >= FEWEST_STEPS_KEPT && time - this.#restartedAt > ONE_DRAG_MS;
    if (curves.length && worthKeeping) this.earlier = curves;
    if (curves.length) [this.#restartedAt, this.hoveredCell] = [time, undefined];
    if (valueAt(before.scene, DATA) !== valueAt(after.scene, DATA)) this.earlier = [];
  }

  wants(step: number, lastStep: number): Wants {
    const size = this.sizes.get("surface");
    const grid = size?.map((side) => Math.min(400, Math.ceil(side / SAMPLE_GAP) + 1)) as Pair;
    return {
      // The charts widen in jumps as the runs go on, so that the first steps can be read.
      lastStep: Math.min(lastStep, roundUp(Math.max(step, 20))),
      run: this.selected,
      weight: this.weight,
      logLoss: this.logLoss,
      tensor: this.tensor,
      cell: this.cell,
      against: this.across?.key,
      specialties: this.sizes.has("Experts"),
      outputs: this.sizes.has("Outputs"),
      writing: this.writing,
      spectraSize: this.sizes.get("spectra"),
      logitSize: this.sizes.get("logit"),
      lines: this.sizes.has("rule"),
      accuracySize: this.sizes.get("accuracy"),
      field: size && { window: this.camera.window(size), grid },
      probe: this.probe,
      profile: this.inPlaceOfSurface && this.camera.home[0],
      lossSize: this.sizes.get("loss"),
      lrSize: this.sizes.get("lr"),
      bufferSize: this.sizes.get("buffer"),
    };
  }
}
