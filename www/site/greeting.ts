// A hint for a first visit. It goes after the first touch of the playground.

import { t } from "../engine/language.js";
import { hush, tellToo } from "./message.js";
import { prefer, preference } from "./preferences.js";

export function greet(playground: HTMLElement): void {
  if (preference("greeted") || location.hash) return;
  prefer("greeted", "yes");
  const lines = [
    t`Each path is a real optimizer.`,
    t`Drag the start, or move a learning rate.`,
    t`New to this? Try a lesson.`,
  ].join(" ");
  tellToo(lines, undefined, "status");
  // Not on the press, as the page then grows under the pointer.
  playground.addEventListener("pointerup", () => hush(lines), { once: true });
}
