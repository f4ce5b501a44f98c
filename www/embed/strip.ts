// The few controls that an author has chosen, by path, as one strip.

import { html, nothing, type TemplateResult } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { ruleEditor } from "../controls/editor-entry.js";
import { labelOf } from "../controls/run-edits.js";
import { badge, lookOf } from "../display/palette.js";
import { t } from "../engine/language.js";
import { type Path, pathOf, pathText } from "../engine/paths.js";
import type { Context } from "../state/context.js";
import { addStyles } from "../styles/sheet.js";
import { heldAt, type Knob, keysUnder, knobsAt } from "./knobs.js";
import styles from "./strip.css?inline";

addStyles(styles);

function readPath(text: string): Path | undefined {
  if (!/^[a-z_]\w*(\.\w+|\[\d{1,6}\])*$/i.test(text)) return undefined;
  return pathOf(text);
}

/** Says what there is at the last point where the path still made sense. */
function advice(context: Context, path: Path | undefined): string {
  if (!path) return t`Give a path in the scene, such as runs[0].options.lr.`;
  const sound =
    path.map((_, depth) => path.slice(0, depth)).findLast((start) => keysUnder(context, start).length) ?? [];
  const keys = keysUnder(context, sound)
    .map((key) => pathText([key]))
    .join(", ");
  return sound.length ? t`${pathText(sound)} has: ${keys}.` : t`The scene has: ${keys}.`;
}

const isEmulated = (path: Path, value: unknown) => /dtype=b?f16$|[th]f32=true$/.test(`${path.at(-1)}=${value}`);

function knobView(context: Context, { path, control }: Knob): TemplateResult {
  const index = Number(path[1]);
  const run = path[0] === "runs" ? context.draft.runs?.[index] : undefined;
  const look = run && lookOf(run, index);
  return html`<div class="knob ${look?.className}" role="group" aria-label=${run ? labelOf(run) : nothing}>
    ${run && look ? html`<span class="whose" title=${labelOf(run)}>${badge(look)}<b>${labelOf(run)}</b></span>` : nothing}
    <div>${control}</div>
    ${isEmulated(path, heldAt(context.draft, path)) ? html`<small title=${t`Real rounding, and no speed-up`}>${t`emulated`}</small>` : nothing}
  </div>`;
}

export function strip(context: Context, paths: string[]): TemplateResult {
  const views = paths.map((text) => {
    const path = readPath(text);
    const [, index, key] = path ?? [];
    const run = typeof index === "number" && path?.[0] === "runs" ? context.draft.runs?.[index] : undefined;
    if (run && key === "source" && path?.length === 3)
      return context.part(ruleEditor)?.editorPanel(context, run, Number(index));
    const knobs = path ? knobsAt(context, path) : [];
    if (knobs.length) return knobs.map((knob) => knobView(context, knob));
    // The reader may have taken an argument out of the text.
    if (run && key === "options" && context.offers(["runs", Number(index), "source"])) return nothing;
    return html`<p class="complaint" role="alert">${t`Unknown control "${text}".`} ${advice(context, path)}</p>`;
  });
  return html`<div class="strip" role="group" aria-label=${t`Controls`}>${keyed(context.view.scenesLoaded, views)}</div>`;
}
