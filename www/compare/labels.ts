// The labels that the built-in scenes and lessons give their runs, in the reader's language. Scenes keep the English.

import { phrase, say } from "../engine/language.js";

const BUILT_IN = new Set<string>([
  phrase("Bad batch"),
  phrase("Batch 1"),
  phrase("Batch 8"),
  phrase("Batch 128"),
  phrase("Batch 512"),
  phrase("Clean"),
  phrase("Clipped"),
  phrase("Descent"),
  phrase("Divided"),
  phrase("High rate"),
  phrase("Low rate"),
  phrase("Momentum"),
  phrase("Narrow"),
  phrase("No warm-up"),
  phrase("Plain"),
  phrase("Plain descent"),
  phrase("Target"),
  phrase("Warm-up"),
  phrase("Wide"),
  phrase("With m and v"),
  phrase("With v"),
  phrase("Yours"),
  phrase("example"),
  phrase("fused"),
  phrase("unfused"),
]);

/** A label may have parts, as in "Wide, 0.03". Any other text is a user's own, and stays as it is. */
export const translatedLabel = (label: string): string =>
  label
    .split(", ")
    .map((part) => (BUILT_IN.has(part) ? say(part) : part))
    .join(", ");
