// Bundling www/ into dist/.

import { chmodSync, copyFileSync, cpSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeCatalog } from "./catalog.js";
import { writeManual } from "./manual.js";
import { mathFont, TEX_GLYPHS } from "./math-font.js";
import { offlineFiles } from "./offline.js";
import { writeSchema } from "./schema.js";
import { root } from "./shell.js";
import { checkSizes, dist, gzipped } from "./sizes.js";
import { writeTypes } from "./types.js";
import { generated, generatedLight } from "./wasm.js";

/**
 * @typedef {object} Bundle
 * @property {string} [file] In dist/. Without one, nothing is written.
 * @property {"es" | "iife"} [format]
 * @property {boolean} [light] Whether it goes with the light wasm.
 * @property {boolean} [split] Whether it may load chunks on demand.
 * @property {boolean} [readable] Whether it keeps its names and lines.
 * @property {boolean} [command] Whether Node runs it as a program.
 * @property {Record<string, string>} [constants] The code that each declared constant stands for.
 */

/** Many parts use a few of the small controls each, which would otherwise make a chunk of every one. */
const CHUNKS = [
  { name: "core", tags: /** @type {"$initial"[]} */ (["$initial"]), priority: 1 },
  { name: "controls", test: /www[\\/]controls[\\/](problem|run-editor|editor-entry)\.ts$/ },
];

/**
 * A classic script is read in its page's encoding, which may be anything.
 * @param {string} code
 */
const inAscii = (code) =>
  code
    // A letter beyond 16 bits that is an object's key cannot be written as two escapes.
    .replace(/(?<=[{,])[\u{10000}-\u{10ffff}](?=:)/gu, (letter) => `\\u{${letter.codePointAt(0)?.toString(16)}}`)
    .replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/**
 * Fills in the constants last of all, so that their code reaches a user's bundler as written.
 * @param {Bundle} bundle
 * @returns {import("vite").Plugin}
 */
const finishing = ({ constants = {}, format }) => ({
  name: "finishing",
  generateBundle(_, files) {
    for (const file of Object.values(files)) {
      if (file.type !== "chunk") continue;
      const embedded = file.code.match(/\bEMBEDDED_[A-Z_]+\b/g)?.filter((name) => name in constants) ?? [];
      if (new Set(embedded).size < embedded.length) throw new Error(`${file.fileName} would hold a file twice.`);
      const code = file.code
        // Lit lists its versions in a global, and the host's globals are not ours to touch.
        .replace(/\([\w$]+\.litHtmlVersions\?\?=\[\]\)/, "[]")
        .replace(/\b[A-Z]+(_[A-Z]+)+\b/g, (name) => constants[name] ?? name);
      file.code = format === "iife" ? inAscii(code) : code;
    }
  },
});

/**
 * @param {string} entry
 * @param {Bundle} options
 */
async function bundle(entry, options) {
  const { file, format = "es", light, split, readable, command } = options;
  const { build } = await import("vite");
  const built = await build({
    root,
    configFile: false,
    logLevel: "warn",
    plugins: [finishing(options)],
    // Lit's build for servers also runs in browsers, and can be imported where there is no DOM.
    resolve: {
      conditions: ["node"],
      alias: light ? [{ find: /^.*\/generated\/glue\.js$/, replacement: join(generatedLight, "glue.js") }] : [],
    },
    define: { IN_LIGHT_WORKER: String(Boolean(light)), ...(format === "iife" && { "import.meta.url": '""' }) },
    build: {
      outDir: dist,
      write: file !== undefined,
      emptyOutDir: false,
      ...(readable && { minify: false }),
      target: "es2022",
      // Older targets would have light-dark() rewritten into something that ignores a shadow root.
      cssTarget: ["chrome123", "firefox121", "safari17.5"],
      lib: { entry: join(root, "www", entry), formats: [format], name: "optiscope", fileName: () => file ?? "none.js" },
      rolldownOptions: {
        ...(command && { external: /^node:/ }),
        ...(light && { treeshake: { moduleSideEffects: false } }),
        output: {
          minify: !readable,
          ...(command && { postBanner: "#!/usr/bin/env node" }),
          ...(readable && { comments: { jsdoc: false } }),
          chunkFileNames: `${file?.replace(/[^/]*$/, "") ?? ""}part-[name]-[hash].js`,
          // No chunk may import the entry: Sphinx adds a query to its address, which would make two of it.
          codeSplitting: split ? { groups: CHUNKS } : false,
        },
      },
    },
  });
  const outputs = [built].flat().flatMap((result) => ("output" in result ? result.output : []));
  return outputs.filter((output) => output.type === "chunk");
}

/**
 * The constants that let a module find these files, and a user's bundler too.
 * @param {string[]} files
 */
function finding(files) {
  const entries = files.map((file) => `"${file}":()=>new URL("./${file}",import.meta.url)`);
  return {
    PACKAGE_FILES: `({${entries.join()}})`,
    IMPORT_BY_URL: "(url=>import(/* @vite-ignore */ /* webpackIgnore: true */ url))",
  };
}

/**
 * The classic script, with these files and the Worker inside.
 * @param {string[]} files
 * @param {Record<string, string>} font
 */
async function bundleClassic(files, font) {
  const [worker] = await bundle("worker.ts", { format: "iife" });
  const packed = Object.fromEntries(files.map((file) => [file, gzipped(file).toString("base64")]));
  const constants = {
    ...font,
    EMBEDDED_FILES: `(${JSON.stringify(packed)})`,
    EMBEDDED_WORKER: `(function(){${worker?.code};return optiscope})`,
  };
  await bundle("classic.ts", { file: "optiscope.js", format: "iife", constants });
}

export async function buildPackage() {
  rmSync(dist, { recursive: true, force: true });
  mkdirSync(dist);
  copyFileSync(join(generated, "optiscope_bg.wasm"), join(dist, "optiscope.wasm"));
  copyFileSync(join(generatedLight, "optiscope_bg.wasm"), join(dist, "optiscope-light.wasm"));
  cpSync(join(root, "www/data"), join(dist, "data"), { recursive: true });
  copyFileSync(join(generated, "decoder/optiscope_decoder_bg.wasm"), join(dist, "data/decoder.wasm"));
  const engineFiles = ["optiscope.wasm", ...readdirSync(join(dist, "data")).map((file) => `data/${file}`)];
  const elementFiles = [...engineFiles, "optiscope-light.wasm", "worker-light.js", "worker.js"];
  const font = {
    EMBEDDED_MATH_FONT: JSON.stringify(await mathFont()),
    EMBEDDED_TEX_FONT: JSON.stringify(await mathFont(TEX_GLYPHS)),
  };
  await writeCatalog();

  await bundle("worker.ts", { file: "worker-light.js", light: true });
  await bundle("worker.ts", { file: "worker.js" });
  const constants = { ...font, ...finding(elementFiles) };
  const chunks = await bundle("element.ts", { file: "element.js", split: true, constants });
  // The example recording would add a fifth to a script that is loaded whole.
  await bundleClassic(
    engineFiles.filter((file) => !file.endsWith(".optiscope")),
    font,
  );
  await bundle("embed/frame.ts", { file: "embed.js" });
  cpSync(join(root, "www/embed/static"), dist, { recursive: true });

  // The site serves every form of the element, so that other pages can embed from it.
  for (const file of readdirSync(dist)) cpSync(join(dist, file), join(dist, "site", file), { recursive: true });
  await bundle("site/main.ts", { file: "site/site.js" });
  cpSync(join(root, "www/site/static"), join(dist, "site"), { recursive: true });
  const EMBEDDED_OFFLINE = JSON.stringify(offlineFiles(join(dist, "site")));
  await bundle("site/offline-worker.ts", { file: "site/offline-worker.js", constants: { EMBEDDED_OFFLINE } });
  // After the service worker has listed its files, so that no visitor downloads the manual unasked.
  await writeManual(join(dist, "site/manual"));

  // For the Python package: its notebook widget, and the script of its Sphinx extension.
  await bundle("embed/widget.ts", { file: "widget.js" });
  await bundle("embed/either.ts", { file: "either.js", format: "iife" });

  // Node prints the line that an uncaught error came from, which in a minified file is the whole file.
  await bundle("index.ts", { file: "index.js", readable: true, constants: finding(engineFiles) });
  await bundle("cli/main.ts", { file: "cli.js", command: true, constants: finding(engineFiles) });
  chmodSync(join(dist, "cli.js"), 0o755);
  await writeSchema(dist);
  writeTypes();
  checkSizes(chunks);
}
