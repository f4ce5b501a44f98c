// A lesson's Markdown on the page. Its tokens become elements of our own choosing, and its words only text nodes.

import { html, nothing } from "lit-html";
import { guard } from "lit-html/directives/guard.js";
import { Marked, type MarkedToken, type Token, type TokenizerExtension } from "marked";
import type { Lesson } from "../engine/lesson/format.js";
import { MATHS, VALUE, withTexts } from "../engine/lesson/texts.js";
import { Lazy } from "../state/lazy.js";
import { addStyles } from "../styles/sheet.js";
import styles from "./prose.css?inline";
import { termMarker } from "./terms.js";
import { showReading } from "./values.js";
import type { Visit } from "./visit.js";

addStyles(styles);

const tex = new Lazy(() => import("./tex.js"));

/** Where a text gets its values from. */
type Measured = Pick<Visit, "step" | "scene" | "outcome">;

interface OwnToken {
  type: "maths" | "value";
  raw: string;
  /** The groups of its pattern. */
  parts: (string | undefined)[];
}

function extension(name: OwnToken["type"], pattern: RegExp): TokenizerExtension {
  const leading = new RegExp(`^(?:${pattern.source})`, pattern.flags);
  return {
    name,
    level: "inline",
    start: (source) => pattern.exec(source)?.index,
    tokenizer(source) {
      const [raw, ...parts] = leading.exec(source) ?? [];
      return raw === undefined ? undefined : { type: name, raw, parts };
    },
  };
}

const never = () => undefined;
const reader = new Marked({
  gfm: false,
  extensions: [extension("maths", MATHS), extension("value", VALUE)],
  // HTML is only text here. Nor does an indent make code, or a line of dashes a heading.
  tokenizer: { html: never, tag: never, code: never, lheading: never, def: never },
  // A star or an underscore in maths or in a value's name must not pair with one outside it.
  hooks: {
    emStrongMask: (source) =>
      source.replace(new RegExp(`${MATHS.source}|${VALUE.source}`, "gs"), (raw) => "a".repeat(raw.length)),
  },
});

/** The page is drawn many times a second, and its texts seldom change. */
const parsed = new Map<string, Token[]>();
const MOST_PARSED = 200;

function tokensOf(text: string): Token[] {
  if (parsed.size > MOST_PARSED) parsed.clear();
  const tokens = parsed.get(text) ?? reader.lexer(text);
  parsed.set(text, tokens);
  return tokens;
}

/** Without it, maths is shown as its TeX. */
export const loadTypesetter = (): Promise<unknown> => tex.load().catch(never);

/** Fetches the typesetter, if the lesson has maths. */
export async function prepareProse({ steps, source = "" }: Lesson): Promise<void> {
  const texts = typeof source === "string" ? [source] : Object.values(source);
  const note = (text: string) => {
    texts.push(text);
    return text;
  };
  for (const step of steps) withTexts(step, note);
  if (texts.some((text) => MATHS.test(text.replaceAll("\\$", "")))) await loadTypesetter();
}

function maths([display, ...inline]: OwnToken["parts"]): unknown {
  const source = display ?? inline.join("");
  const typeset = () => tex.loaded?.typeset(source, display !== undefined) ?? html`<code>${source}</code>`;
  return guard([source, display, tex.loaded], typeset);
}

/** `marked` gives plain words their terms. */
function render(tokens: readonly Token[] = [], visit?: Measured, marked?: (words: string) => unknown): unknown[] {
  return (tokens as (MarkedToken | OwnToken)[]).map((token) => {
    const inner = () => render((token as { tokens?: Token[] }).tokens, visit, marked);
    switch (token.type) {
      case "paragraph":
        return html`<p class="prose">${inner()}</p>`;
      case "heading":
        return html`<p class="prose"><strong>${inner()}</strong></p>`;
      case "blockquote":
        return html`<blockquote class="prose">${inner()}</blockquote>`;
      case "list": {
        const items = token.items.map((item) => html`<li>${render(item.tokens, visit, marked)}</li>`);
        return token.ordered
          ? html`<ol class="prose" start=${token.start}>${items}</ol>`
          : html`<ul class="prose">${items}</ul>`;
      }
      case "code":
        return html`<pre class="prose"><code>${token.text}</code></pre>`;
      case "codespan":
        return html`<code>${token.text}</code>`;
      case "em":
        return html`<em>${inner()}</em>`;
      case "strong":
        return html`<strong>${inner()}</strong>`;
      case "br":
        return html`<br />`;
      case "link":
        if (!/^https:\/\/[^/]/i.test(token.href)) return token.raw;
        return html`<a class="prose" href=${token.href} target="_blank" rel="noopener noreferrer">${render(token.tokens, visit)}</a>`;
      case "maths":
        return maths(token.parts);
      case "value": {
        const [name = "", percent] = token.parts;
        if (!visit?.step.values?.[name]) return token.raw;
        return html`<b class="live">${showReading(visit.step, visit.scene, name, visit.outcome?.values.get(name), Boolean(percent))}</b>`;
      }
      case "text":
        return token.tokens ? inner() : (marked?.(token.text) ?? token.text);
      case "escape":
        return token.text;
      case "space":
        return nothing;
      default:
        return token.raw;
    }
  });
}

/** A title or a choice is one line, even where it starts as a list does. */
function lineOf(text: string): Token[] {
  const line = text.trim().replace(/\s*\n\s*/g, " ");
  const [first] = tokensOf(line.replace(/^[#>+-]|^\*(?= )|(?<=^\d+)[.)](?= )/, "\\$&"));
  return first?.type === "paragraph" ? (first.tokens ?? []) : [{ type: "text", raw: line, text: line }];
}

export const paragraphs = (text: string, visit?: Measured): unknown[] =>
  render(tokensOf(text), visit, termMarker(text, visit));

export const inline = (text: string): unknown[] => render(lineOf(text));

/** One line without its markup, for a label or a tooltip. */
export function plain(text: string): string {
  const words = (token: Token): string =>
    "tokens" in token && token.tokens ? token.tokens.map(words).join("") : "text" in token ? token.text : token.raw;
  return lineOf(text).map(words).join("");
}
