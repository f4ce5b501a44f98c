// The element's styles, as one sheet that every instance adopts. A strict CSP allows that.

import base from "./base.css?inline";
import charts from "./charts.css?inline";
import controls from "./controls.css?inline";
import figure from "./figure.css?inline";
import figurePanels from "./figure-panels.css?inline";
import folding from "./folding.css?inline";
import header from "./header.css?inline";
import layout from "./layout.css?inline";
import paths from "./paths.css?inline";
import save from "./save.css?inline";
import surface from "./surface.css?inline";
import terms from "./terms.css?inline";
import transport from "./transport.css?inline";
import widgets from "./widgets.css?inline";

let sheet: CSSStyleSheet | undefined;

let rules = base + widgets + controls + surface + paths + charts + save + terms;

/** For parts that load on demand. The layout stays last, so that it has the final word. */
export function addStyles(css: string): void {
  rules += css;
  sheet?.replaceSync(rules + header + transport + layout + figure + figurePanels + folding);
}

export function adoptStyles(root: ShadowRoot): void {
  if (!sheet) {
    sheet = new CSSStyleSheet();
    addStyles("");
  }
  root.adoptedStyleSheets = [sheet];
}
