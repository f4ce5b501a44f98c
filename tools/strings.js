// Finding the interface's strings, which are the keys of www/data/strings-*.json.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAst } from "vite";
import { root } from "./shell.js";

/** The fields of the engine's catalog that the page shows through `say`. */
const SHOWN = ["help", "summary", "label", "difference"];

/**
 * @param {unknown} tree
 * @returns {Generator<Record<string, any>>}
 */
function* objectsIn(tree) {
  if (typeof tree !== "object" || !tree) return;
  yield tree;
  for (const part of Object.values(tree)) yield* objectsIn(part);
}

/**
 * @param {string} folder
 * @param {RegExp} pattern
 */
export function filesIn(folder, pattern) {
  const names = readdirSync(join(root, folder), { recursive: true, encoding: "utf8" });
  return names.filter((name) => pattern.test(name)).map((name) => join(root, folder, name));
}

/**
 * Those that a source file marks with `t`, `marked` or `phrase`, and the units that it counts.
 * @param {string} file
 * @returns {string[]}
 */
export function stringsMarkedIn(file) {
  return [...objectsIn(parseAst(readFileSync(file, "utf8"), { lang: "ts" }))].flatMap((node) => {
    if (node.callee?.name === "phrase") return [node.arguments[0].value];
    if (["showCount", "counted"].includes(node.callee?.name) && typeof node.arguments[1]?.value === "string") {
      const [, { value: one }, many] = node.arguments;
      return [`{0} ${one}`, `{0} ${many?.value ?? `${one}s`}`];
    }
    if (!["t", "marked"].includes(node.tag?.name)) return [];
    /** @type {string[]} */
    const parts = node.quasi.quasis.map((/** @type {any} */ part) => part.value.cooked);
    return [parts.reduce((text, part, index) => `${text}{${index - 1}}${part}`)];
  });
}

/**
 * @param {unknown} catalog
 * @returns {string[]}
 */
export function stringsOfCatalog(catalog) {
  const texts = [...objectsIn(catalog)].flatMap((entry) => SHOWN.map((field) => entry[field]));
  return texts.filter((text) => typeof text === "string" && text);
}

/** What the rules say of their buffers. It comes with a run's pictures, and not in the catalog. */
export function stringsOfBuffers() {
  const texts = filesIn("src/rules", /\.(py|txt)$/).map((file) => readFileSync(file, "utf8"));
  const declaration = /^ *s\.\w+(?: \{.*\})?:\s+(.+)$/gm;
  return texts.flatMap((text) => [...text.matchAll(declaration)].map(([, help = ""]) => help));
}
