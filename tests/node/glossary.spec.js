// The glossary has every term that the page points at, and finds its words in a lesson's text.

import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { filesIn } from "../../tools/strings.js";
import { findTerms, wordingOf } from "../../www/glossary/terms.ts";

test("every term in the page has an entry in both languages", () => {
  const source = filesIn("www", /^(?!generated).*\.ts$/).map((file) => readFileSync(file, "utf8"));
  const ids = source.flatMap((text) => text.match(/(?<=\b(?:term|titleTerm)\(\s*"|data-term=")[^"]+/g) ?? []);
  expect(ids).toContain("loss");
  const isWhole = (id) => wordingOf(id, "en")?.meaning && /\p{Script=Han}/u.test(wordingOf(id, "zh")?.meaning);
  expect(ids.flatMap((list) => list.split(" ")).filter((id) => !isWhole(id))).toEqual([]);
});

test("a text's terms are found once each, as whole words, and the longest wins", () => {
  const found = (text, seen = new Set()) => {
    const pieces = findTerms(text, seen);
    expect(pieces.map((piece) => (Array.isArray(piece) ? piece[1] : piece)).join("")).toBe(text);
    return pieces.filter(Array.isArray).map(String);
  };
  expect(found("Batches lower the test loss. A glossy batch has normal weight decay.")).toEqual([
    "batch,Batches",
    "test-loss,test loss",
    "weight-decay,weight decay",
  ]);
  expect(found("The loss and its gradient", new Set(["loss"]))).toEqual(["gradient,gradient"]);
  expect(found("梯度下降沿梯度走，用Adam也一样。")).toEqual(["descent,梯度下降", "gradient,梯度", "adam,Adam"]);
});
