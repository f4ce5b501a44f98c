// The language that an element inherits, and its strings.

import type { Translations } from "../engine/language.js";
import type { Parts } from "../state/connection.js";
import { Lazy } from "../state/lazy.js";

const TRANSLATED = ["zh"];

const catalogs = new Map<string, Lazy<Translations>>();

/** A tag such as `zh-CN`, from the nearest `lang` attribute, through shadow roots. */
export function languageOf(element: Element): string {
  const { host } = element.getRootNode() as Partial<ShadowRoot>;
  return element.closest("[lang]")?.getAttribute("lang")?.toLowerCase() ?? (host ? languageOf(host) : "en");
}

/** None where English is shown. */
export function translationsFor(language: string, parts: Pick<Parts, "loadFile">): Lazy<Translations> | undefined {
  const [main = ""] = language.split("-");
  if (!TRANSLATED.includes(main)) return undefined;
  const load = async () => {
    const text = new TextDecoder().decode(await parts.loadFile(`data/strings-${main}.json`));
    return new Map(Object.entries<string>(JSON.parse(text)));
  };
  if (!catalogs.has(main)) catalogs.set(main, new Lazy(load));
  return catalogs.get(main);
}
