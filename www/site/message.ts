// The site's one message: about its address, a file, or a new version.

const box = document.getElementById("message") as HTMLElement;
const [text, offer, dismiss] = [...box.querySelectorAll("p, button")] as [HTMLElement, HTMLElement, HTMLElement];

export function tell(message: string, action?: [label: string, act: () => void]): void {
  box.hidden = false;
  text.role = "alert";
  text.textContent = message;
  offer.hidden = !action;
  offer.textContent = action?.[0] ?? "";
  offer.onclick = () => {
    try {
      action?.[1]();
      hush();
    } catch (error) {
      tell((error as Error).message);
    }
  };
}

/** A message that does not interrupt a screen reader. */
export function hint(message: string): void {
  tell(message);
  text.role = "status";
}

/** With `message`, only if that is still the one shown. */
export function hush(message?: string): void {
  if (message === undefined || message === text.textContent) box.hidden = true;
}

dismiss.onclick = () => hush();

// The playground gives up the room that a message takes. Not at once, as resizing from an observer is an error.
const makeRoom = () => document.documentElement.style.setProperty("--message-height", `${box.offsetHeight}px`);
new ResizeObserver(() => requestAnimationFrame(makeRoom)).observe(box);
