// An element's scene, and the latest frame computed from it.
//
//   edit ──▶ draft ──accepted──▶ shown
//              └───refused───▶ fault: the controls keep the draft, and the pictures keep `shown`
//
// One frame is requested at a time, always for the newest draft, so the latest edit wins.

import { type Fault, fromFault, toFault } from "../engine/errors.js";
import { type Path, valueAt, withValue } from "../engine/paths.js";
import type { Catalog, Report, Scene } from "../engine/types.js";
import type { Frame, Wants } from "../worker/protocol.js";
import type { Connection } from "./connection.js";
import { isLight, type Panels } from "./kinds.js";
import type { Lazy } from "./lazy.js";

const DEFAULT_STEPS = 500;
const DATA = ["problem", "data"];

interface Version {
  scene: Scene;
  revision: number;
  /** It comes from outside, so it may be anything. */
  whole?: boolean;
  /** Replaying it to the current step would take too long, so it starts again. */
  restarts?: boolean;
}

/** Whether an edit leaves alone the steps that a network has already taken. */
const keepsThePast = (path: Path) =>
  path[0] === "steps" || path[0] === "sweep" || path[2] === "label" || path[2] === "changes";

export interface Listener {
  panelsOf(kind: unknown): Lazy<Panels> | undefined;
  wants(scene: Scene): Wants;
  /** A whole new scene has been accepted. */
  loaded(scene: Scene): void;
  /** An edit has sent a network back to step 0. */
  restarted(before: Frame, sameData: boolean): void;
  /** A scene that was accepted could not be computed further. */
  brokeDown(): void;
  changed(): void;
}

let lastId = 0;

export class Session {
  catalog: Catalog | undefined;
  frame: Frame | undefined;
  /** Why the last scene given from outside was refused. It concerns no control. */
  refusal: Fault | undefined;
  /** The step that the frames are heading for. */
  target = 0;

  readonly #figure = ++lastId;
  #shown: Version | undefined;
  #draft: Version | undefined;
  /** The next version to be judged. One from outside may be anything, so no control sees it yet. */
  #proposed: Version | undefined;
  #draftFault: Fault | undefined;
  /** Why a frame of the shown scene failed. It stands until another step or scene is on screen. */
  #breakdown: Fault | undefined;
  readonly #parts = new Map<Lazy<unknown>, Promise<void>>();
  #stale = false;
  #active = false;
  #halting = false;
  #working: Promise<void> | undefined;

  constructor(
    readonly connection: Connection,
    readonly listener: Listener,
  ) {}

  /** What the controls show. */
  get draft(): Scene | undefined {
    return this.#draft?.scene;
  }

  /** What the pictures show. */
  get shown(): Scene | undefined {
    return this.#shown?.scene;
  }

  /** Why the pictures do not follow the controls. */
  get fault(): Fault | undefined {
    return this.#breakdown ?? this.#draftFault;
  }

  /** Whether the element is in a document. */
  get active(): boolean {
    return this.#active;
  }

  get lastStep(): number {
    return this.shown?.steps ?? Math.max(DEFAULT_STEPS, this.target);
  }

  /** Whether an edit or a new scene has yet to reach the frame. */
  get changing(): boolean {
    return this.#proposed !== undefined;
  }

  /** Whether the frame is behind the controls. */
  get busy(): boolean {
    return this.changing || this.frame?.step !== this.target;
  }

  load(scene: unknown): void {
    this.#proposed = { scene: scene as Scene, revision: ++lastId, whole: true };
    this.refresh();
  }

  edit(path: Path, value: unknown): void {
    if (!this.#draft || this.#proposed?.whole) return;
    const scene = withValue(this.#draft.scene, path, value);
    const unshown = this.#draft.revision !== this.#shown?.revision && this.#draft.restarts;
    const restarts = unshown || (scene.problem.kind === "network" && !keepsThePast(path));
    this.#draft = this.#proposed = { scene, revision: ++lastId, restarts };
    this.refresh();
  }

  /** Tried once, since a failure is shown by a render, which would ask again. */
  loadPart(part: Lazy<unknown>): void {
    if (this.#parts.has(part)) return;
    const refuse = (error: unknown) => this.refuse(toFault(error));
    this.#parts.set(part, part.load().then(this.listener.changed, refuse));
  }

  refuse(fault: Fault): void {
    this.refusal = fault;
    this.listener.changed();
  }

  /** Whether a network is still working its way to the target. */
  get replaying(): boolean {
    return this.frame?.training !== undefined && this.frame.step !== this.target;
  }

  /** Ends a replay wherever the next frame finds it. Going back to the last frame would be a replay itself. */
  halt(): void {
    this.#halting = this.replaying;
  }

  goTo(step: number): void {
    this.#halting = false;
    this.target = Math.max(0, Math.min(step, this.shown?.steps ?? Infinity));
    this.refresh();
  }

  /** Asks for a new frame. */
  refresh(): void {
    this.#stale = true;
    this.listener.changed();
    if (this.#active) this.#working ??= Promise.resolve().then(() => this.#work());
  }

  /** Waits for the frame to catch up. Fails if there is no scene to show. */
  async settled(): Promise<Version> {
    await Promise.all(this.#parts.values());
    await this.#working;
    if (!this.#shown) throw fromFault(this.refusal ?? this.fault ?? toFault("the element is not in a document"));
    return this.#shown;
  }

  async report(): Promise<Report<object>> {
    const shown = await this.settled();
    return this.connection.call("report", { ...shown, figure: this.#figure, step: this.target });
  }

  /** This step as other pictures would show it, for saving one. */
  async frameWith(change: (wants: Wants) => Wants): Promise<Frame> {
    const shown = await this.settled();
    const position = { ...shown, figure: this.#figure, step: this.target };
    return this.connection.call("frame", position, change(this.listener.wants(shown.scene)));
  }

  start(): void {
    this.#active = true;
    this.refresh();
  }

  /** Frees the experiment. Starting again recomputes it. */
  async stop(): Promise<void> {
    this.#active = false;
    await this.#working;
    if (!this.#active) await this.connection.call("release", this.#figure).catch(() => {});
  }

  async #work(): Promise<void> {
    while (this.#stale && this.#active) {
      this.#stale = false;
      const proposed = this.#proposed;
      const version = proposed ?? this.#shown;
      try {
        const full = version !== undefined && !isLight(version.scene);
        if (full) this.connection.requireFull();
        const panels = version && this.listener.panelsOf(version.scene?.problem?.kind)?.load();
        const known = full && !this.catalog?.datasets.length ? undefined : this.catalog;
        [this.catalog] = await Promise.all([known ?? this.connection.call("catalog"), panels]);
        const step = this.frame?.step;
        if (version) await this.#show(version);
        if (proposed || this.frame?.step !== step) this.#breakdown = undefined;
        if (proposed) this.#draftFault = this.refusal = undefined;
      } catch (error) {
        this.#failed(proposed, toFault(error));
      }
      if (this.#proposed === proposed) this.#proposed = undefined;
      this.listener.changed();
    }
    this.#working = undefined;
  }

  #failed(proposed: Version | undefined, fault: Fault): void {
    this.#stale ||= proposed !== undefined;
    // The complaint about a version that has since been replaced is of no use.
    if (this.#proposed !== proposed) return;
    if (proposed?.whole) this.refusal = fault;
    else if (proposed) this.#draftFault = fault;
    else {
      [this.#breakdown, this.target] = [fault, this.frame?.step ?? 0];
      this.listener.brokeDown();
    }
  }

  async #show({ scene, revision, whole = false, restarts }: Version): Promise<void> {
    const { target } = this;
    const position = { figure: this.#figure, revision, step: whole || restarts ? 0 : target };
    const wants: Wants = whole
      ? { lastStep: 1, run: 0, weight: 0, tensor: 0, cell: 0, logLoss: true }
      : this.listener.wants(scene);
    const short =
      !whole &&
      this.shown &&
      this.frame &&
      this.listener.panelsOf(scene.problem.kind)?.loaded?.shortcut?.(scene, this.shown, this.frame);
    // Under a revision of its own, so that no report is ever taken from it.
    const withScene = () =>
      short
        ? this.connection
            .call("frame", { ...position, revision: ++lastId, scene: short.scene }, wants)
            .then(short.complete)
        : this.connection.call("frame", { ...position, scene }, wants);
    const frame = await (revision !== this.#shown?.revision
      ? withScene()
      : this.connection.call("frame", position, wants).catch((error: unknown) => {
          if (toFault(error).code !== "scene_needed") throw error;
          return withScene();
        }));
    const [before, earlier] = [this.frame, this.shown];
    if (frame.landscape && wants.field) frame.landscape.field ??= before?.landscape?.field;
    if (frame.training) frame.training.summary ??= before?.training?.summary;
    [this.frame, this.#shown] = [frame, { scene, revision }];
    if (this.#halting) [this.target, this.#halting] = [frame.step, false];
    if (restarts && before) {
      this.target = 0;
      this.listener.restarted(before, valueAt(earlier, DATA) === valueAt(scene, DATA));
    }
    if (whole) {
      [this.#draft, this.target] = [this.#shown, 0];
      this.listener.loaded(scene);
    }
    this.target = Math.min(this.target, scene.steps ?? Infinity);
    // The charts' axes were made to reach the old target.
    this.#stale ||= whole || frame.step !== this.target || target !== this.target;
  }
}
