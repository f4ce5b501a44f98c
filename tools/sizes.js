// What an embed downloads, and the budget that it must keep to.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { root, SetupError } from "./shell.js";

export const dist = join(root, "dist");
/** Each embed's files, which a test holds against a browser's requests. */
export const EMBEDS_FILE = join(root, ".cache/embeds.json");

/** In bytes of gzip, for the first of `EMBEDS` and for the others. */
const BUDGETS = { plain: 200_000, others: 300_000 };

/** Embeds of a surface, by their attributes, with the modules that each loads on demand. */
const EMBEDS = {
  'panels="surface loss"': [],
  'panels="surface loss" controls="runs[0].options.lr"': ["embed/strip.ts", "generated/catalog.js"],
  "": ["controls/surface-controls.ts", "views/inspector.ts", "views/surface-key.ts", "generated/catalog.js"],
};

/** @param {string} file */
export const gzipped = (file) => gzipSync(readFileSync(join(dist, file)), { level: 9 });

/** @typedef {{ fileName: string, imports: string[], moduleIds: string[], facadeModuleId: string | null }} Chunk */

/**
 * @param {Chunk[]} chunks
 * @param {string[]} modules
 */
function filesFor(chunks, modules) {
  const files = new Set(["element.js", "worker-light.js", "optiscope-light.wasm"]);
  for (const module of modules) {
    const is = (/** @type {string | null} */ id) => id?.endsWith(`/www/${module}`);
    const chunk = chunks.find((one) => is(one.facadeModuleId)) ?? chunks.find((one) => one.moduleIds.some(is));
    if (!chunk) throw new SetupError(`No chunk holds ${module}.`);
    files.add(chunk.fileName);
  }
  // A set's iterator reaches what is added on the way.
  for (const file of files) {
    for (const imported of chunks.find(({ fileName }) => fileName === file)?.imports ?? []) files.add(imported);
  }
  return [...files];
}

/** @param {Chunk[]} chunks The module element's. */
export function checkSizes(chunks) {
  const show = (/** @type {string} */ name, /** @type {string[]} */ files) => {
    const bytes = files.reduce((sum, file) => sum + gzipped(file).length, 0);
    console.log(`${(bytes / 1000).toFixed(1).padStart(7)} KB gzip  ${name}`);
    return bytes;
  };
  for (const file of readdirSync(dist).filter((name) => /\.(js|wasm)$/.test(name))) show(file, [file]);
  show("data/decoder.wasm", ["data/decoder.wasm"]);
  const embeds = Object.entries(EMBEDS).map(([attributes, modules]) => ({
    attributes,
    files: filesFor(chunks, modules),
  }));
  writeFileSync(EMBEDS_FILE, JSON.stringify(embeds));
  const totals = embeds.map(({ attributes, files }) => show(`module embed with ${attributes || "all panels"}`, files));
  for (const [index, { attributes }] of embeds.entries()) {
    const budget = index ? BUDGETS.others : BUDGETS.plain;
    if (Number(totals[index]) > budget)
      throw new SetupError(`The embed with ${attributes || "all panels"} is over its budget of ${budget / 1000} KB.`);
  }
}
