// A run's colour and marker, the same in every picture. The colours are Okabe and Ito's, in CSS.

import { html, type TemplateResult } from "lit-html";
import type { Run } from "../engine/types.js";

const COLOURS = 8;

/** Each fits a box from −6 to 6. */
const MARKERS = [
  "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  "M-4.4-4.4h8.8v8.8h-8.8z",
  "M0-6l5.8 10h-11.6z",
  "M0-6l6 6-6 6-6-6z",
  "M0 6l5.8-10h-11.6z",
  "M-2-5.5h4v3.5h3.5v4h-3.5v3.5h-4v-3.5h-3.5v-4h3.5z",
  "M0-5.8l5.5 4-2.1 6.5h-6.8l-2.1-6.5z",
  "M6 0l-10 5.8v-11.6z",
];

const colourClass = (index: number): string => `c${index % COLOURS}`;

export interface Look {
  className: string;
  marker: string;
}

export function lookOf(run: Run | undefined, position: number): Look {
  const index = run?.color ?? position;
  // Past the eighth run, colours come round again with other markers.
  const marker = MARKERS[(index + Math.floor(index / COLOURS)) % MARKERS.length] ?? "";
  return { className: `${colourClass(index)} ${run?.ghost ? "ghost" : ""}`, marker };
}

export function badge({ className, marker }: Look): TemplateResult {
  return html`<svg class="badge ${className}" viewBox="-7 -7 14 14" aria-hidden="true"><path class="marker" d=${marker} /></svg>`;
}
