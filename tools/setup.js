// Finding or installing what the commands need. Each step does nothing if its work is done.

import { existsSync, readdirSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { onPath, output, root, run, runBeside, SetupError, succeeds } from "./shell.js";

export const WASM_TARGET = "wasm32-unknown-unknown";
const CONDA_RUST = "1.96.0";

export async function ensurePackages() {
  const installed = join(root, "node_modules/.package-lock.json");
  const locked = statSync(join(root, "package-lock.json")).mtimeMs;
  // npm writes the lock file just after the other.
  if (!existsSync(installed) || statSync(installed).mtimeMs < locked - 5000)
    await runBeside("npm", ["ci", "--include=dev"]);
}

function hasWasmTarget() {
  const folder = output("rustc", "--print", "target-libdir", "--target", WASM_TARGET);
  return folder !== undefined && existsSync(folder);
}

/** Where rustup cannot download, conda-forge has a whole toolchain with the target. */
export function ensureWasmTarget() {
  if (hasWasmTarget()) return;
  const prefix = join(root, ".cache/rust");
  if (!existsSync(join(prefix, "lib/rustlib", WASM_TARGET))) {
    if (onPath("rustup") && succeeds("rustup", "target", "add", WASM_TARGET) && hasWasmTarget()) return;
    if (onPath("micromamba")) {
      const packages = [`rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`];
      run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...packages);
    }
  }
  process.env.PATH = join(prefix, "bin") + delimiter + process.env.PATH;
  if (!hasWasmTarget()) {
    throw new SetupError(`Rust's wasm target is missing. Install Rust, then run: rustup target add ${WASM_TARGET}`);
  }
}

export function ensureRustLinters() {
  if (!output("cargo", "fmt", "--version") || !output("cargo", "clippy", "--version")) {
    run("rustup", "component", "add", "rustfmt", "clippy");
  }
}

/** @param {string[]} names */
function installDebianPackage(...names) {
  const asRoot = process.getuid?.() === 0 ? ["env"] : ["sudo", "-n", "env"];
  const [program = "", ...args] = [...asRoot, "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"];
  if (!onPath("apt-get") || output(program, ...args, "--version") === undefined) return false;
  console.log(`Installing ${names.join(" and ")}…`);
  return succeeds(program, ...args, "update") && succeeds(program, ...args, "install", "--yes", ...names);
}

async function findChromium() {
  const { chromium } = await import("@playwright/test");
  const named = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"].map(onPath);
  const usual = [
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    join(process.env.PROGRAMFILES ?? "", "Google/Chrome/Application/chrome.exe"),
  ];
  return [process.env.CHROMIUM, ...named, ...usual, chromium.executablePath()].find((path) => path && existsSync(path));
}

/** Leaves the browser's path in `CHROMIUM`. */
export async function ensureChromium() {
  if (!(await findChromium()) && !installDebianPackage("chromium")) {
    succeeds("npx", "playwright", "install", "chromium");
  }
  const path = await findChromium();
  if (!path) {
    throw new SetupError("No Chromium was found. Run `sudo apt-get install chromium`, or set CHROMIUM to its path.");
  }
  process.env.CHROMIUM = path;
}

function findFirefox() {
  const usual = [
    "/Applications/Firefox.app/Contents/MacOS/firefox",
    join(process.env.PROGRAMFILES ?? "", "Mozilla Firefox/firefox.exe"),
  ];
  return [process.env.FIREFOX, onPath("firefox-esr"), onPath("firefox"), ...usual].find(
    (path) => path && existsSync(path),
  );
}

/** Leaves the browser's path in `FIREFOX`. */
export function ensureFirefox() {
  if (!findFirefox()) installDebianPackage("firefox-esr");
  const path = findFirefox();
  if (!path) {
    throw new SetupError("No Firefox was found. Run `sudo apt-get install firefox-esr`, or set FIREFOX to its path.");
  }
  process.env.FIREFOX = path;
}

/** Leaves the path of WebKitGTK's driver in `WEBKIT_DRIVER`. Without it, the WebKit tests are skipped. */
export function ensureWebKit() {
  const find = () => onPath("Xvfb") && onPath("WebKitWebDriver");
  const debian = existsSync("/etc/debian_version");
  if (!find() && debian) installDebianPackage("webkit2gtk-driver", "xvfb");
  const path = find();
  if (path) process.env.WEBKIT_DRIVER = path;
  else if (debian) throw new SetupError("No WebKit was found. Run `sudo apt-get install webkit2gtk-driver xvfb`.");
  else console.log("\nThe WebKit tests are skipped: they need WebKitGTK's WebKitWebDriver and Xvfb on the PATH.");
}

/** The native GPU tests need an adapter. Other systems come with Metal or Direct3D. */
export function ensureVulkan() {
  if (process.platform !== "linux" || process.env.VK_DRIVER_FILES || process.env.VK_ICD_FILENAMES) return;
  const folder = "/usr/share/vulkan/icd.d";
  if (existsSync(folder) && readdirSync(folder).some((driver) => driver.startsWith("lvp_"))) return;
  if (!installDebianPackage("mesa-vulkan-drivers")) {
    throw new SetupError(
      "No software Vulkan driver was found. Run `sudo apt-get install mesa-vulkan-drivers`, " +
        "or set VK_DRIVER_FILES to the JSON file of any driver.",
    );
  }
}

/**
 * Makes a virtual environment with a list of requirements, and gives its Python.
 * @param {string} requirements
 * @param {string} [from] The list's folder.
 */
export function ensurePython(requirements, from = "tests/recorder") {
  const folder = join(root, ".cache", requirements);
  const python = join(folder, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");
  if (!existsSync(python)) run(onPath("python3") ? "python3" : "python", "-m", "venv", folder);
  run(python, "-m", "pip", "install", "--quiet", "--requirement", `${from}/${requirements}.txt`);
  return python;
}
