// Putting a scene or a lesson from outside on screen. The one given last wins, and none is read
// until the element is in a document and wanted.

import { failure, fromFault, toFault } from "../engine/errors.js";
import { sceneFromText } from "../engine/link.js";
import type { Scene } from "../engine/types.js";
import type { Guide, Host } from "../lessons/guide.js";
import { Lazy } from "../state/lazy.js";
import { OPENING_SCENE } from "../state/opening-scene.js";
import type { Player } from "../state/player.js";
import type { Session } from "../state/session.js";
import { framingOf } from "../views/figure.js";
import { guideAt, guideFor } from "./lesson-entry.js";

/** A render may ask for parts, whose pictures then have to be measured and drawn. */
const RENDERS_TO_SETTLE = 3;

const recordings = new Lazy(() => import("../recording/open.js"));

/** A playground keeps a recording, as its address must outlast a reload. */
async function fetchScene(address: string, { connection, framing }: Host): Promise<unknown> {
  const response = await fetch(address).catch(() => undefined);
  if (!response?.ok) throw failure("not_loaded", "src", { value: address, status: String(response?.status ?? "") });
  const file = await response.blob();
  if ((await file.slice(1, 10).text()) !== "OPTISCOPE") return sceneFromText(await file.text());
  return (await recordings.load()).sceneOfFile(connection, file, address, framing().share);
}

/** What a loader asks of its element. */
export interface Screen {
  render(): void;
  requestRender(): void;
  /** The scene given last is on it. */
  ready(): void;
}

export class Loader {
  /** Whether the element has come near the viewport, or a script has asked it for something. */
  wanted = false;
  /** The lesson whose scene is on its way. */
  nextGuide: Guide | undefined;
  /** Resolved while the element is in a document and at work. */
  #running = Promise.withResolvers<void>();
  #ready: Promise<void> | undefined;
  #loads = 0;
  readonly #host: Host;

  constructor(
    readonly element: HTMLElement,
    readonly session: Session,
    readonly player: Player,
    readonly screen: Screen,
  ) {
    this.#host = {
      connection: session.connection,
      open: (obtain) => this.#load(obtain),
      changed: screen.requestRender,
      framing: () => framingOf(element),
    };
  }

  openScene(scene: Scene | string | Promise<Scene> | undefined): void {
    // Copied at once, though it may not be read until much later.
    const copy = (async () => structuredClone(scene instanceof Promise ? await scene : (scene ?? OPENING_SCENE)))();
    copy.catch(() => {});
    this.#load(() => (typeof scene === "string" ? sceneFromText(scene) : copy));
  }

  openFile(address: string): void {
    this.#load(() => fetchScene(address, this.#host));
  }

  openLesson(place: string): void {
    this.#load(() => guideAt(place, this.#host));
  }

  want(): void {
    if (this.wanted) return;
    this.wanted = true;
    if (this.element.isConnected) this.#run();
  }

  connected(): void {
    if (!this.#ready) this.openScene(undefined);
    if (this.wanted) this.#run();
  }

  disconnected(): void {
    if (!this.wanted) return;
    this.session.stop().then(() => {
      if (!this.element.isConnected) this.session.frame = undefined;
    });
    this.#running = Promise.withResolvers();
  }

  /** Waits for the scene given last, even if it is given meanwhile. */
  async latest(): Promise<void> {
    this.want();
    if (!this.#ready) await this.#running.promise;
    for (let awaited: unknown; awaited !== this.#ready; await awaited) awaited = this.#ready;
  }

  /** A refused scene is no obstacle while an earlier one is still on screen. */
  async shown(): Promise<void> {
    await this.latest().catch((error: unknown) => {
      if (!this.session.shown) throw error;
    });
  }

  #run(): void {
    this.session.start();
    this.#running.resolve();
  }

  #load(obtain: () => unknown): void {
    const load = ++this.#loads;
    const isLatest = () => load === this.#loads;
    this.#ready = this.#show(obtain, isLatest);
    this.#ready.catch((error: unknown) => isLatest() && this.session.refuse(toFault(error)));
  }

  async #show(obtain: () => unknown, isLatest: () => boolean): Promise<void> {
    const { element, session, screen } = this;
    await this.#running.promise;
    const given = await obtain();
    const guide = await guideFor(given, this.#host);
    // It may be taken out of the document, and put back, while it loads.
    do {
      await this.#running.promise;
      if (!isLatest()) return;
      this.player.pause();
      // An author who picks the panels wants a lesson's scene, and not its words.
      this.nextGuide = framingOf(element).panels.length ? undefined : guide;
      const step = Number(element.getAttribute("step"));
      session.load(guide ? guide.scene : given, Number.isInteger(step) ? Math.max(0, step) : 0);
      await session.drawn().catch((error: unknown) => element.isConnected && Promise.reject(error));
    } while (!element.isConnected);
    if (session.refusal) throw fromFault(session.refusal);
    for (let renders = 0; renders < RENDERS_TO_SETTLE; renders++) {
      screen.render();
      await session.drawn();
    }
    screen.render();
    if (isLatest()) screen.ready();
  }
}
