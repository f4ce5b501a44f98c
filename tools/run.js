// The commands behind `npm start`, `npm test` and the rest. Each installs what it needs.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { buildPackage } from "./bundle.js";
import { ensureHosts } from "./hosts.js";
import * as python from "./python.js";
import * as setup from "./setup.js";
import { root, run, SetupError } from "./shell.js";
import { dist } from "./sizes.js";
import { buildWasm } from "./wasm.js";

const [name = "", ...given] = process.argv.slice(2);
/** For commands that run one after another, on the dist/ that the first has built. */
const BUILT = "--built";
const args = given.filter((argument) => argument !== BUILT);

/** @param {() => Promise<void>} [installPackages] Only the bundling needs them, so the Rust compiles meanwhile. */
async function compile(installPackages) {
  setup.ensureWasmTarget();
  const jobs = [installPackages?.(), buildWasm()];
  // A failure must leave no compiler running.
  await Promise.allSettled(jobs);
  await Promise.all(jobs);
  await buildPackage();
}

async function build() {
  if (!given.includes(BUILT)) return compile(setup.ensurePackages);
  await setup.ensurePackages();
  // Tests that build a copy of the sources need the toolchain too.
  setup.ensureWasmTarget();
}

/** npm runs this before it packs a checkout or installs one from git. */
async function prepare() {
  const { npm_command: command = "", npm_config_local_prefix: project, npm_config_user_agent: agent } = process.env;
  // It also runs it after installing the checkout's own packages, when nobody has asked for a build.
  const ownPackages =
    agent?.startsWith("npm/") && /^(ci|install)$/.test(command) && resolve(project ?? "") === resolve(root);
  if (ownPackages) return;
  // For a git install, npm has already fetched the packages.
  await (existsSync(join(root, "node_modules")) ? compile() : build());
}

async function start() {
  await build();
  const { preview } = await import("vite");
  const server = await preview({
    configFile: false,
    build: { outDir: `${dist}/site` },
    preview: { host: "127.0.0.1", port: Number(process.env.PORT ?? 4173) },
  });
  console.log(`\nOptiscope is at ${server.resolvedUrls?.local[0]}`);
}

function lint() {
  setup.ensureRustLinters();
  const deny = ["--all-targets", "--locked", "--", "-D", "warnings"];
  run("cargo", "fmt", "--all", "--check");
  run("cargo", "fmt", "--manifest-path", "fuzz/Cargo.toml", "--check");
  run("cargo", "clippy", "--workspace", ...deny);
  run("cargo", "clippy", "--target", setup.WASM_TARGET, ...deny);
  run("npx", "biome", "ci", "--error-on-warnings");
  run("npx", "tsc", "--project", "tools");
}

async function test() {
  await build();
  lint();
  setup.ensureVulkan();
  await setup.ensureChromium();
  setup.ensureFirefox();
  setup.ensureWebKit();
  run("cargo", "test", "--locked");
  run("npx", "playwright", "test", ...args);
}

/** The package as its users get it, and the element in real documentation sites. */
async function testEmbed() {
  await build();
  await setup.ensureChromium();
  ensureHosts();
  process.env.WHEEL = python.buildWheel();
  run("npx", "playwright", "test", "--config", "tests/embed/playwright.config.js", ...args);
}

async function wheel() {
  await build();
  console.log(`\nThe wheel is ${python.buildWheel()}`);
}

/** The Python package's linters, and its tests that need neither torch nor a browser. */
async function testPython() {
  await build();
  python.lintPackage();
  run(python.ensureTools(), "-m", "pytest", "--quiet", "python/tests", "--ignore=python/tests/recording", ...args);
}

async function testRecording() {
  await build();
  run(python.ensureTorch(), "-m", "pytest", "--quiet", "python/tests/recording", ...args);
}

async function bench() {
  await build();
  await setup.ensureChromium();
  run(process.execPath, "tests/bench/run.js", ...args);
}

async function benchLimits() {
  await build();
  run(process.execPath, "tests/bench/limits.js", ...args);
}

async function fuzz() {
  await build();
  run(process.execPath, "fuzz/run.js", ...args);
}

/** A million steps and 500 elements, under which nothing may pile up. */
async function soak() {
  await build();
  await setup.ensureChromium();
  run("npx", "playwright", "test", "--config", "tests/soak/playwright.config.js", ...args);
}

function record() {
  if (args[0] !== "--lint") return run(setup.ensurePython("requirements"), "tests/recorder/record.py", ...args);
  python.lintFolder("tests/recorder", "--strict", "tests/recorder");
}

/** @type {Record<string, () => unknown>} */
const commands = {
  build,
  prepare,
  start,
  test,
  "test:embed": testEmbed,
  "test:python": testPython,
  "test:recording": testRecording,
  wheel,
  bench,
  "bench:limits": benchLimits,
  fuzz,
  soak,
  record,
};

try {
  const command = commands[name];
  if (!command) throw new SetupError(`Usage: node tools/run.js ${Object.keys(commands).join(" | ")}`);
  await command();
} catch (error) {
  console.error(error instanceof SetupError ? `\n${error.message}` : error);
  process.exit(1);
}
