// The site's messages: about its address, a displaced scene, or a new version.

import { t } from "../engine/language.js";

type Offer = [label: string, act: () => void];

const box = document.getElementById("message") as HTMLElement;

const button = (textContent: string, onclick: () => void) =>
  Object.assign(document.createElement("button"), { type: "button", textContent, onclick });

/** Adds a message to those that are shown. A `status` does not interrupt a screen reader. */
export function tellToo(message: string, offer?: Offer, role: "alert" | "status" = "alert"): void {
  const [line, buttons] = [document.createElement("div"), document.createElement("span")];
  const accept = () => {
    try {
      offer?.[1]();
      line.remove();
    } catch (error) {
      tell((error as Error).message);
    }
  };
  if (offer) buttons.append(button(offer[0], accept));
  buttons.append(button(t`Dismiss`, () => line.remove()));
  line.append(Object.assign(document.createElement("p"), { role, textContent: message }), buttons);
  box.append(line);
}

export function tell(message: string, offer?: Offer): void {
  hush();
  tellToo(message, offer);
}

/** Removes every message, or only `message`. */
export function hush(message?: string): void {
  for (const text of box.querySelectorAll("p")) {
    if (message === undefined || message === text.textContent) text.parentElement?.remove();
  }
}

// The playground gives up the room that messages take. Not at once, as resizing from an observer is an error.
const makeRoom = () => document.documentElement.style.setProperty("--message-height", `${box.offsetHeight}px`);
new ResizeObserver(() => requestAnimationFrame(makeRoom)).observe(box);
