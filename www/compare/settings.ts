// A problem's settings, and giving a run some of its own.

import { entriesOf, exampleOf } from "../controls/option.js";
import { type Path, valueAt, withValue } from "../engine/paths.js";
import type { Catalog, NetworkProblem, Run, Scene } from "../engine/types.js";
import type { OptionSpec } from "../generated/optiscope.js";
import { hasContext } from "../language/sizes.js";
import { optionsOfKind } from "../network/edits.js";

type Problem = Scene["problem"];
export type Entries = Record<string, unknown>;

export interface Setting {
  spec: OptionSpec;
  /** From the problem down to the option. */
  path: Path;
}

export const isPlainObject = (value: unknown): value is Entries =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);

function merged(base: unknown, over: unknown): unknown {
  if (!isPlainObject(over)) return over ?? undefined;
  const own = isPlainObject(base) ? base : {};
  const changed = Object.entries(over).filter(([, value]) => value !== undefined);
  return { ...own, ...Object.fromEntries(changed.map(([key, value]) => [key, merged(own[key], value)])) };
}

/** As the engine merges it. */
export const problemOf = ({ problem }: Scene, run: Run | undefined): Problem =>
  run?.problem ? (merged(problem, run.problem) as Problem) : problem;

/** A transformer has its own names for these. */
const NOT_IN_TRANSFORMER = ["experts", "top_k", "renorm"];
/** These describe a file's model, and are no use to vary. */
const FIXED_BY_DATA = ["vocab_size", "pad_token_id"];

function modelOptions(catalog: Catalog, { model }: NetworkProblem): OptionSpec[] {
  const kind = model?.kind ?? "mlp";
  if (kind !== "transformer") {
    const own = catalog.model.filter(({ name }) => optionsOfKind(kind).includes(name));
    return [...own, ...(kind === "moe" ? catalog.mixture : [])];
  }
  const mixture = catalog.mixture.filter(({ name }) => model.num_local_experts && !NOT_IN_TRANSFORMER.includes(name));
  return [...catalog.transformer.filter(({ name }) => !FIXED_BY_DATA.includes(name)), ...mixture];
}

/** Those that the catalog describes. */
export function settingsOf(catalog: Catalog, problem: Problem): Setting[] {
  const under = (holder: Path, specs: OptionSpec[] = []) =>
    specs.map((spec) => ({ spec, path: [...holder, spec.name] }));
  if (problem.kind === "surface") {
    const dials = catalog.surfaces.find(({ name }) => name === problem.name)?.options;
    return [...under(["noise"], catalog.noise), ...under(["options"], dials)];
  }
  if (problem.kind !== "network") return [];
  const data = catalog.datasets.find(({ name }) => name === valueAt(problem, ["data", "name"]));
  return [
    ...under([], catalog.training.slice(0, 1)),
    ...under(["model"], modelOptions(catalog, problem)),
    ...under([], hasContext(problem) ? catalog.context : []),
    ...under([], catalog.training.slice(1)),
    ...under(["data", "options"], data?.options),
  ];
}

/** What an option is, where it is not given. */
export function defaultOf(spec: OptionSpec): unknown {
  const [first] = entriesOf(spec, {});
  if (spec.kind === "choice") return spec.choices[Number(first ?? 0)];
  if (spec.kind === "flag") return Boolean(first);
  if (spec.kind === "integers") return spec.default.length ? spec.default : exampleOf(spec);
  return spec.symbols.length > 1 ? spec.default : first;
}

/** `undefined` gives the setting back to the scene. */
export function withOwnSetting(run: Run, path: Path, value: unknown): Run {
  const whole = ["problem", ...path];
  let changed = withValue(run, whole, value);
  for (let holder = whole.slice(0, -1); holder.length; holder = holder.slice(0, -1)) {
    if (!Object.keys(valueAt(changed, holder) ?? {}).length) changed = withValue(changed, holder, undefined);
  }
  return changed;
}

/** The path of each value in some nested objects. A list counts as one value, and so does a set of weights. */
export function leavesOf(value: unknown, path: Path = []): Path[] {
  if (!isPlainObject(value) || path.at(-1) === "weights") return value === undefined ? [] : [path];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}
