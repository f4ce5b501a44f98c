// The buttons that lead to Share and to saving a picture. What they open loads on demand.

import { html, nothing, type TemplateResult } from "lit-html";
import { toFault } from "../engine/errors.js";
import { t } from "../engine/language.js";
import type { Chart, Series } from "../generated/optiscope.js";
import { withCatalog } from "../state/catalog.js";
import type { Context } from "../state/context.js";
import { Lazy } from "../state/lazy.js";

export type Cell = string | number | undefined;

/** What can be saved. Its picture is the element that holds the button, as it is on screen. */
export interface Subject {
  title: string;
  /** What the picture shows, in sentences with its real numbers. Line breaks are kept. */
  summary?: string;
  /** Whether the picture needs a legend of the runs. */
  runs?: boolean;
  /** A line chart is drawn again at a slide's size, and gives its own table. */
  plot?: { chart: Chart; measure: string; earlier: Series[] };
  /** Whether the runs' paths make the table. */
  paths?: boolean;
  /** The name of the inspected run's tensor, whose buffers make the table. */
  tensor?: string;
  /** Rows to read and to save as CSV, the header first. */
  table?: () => Iterable<Cell[]>;
}

/** Holds what it was last rendered with, which during playback is newer than what was clicked. */
export type SaveButton = HTMLElement & { latest: [Context, Subject] };

const part = new Lazy(() => import("../share/index.js"));

function opener(context: Context, open: (loaded: NonNullable<typeof part.loaded>, button: HTMLElement) => unknown) {
  return (event: Event) => {
    const button = event.currentTarget as HTMLElement;
    event.stopPropagation();
    withCatalog(part).then(
      (loaded) => open(loaded, button),
      (error: unknown) => context.session.refuse(toFault(error)),
    );
  };
}

const icon = (path: string) => html`<svg viewBox="0 0 16 16" aria-hidden="true"><path d=${path} /></svg>`;
const keep = (event: Event) => event.stopPropagation();

/** Sits in the top right corner of its parent, and shows when that is pointed at or focused. */
export function saveButton(context: Context, subject: Subject): TemplateResult {
  const { title, summary, table, plot, paths, tensor } = subject;
  const label = table || plot || paths || tensor ? t`Data table and export: ${title}` : t`Export: ${title}`;
  return html`<button type="button" class="icon save" aria-label=${label} aria-description=${summary ?? nothing} aria-haspopup="dialog" title=${label}
    .latest=${[context, subject]} @pointerdown=${keep} @click=${opener(context, (it, button) => it.openPicture(button as SaveButton))}>
    ${icon("M8 2.5v7.5M5 7.2l3 3 3-3M3 11v2.5h10V11")}</button>`;
}

/** Shown by an element that has the attribute `share`. */
export function shareButton(context: Context): TemplateResult {
  return html`<button type="button" class="icon share" aria-label=${t`Share`} aria-haspopup="dialog"
    @click=${opener(context, (it, button) => it.openShare(context, button))}>
    ${icon("M8 10V2.5M5.2 5L8 2.2 10.8 5M5 7.5H3.5v6h9v-6H11")}<span>${t`Share`}</span></button>`;
}
