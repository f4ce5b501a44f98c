// `npm run fuzz -- [seconds] [target…]`: fuzzes each target in turn, and stops at the first finding.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "vite";
import { onPath, root, run, SetupError } from "../tools/shell.js";
import { mutate } from "./mutator.js";
import { SEEDS } from "./seeds.js";

const CARGO_FUZZ = "cargo-fuzz@0.13.2";
/** In bytes. Short inputs run faster, and reach as much. */
const LONGEST = { scene: 8192, lesson: 16_384, npy: 256, rule: 2048 };
const cache = join(root, ".cache/fuzz");

function save(folder, name, bytes) {
  mkdirSync(join(root, folder), { recursive: true });
  writeFileSync(join(root, folder, name), bytes);
}

function fuzzRust(target, seconds) {
  process.env.PATH += delimiter + join(cache, "bin");
  if (!onPath("cargo-fuzz")) run("cargo", "install", CARGO_FUZZ, "--locked", "--debug", "--root", cache);
  for (const [index, seed] of SEEDS[target].entries()) save(`fuzz/corpus/${target}`, `seed-${index}`, seed);
  const flags = [`-max_total_time=${seconds}`, `-max_len=${LONGEST[target] ?? 1024}`, "-timeout=10"];
  // The readers have no unsafe code, and a sanitizer would need a nightly compiler.
  run("cargo", "fuzz", "run", "--sanitizer", "none", "--codegen-units", "16", target, "--", ...flags);
}

async function fuzzTypeScript(target, seconds) {
  const outDir = join(cache, "built");
  await build({
    root,
    configFile: false,
    logLevel: "warn",
    define: { IN_LIGHT_WORKER: "false" },
    build: { ssr: `fuzz/targets/${target}.js`, outDir },
  });
  const { fuzz } = await import(pathToFileURL(join(outDir, `${target}.js`)));
  const finding = await mutate(fuzz, SEEDS[target], seconds);
  if (!finding) return;
  save(`fuzz/artifacts/${target}`, "finding", finding.input);
  console.error(finding.error);
  throw new SetupError(`The input is in fuzz/artifacts/${target}/finding.`);
}

const [args, targets] = [process.argv.slice(2), Object.keys(SEEDS)];
const seconds = Number(args[0]) ? Number(args.shift()) : 300;
try {
  if (!args.every((name) => targets.includes(name))) throw new SetupError(`The targets are ${targets.join(", ")}.`);
  for (const target of args.length ? args : targets) {
    await (existsSync(join(root, `fuzz/targets/${target}.rs`)) ? fuzzRust : fuzzTypeScript)(target, seconds);
  }
} catch (error) {
  console.error(error instanceof SetupError ? `\n${error.message}` : error);
  process.exit(1);
}
