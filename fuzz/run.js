// `npm run fuzz -- [seconds] [target…]`: fuzzes each target in turn, and stops at the first finding.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { build } from "vite";
import { onPath, root, run, SetupError } from "../tools/shell.js";
import { SEEDS } from "./seeds.js";

const CARGO_FUZZ = "cargo-fuzz@0.13.2";
const JAZZER = "@jazzer.js/core@4.0.0";
const tools = join(root, ".cache/fuzz");

/** Short inputs run faster, and reach as much. */
const longest = (target) => ({ scene: 8192, lesson: 16_384, npy: 256 })[target] ?? 1024;

function cargoFuzz(target, corpus, flags) {
  process.env.PATH += delimiter + join(tools, "bin");
  if (!onPath("cargo-fuzz")) run("cargo", "install", CARGO_FUZZ, "--debug", "--root", tools);
  // The readers have no unsafe code, and a sanitizer would need a nightly compiler.
  run("cargo", "fuzz", "run", "--sanitizer", "none", "--codegen-units", "16", target, corpus, "--", ...flags);
}

async function jazzer(target, corpus, flags) {
  const cli = join(tools, "node_modules/@jazzer.js/core/dist/cli.js");
  if (!existsSync(cli)) run("npm", "install", "--prefix", tools, "--no-audit", "--no-fund", JAZZER);
  await build({
    root,
    configFile: false,
    logLevel: "warn",
    define: { IN_LIGHT_WORKER: "false" },
    build: {
      ssr: `fuzz/targets/${target}.js`,
      outDir: join(tools, "built"),
      rolldownOptions: { output: { format: "cjs", entryFileNames: "target.js" } },
    },
  });
  run(process.execPath, cli, join(tools, "built/target.js"), corpus, "--", ...flags);
}

const args = process.argv.slice(2);
const seconds = Number(args[0]) ? args.shift() : 300;
try {
  if (!args.every((target) => target in SEEDS))
    throw new SetupError(`The targets are ${Object.keys(SEEDS).join(", ")}.`);
  for (const target of args.length ? args : Object.keys(SEEDS)) {
    const [corpus, findings] = ["corpus", "artifacts"].map((folder) => join(root, "fuzz", folder, target));
    for (const folder of [corpus, findings]) mkdirSync(folder, { recursive: true });
    for (const [index, seed] of SEEDS[target].entries()) writeFileSync(join(corpus, `seed-${index}`), seed);
    const flags = { max_total_time: seconds, max_len: longest(target), timeout: 10, artifact_prefix: `${findings}/` };
    const fuzzer = existsSync(join(root, `fuzz/targets/${target}.rs`)) ? cargoFuzz : jazzer;
    await fuzzer(
      target,
      corpus,
      Object.entries(flags).map(([name, value]) => `-${name}=${value}`),
    );
  }
} catch (error) {
  console.error(error instanceof SetupError ? `\n${error.message}` : error);
  process.exit(1);
}
