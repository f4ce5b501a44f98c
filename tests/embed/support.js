// What the embedding tests share: servers and folders that clean up, and a figure whose numbers are known.

import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { root } from "../../tools/shell.js";
import { serve } from "../support/server.js";
import { test as base, expect } from "../support/test.js";

export { expect };

export const test = base.extend({
  /** Starts a server, on an origin of its own. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  host: async ({}, use) => {
    const servers = [];
    await use(async ({ folder, ...options } = {}) => {
      servers.push(await serve({ ...options, ...(folder && { root: pathToFileURL(`${folder}/`) }) }));
      return servers.at(-1);
    });
    for (const server of servers) server.close();
  },
  /** An empty folder outside the checkout. */
  // biome-ignore lint/correctness/noEmptyPattern: as above.
  folder: async ({}, use) => {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "optiscope-")));
    await use(folder);
    rmSync(folder, { recursive: true });
  },
  /** Nothing may come from the network. */
  page: async ({ page, pageErrors }, use) => {
    const outside = (url) => url.protocol.startsWith("http") && url.hostname !== "127.0.0.1";
    await page.route(outside, (route) => {
      pageErrors.push(`asked for ${route.request().url()}`);
      return route.abort();
    });
    await use(page);
  },
});

/** Gives what the program printed. */
export function run(cwd, program, args, env = {}) {
  const shell = process.platform === "win32" && program === "npm";
  const result = spawnSync(program, args, { cwd, shell, encoding: "utf8", env: { ...process.env, ...env } });
  expect(result.status, `${program} ${args.join(" ")}\n${result.error ?? result.stdout + result.stderr}`).toBe(0);
  return result.stdout;
}

/** The working tree's sources with nothing built, as a fresh clone would have them. */
export function copySources(folder) {
  const files = run(root, "git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).split("\0");
  for (const file of files) if (file && existsSync(join(root, file))) cpSync(join(root, file), join(folder, file));
}

/** Makes a repository of a folder, and gives its URL. */
export function commitSources(folder) {
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], [...author, "commit", "--message=Sources"]]) run(folder, "git", args);
  return `git+${pathToFileURL(folder)}`;
}

/** Installs the Python package alone. Gives the variable with which the hosts' Python finds it. */
export function installWheel(folder) {
  const [{ HOSTS_PYTHON, WHEEL }, target] = [process.env, join(folder, "packages")];
  run(folder, HOSTS_PYTHON, ["-m", "pip", "install", "--no-deps", "--no-index", "--target", target, WHEEL]);
  return { PYTHONPATH: target };
}

export const BOWL = {
  version: 1,
  problem: { kind: "surface", formula: "0.1*x^2 + 2*y^2", start: [-5, -2] },
  runs: [{ optimizer: "SGD", options: { lr: 0.4 } }],
};

export const DIGITS = {
  version: 1,
  problem: { kind: "network", data: { name: "digits" }, model: { kind: "mlp", hidden: [16] } },
  runs: [{ optimizer: "Adam", options: { lr: 0.02 } }],
};

export const tag = (attributes = "", scene = BOWL) =>
  `<optiscope-playground scene='${JSON.stringify(scene)}' ${attributes}>Not yet.</optiscope-playground>`;

export const pageOf = (body) =>
  `<!doctype html><meta charset="utf-8"><link rel="icon" href="/dist/site/icon.svg">${body}`;

export const figureIn = (page) => page.locator("optiscope-playground").first();

export const runAfter = (figure, steps) =>
  figure.evaluate(async (it, steps) => {
    await customElements.whenDefined(it.localName);
    await it.step(steps - it.currentStep);
    const [{ params, metrics }] = (await it.report()).runs;
    return { x: params.xy?.data[0], accuracy: metrics.test_accuracy };
  }, steps);

/** Each step multiplies x by 1 − 0.2 lr. */
export async function expectBowl(figure, lr = 0.4) {
  expect((await runAfter(figure, 20)).x).toBeCloseTo(-5 * (1 - 0.2 * lr) ** 20, 4);
  await expect(figure.locator(".trail .main")).toHaveAttribute("d", /(L[^L]+){10,}/);
}

/** Needs the full wasm and Worker, a data file and a chunk with its styles. Chance would score 0.1. */
export async function expectDigits(figure) {
  await figure.evaluate((it, scene) => Object.assign(it, { scene }).ready, DIGITS);
  expect((await runAfter(figure, 30)).accuracy).toBeGreaterThan(0.6);
  await expect(figure.locator(".pair")).toHaveCSS("display", "flex");
}
