// TeX as native MathML. It is loaded only for a lesson that has maths.

import temml from "temml";
import { addStyles } from "../styles/sheet.js";
import styles from "./tex.css?inline";

/** Filled in by the build: WOFF2 in base64. It has more glyphs than the equations' font. */
declare const EMBEDDED_TEX_FONT: string;

document.fonts.add(
  new FontFace(
    "Optiscope TeX",
    Uint8Array.from(atob(EMBEDDED_TEX_FONT), (byte) => byte.charCodeAt(0)),
  ),
);
addStyles(styles);

/** TeX that cannot be read is shown as it was typed, with the reason on hover. */
export function typeset(source: string, displayMode: boolean): Element {
  const math = document.createElementNS("http://www.w3.org/1998/Math/MathML", "math");
  math.classList.add("tex");
  if (displayMode) math.setAttribute("display", "block");
  try {
    temml.render(source, math, { displayMode, throwOnError: true, maxSize: [10, 100] });
    // `\ref` makes an empty link, which would change the page's address.
    for (const link of math.querySelectorAll("a")) link.remove();
    return math;
  } catch (error) {
    const title = (error as Error).message;
    return Object.assign(document.createElement("code"), { className: "bad-tex", textContent: source, title });
  }
}
