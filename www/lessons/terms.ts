// The first use of each of the glossary's terms in a lesson's step explains itself.

import { term } from "../controls/term.js";
import { findTerms } from "../glossary/terms.js";

/** For each step on screen, the text that has each term. Texts are drawn in the order in which they are read. */
const owners = new WeakMap<object, Map<string, string>>();

/** Gives the function that marks the terms in each run of words in `text`, which is one of the texts of `step`. */
export function termMarker(text: string, step: object = {}): (words: string) => unknown {
  const owned = owners.get(step) ?? new Map<string, string>();
  owners.set(step, owned);
  // After a change of language, the other language's texts own nothing here.
  const script = /\p{Script=Han}/u.test(text);
  const seen = new Set<string>();
  let isFirst = true;
  const mark = ([id, word]: [string, string]) => {
    const key = `${id} ${script}`;
    if (!owned.has(key)) owned.set(key, text);
    if (owned.get(key) !== text) return word;
    // Tab stops once in each text.
    const marked = term(id, word, isFirst ? 0 : -1);
    isFirst = false;
    return marked;
  };
  return (words) => findTerms(words, seen).map((piece) => (typeof piece === "string" ? piece : mark(piece)));
}
