// Running other programs from the project's root.

import { spawn as launch, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { constants, getPriority, setPriority } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** A failure that is reported by its message alone. */
export class SetupError extends Error {}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {"inherit" | "pipe"} stdio
 */
function spawn(program, args, stdio) {
  // On Windows, npm and its programs are batch files.
  const shell = process.platform === "win32" && /^np[mx]$/.test(program);
  return spawnSync(program, args, { cwd: root, stdio, shell, encoding: "utf8" });
}

/** @type {(program: string, ...args: string[]) => boolean} */
export const succeeds = (program, ...args) => spawn(program, args, "inherit").status === 0;

/** @type {(program: string, ...args: string[]) => void} */
export function run(program, ...args) {
  console.log(`\n$ ${program} ${args.join(" ")}`);
  if (!succeeds(program, ...args)) throw new SetupError(`${program} failed.`);
}

/**
 * The same, beside other programs. One that is not `urgent` gives way to them.
 * @param {string} program
 * @param {string[]} args
 */
export async function runBeside(program, args, { urgent = false } = {}) {
  console.log(`\n$ ${program} ${args.join(" ")}`);
  const child = launch(program, args, { cwd: root, stdio: "inherit" });
  if (child.pid && !urgent) setPriority(child.pid, Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
  const [status] = await once(child, "close");
  if (status !== 0) throw new SetupError(`${program} failed.`);
}

/** @type {(program: string, ...args: string[]) => string | undefined} */
export function output(program, ...args) {
  const result = spawn(program, args, "pipe");
  return result.status === 0 ? result.stdout.trim() : undefined;
}

/** @param {string} program */
export function onPath(program) {
  const name = process.platform === "win32" ? `${program}.exe` : program;
  const folders = (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}
