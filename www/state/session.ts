// An element's scene, and the latest frame computed from it.
//
//   edit ──▶ draft ──accepted──▶ shown
//              └───refused───▶ fault: the controls keep the draft, and the pictures take only its later edits
//
// One frame is requested at a time, always for the newest draft, so the latest edit wins.

import { type Fault, fromFault, toFault } from "../engine/errors.js";
import { type Path, withValue } from "../engine/paths.js";
import type { Report, Scene } from "../engine/types.js";
import type { Frame, Position, Wants } from "../worker/protocol.js";
import { wholeCatalog } from "./catalog.js";
import type { Connection } from "./connection.js";
import { isLight, type Panels } from "./kinds.js";
import type { Lazy } from "./lazy.js";
import { withEditsOf } from "./merge.js";

const DEFAULT_STEPS = 500;
/** How many edits back to look for one that a later edit has made valid. Each costs a check of the scene. */
const MOST_REFUSED = 4;

interface Version {
  scene: Scene;
  revision: number;
  /** Set if it comes from outside, and so may be anything. */
  opensAt?: number;
}

export interface Shown {
  scene: Scene;
  frame: Frame;
}

export interface Listener {
  panelsOf(kind: unknown): Lazy<Panels> | undefined;
  wants(scene: Scene): Wants;
  /** Puts a whole scene or a lesson on screen, as if from outside. Fails if it is refused. */
  open(scene: Scene): Promise<void>;
  /** A whole new scene has been accepted. */
  loaded(scene: Scene): void;
  /** An edit has reached the pictures. */
  edited(before: Shown, after: Shown): void;
  /** A scene that was accepted could not be computed further. */
  brokeDown(): void;
  changed(): void;
}

let lastId = 0;

export class Session {
  frame: Frame | undefined;
  /** Why the last scene given from outside was refused. It concerns no control. */
  refusal: Fault | undefined;
  /** The step that the frames are heading for. */
  target = 0;
  /** Whether a replay is to end with the next frame. */
  halting = false;

  readonly figure = ++lastId;
  #shown: Version | undefined;
  #draft: Version | undefined;
  /** The next version to be judged. One from outside may be anything, so no control sees it yet. */
  #proposed: Version | undefined;
  #draftFault: Fault | undefined;
  /** Drafts that were refused, while a mistake stands. The edits since each have yet to be shown. The oldest is first. */
  #refused: Scene[] = [];
  /** Why a frame of the shown scene failed. It stands until another step or scene is on screen. */
  #breakdown: Fault | undefined;
  readonly #parts = new Map<Lazy<unknown>, Promise<void>>();
  #stale = false;
  #active = false;
  #working: Promise<void> | undefined;
  #partWay = Promise.withResolvers<void>();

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

  load(scene: unknown, opensAt: number): void {
    this.#proposed = { scene: scene as Scene, revision: ++lastId, opensAt };
    this.refresh();
  }

  edit(path: Path, value: unknown): void {
    if (!this.#draft || this.#proposed?.opensAt !== undefined) return;
    this.#draft = this.#proposed = { scene: withValue(this.#draft.scene, path, value), revision: ++lastId };
    this.refresh();
  }

  /** Tried once, since a failure is shown by a render, which would ask again. */
  loadPart(part: Lazy<unknown>): void {
    if (this.#parts.has(part)) return;
    const refuse = (error: unknown) => this.refuse(toFault(error));
    this.#parts.set(part, part.load().then(this.listener.changed, refuse));
  }

  /** Without a fault, the last refusal is forgotten. */
  refuse(fault: Fault | undefined): void {
    this.refusal = fault;
    this.listener.changed();
  }

  /** Whether a network is still working its way to the target. */
  get replaying(): boolean {
    return this.frame?.training !== undefined && this.frame.step !== this.target;
  }

  get #scoring(): boolean {
    return this.frame?.training?.tested !== undefined;
  }

  /** Ends a replay wherever the next frame finds it. Going back to the last frame would be a replay itself. */
  halt(): void {
    this.halting = this.replaying;
  }

  goTo(step: number): void {
    this.halting = false;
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

  /** The same, except that a network need only be on its way. Its training may take minutes. */
  async drawn(): Promise<void> {
    await Promise.all(this.#parts.values());
    await Promise.race([this.settled(), this.#partWay.promise]);
  }

  /** The scene and the step that are on screen, once the frame has caught up. */
  async position(): Promise<Position & Version> {
    return { ...(await this.settled()), figure: this.figure, step: this.target };
  }

  async report(): Promise<Report<object>> {
    return this.connection.call("report", await this.position());
  }

  /** This step as other pictures would show it, for saving one. */
  async frameWith(change: (wants: Wants) => Wants): Promise<Frame> {
    const position = await this.position();
    const wants = change({ ...this.listener.wants(position.scene), brief: false });
    return (
      this.#panelsOf(position.scene)?.frame?.(this, position.scene, position.step, wants) ??
      this.connection.call("frame", position, wants)
    );
  }

  start(): void {
    this.#active = true;
    this.refresh();
  }

  /** Frees the experiment. Starting again recomputes it. */
  async stop(): Promise<void> {
    this.#active = false;
    await this.#working;
    if (!this.#active) await this.connection.call("release", this.figure).catch(() => {});
  }

  #panelsOf(scene: Scene | undefined): Panels | undefined {
    return this.listener.panelsOf(scene?.problem?.kind)?.loaded;
  }

  async #work(): Promise<void> {
    while (this.#stale && this.#active) {
      this.#stale = false;
      const proposed = this.#proposed;
      const version = proposed ?? this.#shown;
      try {
        if (version && !isLight(version.scene)) this.connection.requireFull();
        const panels = version && this.listener.panelsOf(version.scene?.problem?.kind)?.load();
        await Promise.all([panels, panels && version?.scene.problem.kind !== "surface" && wholeCatalog.load()]);
        const step = this.frame?.step;
        if (version) await this.#show(version);
        if (proposed || this.frame?.step !== step) this.#breakdown = undefined;
        if (proposed) [this.#draftFault, this.refusal, this.#refused] = [undefined, undefined, []];
      } catch (error) {
        if (toFault(error).code === "aborted") {
          this.#stale = true;
          continue;
        }
        if (proposed && proposed.opensAt === undefined) await this.#showValidEdits(proposed.scene);
        this.#failed(proposed, toFault(error));
      }
      if (this.#proposed === proposed) this.#proposed = undefined;
      if ((this.replaying || this.#scoring) && !this.changing) {
        this.#partWay.resolve();
        this.#partWay = Promise.withResolvers();
      }
      this.listener.changed();
    }
    this.#working = undefined;
  }

  /** A mistake in one box must not hold back what the reader does in the others. */
  async #showValidEdits(draft: Scene): Promise<void> {
    const earlier = this.#refused;
    this.#refused = [...earlier, draft].slice(-MOST_REFUSED);
    for (const [index, refused] of earlier.entries()) {
      try {
        await this.#show({ scene: withEditsOf(this.shown, refused, draft) as Scene, revision: ++lastId });
        this.#refused = [...earlier.slice(0, index), draft];
        return;
      } catch {
        // One of the edits since that draft is a mistake too.
      }
    }
  }

  #failed(proposed: Version | undefined, fault: Fault): void {
    this.#stale ||= proposed !== undefined;
    // The complaint about a version that has since been replaced is of no use.
    if (this.#proposed !== proposed) return;
    if (proposed?.opensAt !== undefined) this.refusal = fault;
    else if (proposed) this.#draftFault = fault;
    else {
      [this.#breakdown, this.target] = [fault, this.frame?.step ?? 0];
      this.listener.brokeDown();
    }
  }

  async #show({ scene, revision, opensAt }: Version): Promise<void> {
    const [{ target }, whole] = [this, opensAt !== undefined];
    const position = { figure: this.figure, revision, step: opensAt ?? target };
    const wants: Wants = whole
      ? { lastStep: 1, run: 0, weight: 0, tensor: 0, cell: 0, logLoss: true }
      : this.listener.wants(scene);
    const panels = this.#panelsOf(scene);
    const short = !whole && this.shown && this.frame && panels?.shortcut?.(scene, this.shown, this.frame);
    // Under a revision of its own, so that no report is ever taken from it.
    const withScene = () =>
      short
        ? this.connection
            .call("frame", { ...position, revision: ++lastId, scene: short.scene }, wants)
            .then(short.complete)
        : this.connection.call("frame", { ...position, scene }, wants);
    const proposed = this.#proposed;
    const ask = (asked: Promise<Frame> = this.connection.call("frame", position, wants)): Promise<Frame> =>
      asked.catch((error: unknown) => {
        const { code } = toFault(error);
        if (code === "scene_needed") return ask(withScene());
        // A slow step is waited for only while nothing else is wanted.
        if (code === "aborted" && this.#active && proposed === this.#proposed) return ask();
        throw error;
      });
    const frame = await (panels?.frame?.(this, scene, position.step, wants, whole) ??
      ask(revision === this.#shown?.revision ? undefined : withScene()));
    const [before, earlier] = [this.frame, this.#shown];
    if (frame.landscape && wants.field) frame.landscape.field ??= before?.landscape?.field;
    if (frame.training) frame.training.summary ??= before?.training?.summary;
    [this.frame, this.#shown] = [frame, { scene, revision }];
    // A checkpoint has no update to show, so a replay does not end at its picture.
    if (this.halting && frame.training?.checkpoint !== frame.step) [this.target, this.halting] = [frame.step, false];
    if (whole) {
      [this.#draft, this.target] = [this.#shown, frame.cursor ?? position.step];
      this.listener.loaded(scene);
    } else if (before && earlier && earlier.revision !== revision) {
      this.listener.edited({ scene: earlier.scene, frame: before }, { scene, frame });
    }
    this.target = Math.min(this.target, scene.steps ?? Infinity);
    // The charts' axes were made to reach the old target.
    this.#stale ||= whole || this.#scoring || frame.step !== this.target || target !== this.target;
    this.#stale ||= Boolean(frame.training?.writing?.isUnfinished);
  }
}
