// What every template is given: the state to show, and the ways to change it.

import { html, nothing, type TemplateResult } from "lit-html";
import { type Fault, describe as wordingOf } from "../engine/errors.js";
import { keepLanguage } from "../engine/language.js";
import { type Path, pathText } from "../engine/paths.js";
import type { Catalog, Scene } from "../engine/types.js";
import type { Frame } from "../worker/protocol.js";
import { currentCatalog, wholeCatalog } from "./catalog.js";
import type { Lazy } from "./lazy.js";
import type { Pacer } from "./pacer.js";
import type { Player } from "./player.js";
import type { Session } from "./session.js";
import type { ViewState } from "./view-state.js";

export type Markup = TemplateResult | typeof nothing;

/** The engine's catalog, with the rules that the scene on screen brings. */
export type SceneCatalog = Catalog & Partial<Pick<Frame, "ownRules">>;

export function complaintAbout(fault: Fault, lead = ""): TemplateResult {
  return html`<p class="complaint" role="alert"><b>${fault.kind}</b> ${lead}${wordingOf(fault)}</p>`;
}

/** Lives for one render. */
export class Context {
  /** Whether some control has shown the session's fault beside itself. */
  faultShown = false;
  /** Words something later, in this render's language. */
  readonly worded = keepLanguage();
  readonly #scenesLoaded: number;

  constructor(
    readonly session: Session,
    readonly player: Player,
    readonly pacer: Pacer,
    readonly view: ViewState,
    readonly draft: Scene,
    readonly shown: Scene,
    readonly frame: Frame,
  ) {
    this.#scenesLoaded = view.scenesLoaded;
  }

  get catalog(): SceneCatalog {
    return { ...currentCatalog(), ownRules: this.frame.ownRules };
  }

  /** The run that the pictures have opened up. */
  get inspected(): number | undefined {
    const { landscape, training, runs } = this.frame;
    return runs.length ? (landscape?.inspection ?? training)?.run : undefined;
  }

  /** The step that the inspected run is at. After an edit, it may be waiting for another to catch up. */
  get inspectedStep(): number {
    const { training, step } = this.frame;
    return training?.positions[training.run]?.step ?? step;
  }

  /** The same, but short of any step at which that run diverged. */
  get lastGoodStep(): number {
    const { runs } = this.frame;
    return Math.min(this.inspectedStep, (runs[this.inspected ?? 0]?.diverged_at ?? Infinity) - 1);
  }

  /** A control outlives its scene until the next render, and must not edit the scene that has replaced it. */
  edit(path: Path, value: unknown): void {
    if (this.#scenesLoaded === this.view.scenesLoaded) this.session.edit(path, value);
  }

  /** Whether the author lets the reader edit `path`. */
  offers(path: Path): boolean {
    return this.view.offered?.some((offered) => `${pathText(path)}.`.startsWith(`${offered}.`)) ?? true;
  }

  /** Whether the scene is of this kind, and all its controls are the reader's. In a lesson they are not. */
  editable(kind: Scene["problem"]["kind"]): boolean {
    return this.session.draft?.problem.kind === kind && !this.view.offered;
  }

  /** Changes the view in a way that needs new pictures from the Worker. */
  look(change: Partial<ViewState> = {}): void {
    Object.assign(this.view, change);
    this.session.refresh();
  }

  /** Changes the view in a way that the current frame is enough for. */
  glance(change: Partial<ViewState> = {}): void {
    Object.assign(this.view, change);
    this.session.listener.changed();
  }

  /** For what moves with every frame of playback. `draw` is given the newest frame, which may lack details. */
  smooth(draw: (newest: Context) => unknown): unknown {
    return this.pacer.smooth(draw);
  }

  /** During playback, `draw` is called only about twice a second, and only while what it drew is in view. */
  paced(draw: () => unknown): unknown {
    return this.session.fault ? draw() : this.pacer.paced(draw);
  }

  /** A part of the page, or nothing until it and the whole catalog have arrived. */
  part<Module>(lazy: Lazy<Module>): Module | undefined {
    const [part, catalog] = [this.plainPart(lazy), this.plainPart(wholeCatalog)];
    return catalog && part;
  }

  /** The same, for a part that needs no more of the catalog than a plain figure has. */
  plainPart<Module>(lazy: Lazy<Module>): Module | undefined {
    if (!lazy.loaded) this.session.loadPart(lazy);
    return lazy.loaded;
  }

  /** Whether the fault lies at or under `path`. */
  isFaulty(path: Path): boolean {
    const [at, text] = [this.session.fault?.path ?? "", pathText(path)];
    return at.startsWith(text) && /^($|[.[])/.test(at.slice(text.length));
  }

  /** The fault's message, if it lies at or under `path` and no control has shown it yet. */
  complaint(path: Path, lead = ""): Markup {
    const { fault } = this.session;
    if (!fault || this.faultShown || !this.isFaulty(path)) return nothing;
    this.faultShown = true;
    return complaintAbout(fault, lead);
  }
}
