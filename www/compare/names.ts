// Naming runs by what sets them apart. The names follow every edit, and are never written into the scene.

import { entriesOf } from "../controls/option.js";
import { DIALECT_NAMES, givenLabel, shownNames, variantOf } from "../controls/run-edits.js";
import { showNumber } from "../display/format.js";
import { type Path, pathText, valueAt } from "../engine/paths.js";
import type { Run, Scene } from "../engine/types.js";
import type { Context, SceneCatalog } from "../state/context.js";
import { hashOfPart } from "../state/hash.js";
import { translatedLabel } from "./labels.js";
import { defaultOf, leavesOf, problemOf, settingsOf } from "./settings.js";

/** These change no number, or are in the name already. */
const UNSAID = ["label", "color", "ghost"];
/** What a run works under. Where only these differ, the rule goes without saying. */
const CONDITIONS = ["problem", "device"];
/** The most differences that a name gives, unless more are needed to tell the runs apart. */
const MOST_SAID = 3;
/** Values of these keys speak for themselves. */
const SELF_EXPLAINING = [
  "dtype",
  "device",
  "dialect",
  "kind",
  "name",
  "schedule",
  "activation",
  "formula",
  "optimizer",
];
/** Of the keys on the way to a value, only these add to its meaning. */
const MEANINGFUL = ["clip", "ema", "sam", "noise"];
const SPELLINGS: Record<string, string> = { ...DIALECT_NAMES, cpu: "CPU", webgpu: "WebGPU", sam: "SAM", ema: "EMA" };

const spelled = (word: string) => (Object.hasOwn(SPELLINGS, word) ? SPELLINGS[word] : word.replaceAll("_", " "));
const keyOf = (value: unknown) => (typeof value === "object" && value ? hashOfPart(value) : String(value));

/** What a run really has at a path, whether it says so, the scene does, or neither. */
function valueIn(catalog: SceneCatalog, scene: Scene, run: Run, path: Path): unknown {
  const [root, ...rest] = path;
  const problem = problemOf(scene, run);
  const variant = variantOf(catalog, run);
  const option = root === "options" ? variant?.options.find(({ name }) => name === rest[0]) : undefined;
  const given = valueAt({ ...run, problem, device: { ...scene.device, ...run.device } }, path);
  if (given == null && option?.aliases.length) return entriesOf(option, run.options ?? {});
  if (given != null || root === "dialect") return given ?? variant?.dialect;
  const spec =
    root === "device"
      ? catalog.device.find(({ option }) => option.name === rest[0])?.option
      : root === "problem"
        ? settingsOf(catalog, problem).find((setting) => String(setting.path) === String(rest))?.spec
        : option;
  return spec && defaultOf(spec);
}

/** Empty for something that is off or absent. */
function wordsFor(path: Path, value: unknown): string {
  const key = String(path.at(-1));
  if (value == null || value === false) return "";
  if (typeof value === "string" && SELF_EXPLAINING.includes(key)) return spelled(value) ?? "";
  if (key === "source") return "own rule";
  const name = path.filter((part, at) => at === path.length - 1 || MEANINGFUL.includes(String(part)));
  const items = [value].flat();
  const isBrief = items.length <= 4 && items.every((item) => ["number", "string"].includes(typeof item));
  const text = isBrief && items.map((item) => (typeof item === "number" ? showNumber(item, 6) : item)).join("/");
  return [...name.map((part) => spelled(String(part))), text].filter(Boolean).join(" ");
}

function pathsOf(runs: readonly Run[], roots?: string[]): Path[] {
  const paths = runs
    .flatMap((run) => leavesOf(run))
    .filter(([root]) => roots?.includes(`${root}`) ?? !UNSAID.includes(`${root}`));
  // A format leads, as in "f16, master weights".
  const unique = [...new Map(paths.map((path) => [pathText(path), path])).values()];
  return unique.sort((a, b) => Number(b[1] === "dtype") - Number(a[1] === "dtype"));
}

/** A ghost is no twin of the run that it was pinned from. */
const stemOf = (run: Run) => (run.ghost && run.label == null ? `${givenLabel(run)} ghost` : givenLabel(run));

function namesOf(catalog: SceneCatalog, scene: Scene): string[] {
  const runs = scene.runs ?? [];
  const kinds = (among: readonly Run[], paths: Path[]) =>
    new Set(among.map((run) => paths.map((path) => keyOf(valueIn(catalog, scene, run, path))).join())).size;
  /** Those that are needed to tell the runs apart come first. */
  const differing = (among: readonly Run[], roots?: string[]) => {
    const all = pathsOf(among, roots).filter((path) => kinds(among, [path]) > 1);
    const needed = all.filter((_, at) => kinds(among, all.slice(0, at + 1)) > kinds(among, all.slice(0, at)));
    return { all: [...new Set([...needed, ...all])], needed };
  };
  // Runs under different rules are told apart by those, but a difference in what they run on must not go unseen.
  const conditions = differing(runs, CONDITIONS).all;
  const stems = [...new Set(runs.map(stemOf))];
  const twinsBy = new Map(stems.map((stem) => [stem, differing(runs.filter((run) => stemOf(run) === stem))]));
  const names = runs.map((run) => {
    const { all = [], needed = [] } = twinsBy.get(stemOf(run)) ?? {};
    const paths = [...all, ...(run.label == null ? conditions : [])];
    const said = (path: Path) => wordsFor(path, valueIn(catalog, scene, run, path));
    // What a run leaves as it is goes without saying, unless there is nothing else to call it.
    const own = paths.filter((path) => valueAt(run, path) !== undefined);
    const most = Math.max(MOST_SAID, own.filter((path) => needed.includes(path)).length);
    const isImplied =
      stems.length === 1 && run.label == null && paths.every(([root]) => CONDITIONS.includes(`${root}`));
    const words =
      isImplied && !own.length
        ? needed.map(said).filter(Boolean)
        : [...new Set(own.map((path) => said(path) || `${wordsFor(path, true)} off`))].slice(0, most);
    return [...(isImplied && words.length ? [] : [stemOf(run)]), ...words].join(", ");
  });
  const taken = new Set<string>();
  return names.map((wanted) => {
    let name = wanted;
    for (let count = 2; taken.has(name) || (name !== wanted && names.includes(name)); count++)
      name = /[\s,]/.test(wanted) ? `${wanted} (${count})` : `${wanted} ${count}`;
    taken.add(name);
    return name;
  });
}

/** The full wasm's catalog knows more defaults than the light one's. */
const known = new WeakMap<Scene, { from: unknown; names: string[] }>();

/** Call before anything is rendered. It puts the names where `labelOf` and the frame's readers find them. */
export function nameRuns({ catalog, draft, shown, frame }: Context): void {
  for (const scene of [shown, draft]) {
    const before = known.get(scene);
    const names = before?.from === catalog.optimizers ? before.names : namesOf(catalog, scene);
    known.set(scene, { from: catalog.optimizers, names });
    for (const [index, name] of names.map(translatedLabel).entries()) {
      const [run, report] = [scene.runs?.[index], frame.runs[index]];
      if (run) shownNames.set(run, name);
      if (report && scene === shown) report.label = name;
    }
  }
}

/** For a run's card: its own device and problem settings, apart from those that its `name` gives. */
export function ownWords(run: Run, name: string): string[] {
  const words = pathsOf([run], CONDITIONS).map((path) => {
    const value = valueAt(run, path);
    return wordsFor(path, value) || `${wordsFor(path, true)} off`;
  });
  return words.filter((word) => !name.split(/, | \(/).includes(word));
}
