// Finding hand-in links in a list that was pasted together from mail, chat or a spreadsheet.

/** One link, or one line that has none. */
export interface Entry {
  /** Counting from 1. */
  line: number;
  /** What else the line says, which is usually a name. */
  label: string;
  /** The three parts of a hand-in link, or why there are none. */
  link: { lesson: string; step: number; answer: string } | "no_hand_in" | "no_answer";
}

const HAND_IN = /(?<![\w.-])([\w.-]+)\/(\d{1,9})\/(v\d+\.[\w-]+\.[\da-f]{8})/g;
const BEGUN = /lesson\/|(?<![\w.-])v\d+\.[\w-]{8}/;
const ADDRESS = /(?:https?|file):\/\/[^\s<>"',;()[\]，]*|#?lesson\/[\w./%-]*|(?<![\w.-])v\d+\.[\w./-]*/gi;
const AROUND_A_NAME = /^[\s,;:|<>()[\]"，；：]+|(?<![\s,;:|<>()[\]"，；：–—.-])[\s,;:|<>()[\]"，；：–—.-]+$/g;
/** A mail program breaks a long link into lines of 60 characters or more, so none has this many. */
const MOST_PIECES = 2000;

/** Mail programs percent-encode a link, and their link scanners encode it again. */
function unescaped(line: string): string {
  const once = (text: string) =>
    text.replace(/%([0-7][\da-f])/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
  return once(once(line)).replace(/[\u00ad\u200b-\u200d\u2060\ufeff]/g, "");
}

const linksIn = (text: string) =>
  new Map(
    [...text.matchAll(HAND_IN)].map(([whole, lesson = "", step, answer = ""]) => [
      whole,
      { lesson, step: Number(step), answer },
    ]),
  );

/** The link that begins on the first of `lines` and was broken by spaces or line ends, and how many more lines it takes. */
function mended(lines: string[], first: number): [text: string, more: number] | undefined {
  const solid = (line: string) => line.replace(/^[>\s]+|=\s*$|\s/g, "");
  const line = lines[first] ?? "";
  let text = solid(line.slice(line.search(BEGUN)));
  for (let more = 0; more < MOST_PIECES; more++) {
    if (/\/v\d+\./.test(text.slice(8)) && linksIn(text).size) return [text, more];
    const next = lines[first + more + 1] ?? "";
    if (!/^[>\s]*[\w./=-]+[>)\].,"\s]*$/.test(next) || next.includes("lesson/")) break;
    // A link that was cut short must not take the next student's with it.
    if (/^[\w-]+\/\d+\/v\d+\./.test(solid(next)) && /\/\d+(\/|$)/.test(text)) break;
    if (/^v\d+\./.test(solid(next)) && !text.endsWith("/")) break;
    text += solid(next);
  }
  return undefined;
}

/** Blank lines give no entry. A line with several links gives one for each. */
export function entriesIn(text: string): Entry[] {
  const lines = text.split(/\r\n?|\n/).map(unescaped);
  const entries: Entry[] = [];
  for (let index = 0; index < lines.length; index++) {
    const written = lines[index] ?? "";
    if (!written.trim()) continue;
    const line = index + 1;
    const words = written.replace(ADDRESS, " ").replace(HAND_IN, " ").slice(0, 1000);
    const label = words.replace(AROUND_A_NAME, "").replace(/\s+/g, " ");
    const isBegun = BEGUN.test(written);
    const [whole, more] = (isBegun && !linksIn(written).size && mended(lines, index)) || [written, 0];
    index += more;
    const links = [...linksIn(whole).values()];
    entries.push(
      ...(links.length ? links : ([isBegun ? "no_answer" : "no_hand_in"] as const)).map((link) => ({
        line,
        label,
        link,
      })),
    );
  }
  return entries;
}
