// The catalog of interface strings holds every one that the page can show, and no other.

import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { filesIn, stringsMarkedIn, stringsOfBuffers, stringsOfCatalog } from "../../tools/strings.js";
import { PAGES } from "../support/manual.js";

const chinese = JSON.parse(readFileSync(new URL("../../www/data/strings-zh.json", import.meta.url)));

test("every string has a translation, and every translation a use", async () => {
  const engine = await createEngine();
  const marked = filesIn("www", /^(?!generated).*\.ts$/).flatMap(stringsMarkedIn);
  const used = new Set([...marked, ...stringsOfCatalog(await engine.catalog()), ...stringsOfBuffers()]);
  await engine.dispose();
  expect([...used].filter((english) => !Object.hasOwn(chinese, english))).toEqual([]);
  // Some text that the page shows is in none of the engine's tables.
  const rust = filesIn("src", /\.rs$/).map((file) => readFileSync(file, "utf8"));
  const inRust = (english) => rust.some((source) => source.includes(JSON.stringify(english)));
  expect(Object.keys(chinese).filter((english) => !used.has(english) && !inRust(english))).toEqual([]);
});

test("a translation shows the same values as its English", () => {
  const places = (text) => String([...new Set(text.match(/\{\d+\}/g))].sort());
  expect(Object.entries(chinese).filter(([english, translated]) => places(english) !== places(translated))).toEqual([]);
});

test("the Chinese has one term for one thing, as docs/translating.md lists them", () => {
  const table = PAGES.get("docs/translating.md").split("## Chinese terms")[1];
  const rows = [...table.matchAll(/^\|.*\|(.*)\|$/gm)].slice(2);
  const refused = rows.flatMap(([, cell]) => cell.trim().split("、")).filter(Boolean);
  expect(refused).toContain("移动平均");
  const texts = Object.values(chinese);
  // Code, values' names and quoted names stay in English.
  const proseOf = (text) => text.replace(/`.*?`|\{.*?\}|".*?"|\w*_\w*/g, "");
  expect(texts.filter((text) => refused.some((word) => proseOf(text).includes(word)))).toEqual([]);
});
