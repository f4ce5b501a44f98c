// Three lines for a first visit. They block nothing, and go at the first touch of the playground.

import { t } from "../engine/language.js";
import { hint, hush } from "./message.js";
import { prefer, preference } from "./preferences.js";

export function greet(playground: HTMLElement): void {
  if (preference("greeted") || location.hash) return;
  prefer("greeted", "yes");
  const lines = [
    t`Each path is a real optimizer.`,
    t`Drag the start, or move a learning rate.`,
    t`New to this? Try a lesson.`,
  ].join("\n");
  hint(lines);
  playground.addEventListener("pointerdown", () => hush(lines), { once: true });
}
