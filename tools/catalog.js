// Writing the engine's catalog out for the page, so that the light wasm need not hold it.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { generated, openWasm } from "./wasm.js";

/**
 * Writes a module, and its declarations beside it.
 * @param {string} name
 * @param {Record<string, [value: unknown, type: string]>} exports
 */
function writeModule(name, exports) {
  // JSON has no words for NaN or infinity. Only the JSON Schema needs the ranges.
  const mark = (/** @type {string} */ key, /** @type {unknown} */ value) =>
    key === "range" ? undefined : typeof value === "number" && !Number.isFinite(value) ? `<${value}>` : value;
  const code = (/** @type {unknown} */ value) => JSON.stringify(value, mark).replace(/"<(NaN|-?Infinity)>"/g, "$1");
  const all = Object.entries(exports);
  const values = all.map(([key, [value]]) => `export const ${key} = ${code(value)};`);
  const types = all.map(([key, [, type]]) => `export const ${key}: ${type};`);
  writeFileSync(join(generated, `${name}.js`), values.join("\n"));
  writeFileSync(
    join(generated, `${name}.d.ts`),
    ['import type { Catalog } from "./optiscope.js";', ...types].join("\n"),
  );
}

export async function writeCatalog() {
  /** @type {import("../www/generated/optiscope.js").Catalog} */
  const catalog = (await openWasm(generated)).catalog();
  writeModule("catalog", { catalog: [catalog, "Catalog"] });
  const surfaces = catalog.surfaces.map(({ name, label, window, minima }) => ({ name, label, window, minima }));
  writeModule("outline", {
    surfaces: [surfaces, 'Pick<Catalog["surfaces"][number], "name" | "label" | "window" | "minima">[]'],
    slots: [catalog.slots, 'Catalog["slots"]'],
  });
}
