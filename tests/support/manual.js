// The README and docs/, and which test runs each of their examples.

import { readdirSync, readFileSync } from "node:fs";

const root = new URL("../../", import.meta.url);
const docs = readdirSync(new URL("docs/", root)).filter((name) => name.endsWith(".md"));
const FENCED = /^( *)```(\S*)\n([\s\S]*?)^\1```$/gm;

/** Each page's Markdown, by its path. */
export const PAGES = new Map(
  ["README.md", ...docs.map((name) => `docs/${name}`)].map((page) => [
    page,
    readFileSync(new URL(page, root), "utf8").replaceAll("\r\n", "\n"),
  ]),
);

export const proseOf = (text) => text.replace(FENCED, "");
export const headingsOf = (text) => [...proseOf(text).matchAll(/^#+ (.*)/gm)].map(([, heading]) => heading);

/** The folder in tests/embed/sites/ for each recipe of docs/embedding.md that the real tool builds. */
export const HOST_SITES = { Sphinx: "sphinx", "MkDocs Material": "mkdocs", mdBook: "mdbook", "reveal.js": "reveal" };

/** An example is of the first kind that it fits. */
const KINDS = {
  // tests/embed/hosts.spec.js
  recipe: ({ page, heading }) => page === "docs/embedding.md" && heading in HOST_SITES,
  // tests/embed/manual.spec.js
  markup: ({ language, source }) => /^(html|mdx)$/.test(language) && source.includes("<optiscope-playground"),
  style: ({ language, source }) => language === "css" && source.includes("--optiscope-height"),
  linkWriter: ({ language, source }) => language === "python" && source.includes("def to_link("),
  // tests/embed/python.spec.js
  notebook: ({ page, language }) => page === "docs/python.md" && language === "python",
  // python/tests/recording/test_file.py
  recorded: ({ page, language }) => page === "docs/recording.md" && language === "python",
  // tests/node/docs.spec.js
  rule: ({ page, language }) => page === "docs/rules.md" && language === "python",
  program: ({ language }) => language === "js",
  commands: ({ language }) => language === "sh",
  manifest: ({ page, language }) => page === "docs/rust.md" && language === "toml",
  // `cargo test`, as src/lib.rs includes the page.
  doctest: ({ page, language }) => page === "docs/rust.md" && language === "rust",
};

/** The fenced blocks that name a language. The others are equations and diagrams. */
export const EXAMPLES = [...PAGES].flatMap(([page, text]) =>
  [...text.matchAll(FENCED)]
    .filter(([, , language]) => language)
    .map(({ 2: language, 3: source, index }) => {
      const before = text.slice(0, index);
      const block = { page, language, source, heading: headingsOf(before).at(-1) };
      const kind = Object.keys(KINDS).find((name) => KINDS[name](block));
      return { ...block, kind, place: `${page}:${before.split("\n").length}` };
    }),
);

export function examplesOf(kind) {
  const found = EXAMPLES.filter((example) => example.kind === kind);
  if (!found.length) throw new Error(`The manual has no example of the kind "${kind}".`);
  return found;
}

/** Those of `texts` with a word that docs/translating.md refuses. */
export function refusedChinese(texts) {
  const table = PAGES.get("docs/translating.md").split("## Chinese terms")[1];
  const rows = [...table.matchAll(/^\|.*\|(.*)\|$/gm)].slice(2);
  const refused = rows.flatMap(([, cell]) => cell.trim().split("、")).filter(Boolean);
  // Code, values' names and quoted names stay in English.
  const proseOf = (text) => text.replace(/`.*?`|\{.*?\}|".*?"|\w*_\w*/g, "");
  return texts.filter((text) => refused.some((word) => proseOf(text).includes(word)));
}
