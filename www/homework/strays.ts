// Finding a setting that a link has brought in along with a control. A menu replaces a whole rule or problem, so its
// part of an answer has room for a start, an option or a rule's text that no student could have set in the page.

import { inDialect, retuned, variantOf, withOptimizer } from "../controls/run-edits.js";
import { isRuleControl } from "../engine/lesson/answers.js";
import type { Edits } from "../engine/lesson/format.js";
import { edited } from "../engine/lesson/steps.js";
import { type Path, pathOf, pathText, valueAt } from "../engine/paths.js";
import type { Catalog, Scene } from "../engine/types.js";

const isBranch = (value: unknown): value is object => typeof value === "object" && value !== null;

/** The paths of the single values in which two scenes differ. */
function* differences(one: unknown, other: unknown, path: Path = []): Generator<Path> {
  if (one === other) return;
  if (!isBranch(one) && !isBranch(other)) yield path;
  const isList = Array.isArray(one) || Array.isArray(other);
  for (const key of new Set([one, other].filter(isBranch).flatMap(Object.keys)))
    yield* differences(valueAt(one, [key]), valueAt(other, [key]), [...path, isList ? Number(key) : key]);
}

/** The other changes that the page may make when a student uses this control to make the answer's choice. */
function sideEffects(catalog: Catalog, control: string, written: Scene, answered: Scene): Edits[] {
  const [path, { problem }] = [pathOf(control), written];
  const [run, chosen] = [written, answered].map(({ runs }) =>
    path[0] === "runs" ? runs?.[Number(path[1])] : undefined,
  );
  const runs = retuned(catalog, written, answered.problem);
  if (run && path.length === 3 && (path[2] === "optimizer" || path[2] === "dialect")) {
    const picked = path[2] === "optimizer" ? withOptimizer(catalog, run, chosen?.optimizer ?? "", answered) : run;
    const spoken = (["torch", "mindspore"] as const).map((dialect) => inDialect(catalog, picked, dialect));
    return [picked, ...spoken].map((it) => ({ [pathText(path.slice(0, 2))]: it }));
  }
  if (chosen && path[2] === "options" && path.length === 5) {
    const spec = variantOf(catalog, chosen)?.options.find(({ name }) => name === path[3]);
    // Only the engine knows the defaults of a typed rule.
    return [{ [pathText(path.slice(0, 4))]: spec?.default ?? valueAt(answered, path.slice(0, 4)) }];
  }
  if (problem.kind === "surface" && /^problem\.(name|formula|start\[)/.test(control)) {
    const start = problem.start ?? catalog.surfaces.find(({ name }) => name === problem.name)?.start;
    const pinned = { "problem.start": start ?? valueAt(answered.problem, ["start"]) };
    if (path[1] === "start") return [pinned];
    if (path[1] === "formula") return [{ ...pinned, "problem.name": null, "problem.options": null }];
    return [{ problem: { kind: "surface", noise: problem.noise }, runs }];
  }
  if (problem.kind !== "network" || control !== "problem.data.name") return [];
  // A model that does not suit the new data gives way to one that does.
  const isSwapped = ["logistic", "cnn"].includes(problem.model.kind ?? "");
  const model = isSwapped ? valueAt(answered.problem, ["model"]) : problem.model;
  return [{ runs, "problem.data": null, "problem.loss": null, "problem.model": model, "problem.model.weights": null }];
}

/** The path of the first such setting. The engine has accepted both scenes. */
export function strayIn(
  catalog: Catalog,
  controls: readonly string[],
  written: Scene,
  answered: Scene,
): string | undefined {
  const possible = controls
    .flatMap((control) => sideEffects(catalog, control, written, answered))
    .map((edits) => edited(written, edits));
  const isFree = (path: Path) =>
    controls.some((control) => {
      const own = pathOf(control);
      // The editor reaches all of its run, but may not hand a group over to another rule.
      if (isRuleControl(control) && path[2] === "groups" && ["params", "optimizer", "source"].includes(`${path[4]}`))
        return false;
      return (isRuleControl(control) ? own.slice(0, 2) : own).every((key, depth) => key === path[depth]);
    });
  const isPossible = (path: Path) => possible.some((scene) => valueAt(scene, path) === valueAt(answered, path));
  const stray = [...differences(written, answered)].find(
    (path) => path[2] !== "label" && !isFree(path) && !isPossible(path),
  );
  return stray && pathText(stray);
}
