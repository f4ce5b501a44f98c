// The manual as web pages: docs/*.md and the changelog become the site's manual/.

import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { root } from "./shell.js";

/** GitHub shows this file when docs/ is opened. Its tables say which pages there are, and in what order. */
const CONTENTS = "README.md";

/** @param {string} path Of a Markdown file. */
const pageName = (path) => basename(path).replace(CONTENTS, "index.md").replace(/\.md$/, ".html").toLowerCase();

/** @param {string} folder */
export async function writeManual(folder) {
  const { Marked, Renderer } = await import("marked");
  const { getHeadingList, gfmHeadingId } = await import("marked-gfm-heading-id");
  const markdown = new Marked(gfmHeadingId(), {
    // Tables and code scroll sideways on a phone, so the keyboard must be able to reach them.
    renderer: {
      table(token) {
        return `<div class="table" tabindex="0">${Renderer.prototype.table.call(this, token)}</div>`;
      },
    },
    hooks: { postprocess: (html) => html.replaceAll("<pre>", '<pre tabindex="0">') },
    walkTokens(token) {
      if (token.type === "link") token.href = token.href.replace(/^[\w./-]+\.md/, pageName);
    },
  });
  const read = (/** @type {string} */ path) => readFileSync(join(root, "docs", path), "utf8");

  const sections = read(CONTENTS)
    .split(/^## /m)
    .slice(1)
    .map((section) => ({
      title: section.split(/\r?\n/, 1)[0],
      pages: [...section.matchAll(/^\| \[(.+?)\]\((.+?)\)/gm)].map(([, title = "", path = ""]) => ({ title, path })),
    }));

  mkdirSync(folder, { recursive: true });
  copyFileSync(join(root, "www/site/manual.css"), join(folder, "manual.css"));
  for (const path of [CONTENTS, ...sections.flatMap(({ pages }) => pages.map((page) => page.path))]) {
    const body = markdown.parse(read(path), { async: false });
    const [title, ...headings] = getHeadingList();
    const outline = headings.filter(({ level }) => level === 2).map(({ id, text }) => `<a href="#${id}">${text}</a>`);
    const contents = sections.flatMap(({ title, pages }) => [
      `<h2>${title}</h2>`,
      ...pages.map(
        (page) =>
          `<a href="${pageName(page.path)}"${page.path === path ? ' aria-current="page"' : ""}>${page.title}</a>`,
      ),
    ]);
    const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title?.raw} · Optiscope</title>
<link rel="icon" href="../icon.svg">
<link rel="stylesheet" href="manual.css">
<header>
<a href="../"><img src="../icon.svg" alt="" width="22" height="22">Optiscope</a>
<a href="index.html">Manual</a>
<a href="../">Playground</a>
</header>
<main>${body}</main>
<nav class="outline" aria-label="On this page">${outline.length > 1 ? `<h2>On this page</h2>${outline.join("")}` : ""}</nav>
<nav class="contents" aria-label="Pages of the manual">${contents.join("")}</nav>
</html>
`;
    writeFileSync(join(folder, pageName(path)), html);
  }
}
