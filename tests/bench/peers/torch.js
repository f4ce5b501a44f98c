// Native PyTorch, in a process that the page calls through Node.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const pathOf = (name) => fileURLToPath(new URL(`../../../${name}`, import.meta.url));
/** `npm run record` installs it. It is too large to install for a benchmark. */
const PYTHON = pathOf(".cache/requirements/bin/python");

/** Gives the page `startTorch(model)` and `torchSteps(count)`, where PyTorch is installed. */
export async function offerTorch(page) {
  if (!existsSync(PYTHON)) return;
  await page.exposeFunction("startTorch", async (given) => {
    const python = spawn(PYTHON, [pathOf("tests/recorder/timed_llama.py")], { stdio: ["pipe", "pipe", "inherit"] });
    const losses = createInterface(python.stdout)[Symbol.asyncIterator]();
    page.on("close", () => python.stdin.end());
    python.stdin.write(`${JSON.stringify(given)}\n`);
    await page.exposeFunction("torchSteps", async (count) => {
      python.stdin.write(`${count}\n`);
      return Number((await losses.next()).value);
    });
  });
}
