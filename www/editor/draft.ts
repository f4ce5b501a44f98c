// One run's text as the reader types it. The scene takes only texts that run, so the last good rule stays on screen.

import { builtInOf, variantOf } from "../controls/run-edits.js";
import { type Fault, toFault } from "../engine/errors.js";
import type { Run } from "../engine/types.js";
import type { Context } from "../state/context.js";
import { hashOf } from "../state/hash.js";
import { Lazy } from "../state/lazy.js";
import { remember, remembered } from "../state/tab-memory.js";
import { CodeBox } from "./code-box.js";
import { fit, type SetAside } from "./fitting.js";

/** How long the typing must rest before the text is tried. A network starts again with each text. */
const REST_MS = { surface: 120, network: 400 };

const builtInTexts = new Map<string, Lazy<string>>();

/** The text of the built-in rule that a run has or is named after: null if there is none, and undefined until it has come. */
function builtInText(context: Context, { optimizer, dialect: wanted }: Run): string | null | undefined {
  const dialect = variantOf(context.catalog, { optimizer, dialect: wanted })?.dialect;
  if (!builtInOf(context.catalog, { optimizer }) || dialect !== (wanted ?? dialect)) return null;
  const [key, { connection }] = [`${optimizer} ${dialect}`, context.session];
  // CodeMirror gives every line back with a plain line feed.
  const fetchText = async () => (await connection.call("ruleSource", { optimizer, dialect })).replaceAll("\r", "");
  const text = builtInTexts.get(key) ?? new Lazy(fetchText);
  builtInTexts.set(key, text);
  return context.part(text);
}

export class Draft {
  readonly box = new CodeBox(() => this.#typed());
  /** The text that the run has. */
  accepted: string | undefined;
  builtIn: string | null = null;
  /** Why the text in the box does not run. */
  fault: Fault | undefined;
  aside: SetAside[] = [];
  /** As of the latest render. */
  #at: { context: Context; index: number; scenesLoaded: number } | undefined;
  /** The last text to be judged. */
  #judged: string | undefined;
  #edited = false;
  #busy = false;
  #timer: number | undefined;

  /** `slot` names the run's place in the page, for what is remembered of it. */
  constructor(readonly slot: string) {}

  get #draftKey(): string {
    return `optiscope.rule.draft:${hashOf([this.slot, this.accepted])}`;
  }

  get #ownKey(): string {
    return `optiscope.rule.own:${hashOf(this.slot)}`;
  }

  /** Whether the text in the box has yet to be judged. */
  get pending(): boolean {
    return this.#busy || this.#judged !== this.box.text;
  }

  /** What the reader last wrote here, if the box has since gone back to a text that is not theirs. */
  get earlierText(): string | undefined {
    const [own, { text }] = [remembered(this.#ownKey), this.box];
    return typeof own === "string" && own !== text && (text === this.builtIn || !this.#edited) ? own : undefined;
  }

  /** Call at each render. Says whether the run's text has come. */
  follow(context: Context, run: Run, index: number): boolean {
    const { scenesLoaded } = context.view;
    const isNewScene = scenesLoaded !== this.#at?.scenesLoaded;
    this.#at = { context, index, scenesLoaded };
    const builtIn = builtInText(context, run);
    const text = typeof run.source === "string" ? run.source : builtIn;
    if (builtIn === undefined || text == null) return false;
    this.builtIn = builtIn;
    if (text !== this.accepted) this.#adopt(text);
    else if (!isNewScene) return true;
    // A text that failed on one problem may run on another.
    [this.#judged, this.fault] = [text, undefined];
    if (this.pending) this.#judgeLater();
    return true;
  }

  /** Call when the editor opens, since the problem may have changed while it was closed. */
  reconsider(): void {
    this.#at = undefined;
  }

  /** The reader's text can be brought back, by undoing this or from `earlierText`. */
  returnToBuiltIn(): void {
    remember(this.#ownKey, this.box.text);
    this.box.replace(this.builtIn ?? "");
  }

  /** Takes a text that came from outside the editor, with any work on it that was left unfinished. */
  #adopt(text: string): void {
    [this.accepted, this.#edited] = [text, false];
    const { draft, aside } = Object(remembered(this.#draftKey));
    this.aside = Array.isArray(aside) ? aside : [];
    this.box.reset(text, typeof draft === "string" ? draft : undefined);
  }

  #save(): void {
    const draft = this.box.text === this.accepted ? undefined : this.box.text;
    remember(this.#draftKey, draft !== undefined || this.aside.length ? { draft, aside: this.aside } : undefined);
  }

  #typed(): void {
    this.#edited = true;
    this.#save();
    if (this.box.text !== this.builtIn) remember(this.#ownKey, this.box.text);
    this.#judgeLater();
    this.#at?.context.glance();
  }

  #judgeLater(): void {
    clearTimeout(this.#timer);
    const isNetwork = this.#at?.context.shown.problem.kind === "network";
    this.#timer = setTimeout(() => this.#judge(), isNetwork ? REST_MS.network : REST_MS.surface);
  }

  async #judge(): Promise<void> {
    if (!this.#at || !this.pending) return;
    if (this.#busy) return this.#judgeLater();
    const [{ context, index, scenesLoaded }, { text }] = [this.#at, this.box];
    const { session, view, catalog } = context;
    const runNow = () => (view.scenesLoaded === scenesLoaded ? session.draft?.runs?.[index] : undefined);
    const run = runNow();
    if (!run || !session.shown || (run.source ?? this.builtIn) !== this.accepted) return;
    const { source: _source, ...rest } = run;
    const edited = { run: text === this.builtIn ? rest : { ...rest, source: text }, aside: this.aside };
    this.#busy = true;
    const outcome =
      text === this.accepted
        ? undefined
        : await fit(session.connection, session.shown, edited, variantOf(catalog, run)).catch(toFault);
    this.#busy = false;
    // A slider has moved, or the reader has typed on.
    if (runNow() !== run || text !== this.box.text) return this.#judgeLater();
    [this.#judged, this.fault] = [text, outcome && "code" in outcome ? outcome : undefined];
    if (outcome && "run" in outcome) {
      remember(this.#draftKey, undefined);
      [this.accepted, this.aside] = [text, outcome.aside];
      this.#save();
      context.edit(["runs", index], outcome.run);
    }
    context.glance();
  }
}
