// The glossary's entries, and finding their words in a text.

import terms from "./terms.json" with { type: "json" };

export interface Wording {
  title: string;
  /** The words that stand for it in a lesson. An English word's plural counts too. */
  words: string[];
  meaning: string;
}

/** `code` has the names of the options and buffers that the entry is about. */
type Entry = { code?: string[] } & Record<"en" | "zh", Wording>;

const ENTRIES = new Map<string, Entry>(Object.entries(terms));

const mainOf = (language: string) => (language.startsWith("zh") ? "zh" : "en");

export const wordingOf = (id: string, language: string): Wording | undefined => ENTRIES.get(id)?.[mainOf(language)];

/** The id of the entry about an option or a buffer. */
export const idOfCode = (name: string): string | undefined =>
  [...ENTRIES].find(([, { code }]) => code?.includes(name))?.[0];

/** In either language, as a teacher's lesson need not be in the reader's. */
const ID_OF_WORD = new Map(
  [...ENTRIES].flatMap(([id, { en, zh }]) => [...en.words, ...zh.words].map((word) => [word.toLowerCase(), id])),
);

function wordPattern(): RegExp {
  // The longest first, so that "test loss" is not taken for "loss".
  const words = [...ID_OF_WORD.keys()].sort((a, b) => b.length - a.length);
  const isChinese = (word: string) => /\p{Script=Han}/u.test(word);
  const whole = `(?<![\\w-])(${words.filter((word) => !isChinese(word)).join("|")})(?:e?s)?(?![\\w-])`;
  return new RegExp([whole, ...words.filter(isChinese)].join("|"), "gi");
}

const WORDS = wordPattern();

/** Cuts `text` at the first use of each term that is not in `seen`, and adds those to `seen`. */
export function findTerms(text: string, seen: Set<string>): (string | [id: string, text: string])[] {
  const pieces: ReturnType<typeof findTerms> = [];
  let end = 0;
  for (const { 0: found, 1: singular = found, index } of text.matchAll(WORDS)) {
    const id = ID_OF_WORD.get(singular.toLowerCase());
    if (!id || seen.has(id)) continue;
    seen.add(id);
    pieces.push(text.slice(end, index), [id, found]);
    end = index + found.length;
  }
  return [...pieces, text.slice(end)];
}
