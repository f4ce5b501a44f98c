// Folding a long docstring, since a built-in rule's declarations would push its arithmetic out of view.

import { codeFolding, foldEffect, foldedRanges, unfoldEffect } from "@codemirror/language";
import { EditorState, type StateEffect, type TransactionSpec } from "@codemirror/state";

/** A docstring of several lines, in two parts: up to the end of its first line, and the rest. */
const LONG_DOCSTRING = /^( +"""(?:(?!""").)*)((?:\n(?:(?!""").)*){4,}?)"""/m;

/** It leaves the cursor at the end of the text. */
export function foldingDocstring({ doc }: EditorState): TransactionSpec {
  const text = doc.toString();
  const found = LONG_DOCSTRING.exec(text);
  const [, first = "", rest] = found ?? [];
  const from = (found?.index ?? 0) + first.length;
  const effects = rest ? foldEffect.of({ from, to: from + rest.length }) : [];
  return { effects, selection: { anchor: text.trimEnd().length } };
}

export function unfoldingAt(state: EditorState, position: number): StateEffect<unknown>[] {
  const effects: StateEffect<unknown>[] = [];
  foldedRanges(state).between(position, position, (from, to) => void effects.push(unfoldEffect.of({ from, to })));
  return effects;
}

export const folding = [
  codeFolding(),
  // The arrow keys would otherwise jump over a fold, and leave no way into it.
  EditorState.transactionExtender.of((transaction) => {
    const { head, empty } = transaction.newSelection.main;
    return empty && transaction.isUserEvent("select") ? { effects: unfoldingAt(transaction.startState, head) } : null;
  }),
];
