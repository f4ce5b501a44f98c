// The site's language: the visitor's choice, or else their browser's. The element inherits it.

import { phrase, say, speak } from "../engine/language.js";
import { translationsFor } from "../playground/tongue.js";
import { markInMenu } from "./menu.js";
import { prefer, preference } from "./preferences.js";

/** The page's own fixed words, by where they are. */
const WORDS = Object.entries({
  '[href="#landscape"]': phrase("Landscape"),
  '[href="#network"]': phrase("Network"),
  '[href="#language"]': phrase("Language"),
  '[href="#experts"]': phrase("Experts"),
  '[href="#routing"]': phrase("Routing"),
  '[href="#sweep"]': phrase("Sweep"),
  '[href="#lessons"]': phrase("Lessons"),
  '[href="#recording"]': phrase("Recording"),
  "[name=present]": phrase("Present"),
  "[name=controls]": phrase("Controls"),
  "[name=inside]": phrase("Inside"),
  "[name=help]": phrase("Shortcuts"),
  "#manual": phrase("Manual"),
  "#introduction b": phrase("Training a model means walking downhill:"),
  "#introduction span": phrase(
    "this map shows its error, or loss, and each path is an optimizer looking for the lowest point.",
  ),
  "#introduction a": phrase("Start the first lesson"),
  "#introduction button": phrase("Look inside a step"),
});

const button = document.querySelector("[name=language]") as HTMLButtonElement;
const loadFile = async (name: string) => new Uint8Array(await (await fetch(name)).arrayBuffer());

async function useLanguage(wanted: string): Promise<void> {
  const translations = await translationsFor(wanted, { loadFile })
    ?.load()
    .catch(() => undefined);
  speak(translations);
  document.documentElement.lang = translations ? "zh-Hans" : "en";
  for (const [selector, english] of WORDS) {
    for (const element of document.querySelectorAll(selector)) element.textContent = say(english);
  }
  markInMenu();
  document.querySelector("nav")?.setAttribute("aria-label", say(phrase("Views")));
  // The button is in the language that it leads to.
  Object.assign(
    button,
    translations ? { lang: "en", textContent: "English" } : { lang: "zh-Hans", textContent: "中文" },
  );
}

export function followLanguage(chosen: () => void): Promise<void> {
  button.onclick = () => {
    prefer("language", button.lang);
    useLanguage(button.lang).then(chosen);
  };
  return useLanguage(preference("language") ?? navigator.language.toLowerCase());
}
