// CodeMirror, set up for a rule. It knows nothing of scenes.

import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { pythonLanguage } from "@codemirror/lang-python";
import {
  bracketMatching,
  codeFolding,
  foldEffect,
  foldedRanges,
  indentOnInput,
  indentUnit,
  syntaxHighlighting,
  unfoldAll,
} from "@codemirror/language";
import { Compartment, EditorState, type Extension, type StateCommand } from "@codemirror/state";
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
import { type Marks, marks, type Place, positionOf, setMarks } from "./marks.js";

const HIGHLIGHTS = tagHighlighter([
  { tag: tags.keyword, class: "keyword" },
  { tag: [tags.number, tags.bool, tags.null], class: "literal" },
  { tag: [tags.string, tags.comment], class: "remark" },
  { tag: [tags.function(tags.propertyName), tags.function(tags.variableName)], class: "called" },
  { tag: tags.propertyName, class: "attribute" },
]);

/** In pixels. A message takes its room from the box, and must not hide the line that is being typed. */
const ROOM_FOR_A_MESSAGE = 34;

/** A docstring of several lines, in two parts: up to the end of its first line, and the rest. */
const LONG_DOCSTRING = /^( +"""(?:(?!""").)*)((?:\n(?:(?!""").)*){4,}?)"""/m;

/** The words that the box itself needs. */
export interface Wording {
  label: string;
  hint: string;
  phrases: Record<string, string>;
}

export class CodeBox {
  readonly view = new EditorView();
  names: readonly RuleName[] = [];
  text = "";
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
      codeFolding(),
      highlightActiveLine(),
      highlightSpecialChars(),
      EditorView.lineWrapping,
      EditorView.scrollMargins.of(() => ({ bottom: ROOM_FOR_A_MESSAGE })),
      autocompletion({ icons: false, override: [(context) => complete(context, this.names)] }),
      tooltips({ position: "absolute", tooltipSpace: ({ dom }) => dom.getBoundingClientRect() }),
      // Tab does not indent, so that it always leads out of the box.
      keymap.of([{ key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
      this.#wording.of([]),
      EditorView.updateListener.of(({ docChanged, state, transactions, view }) => {
        // The arrow keys would otherwise jump over a folded docstring, and leave no way into it.
        const { head, empty } = state.selection.main;
        if (empty && transactions.some((it) => it.isUserEvent("select")))
          foldedRanges(state).between(head, head, () => queueMicrotask(() => unfoldAll(view)));
        if (!docChanged) return;
        [this.text, this.#drawn.marks] = [state.doc.toString(), ""];
        this.typed();
      }),
    ];
  }

  /** Starts afresh with `text`. A `draft` takes its place, as an edit that can be undone. */
  reset(text: string, draft?: string): void {
    let state = EditorState.create({ doc: text, extensions: this.#extensions() });
    if (draft !== undefined) state = state.update({ changes: { from: 0, to: state.doc.length, insert: draft } }).state;
    this.view.setState(state);
    [this.text, this.#drawn] = [draft ?? text, { marks: "", wording: "" }];
    this.#foldDocstring();
  }

  /** As one edit that can be undone. */
  replace(text: string): void {
    const changes = { from: 0, to: this.view.state.doc.length, insert: text };
    this.view.dispatch({ changes, annotations: isolateHistory.of("full") });
    this.#foldDocstring();
  }

  /** A built-in rule's declarations would push its arithmetic out of view. */
  #foldDocstring(): void {
    const text = this.view.state.doc.toString();
    const found = LONG_DOCSTRING.exec(text);
    const [, first = "", rest] = found ?? [];
    const from = (found?.index ?? 0) + first.length;
    const effects = rest ? foldEffect.of({ from, to: from + rest.length }) : [];
    this.view.dispatch({ effects, selection: { anchor: text.trimEnd().length } });
  }

  run(command: StateCommand): void {
    command(this.view);
  }

  /** At `place`, or else where the cursor is. */
  focus(place?: Place): void {
    const selection = place && { anchor: positionOf(this.view.state.doc, place) };
    this.view.dispatch({ selection, scrollIntoView: true });
    this.view.focus();
  }

  mountIn(parent: Element): void {
    if (this.view.dom.parentNode !== parent) parent.replaceChildren(this.view.dom);
    const root = parent.getRootNode();
    if (root instanceof ShadowRoot) this.view.setRoot(root);
  }

  draw(shown: Marks, wording: Wording): void {
    const drawn = { marks: JSON.stringify(shown), wording: JSON.stringify(wording) };
    const { label, hint, phrases } = wording;
    const words = () => [
      EditorView.contentAttributes.of({ "aria-label": label, "aria-description": hint, tabindex: "0" }),
      EditorState.phrases.of(phrases),
    ];
    const effects = [
      ...(drawn.marks === this.#drawn.marks ? [] : [setMarks.of(shown)]),
      ...(drawn.wording === this.#drawn.wording ? [] : [this.#wording.reconfigure(words())]),
    ];
    this.#drawn = drawn;
    if (effects.length) this.view.dispatch({ effects });
  }
}
