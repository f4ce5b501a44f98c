// The catalog of interface strings holds every one that the page can show, and no other.

import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { filesIn, stringsMarkedIn, stringsOfBuffers, stringsOfCatalog } from "../../tools/strings.js";
import { refusedChinese } from "../support/manual.js";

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
  expect(refusedChinese(["用移动平均", "用滑动平均"])).toEqual(["用移动平均"]);
  expect(refusedChinese(Object.values(chinese))).toEqual([]);
});
