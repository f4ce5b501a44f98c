// Making and reshaping runs.

import type {
  Catalog,
  Data,
  Dialect,
  NetworkProblem,
  RuleChoice,
  Run,
  Scene,
  SurfaceProblem,
} from "../engine/types.js";
import type { OptimizerDialect } from "../generated/optiscope.js";
import type { SceneCatalog } from "../state/context.js";

export const DIALECT_NAMES: Record<Dialect, string> = { torch: "PyTorch", mindspore: "MindSpore" };

/** None for a run with a `source`, whatever it calls its rule. */
export const builtInOf = ({ optimizers }: Catalog, run: RuleChoice) =>
  optimizers.find(({ name }) => name === run.optimizer && run.source == null);

export const haveSameRule = (one: RuleChoice, other: RuleChoice): boolean =>
  (one.source ?? one.optimizer) === (other.source ?? other.optimizer) && one.dialect === other.dialect;

export function variantOf(catalog: SceneCatalog, run: RuleChoice): OptimizerDialect | undefined {
  if (run.source != null) return catalog.ownRules?.find((own) => haveSameRule(own, run))?.variant;
  const dialects = builtInOf(catalog, run)?.dialects;
  return dialects?.find(({ dialect }) => dialect === run.dialect) ?? dialects?.[0];
}

/** A user's rule may have no `lr`. */
export const rateOf = (variant: OptimizerDialect | undefined) => variant?.options.find(({ name }) => name === "lr");

/** Tuning would put a number in the place of a formula. */
export const hasRateToTune = (catalog: SceneCatalog, run: Run) =>
  !run.ghost && typeof run.options?.lr !== "string" && Boolean(rateOf(variantOf(catalog, run)));

/** The path to each run's `lr`, for an embed's or a lesson's controls. */
export const ratePaths = (catalog: SceneCatalog, runs: readonly Run[] = []): string[] =>
  runs.flatMap((run, index) => (rateOf(variantOf(catalog, run)) ? [`runs[${index}].options.lr`] : []));

/** The engine's own choice of task (`Target::new` in Rust), which a rate must suit before the engine has seen it. */
function hasClasses(catalog: Catalog, data: Data): boolean {
  if ("name" in data) return !catalog.datasets.some((set) => set.name === data.name && set.features && !set.classes);
  if ("text" in data || "sequences" in data) return true;
  if (data.task || !("columns" in data)) return data.task === "classify";
  const values = data.columns.find(({ name }) => name === data.target)?.values ?? [];
  const classes = new Set<number>();
  let rows = 0;
  for (let row = 0; row < values.length; row++) {
    const value = values[row];
    if (typeof value === "string") return true;
    if (value == null || Number.isNaN(value)) continue;
    if (!Number.isInteger(value) || classes.add(value).size > 20) return false;
    rows++;
  }
  return classes.size <= rows / 2;
}

/** A squared error is far steeper than a cross-entropy, so it takes a lower rate. */
function networkRates(catalog: Catalog, { data }: NetworkProblem) {
  return { gradient_lr: hasClasses(catalog, data) ? 0.1 : 0.01, length_lr: 0.01 };
}

/** A rate that suits this rule on this problem. */
export function suggestedRate(catalog: Catalog, run: Run, problem: Scene["problem"]): number {
  const surface = catalog.surfaces.find(({ name }) => name === (problem as SurfaceProblem).name) ?? catalog.surfaces[0];
  const pace = variantOf(catalog, run)?.pace;
  const rates = problem.kind === "network" ? networkRates(catalog, problem) : surface;
  const rate = pace?.kind === "fixed" ? 1 : rates?.[`${pace?.kind ?? "length"}_lr`];
  return Number(((rate ?? 1) * (pace?.[problem.kind === "network" ? "in_network" : "factor"] ?? 1)).toPrecision(2));
}

/** Of a rule that is picked from a menu. A surface's point is a vector, which SOAP would otherwise not rotate. */
export function firstOptions(catalog: Catalog, optimizer: string, problem: Scene["problem"]): Run["options"] {
  const rotates = optimizer === "SOAP" && problem.kind === "surface";
  return { lr: suggestedRate(catalog, { optimizer }, problem), ...(rotates && { precondition_1d: true }) };
}

/** The runs for another problem. Rates that are still as suggested follow it, but never a ghost's. */
export function retuned(catalog: Catalog, scene: Scene, problem: Scene["problem"]): Run[] {
  return (scene.runs ?? []).map(({ start: _start, ...run }) =>
    !run.ghost && run.source == null && run.options?.lr === suggestedRate(catalog, run, scene.problem)
      ? { ...run, options: { ...run.options, lr: suggestedRate(catalog, run, problem) } }
      : run,
  );
}

/** Whether a label names a rule or one of this run's options, as "Momentum", "Nesterov 2" and "lr 0.1" do. */
function describesRule(catalog: Catalog, run: Run): boolean {
  const specs = variantOf(catalog, run)?.options ?? [];
  const names = [...catalog.optimizers, ...specs].map(({ name }) => name.replace(/s$/, "").replaceAll("_", "."));
  return new RegExp(`(^|[^a-z])(${names.join("|")}|polyak|heavy.ball)s?($|[^a-z])`, "i").test(run.label ?? "");
}

/** The run under another rule. It keeps what does not belong to the old one. */
export function withOptimizer(catalog: Catalog, run: Run, optimizer: string, scene: Scene): Run {
  const { options: _options, changes: _changes, groups, source: _source, dialect, label, ...kept } = run;
  const apart = groups?.filter((group) => group.source ?? group.optimizer);
  const options = firstOptions(catalog, optimizer, scene.problem);
  const swapped = {
    ...kept,
    ...(apart?.length && { groups: apart }),
    ...(label && !describesRule(catalog, run) && { label }),
    optimizer,
    options,
  };
  return inDialect(catalog, swapped, variantOf(catalog, { optimizer, dialect })?.dialect ?? "torch");
}

/** The engine's name for a rule that has a `source` and no `optimizer`. */
const UNNAMED = "Custom";

export const ruleNameOf = (run: Run): string => run.optimizer ?? UNNAMED;
export const givenLabel = (run: Run): string => run.label ?? ruleNameOf(run);

/** Where labels alone would not say how runs differ, `compare/names.ts` fills this in. */
export const shownNames = new WeakMap<Run, string>();
export const labelOf = (run: Run): string => shownNames.get(run) ?? givenLabel(run);

/** Ties each run to its colour, so that adding or removing another cannot shift it. */
export function coloured(runs: Scene["runs"]): Run[] {
  return (runs ?? []).map((run, index) => ({ ...run, color: run.color ?? index }));
}

/** `run` in a colour that none of `runs` has, unless it is a ghost. */
export function distinct(runs: Run[], run: Run): Run {
  let color = 0;
  while (runs.some((other) => other.color === color)) color++;
  return { ...run, ...(!run.ghost && { color }) };
}

/** The run in another dialect, without the options that this one lacks. */
export function inDialect(catalog: Catalog, run: Run, dialect: Dialect): Run {
  const specs = variantOf(catalog, { ...run, dialect })?.options ?? [];
  const known = (options: Run["options"]) =>
    Object.fromEntries(Object.entries(options ?? {}).filter(([name]) => specs.some((spec) => spec.name === name)));
  const needed = specs.filter((spec) => spec.required).map((spec) => [spec.name, spec.example[0]]);
  const changes = run.changes?.map((change) => ({ ...change, options: known(change.options) }));
  const moved: Run = { ...run, dialect, options: { ...Object.fromEntries(needed), ...known(run.options) } };
  if (changes) moved.changes = changes;
  if (run.label) moved.label = run.label.replace(/\b(PyTorch|MindSpore)\b/, DIALECT_NAMES[dialect]);
  if (run.schedule && dialect === "mindspore") {
    // Only PyTorch's schedules cycle the momentum, at whatever depth they are nested.
    moved.schedule = JSON.parse(
      JSON.stringify(run.schedule, (key, value) => (key.endsWith("_momentum") ? undefined : value)),
    );
  }
  return moved;
}
