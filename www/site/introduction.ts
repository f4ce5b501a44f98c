// The sentence above the Landscape view, with the ways on from it: the first lesson, and the inspector.

import { courses } from "../lessons/courses.json";
import { foldOutsidePresenting } from "./presenting.js";
import { remember, remembered } from "./view-memory.js";

const bar = document.getElementById("introduction") as HTMLElement;
const button = bar.querySelector("button") as HTMLButtonElement;

(bar.querySelector("a") as HTMLAnchorElement).hash = `lesson/${courses[0]?.lessons[0]}`;

function update(): void {
  const isFolded = remembered("landscape", "inspector") === "folded";
  button.ariaExpanded = String(!isFolded);
  foldOutsidePresenting(isFolded && !bar.hidden ? ["inside"] : []);
}

/** A first visit starts with the Landscape view's inspector folded. */
export function foldInspector(isFolded: boolean): void {
  remember("landscape", "inspector", isFolded ? "folded" : "open");
  update();
}

export function showIntroduction(isShown: boolean): void {
  bar.hidden = !isShown;
  update();
}

// The picture gives up the room that the sentence takes. Not at once, as resizing from an observer is an error.
const makeRoom = () => bar.parentElement?.style.setProperty("--introduction-height", `${bar.offsetHeight}px`);
new ResizeObserver(() => requestAnimationFrame(makeRoom)).observe(bar);

button.onclick = () => {
  foldInspector(button.ariaExpanded === "true");
  // In a narrow window it lies below the rest.
  const inspector = bar.parentElement?.shadowRoot?.querySelector(".inspector");
  if (inspector && inspector.getBoundingClientRect().top > innerHeight / 2) inspector.scrollIntoView();
};
