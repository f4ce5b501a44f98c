// The custom element: attributes, lifecycle and public methods.

import { nothing, render } from "lit-html";
import { comparing } from "../controls/compare-entry.js";
import { explainTerms } from "../controls/term.js";
import { surroundingsAreDark, watchTheme } from "../display/theme.js";
import { fromFault, toFault } from "../engine/errors.js";
import { speak } from "../engine/language.js";
import type { Report, Scene } from "../engine/types.js";
import type { Guide } from "../lessons/guide.js";
import { TITLES, worded } from "../lessons/titles.js";
import { currentCatalog, withCatalog } from "../state/catalog.js";
import { Connection, type Parts } from "../state/connection.js";
import { Context } from "../state/context.js";
import { Lazy } from "../state/lazy.js";
import { Pacer } from "../state/pacer.js";
import { Player, USUAL_SPEED } from "../state/player.js";
import { Session } from "../state/session.js";
import { ViewState } from "../state/view-state.js";
import { adoptStyles } from "../styles/sheet.js";
import { contents, figure, framingOf } from "../views/figure.js";
import { placeholder } from "../views/layout.js";
import { panelsOf } from "../views/panels.js";
import { Announcer } from "./events.js";
import { Loader } from "./loader.js";
import { Measurer } from "./measure.js";
import { watchNearness } from "./nearness.js";
import { watchPresses } from "./press.js";
import type { Playground } from "./public.js";
import { languageOf, translationsFor } from "./tongue.js";

const TAG = "optiscope-playground";

const fileOpener = new Lazy(() => import("../share/open-file.js"));

/** The class is made only here, since a server has no `HTMLElement` to extend. */
const elementClass = (connection: Connection) =>
  class extends HTMLElement implements Omit<Playground, "addEventListener"> {
    static readonly observedAttributes = "scene src lesson panels controls playground grow theme lang".split(" ");
    static readonly lessons = [...TITLES].map(([id, title]) => ({ id, title: worded(title, "en") }));

    readonly #root = this.attachShadow({ mode: "open" });
    readonly #view = new ViewState();
    readonly #session: Session = new Session(connection, {
      panelsOf,
      wants: (scene) => {
        const wants = this.#view.wants(this.#session.target, Number(scene.steps ?? this.#session.lastStep));
        return this.#pacer.thinned({ ...wants, wholeTestSplit: !this.#player.playing }, scene);
      },
      open: (scene) => {
        this.scene = scene;
        return this.ready;
      },
      loaded: (scene) => {
        // A lesson has its own ideas about these.
        if (this.#guide) [this.#view.arrows, this.#player.speed] = [true, USUAL_SPEED];
        this.#guide = this.#loader.nextGuide;
        this.#announcer.loaded(scene);
        this.#view.reset(scene, currentCatalog());
        this.#guide?.arrange(this.#view);
      },
      edited: (before, after) => this.#view.remember(before, after),
      brokeDown: () => this.#player.pause(),
      changed: () => {
        this.#announcer.compare(this.#session, this.#player);
        if (this.#pacer.changed()) this.#requestRender();
      },
    });
    readonly #announcer = new Announcer(this);
    readonly #player: Player = new Player(this.#session);
    readonly #pacer: Pacer = new Pacer(this.#session, this.#player);
    readonly #measurer = new Measurer(this.#view.sizes, () => this.#session.refresh());
    readonly #loader: Loader = new Loader(this, this.#session, this.#player, {
      render: () => this.#render(),
      requestRender: () => this.#session.listener.changed(),
      ready: () => this.#begin(),
    });
    readonly #pressed = watchPresses(this.#root, () => this.#renderDue && this.#render());
    #connection: AbortController | undefined;
    /** The lesson on screen. */
    #guide: Guide | undefined;
    #renderDue = false;
    #rendering = false;

    constructor() {
      super();
      adoptStyles(this.#root);
      explainTerms(this.#root, this.#view);
      // Handlers close over the state that they were rendered with, so none may outlive an edit.
      for (const type of ["input", "change", "click"]) {
        this.#root.addEventListener(type, (event) => {
          // A checkbox's click, and a menu's input, come before the change that is acted on.
          const early = (event.target as Element).matches(
            type === "click" ? "label, input" : "[type=checkbox], select",
          );
          // A box that a render removes in mid-typing sends its change from inside that render.
          if (this.#renderDue && !this.#rendering && (type === "change" || !early)) this.#render();
        });
      }
      // Keys may come faster than frames, and each moves on from where the last one left off.
      this.#root.addEventListener("keydown", () => this.#renderDue && !this.#rendering && this.#render(), true);
      // A scene set before this script ran hides the accessor.
      const early = Object.getOwnPropertyDescriptor(this, "scene");
      if (early && Reflect.deleteProperty(this, "scene")) queueMicrotask(() => Reflect.set(this, "scene", early.value));
    }

    get ready(): Promise<void> {
      return this.#loader.latest();
    }

    get currentStep(): number {
      return this.#session.target;
    }

    get scene(): Scene | undefined {
      return structuredClone(this.#session.shown);
    }

    set scene(scene: Scene | string | Promise<Scene> | undefined) {
      this.#loader.openScene(scene);
    }

    get lesson(): string | undefined {
      return this.#guide && (this.#guide.address ?? "");
    }

    set lesson(place: string) {
      this.#loader.openLesson(String(place));
    }

    async play(): Promise<void> {
      await this.#loader.shown();
      this.#player.play();
    }

    async pause(): Promise<void> {
      await this.#loader.shown();
      this.#player.stop();
      await this.#session.settled();
      this.#render();
    }

    async step(count = 1): Promise<void> {
      if (!Number.isInteger(count)) {
        const args = Object.entries({ expected: "integer", value: String(count) });
        throw fromFault({ kind: "TypeError", code: "wrong_type", path: "count", args });
      }
      await this.#loader.shown();
      this.#player.seek(this.#session.target + count);
      await this.#session.settled();
      this.#render();
    }

    async open(file: File): Promise<void> {
      await this.#loader.shown();
      try {
        const [{ openFile }, context] = [await withCatalog(fileOpener), this.#context()];
        if (context) await openFile(context, file);
      } catch (error) {
        this.#session.refuse(toFault(error));
        throw error;
      } finally {
        // A reader complains beside its own box, which may have been scrolled away.
        await this.#session.drawn();
        this.#render();
        this.#root.querySelector(".controls [role=alert]")?.scrollIntoView({ block: "center" });
      }
    }

    async report(): Promise<Report> {
      await this.#loader.shown();
      return (await this.#session.report()) as Report;
    }

    connectedCallback(): void {
      this.#connection = new AbortController();
      const { signal } = this.#connection;
      const visible = (visible: boolean) => {
        this.#player.visible = visible;
      };
      watchNearness(this, { near: () => this.#loader.want(), visible }, signal);
      watchTheme(this, () => this.#followHost(), signal);
      this.#followHost();
      this.#loader.connected();
      // Now, so that the page is never laid out without the figure's height.
      this.#render();
    }

    disconnectedCallback(): void {
      this.#connection?.abort();
      this.#player.visible = false;
      this.#measurer.stop();
      // A host may hold on to its old pages, as MkDocs Material does, so the pictures must go now.
      render(nothing, this.#root);
      this.#loader.disconnected();
    }

    attributeChangedCallback(name: string, _old: string | null, value: string | null): void {
      if (name === "scene" && value !== null) this.scene = value;
      else if (name === "src" && value !== null) this.#loader.openFile(value);
      else if (name === "lesson" && value !== null) this.lesson = value;
      else if ((name === "theme" || name === "lang") && this.isConnected) this.#followHost();
      else this.#session.listener.changed();
    }

    #begin(): void {
      const [session, player] = [this.#session, this.#player];
      this.#announcer.send("ready", { scene: this.scene as Scene });
      if (this.#guide) this.#guide.begin({ player, session });
      else if (this.hasAttribute("autoplay")) this.#autoplay();
    }

    #autoplay(): void {
      const { frame } = this.#session;
      if (frame?.routing || frame?.cursor !== undefined) return;
      if (matchMedia("(prefers-reduced-motion: reduce)").matches) this.#player.seek(this.#session.lastStep);
      else this.#player.play();
    }

    #followHost(): void {
      const theme = this.getAttribute("theme");
      const dark = theme === "dark" || (theme !== "light" && surroundingsAreDark(this));
      const language = languageOf(this);
      if (dark !== this.#view.dark || language !== this.#view.language) this.#session.listener.changed();
      Object.assign(this.#view, { dark, language });
    }

    #requestRender(): void {
      if (this.#renderDue) return;
      this.#renderDue = true;
      requestAnimationFrame(() => this.#renderDue && this.#render());
    }

    #context(frame = this.#pacer.detailed): Context | undefined {
      const { draft, shown } = this.#session;
      if (!draft || !shown || !frame) return undefined;
      return new Context(this.#session, this.#player, this.#pacer, this.#view, draft, shown, frame);
    }

    #render(): void {
      this.#renderDue = this.#pressed();
      if (this.#renderDue || !this.isConnected) return;
      const strings = translationsFor(this.#view.language, connection.parts);
      if (strings && !strings.loaded && this.#loader.wanted) this.#session.loadPart(strings);
      speak(strings?.loaded);
      const newest = this.#session.frame && this.#context(this.#session.frame);
      const context = newest && this.#context();
      for (const one of [context, newest]) if (one) comparing(one)?.nameRuns(one);
      this.#rendering = true;
      try {
        this.#pacer.render(newest, () => this.#renderWhole(context));
      } finally {
        this.#rendering = false;
      }
      // Errors and events that programs see stay in English.
      speak(undefined);
    }

    #renderWhole(context: Context | undefined): void {
      const framing = framingOf(this);
      const inside = context
        ? (this.#guide?.view(context, framing) ?? contents(context, framing))
        : placeholder(this.#session.refusal, this.#view.dark);
      render(figure(framing, inside), this.#root);
      this.#measurer.watch(this.#root);
    }
  };

/** Does nothing on a server, or if another copy of the script came first. */
export function register(parts: Parts): void {
  if (typeof customElements === "undefined" || customElements.get(TAG)) return;
  customElements.define(TAG, elementClass(new Connection(parts)));
}
