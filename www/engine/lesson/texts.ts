// A lesson's texts: where they are, which values they show, and how version 1's plain ones become Markdown.

import { fromFault } from "../errors.js";
import type { Lesson, LessonStep, Wording } from "./format.js";
import { inLesson } from "./steps.js";

export const VALUE = /\{(\w+)(:%)?\}/;
const BRACED = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`;
/**
 * `$$…$$`, `$…$`, or a bare command with its arguments. As in Pandoc, single dollars touch their maths and
 * no digit follows the second, which leaves "$5 and $6" as prices.
 */
export const MATHS = new RegExp(
  String.raw`\$\$((?:\\.|[^\\$])+)\$\$|\$(?!\s)((?:\\.|[^\\$\x60])+)(?<!\s)\$(?!\d)|(\\[a-zA-Z]+(?:${BRACED})+)`,
  "s",
);
const CODE = /(?<ticks>`+)(?!`).*?(?<!`)\k<ticks>(?!`)/s;
/** A value is matched last, so that braces in maths, in code or after a backslash are passed over. */
const MARKUP = new RegExp(String.raw`${MATHS.source}|\\.|${CODE.source}|\{(?<name>\w+)(?::%)?\}`, "gs");

const shownIn = (markdown: string): string[] =>
  [...markdown.matchAll(MARKUP)].flatMap(({ groups }) => groups?.name ?? []);

/** `markdown`, with each value that it shows passed through `change`. */
export const withShown = (markdown: string, change: (name: string, written: string) => string): string =>
  markdown.replace(MARKUP, (written, ...rest) => (rest.at(-1).name ? change(rest.at(-1).name, written) : written));

/** `values` are the names that the text may show. */
type Change = (text: string, path: string, values: readonly string[]) => string;

/** `holder` with the texts under `keys` changed. */
function reworded<T extends object>(
  holder: T,
  keys: (keyof T & string)[],
  at: string,
  change: Change,
  values: string[] = [],
): T {
  const given = keys.filter((key) => holder[key] != null);
  const changed = given.map((key) => [key, rewording(holder[key] as Wording, at + key, change, values)]);
  return { ...holder, ...Object.fromEntries(changed) };
}

function rewording(wording: Wording, path: string, change: Change, values: string[] = []): Wording {
  if (typeof wording === "string") return change(wording, path, values);
  return Object.fromEntries(
    Object.entries(wording).map(([tag, text]) => [tag, change(text, `${path}.${tag}`, values)]),
  );
}

/** The step with every text passed through `change`. */
export function withTexts(step: LessonStep, change: Change): LessonStep {
  const [{ predict, challenge }, values] = [step, Object.keys(step.values ?? {})];
  const changed = reworded(reworded(step, ["title"], "", change), ["text", "try", "explain"], "", change, values);
  if (predict) {
    const choices = predict.choices.map((choice, at) => rewording(choice, `predict.choices[${at}]`, change));
    changed.predict = { ...reworded(predict, ["question"], "predict.", change), choices };
  }
  if (challenge) {
    const checks = challenge.checks.map((check, at) => reworded(check, ["label"], `challenge.checks[${at}].`, change));
    changed.challenge = { ...reworded(challenge, ["goal", "hint"], "challenge.", change, values), checks };
  }
  return changed;
}

const escaped = (text: string) =>
  text.replace(/[\\*_$[\]<`]|&(?=#?\w+;)|^(?:[#>+-]|~(?=~~))|(?<=^\d+)[.)](?!\d)/g, "\\$&");

/** Version 1 has paragraphs, code and values, and every other character stands for itself. */
function asMarkdown(text: string): string {
  const paragraph = (words: string) =>
    words
      // As on a page, runs of ASCII spaces are one, and wider spaces stay.
      .replace(/[ \t\r\n]+/g, " ")
      .replace(/^ | $/g, "")
      .split(/(`[^`]+`|\{\w+(?::%)?\})/)
      // Markdown would join two pieces of code that touch, so a word joiner parts them.
      .map((piece, at, all) =>
        at % 2 ? piece : escaped(piece) || (all[at - 1]?.endsWith("`") && all[at + 1]?.startsWith("`") ? "\u2060" : ""),
      )
      .join("");
  return text
    .split(/\n\s*\n/)
    .map(paragraph)
    .join("\n\n");
}

/** Version 1 has no meaning for braces around an unknown name, as in `\frac{m}{v}`. Such a text is read as Markdown. */
function isPlain(text: string, values: readonly string[]): boolean {
  const outsideCode = text.split("`").filter((_, at) => at % 2 === 0);
  const shown = outsideCode.flatMap((piece) => [...piece.matchAll(new RegExp(VALUE, "g"))]);
  return shown.every(([, name = ""]) => values.includes(name));
}

/** The same lesson in version 2, so that the page has one way to show texts. */
export function upgraded(lesson: Lesson): Lesson {
  if (lesson.lesson !== 1) return lesson;
  const upgrade: Change = (text, _, values) => (isPlain(text, values) ? asMarkdown(text) : text);
  const steps = lesson.steps.map((step) => withTexts(step, upgrade));
  return { ...reworded(lesson, ["source"], "", escaped), lesson: 2, steps };
}

/** Refuses a text that shows a value which its step does not have. */
export function checkShownValues(lesson: Lesson): void {
  for (const [index, step] of lesson.steps.entries()) {
    withTexts(step, (text, path, values) => {
      const value = shownIn(text).find((name) => !values.includes(name));
      if (value === undefined || (lesson.lesson === 1 && isPlain(text, values))) return text;
      const args = Object.entries({ value: value.slice(0, 60), allowed: values.join(", ") });
      throw inLesson(fromFault({ kind: "ValueError", code: "unknown_name", path, args }), lesson, `steps[${index}]`);
    });
  }
}
