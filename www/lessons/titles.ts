// The built-in lessons' titles, in the order of the courses. The build takes nothing else from their files.

import type { Wording } from "../engine/lesson/format.js";
import { courses } from "./courses.json";

const titles = import.meta.glob<Wording>("../data/lesson-*.json", { eager: true, import: "title" });

export const TITLES = new Map(
  courses.flatMap(({ lessons }) => lessons).map((id) => [id, titles[`../data/lesson-${id}.json`] ?? id]),
);

/** In `language` if it has that, and else in the nearest one, in English, or in any. */
export function worded(wording: Wording | undefined, language: string): string {
  if (typeof wording !== "object") return wording ?? "";
  const entries = Object.entries(wording).map(([tag, text]) => [tag.toLowerCase(), text] as const);
  const main = (tag: string) => tag.split("-")[0];
  const found =
    entries.find(([tag]) => tag === language) ??
    entries.find(([tag]) => main(tag) === main(language)) ??
    entries.find(([tag]) => main(tag) === "en");
  return (found ?? entries[0])?.[1] ?? "";
}
