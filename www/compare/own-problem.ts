// The settings in which one run's problem differs from the scene's.

import { html, nothing, type TemplateResult } from "lit-html";
import { keyed } from "lit-html/directives/keyed.js";
import { exampleOf, type Holder, optionControl } from "../controls/option.js";
import { iconButton, menu } from "../controls/widgets.js";
import { t } from "../engine/language.js";
import { type Path, pathText, valueAt } from "../engine/paths.js";
import type { Run } from "../engine/types.js";
import { withImplied } from "../experts/implied.js";
import { SIZES } from "../language/sizes.js";
import type { Context } from "../state/context.js";
import { defaultOf, leavesOf, problemOf, type Setting, settingsOf, withOwnSetting } from "./settings.js";

/** As it is named on the scene's own controls, with its section where that is needed. */
const titleOf = (path: Path) => pathText(path.filter((key) => key !== "model" && key !== "options"));

export function ownProblem(context: Context, run: Run, index: number): TemplateResult {
  const given = problemOf(context.draft, run);
  const problem = given.kind === "network" && given.model ? { ...given, model: withImplied(given.model) } : given;
  const settings = settingsOf(context.catalog, problem);
  const set = (path: Path, value: unknown) =>
    context.edit(["runs", index], withOwnSetting(context.session.draft?.runs?.[index] ?? run, path, value));
  const control = ({ spec, path }: Setting) => {
    if (Object.hasOwn(SIZES, spec.name)) {
      const size = Number(valueAt(problem, path) ?? defaultOf(spec));
      const sizes = [...new Set([...(SIZES[spec.name] ?? []), size])].sort((a, b) => a - b);
      const choices = sizes.map((it) => [it, String(it)] as const);
      return html`<div class="row"><span class="name">${spec.name}</span>${menu(spec.name, choices, size, (to) => set(path, to))}</div>`;
    }
    const holder: Holder = {
      path: ["runs", index, "problem", ...path.slice(0, -1)],
      values: { [spec.name]: valueAt(problem, path) },
      // A null switches off what the scene has on, and keeps the row in place.
      set: (_, value) => set(path, value ?? null),
    };
    return optionControl(context, spec, holder, false);
  };
  const own = leavesOf(run.problem);
  const row = (path: Path) => {
    const setting = settings.find((it) => String(it.path) === String(path));
    const value = valueAt(run.problem, path);
    return html`<div class="own-problem-setting">
      ${setting ? control(setting) : html`<p><code>${titleOf(path)}</code> ${typeof value === "object" ? nothing : String(value)}</p>`}
      ${iconButton("remove", t`Use the scene's ${titleOf(path)}`, () => set(path, undefined))}</div>`;
  };
  const free = settings.filter(({ path }) => !own.some((other) => String(other) === String(path)));
  const add = (title: string) => {
    const { spec, path } = free.find((it) => titleOf(it.path) === title) ?? {};
    if (!spec || !path) return;
    const value = valueAt(problem, path) ?? defaultOf(spec) ?? exampleOf(spec);
    // A switch has only one other way to be.
    set(path, spec.kind === "flag" ? !value : value);
  };
  const choices = [
    ["", t`Add a setting…`] as const,
    ...free.map(({ path }) => [titleOf(path), titleOf(path)] as const),
  ];
  const isElsewhere =
    problem.kind === "surface" && own.some(([key]) => ["name", "formula", "options"].includes(`${key}`));
  return html`<h3>${t`Its own problem settings`}</h3>
    ${own.map((path) => keyed(pathText(path), row(path)))}
    ${context.complaint(["runs", index, "problem"])}
    ${menu(t`Setting of its own to add`, choices, "", add)}
    ${isElsewhere ? html`<p class="help">${t`This run descends a surface of its own, but its path is drawn over the scene's.`}</p>` : nothing}`;
}
