// Compiling the crate and generating its JavaScript glue, into www/generated.

import { createHash } from "node:crypto";
import {
  appendFileSync,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { WASM_TARGET } from "./setup.js";
import { output, root, run } from "./shell.js";

export const generated = join(root, "www/generated");
/** A wasm file cannot load in parts, so plain races on a surface get a smaller one of their own. */
export const generatedLight = join(root, ".cache/light");

/** The light build has no vector kernels to lose, so it is compiled for size, and inlines less still. */
const LIGHT_OPTIONS = [
  "--no-default-features",
  '--config=profile.release.opt-level="z"',
  `--config=target.${WASM_TARGET}.rustflags=["-C","llvm-args=-inline-threshold=5 -inlinehint-threshold=15"]`,
];

/**
 * wasm-bindgen's module holds one instance for good, but a trapped instance must be replaced.
 * Wrapped in a function, it can be made afresh.
 * @param {string} source
 */
function asFactory(source) {
  const names = [...source.matchAll(/^export (?:class|function) (\w+)/gm)].map((match) => match[1]);
  const body = source.replace(/^export \{.*\};?$/gm, "").replace(/^export /gm, "");
  return `export function createGlue() {\n${body}\nreturn { ${names.join(", ")}, default: __wbg_init };\n}\n`;
}

/** Everything that decides the wasm's bytes. */
function fingerprint() {
  const hash = createHash("sha256");
  const settings = Object.entries(process.env).filter(([name]) => /^(CARGO_PROFILE_|.*RUSTFLAGS$)/.test(name));
  hash.update(JSON.stringify([output("rustc", "--version"), settings.sort()]));
  const folders = ["src", "decoder", "tools/bindgen"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((file) => join(folder, file)),
  );
  for (const file of [...folders.sort(), "Cargo.toml", "Cargo.lock", ".cargo/config.toml", "tools/wasm.js"]) {
    if (statSync(join(root, file)).isFile()) hash.update(`${file}\0`).update(readFileSync(join(root, file)));
  }
  return hash.digest("hex");
}

/**
 * @param {string} built Cargo's target folder.
 * @param {string} folder
 * @param {string[]} options For Cargo.
 * @param {string} crate
 */
function compile(built, folder, options, crate = "optiscope") {
  const target = ["--target", WASM_TARGET, "--target-dir", built];
  run("cargo", "rustc", "--lib", "--crate-type", "cdylib", "--release", "--locked", ...target, ...options);
  const compiled = join(built, WASM_TARGET, `release/${crate}.wasm`);
  run("cargo", "run", "--quiet", "--locked", "--package", "optiscope-bindgen", "--", compiled, folder);
  const glue = join(folder, `${crate}.js`);
  writeFileSync(join(folder, "glue.js"), asFactory(readFileSync(glue, "utf8")));
  writeFileSync(join(folder, "glue.d.ts"), `export function createGlue(): typeof import("./${crate}.js");\n`);
  rmSync(glue);
}

/**
 * The wasm file that turns a file's bytes into text.
 * @param {string} built Cargo's target folder.
 * @param {string} folder
 */
export const compileDecoder = (built, folder) =>
  compile(built, join(folder, "decoder"), ["--package", "optiscope-decoder"], "optiscope_decoder");

/**
 * A count as wasm writes it, in LEB128.
 * @param {number} count
 * @returns {number[]}
 */
const leb128 = (count) => (count < 128 ? [count] : [128 + (count % 128), ...leb128(count >> 7)]);

/**
 * The light wasm cannot read a rule's text. The full one traces the built-in rules for it, into a custom section.
 * @param {string} full
 * @param {string} light
 */
async function addRules(full, light) {
  const wasm = (await import(pathToFileURL(join(full, "glue.js")).href)).createGlue();
  await wasm.default({ module_or_path: readFileSync(join(full, "optiscope_bg.wasm")) });
  const name = Buffer.from("rules");
  const section = Buffer.concat([Buffer.from([name.length]), name, wasm.packRules()]);
  appendFileSync(
    join(light, "optiscope_bg.wasm"),
    Buffer.concat([Buffer.from([0, ...leb128(section.length)]), section]),
  );
}

export const cargoTarget = () =>
  String(JSON.parse(output("cargo", "metadata", "--no-deps", "--format-version=1") ?? "").target_directory);

/** Cargo goes by the files' dates, so it would link both builds again for every fresh clone. This goes by content. */
export async function buildWasm() {
  const [target, wanted] = [cargoTarget(), fingerprint()];
  const [kept, stamp] = [join(target, "bindings"), join(target, "bindings/fingerprint")];
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== wanted) {
    rmSync(kept, { recursive: true, force: true });
    // Each has a folder of its own, or they would overwrite each other and never be up to date.
    compile(join(target, "light"), join(kept, "light"), LIGHT_OPTIONS);
    // Kernels that are compiled at run time join the table of functions.
    compile(target, join(kept, "full"), ["--", "-C", "link-arg=--growable-table"]);
    await addRules(join(kept, "full"), join(kept, "light"));
    compileDecoder(target, join(kept, "full"));
    writeFileSync(stamp, wanted);
  }
  cpSync(join(kept, "light"), generatedLight, { recursive: true });
  cpSync(join(kept, "full"), generated, { recursive: true });
}
