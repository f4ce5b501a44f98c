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
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { WASM_TARGET } from "./setup.js";
import { output, root, runBeside } from "./shell.js";

export const generated = join(root, "www/generated");
/** A wasm file cannot load in parts, so plain races on a surface get a smaller one of their own. */
export const generatedLight = join(root, ".cache/light");

/** Dependencies that hold no kernel. Compiled for size, they also take less time. */
const FOR_SIZE = [
  ...["js-sys", "wasm-bindgen", "serde-wasm-bindgen", "web-sys", "wgpu", "wgpu-types"],
  ...["plotters", "plotters-backend", "postcard", "serde_core", "serde_json", "talc"],
].map((name) => `--config=profile.release.package.${name}.opt-level="z"`);

/** Kernels that are compiled at run time join the table of functions. */
const FULL_OPTIONS = ["--", "-Clink-arg=--growable-table"];

const LIGHT_OPTIONS = [
  "--no-default-features",
  // It has no vector kernels to lose.
  '--config=profile.release.package.optiscope.opt-level="z"',
  "--",
  // It inlines less still. `.cargo/config.toml` has the last word on the threshold, so the costs go up instead.
  "-Cllvm-args=-inline-instr-cost=40 -inline-call-penalty=200",
  // With the stack this much short of 1 MiB, the address of each constant takes a byte less.
  "-Clink-arg=-zstack-size=983040",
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
 * Cargo's arguments for one wasm file.
 * @param {string} built Cargo's target folder.
 * @param {string[]} options
 */
const cargoRustc = (built, options) => [
  ...["rustc", "--lib", "--crate-type=cdylib", "--release", "--locked", `--target=${WASM_TARGET}`],
  ...[`--target-dir=${built}`, ...FOR_SIZE, ...options],
];

/**
 * Gives the path of the program that writes a wasm file's glue.
 * @param {string} built Cargo's target folder.
 */
async function buildBindgen(built) {
  await runBeside("cargo", ["build", "--locked", "--package=optiscope-bindgen", `--target-dir=${built}`]);
  return join(built, "debug/optiscope-bindgen");
}

/**
 * @param {Promise<string>} bindgen
 * @param {string} compiled The wasm file as Cargo leaves it.
 * @param {string} folder
 * @param {string[]} options
 */
async function bind(bindgen, compiled, folder, ...options) {
  await runBeside(await bindgen, [compiled, folder, ...options], { urgent: true });
  const crate = basename(compiled, ".wasm");
  const glue = join(folder, `${crate}.js`);
  writeFileSync(join(folder, "glue.js"), asFactory(readFileSync(glue, "utf8")));
  writeFileSync(join(folder, "glue.d.ts"), `export function createGlue(): typeof import("./${crate}.js");\n`);
  rmSync(glue);
}

/** @param {string} folder Of the full wasm and its glue. */
export async function openWasm(folder) {
  const wasm = (await import(pathToFileURL(join(folder, "glue.js")).href)).createGlue();
  await wasm.default({ module_or_path: readFileSync(join(folder, "optiscope_bg.wasm")) });
  return wasm;
}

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
  const wasm = await openWasm(full);
  const name = Buffer.from("rules");
  const section = Buffer.concat([Buffer.from([name.length]), name, wasm.packRules()]);
  appendFileSync(
    join(light, "optiscope_bg.wasm"),
    Buffer.concat([Buffer.from([0, ...leb128(section.length)]), section]),
  );
}

/**
 * The full wasm takes longest, and on one core. So the rest is built beside it, and gives way to it.
 * @param {string} target Cargo's target folder.
 * @param {string} kept Where the results go.
 */
async function compile(target, kept) {
  const [full, light] = [join(target, "full"), join(target, "light")];
  const wasmIn = (/** @type {string} */ built, crate = "optiscope") =>
    join(built, WASM_TARGET, `release/${crate}.wasm`);
  const bindgen = buildBindgen(target);
  const dependencies = (async () => {
    // Cargo builds them, and then runs a compiler that only prints its version.
    await runBeside("cargo", cargoRustc(full, ["--", "--version"]), { urgent: true });
    // Cargo locks its folder, so the light build takes a copy.
    rmSync(light, { recursive: true, force: true });
    cpSync(full, light, { recursive: true, preserveTimestamps: true });
  })();
  const buildFull = async () => {
    await runBeside("cargo", cargoRustc(full, FULL_OPTIONS), { urgent: true });
    await bind(bindgen, wasmIn(full), join(kept, "full"));
  };
  const buildLight = async () => {
    await runBeside("cargo", cargoRustc(light, LIGHT_OPTIONS));
    await bind(bindgen, wasmIn(light), join(kept, "light"), "--strip-panics");
    await runBeside("cargo", cargoRustc(light, ["--package=optiscope-decoder"]));
    await bind(bindgen, wasmIn(light, "optiscope_decoder"), join(kept, "full/decoder"));
  };
  const jobs = [bindgen, dependencies.then(buildFull), dependencies.then(buildLight)];
  // A failure must leave no compiler running.
  await Promise.allSettled(jobs);
  await Promise.all(jobs);
  await addRules(join(kept, "full"), join(kept, "light"));
}

export const cargoTarget = () =>
  String(JSON.parse(output("cargo", "metadata", "--no-deps", "--format-version=1") ?? "").target_directory);

/** Cargo goes by the files' dates, so it would link both builds again for every fresh clone. This goes by content. */
export async function buildWasm() {
  const [target, wanted] = [cargoTarget(), fingerprint()];
  const [kept, stamp] = [join(target, "bindings"), join(target, "bindings/fingerprint")];
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== wanted) {
    rmSync(kept, { recursive: true, force: true });
    await compile(target, kept);
    writeFileSync(stamp, wanted);
  }
  cpSync(join(kept, "light"), generatedLight, { recursive: true });
  cpSync(join(kept, "full"), generated, { recursive: true });
}
