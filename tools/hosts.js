// Installing the documentation tools that tests/embed builds its sites with, under .cache/.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { ensureTools } from "./python.js";
import { onPath, root, run, succeeds } from "./shell.js";

const [MDBOOK_VERSION, REVEAL_VERSION] = ["0.5.2", "6.0.2"];
const mdbookPrefix = join(root, `.cache/mdbook-${MDBOOK_VERSION}`);
const revealPrefix = join(root, `.cache/reveal-${REVEAL_VERSION}`);

export const mdbook = join(mdbookPrefix, "bin", process.platform === "win32" ? "mdbook.exe" : "mdbook");
export const reveal = join(revealPrefix, "node_modules/reveal.js");

/** conda-forge has it built, while crates.io takes minutes. */
function installMdbook() {
  const create = ["create", "--yes", "--quiet", "--prefix", mdbookPrefix, "--channel", "conda-forge"];
  if (onPath("micromamba") && succeeds("micromamba", ...create, `mdbook=${MDBOOK_VERSION}`)) return;
  run("cargo", "install", "mdbook", "--version", MDBOOK_VERSION, "--locked", "--debug", "--root", mdbookPrefix);
}

/** Leaves the path of the Python that has Sphinx, MkDocs and JupyterLab in `HOSTS_PYTHON`. */
export function ensureHosts() {
  process.env.HOSTS_PYTHON = ensureTools();
  if (!existsSync(mdbook)) installMdbook();
  if (!existsSync(reveal)) {
    run(
      "npm",
      "install",
      "--prefix",
      revealPrefix,
      "--no-audit",
      "--no-fund",
      "--ignore-scripts",
      `reveal.js@${REVEAL_VERSION}`,
    );
  }
}
