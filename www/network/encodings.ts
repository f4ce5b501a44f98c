// The menu that names a file's encoding, and overrules the guess.

import { html, type TemplateResult } from "lit-html";
import { menu } from "../controls/widgets.js";
import { phrase, say, t } from "../engine/language.js";

/** Those that spreadsheets save in, by the names that the decoder gives them. */
const ENCODINGS: Record<string, string> = {
  "UTF-8": "",
  "UTF-16LE": "",
  "UTF-16BE": "",
  GBK: phrase("Chinese"),
  Big5: phrase("Chinese"),
  Shift_JIS: phrase("Japanese"),
  "EUC-KR": phrase("Korean"),
  "windows-1252": phrase("Western"),
  "windows-1250": phrase("Central European"),
  "windows-1257": phrase("Baltic"),
  "windows-1251": phrase("Cyrillic"),
  "windows-1253": phrase("Greek"),
  "windows-1254": phrase("Turkish"),
  "windows-1255": phrase("Hebrew"),
  "windows-1256": phrase("Arabic"),
  "windows-1258": phrase("Vietnamese"),
  "windows-874": phrase("Thai"),
  macintosh: phrase("Western"),
};

export function encodingMenu(current: string, choose: (encoding: string) => void): TemplateResult {
  const choices = Object.entries({ ...ENCODINGS, [current]: ENCODINGS[current] ?? "" }).map(
    ([name, script]) => [name, script ? `${name} (${say(script)})` : name] as const,
  );
  return html`<div class="row"><span class="name">${t`encoding`}</span>${menu(t`Encoding`, choices, current, choose)}</div>`;
}
