// The manual: its programs print what they say, and whatever it points to exists.

import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, posix } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { root } from "../../tools/shell.js";
import { train } from "../support/drive.js";
import { EXAMPLES, examplesOf, headingsOf, PAGES, proseOf } from "../support/manual.js";

const matchesIn = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const numbersIn = (text) => ` ${text.match(/(?<!\w)-?\d+(\.\d+)?/g)?.join(" ")} `;
const inProse = (pattern) =>
  [...PAGES].flatMap(([page, text]) => matchesIn(proseOf(text), pattern).map((found) => [page, found]));

function printed(program, args, options) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: "utf8", timeout: 60_000, ...options });
  expect(status, stderr).toBe(0);
  return stdout;
}

test("some test runs every example", () => {
  expect(EXAMPLES.filter(({ kind }) => !kind).map(({ place }) => place)).toEqual([]);
});

for (const { place, source } of examplesOf("program")) {
  test(`the program at ${place} runs`, () => {
    // From the root, the package's own name resolves to dist/index.js.
    const options = { cwd: root, input: source, env: { ...process.env, FORCE_COLOR: "0" } };
    const output = printed(process.execPath, ["--input-type=module"], options).replace(/Array\(\d+\)/g, "");
    // A comment of numbers alone, with or without their keys, says what its line prints.
    for (const said of matchesIn(source, /console\.log.*; \/\/ ((?:[-\d., [\]]|\b[a-z_]+:)+)$/gm)) {
      for (const entry of said.match(/\w+: [-\d.]+/g) ?? []) expect(output).toContain(entry);
      if (!said.includes(":")) expect(numbersIn(output)).toContain(numbersIn(said));
    }
  });
}

test("the rules in the manual run on a matrix and a vector", async () => {
  const engine = await createEngine();
  const params = { w: { data: [1, -2, 3, 4, 5, -6], shape: [2, 3] }, b: [1, 2] };
  for (const { place, source } of examplesOf("rule")) {
    const { w, b } = (await train(engine, { source, params }, Array(12).fill(params))).params;
    // Each gradient is the weight itself, so descent shrinks these.
    expect([w.data[5] > -6, b.data[1] < 2], place).toEqual([true, true]);
  }
});

test("the Rust manifest finds the crate", () => {
  const folder = mkdtempSync(join(tmpdir(), "optiscope-"));
  const app = join(folder, "app");
  try {
    symlinkSync(root, join(folder, "optiscope"), "junction");
    mkdirSync(join(app, "src"), { recursive: true });
    // The same versions as ours, which need no download.
    cpSync(join(root, "Cargo.lock"), join(app, "Cargo.lock"));
    writeFileSync(join(app, "src/main.rs"), examplesOf("doctest")[0].source);
    writeFileSync(join(app, "Cargo.toml"), `package.name = "app"\n${examplesOf("manifest")[0].source}`);
    expect(printed("cargo", ["tree", "--offline", "--depth=1"], { cwd: app })).toMatch(/optiscope v.*serde_json v/s);
  } finally {
    rmSync(folder, { recursive: true });
  }
});

// These build, install or take minutes, so they are not run from here.
test("commands name scripts and files that exist", () => {
  const { scripts } = JSON.parse(readFileSync(join(root, "package.json")));
  const lines = examplesOf("commands").flatMap(({ source }) => source.split("\n"));
  const text = [...lines, ...inProse(/`((?:npm|node|npx) [^`]+)`/g).map(([, command]) => command)].join("\n");
  const named = matchesIn(text, /\bnpm (?:run |(?=start|test))([\w:-]+)/g);
  expect(named).toContain("start");
  expect(named.filter((name) => !(name in scripts))).toEqual([]);
  const files = matchesIn(text, / ((?:tests|tools|fuzz)\/[\w/.-]+\.(?:js|py|sh))\b/g);
  expect(files.filter((file) => !existsSync(join(root, file)))).toEqual([]);
});

test("links lead to files and headings that exist", () => {
  // As GitHub makes them.
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d_ -]/gu, "")
      .replaceAll(" ", "-");
  const links = inProse(/\]\((?!https?:)([^)\s]+)\)/g);
  const broken = links.filter(([page, link]) => {
    const [path, anchor] = link.split("#");
    const target = path ? posix.join(posix.dirname(page), path) : page;
    return anchor
      ? !headingsOf(PAGES.get(target) ?? "")
          .map(anchorOf)
          .includes(anchor)
      : !existsSync(join(root, target));
  });
  expect(broken).toEqual([]);
  const listed = links.filter(([page]) => page === "docs/README.md").map(([, link]) => `docs/${link}`);
  expect([...PAGES.keys()].filter((page) => !listed.includes(page))).toEqual(["README.md", "docs/README.md"]);
});

test("the site's copy has every page, and its links stay on the site and lead somewhere", () => {
  const folder = pathToFileURL(join(root, "dist/site/manual/"));
  const pages = readdirSync(folder).filter((name) => name.endsWith(".html"));
  // The changelog is there, and the project's README is not.
  expect(pages).toHaveLength(PAGES.size);
  const broken = pages.flatMap((page) => {
    const address = new URL(page, folder);
    const html = readFileSync(address, "utf8").replace(/<a href="https:/g, "");
    return matchesIn(html, /<(?:a|img|link|script) [^>]*(?:href|src)="([^"]*)"/g)
      .map((link) => new URL(link, address))
      .filter((link) => {
        if (!link.href.startsWith(new URL("..", folder).href) || !existsSync(link)) return true;
        return link.hash && !readFileSync(link, "utf8").includes(`id="${decodeURIComponent(link.hash.slice(1))}"`);
      })
      .map((link) => `${page}: ${link}`);
  });
  expect(broken).toEqual([]);
  expect(readFileSync(new URL("../offline-worker.js", folder), "utf8")).not.toContain("manual/");
});

test("the source files that it names exist", () => {
  // Capitals stand for a name of the reader's own.
  const paths = inProse(/`((?:src|www|tests|tools|fuzz)\/[a-z\d_/.-]*)`/g);
  expect(paths).not.toHaveLength(0);
  const isMadeLater = (path) => spawnSync("git", ["check-ignore", "--quiet", path], { cwd: root }).status === 0;
  expect(paths.filter(([, path]) => !existsSync(join(root, path)) && !isMadeLater(path))).toEqual([]);
});

test("it describes everything in the catalog", async () => {
  const { optimizers, schedules, surfaces, datasets, device } = await (await createEngine()).catalog();
  const missing = (specs, page, form = (name) => `\`${name}\``) =>
    specs.map(({ name }) => name).filter((name) => !PAGES.get(`docs/${page}.md`).includes(form(name)));
  const settings = device.map(({ option }) => option);
  expect([
    ...missing(optimizers, "optimizers", (name) => `### ${name}\n`),
    ...missing(schedules, "optimizers"),
    ...missing(surfaces, "formulas"),
    ...missing(datasets, "data"),
    ...missing(settings, "device-context"),
  ]).toEqual([]);
});
