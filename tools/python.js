// The Python package: its environments under .cache/, its linters and its wheel.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensurePython } from "./setup.js";
import { onPath, root, run, succeeds } from "./shell.js";
import { dist } from "./sizes.js";

const RECORDING_TESTS = "python/tests/recording";

/** @type {string | undefined} */
let tools;

/** The Python that has the package's dependencies, pytest, the build backend and the documentation tools. */
export function ensureTools() {
  tools ??= ensurePython("requirements-hosts", "tests/embed");
  return tools;
}

/** On Linux, PyPI's torch brings 3 GB of CUDA libraries. conda-forge has one for the CPU, in 200 MB with all it needs. */
export function ensureTorch() {
  const wanted = readFileSync(join(root, RECORDING_TESTS, "requirements-torch.txt"), "utf8");
  const prefix = join(root, ".cache/torch");
  const [python, stamp] = [join(prefix, "bin/python"), join(prefix, "requirements.txt")];
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return python;
  if (process.platform === "linux" && onPath("micromamba")) {
    const pins = (wanted.match(/^\w\S+/gm) ?? []).map((pin) => pin.replace(/^torch==(.*)/, "pytorch=$1=cpu_generic*"));
    const create = ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"];
    rmSync(prefix, { recursive: true, force: true });
    if (succeeds("micromamba", ...create, "python=3.11", ...pins)) {
      writeFileSync(stamp, wanted);
      return python;
    }
  }
  return ensurePython("requirements-torch", RECORDING_TESTS);
}

/**
 * Runs ruff on a folder, and mypy with the folder's settings.
 * @param {string} folder
 * @param {string[]} forMypy
 */
export function lintFolder(folder, ...forMypy) {
  const python = ensurePython("requirements-lint");
  run(python, "-m", "ruff", "check", folder);
  run(python, "-m", "ruff", "format", "--check", folder);
  run(python, "-m", "mypy", "--config-file", `${folder}/pyproject.toml`, ...forMypy);
}

export const lintPackage = () =>
  lintFolder("python", "--python-executable", ensureTools(), "--exclude", "^python/tests/", "python");

/** Packs the dist/ that has been built, and gives the wheel's path. */
export function buildWheel() {
  const folder = join(root, "python/dist");
  rmSync(folder, { recursive: true, force: true });
  process.env.OPTISCOPE_DIST = dist;
  const options = ["--quiet", "--no-deps", "--no-build-isolation", "--wheel-dir", folder];
  run(ensureTools(), "-m", "pip", "wheel", ...options, "./python");
  delete process.env.OPTISCOPE_DIST;
  return join(folder, readdirSync(folder)[0] ?? "");
}
