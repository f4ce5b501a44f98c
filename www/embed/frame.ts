// The iframe page: one element, with its attributes from the query and its scene from the fragment.

import { surroundingsAreDark, watchTheme } from "../display/theme.js";

const ATTRIBUTES = ["src", "lesson", "lang", "panels", "controls", "theme", "autoplay", "step", "playground"];

const element = document.createElement("optiscope-playground");
for (const [name, value] of new URLSearchParams(location.search)) {
  if (ATTRIBUTES.includes(name)) element.setAttribute(name, value);
}

const followFragment = () => location.hash && element.setAttribute("scene", location.hash);
addEventListener("hashchange", followFragment);
followFragment();

// Only a host of the same origin shows its frame. Any other passes on its `color-scheme`.
const frame = window.frameElement;
if (frame && !/^(light|dark)$/.test(element.getAttribute("theme") ?? "")) {
  const followHost = () => element.setAttribute("theme", surroundingsAreDark(frame) ? "dark" : "light");
  const open = new AbortController();
  addEventListener("pagehide", ({ persisted }) => persisted || open.abort());
  watchTheme(frame, followHost, open.signal);
  followHost();
}

element.append(...document.body.children);
document.body.append(element);
