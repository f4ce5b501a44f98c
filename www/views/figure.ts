// What an author's attributes make of the panels: which are shown, and the box that is held for them.

import { html, nothing, type TemplateResult } from "lit-html";
import { showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import { panelNames } from "../engine/panel-names.js";
import type { Context, Markup } from "../state/context.js";
import { Lazy } from "../state/lazy.js";
import { legendButton } from "./curves.js";
import { layout } from "./layout.js";

const strip = new Lazy(() => import("../embed/strip.js"));
const openLink = new Lazy(() => import("../embed/open-link.js"));

/** What goes with chosen controls when the author names no panels. */
const WITH_CONTROLS = ["surface", "network", "routing", "loss"];

export interface Framing {
  /** None means all. */
  panels: string[];
  /** The paths that the reader may edit, if the author limits them. */
  controls: string[] | undefined;
  /** The full playground's address. */
  playground: string | null;
  grow: boolean;
  /** Whether the page is a playground itself, which opens the links that it makes. */
  share: boolean;
}

export function framingOf(element: Element): Framing {
  const panels = panelNames(element.getAttribute("panels"));
  const controls = element.hasAttribute("controls") ? panelNames(element.getAttribute("controls")) : undefined;
  return {
    panels: controls && !panels.length ? WITH_CONTROLS : panels,
    controls,
    playground: element.getAttribute("playground"),
    grow: element.hasAttribute("grow"),
    share: element.getAttribute("share") === "",
  };
}

/** Its height comes from the attributes alone, so it is the same before and after the scene arrives. */
export function figure({ panels, controls, playground, grow }: Framing, contents: TemplateResult): TemplateResult {
  const editors = controls?.filter((path) => path.endsWith("source")).length ?? 0;
  const classes = [
    panels.length ? "chosen" : "whole",
    grow ? "grow" : "fixed",
    ...panels.filter((panel) => !(controls && panel === "controls")).map((panel) => `with-${panel}`),
    playground === null ? "" : "with-link",
  ];
  return html`<div class="figure ${classes.join(" ")}" .style=${`--knobs:${controls?.length ?? 0};--editors:${editors}`}>${contents}</div>`;
}

/** Names the paths on a surface, where no other panel does. */
function key(context: Context, { panels, controls }: Framing): Markup {
  const named = panels.includes("loss") || (panels.includes("controls") && !controls);
  if (!context.frame.landscape || !panels.includes("surface") || named) return nothing;
  const entries = context.frame.runs.map(({ loss }, run) => legendButton(context, run, "main", showNumber(loss, 3)));
  return html`<div class="legend run-key" role="group" aria-label=${t`Loss of each run`}>${entries}</div>`;
}

export function contents(context: Context, framing: Framing): TemplateResult {
  const { panels, controls, playground } = framing;
  context.view.offered = controls;
  return layout(context, panels, [
    key(context, framing),
    controls?.length ? context.part(strip)?.strip(context, controls) : nothing,
    playground === null ? nothing : context.plainPart(openLink)?.openLink(context, playground),
  ]);
}
