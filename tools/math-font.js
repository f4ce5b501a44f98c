// Cutting STIX Two Math down to the glyphs that equations use.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);

/** MathML sets a one-letter name in these italics. */
const ITALICS = "𝑎𝑏𝑐𝑑𝑓𝑔𝑘𝑚𝑛𝑜𝑝𝑞𝑟𝑠𝑡𝑢𝑣𝑤𝑥𝑦𝑧𝐶𝐾𝑃𝑆𝑇𝑊𝛥𝛴𝛼𝛽𝛾𝛿𝜀𝜂𝜃𝜅𝜆𝜇𝜉𝜌𝜏𝜓";
const UPRIGHT = "0123456789.,abcefghilmnopqrstuvwxyzNSΔΣθ()|/+−×·=≠<>≤≥←√∞ˆ²\u2061\u2062";

/**
 * @param {number} first
 * @param {number} last
 */
const span = (first, last) => String.fromCodePoint(...Array.from({ length: last - first + 1 }, (_, at) => first + at));

/** For a lesson's own maths: ASCII, Greek, the italics of both, and the common operators and accents. */
export const TEX_GLYPHS = [
  span(0x20, 0x7e),
  span(0x391, 0x3c9),
  span(0x1d434, 0x1d467),
  span(0x1d6fc, 0x1d71b),
  "ℎℓℝ𝔼𝒩−±×·⋅∘⊙⊗⊤≠≈∼∝≤≥≪≫∈←→↦⇒√∞∂∇∑∏∫‖∥∣⟨⟩⌊⌋⌈⌉′…⋯ˆ˜¯ˉ‾˙∗\u2061\u2062",
].join("");

/** WOFF2, in base64. */
export async function mathFont(glyphs = ITALICS + UPRIGHT) {
  const whole = readFileSync(require.resolve("@fontsource/stix-two-math/files/stix-two-math-latin-400-normal.woff2"));
  /** @type {(font: Buffer, text: string, options: object) => Promise<Buffer>} */
  const subset = require("subset-font");
  const cut = await subset(whole, glyphs, { targetFormat: "woff2", noHinting: true, keepFeatures: [] });
  return cut.toString("base64");
}
