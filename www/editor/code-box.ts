// CodeMirror, set up for a rule. It knows nothing of scenes.

import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import {
  Compartment,
  EditorState,
  type Extension,
  type StateCommand,
  type StateEffect,
  type TransactionSpec,
} from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  tooltips,
} from "@codemirror/view";
import { tagHighlighter, tags } from "@lezer/highlight";
import type { RuleName } from "../generated/optiscope.js";
import { complete } from "./completion.js";
import { folding, foldingDocstring, unfoldingAt } from "./folding.js";
import { type Marks, marks, type Place, positionOf, setMarks } from "./marks.js";

const HIGHLIGHTS = tagHighlighter([
  { tag: tags.keyword, class: "keyword" },
  { tag: [tags.number, tags.bool, tags.null], class: "literal" },
  { tag: [tags.string, tags.comment], class: "remark" },
  { tag: [tags.function(tags.propertyName), tags.function(tags.variableName)], class: "called" },
  { tag: tags.propertyName, class: "attribute" },
]);

const replacing = ({ doc }: EditorState, insert: string): TransactionSpec => ({
  changes: { from: 0, to: doc.length, insert },
  annotations: isolateHistory.of("full"),
});

const cursorIntoView = ({ selection }: EditorState) => EditorView.scrollIntoView(selection.main.head);

/** The words that the box itself needs. */
export interface Wording {
  label: string;
  hint: string;
  phrases: Record<string, string>;
}

export class CodeBox {
  names: readonly RuleName[] = [];
  text = "";
  /** Only while it is on screen. */
  #view: EditorView | undefined;
  #state = EditorState.create();
  /** A message takes its room from the box, and must not hide the line that is being typed. */
  readonly #resizes = new ResizeObserver(
    () => this.#view?.hasFocus && this.#apply({ effects: cursorIntoView(this.state) }),
  );
  readonly #wording = new Compartment();
  /** What was last drawn, as JSON, so that a render that changes nothing costs nothing. */
  #drawn = { marks: "", wording: "" };

  constructor(readonly typed: () => void) {}

  #extensions(): Extension {
    return [
      lineNumbers(),
      marks,
      history(),
      pythonLanguage,
      syntaxHighlighting(HIGHLIGHTS),
      indentUnit.of("    "),
      indentOnInput(),
      bracketMatching(),
      folding,
      highlightActiveLine(),
      highlightSpecialChars(),
      EditorView.lineWrapping,
      autocompletion({ icons: false, override: [(context) => complete(context, this.names)] }),
      tooltips({ position: "absolute", tooltipSpace: ({ dom }) => dom.getBoundingClientRect() }),
      // Tab does not indent, so that it always leads out of the box.
      keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
      this.#wording.of([]),
      EditorView.updateListener.of(({ docChanged, state }) => {
        if (!docChanged) return;
        [this.text, this.#drawn.marks] = [state.doc.toString(), ""];
        this.typed();
      }),
    ];
  }

  get state(): EditorState {
    return this.#view?.state ?? this.#state;
  }

  #apply(spec: TransactionSpec): void {
    if (this.#view) this.#view.dispatch(spec);
    else this.#state = this.#state.update(spec).state;
  }

  /** Starts afresh with `text`. A `draft` takes its place, as an edit that can be undone. */
  reset(text: string, draft?: string): void {
    let state = EditorState.create({ doc: text, extensions: this.#extensions() });
    if (draft !== undefined) state = state.update(replacing(state, draft)).state;
    this.#state = state.update(foldingDocstring(state)).state;
    this.#view?.setState(this.#state);
    [this.text, this.#drawn] = [draft ?? text, { marks: "", wording: "" }];
  }

  /** As one edit that can be undone. */
  replace(text: string): void {
    this.#apply(replacing(this.state, text));
    this.#apply(foldingDocstring(this.state));
  }

  run(command: StateCommand): void {
    if (this.#view) command(this.#view);
  }

  /** At `place`, or else where the cursor is. */
  focus(place?: Place): void {
    this.#apply({ selection: place && { anchor: positionOf(this.state.doc, place) }, scrollIntoView: true });
    this.#view?.focus();
  }

  /** `parent` must be in its shadow root, or CodeMirror would add a `<style>` to the host's page. */
  mountIn(parent: Element): void {
    const root = parent.getRootNode();
    if (!(root instanceof ShadowRoot) || this.#view?.dom.parentNode === parent) return;
    this.#unmount();
    const view = new EditorView({ state: this.#state, root });
    parent.append(view.dom);
    this.#view = view;
    this.#resizes.observe(view.dom);
    // A short box starts at `step`. Unlike `scrollIntoView`, this leaves the host's page where it is.
    requestAnimationFrame(() => {
      if (this.#view !== view || view.hasFocus) return;
      view.scrollDOM.scrollTop = view.lineBlockAt(Math.max(0, view.state.doc.toString().indexOf("def step"))).top;
    });
  }

  /** A view listens to the window, and would keep a removed element alive. The text and its history stay. */
  releaseIfUnused(): void {
    if (!this.#view?.dom.isConnected) this.#unmount();
  }

  #unmount(): void {
    this.#state = this.state;
    this.#resizes.disconnect();
    this.#view?.destroy();
    this.#view = undefined;
  }

  draw(shown: Marks, wording: Wording): void {
    const drawn = { marks: JSON.stringify(shown), wording: JSON.stringify(wording) };
    const effects: StateEffect<unknown>[] = [];
    if (drawn.marks !== this.#drawn.marks) {
      effects.push(setMarks.of(shown));
      if (shown.fault) effects.push(...unfoldingAt(this.state, positionOf(this.state.doc, shown.fault)));
    }
    if (drawn.wording !== this.#drawn.wording) {
      const attributes = { "aria-label": wording.label, "aria-description": wording.hint, tabindex: "0" };
      const words = [EditorView.contentAttributes.of(attributes), EditorState.phrases.of(wording.phrases)];
      effects.push(this.#wording.reconfigure(words));
    }
    this.#drawn = drawn;
    if (effects.length) this.#apply({ effects });
  }
}
