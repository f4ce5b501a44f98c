// Choosing and shaping the surface.

import { html, nothing, type TemplateResult } from "lit-html";
import { phrase, say, t } from "../engine/language.js";
import { type Path, valueAt } from "../engine/paths.js";
import type { SurfaceProblem } from "../engine/types.js";
import type { SurfaceSpec } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { formulaBox } from "./formula.js";
import { entriesOf, holderAt, optionalSection, optionControl, optionControls } from "./option.js";
import { perSession } from "./per-session.js";
import { retuned } from "./run-edits.js";
import { term, titleTerm } from "./term.js";
import { menu, numberBox } from "./widgets.js";

const FORMULA_HELP = phrase("In x, y and the step t: ^, 2x, |x|, pi, sin, exp, log, sqrt, max, mod, a if c else b.");

/** A named surface's formula, with its dials' values written in. */
function spelledOut(spec: SurfaceSpec, problem: SurfaceProblem): string {
  return spec.options.reduce((text, dial) => {
    const value = Number(entriesOf(dial, problem.options ?? {})[0]);
    return text.replaceAll(dial.name, value < 0 ? `(${value})` : String(value));
  }, spec.formula);
}

function pairRow(
  context: Context,
  label: string,
  names: string[],
  path: Path,
  pair: readonly unknown[],
): TemplateResult {
  const box = (name: string, entry: number) =>
    numberBox(name, pair[entry], context.isFaulty([...path, entry]), (value) =>
      context.edit(path, pair.with(entry, value ?? "")),
    );
  return html`<div class="row"><span class="name">${label}</span>${names.map(box)}</div>${context.complaint(path)}`;
}

function extras(context: Context, problem: SurfaceProblem, start: readonly unknown[]): TemplateResult {
  const { catalog, draft, view } = context;
  const spans = view.camera.home.map((span) => span.map((end) => Number((end * 0.8).toPrecision(2))));
  const boundsRow = (axis: string, index: number) =>
    pairRow(
      context,
      axis,
      [t`lowest ${axis}`, t`highest ${axis}`],
      ["problem", "bounds", index],
      problem.bounds?.[index] ?? [],
    );
  const noiseOptions = catalog.noise.filter(({ name }) => name !== "probability" || problem.noise?.kind === "spikes");
  const seed = numberBox(t`seed`, draft.seed ?? 0, context.isFaulty(["seed"]), (value) =>
    context.edit(["seed"], value),
  );
  return html`<details>
    <summary>${t`Start, noise and bounds`}</summary>
    ${pairRow(context, t`start`, [t`start x`, t`start y`], ["problem", "start"], start)}
    ${optionalSection(context, t`Gradient noise`, ["problem", "noise"], {}, () => [
      optionControls(context, noiseOptions, ["problem", "noise"]),
      html`<div class="row"><span class="name">${term("seed", t`seed`)}</span>${seed}</div>${context.complaint(["seed"])}
        <p class="help">${t`Every run gets the same noise, so the race is fair.`}</p>`,
    ])}
    ${optionalSection(context, t`Keep within bounds`, ["problem", "bounds"], spans, () => ["x", "y"].map(boundsRow))}
  </details>`;
}

/** The user's own formula is kept aside while a named surface is tried. */
const asideOf = perSession((): { own?: SurfaceProblem } => ({}));

/** The two ways to choose a surface. The box is made on demand, since making it claims its fault. */
export function surfaceChoices(context: Context, problem: SurfaceProblem) {
  const { catalog, view } = context;
  const spec = catalog.surfaces.find(({ name }) => name === problem.name);
  const start = problem.start ?? spec?.start ?? context.frame.landscape?.start ?? [];
  const formula = spec ? spelledOut(spec, problem) : (problem.formula ?? "");
  const type = (text: string) => {
    const { name: _name, options: _dials, ...rest } = valueAt(context.session.draft, ["problem"]) as SurfaceProblem;
    context.edit(["problem"], { ...rest, start, formula: text });
  };
  const pick = (name: string) => {
    const aside = asideOf(context);
    if (!spec) aside.own = problem;
    const picked: SurfaceProblem | undefined = name
      ? { kind: "surface", name, ...(problem.noise && { noise: problem.noise }) }
      : aside.own;
    if (!picked) return type(formula);
    view.camera.frame(picked, catalog);
    context.edit([], { ...context.draft, problem: picked, runs: retuned(catalog, context.draft, picked) });
  };
  const choices = [
    ...catalog.surfaces.map(({ name, label }) => [name, say(label)] as const),
    ["", t`Your own formula`] as const,
  ];
  const box = () => formulaBox(context, t`Formula`, ["problem", "formula"], formula, type);
  return { spec, start, chooser: menu(t`Surface`, choices, spec?.name ?? "", pick), formula: box };
}

export function problemControls(context: Context, problem: SurfaceProblem): TemplateResult {
  const { spec, start, chooser, formula } = surfaceChoices(context, problem);
  const dials = holderAt(context, ["problem", "options"]);
  return html`<section role="group" aria-label=${t`Problem`}>
    <h2>${titleTerm("surface", t`Surface`)}</h2>
    ${chooser}
    ${formula()}
    <p class="help">${say(spec?.summary ?? FORMULA_HELP)}</p>
    ${spec?.options.map((dial) => optionControl(context, dial, dials)) ?? nothing}
    ${extras(context, problem, start)}
  </section>`;
}
