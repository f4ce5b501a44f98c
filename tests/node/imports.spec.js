// Imports run one way, in the order of the tables in docs/architecture.md.

import { readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "@playwright/test";
import { root } from "../../tools/shell.js";
import { filesIn } from "../../tools/strings.js";
import { PAGES } from "../support/manual.js";

/** The names in the first column of the folder's table. */
function orderIn(folder) {
  const table = PAGES.get("docs/architecture.md").split(`| In \`${folder}/\``)[1].split("\n\n")[0];
  return [...table.matchAll(/^\|[^|]*/gm)].flatMap(([cell]) => cell.match(/(?<=`)\w[\w.]*/g) ?? []);
}

const partOf = (folder, file) => relative(join(root, folder), file).split(sep)[0];

test("a Rust module imports only those above it", () => {
  const order = orderIn("src");
  const declared = readFileSync(join(root, "src/lib.rs"), "utf8").match(/(?<=\bmod )\w+(?=;)/g);
  expect(order).toEqual(declared);
  const upward = filesIn("src", /^(?!lib\.rs).*\.rs$/).flatMap((file) => {
    const allowed = order.slice(0, order.indexOf(partOf("src", file).replace(".rs", "")) + 1);
    const paths = readFileSync(file, "utf8").match(/(?<=\bcrate::)(\w+|\{[^;]*)/g) ?? [];
    const used = paths.flatMap((path) => path.match(/(?<!::)\b\w+/g)).filter((name) => order.includes(name));
    return used.filter((name) => !allowed.includes(name)).map((name) => `${file} imports ${name}`);
  });
  expect(upward).toEqual([]);
});

test("a folder of www/ imports only those above it", () => {
  const order = orderIn("www");
  const upward = filesIn("www", /^(?!generated).*\.ts$/).flatMap((file) => {
    const own = partOf("www", file);
    expect(order).toContain(own);
    // The page reaches what it loads on demand by `import()` and by its types. The engine and the Worker have no such part.
    const imports = /^(engine|worker)/.test(own)
      ? /(?:from |import[ (])"(\.[^"]+)"/g
      : /^(?:import|export) (?!type )(?:[^;"]* from )?"(\.[^"]+)"/gm;
    const allowed = order.slice(0, order.indexOf(own) + 1);
    return [...readFileSync(file, "utf8").matchAll(imports)]
      .filter(([, path]) => !allowed.includes(partOf("www", join(dirname(file), path))))
      .map(([, path]) => `${file} imports ${path}`);
  });
  expect(upward).toEqual([]);
});
