// What a network's charts can have along their horizontal axis, in place of steps.

import { menu } from "../controls/widgets.js";
import { showCount, showNumber } from "../display/format.js";
import { phrase, say, t } from "../engine/language.js";
import type { Context, Markup } from "../state/context.js";
import type { Across } from "../state/view-state.js";

export const ACROSS: (Across & { title: string })[] = [
  {
    key: "examples",
    title: phrase("Examples"),
    name: phrase("examples seen"),
    moment: (at) => showCount(at, "example"),
  },
  {
    key: "gradients",
    title: phrase("Gradients"),
    name: phrase("gradient evaluations"),
    moment: (at) => showCount(at, "gradient evaluation"),
  },
  { key: "time", title: phrase("Time"), name: phrase("time in ms"), moment: (at) => t`${showNumber(at, 3)} ms` },
];

export function acrossMenu(context: Context): Markup {
  const choices = [["steps", t`Steps`] as const, ...ACROSS.map(({ key, title }) => [key, say(title)] as const)];
  const choose = (chosen: string) =>
    context.look({ across: ACROSS.find(({ key }) => key === chosen), cursor: undefined });
  return menu<string>(t`Against`, choices, context.view.across?.key ?? "steps", choose);
}
