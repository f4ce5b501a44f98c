// Which rows of the catalog describe the object at a path in a scene.

import { variantOf } from "../controls/run-edits.js";
import { type Path, pathText, valueAt } from "../engine/paths.js";
import type { ScheduleConfig } from "../engine/types.js";
import type { OptionSpec } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { panelsOf } from "../views/panels.js";

/** The path with its positions left out, as `runs[].options`. */
export const shapeOf = (path: Path): string => pathText(path).replace(/\[\d+\]/g, "[]");

export function optionsAt(context: Context, path: Path): readonly OptionSpec[] {
  const { catalog, draft } = context;
  const { problem } = draft;
  const run = path[0] === "runs" ? draft.runs?.[Number(path[1])] : undefined;
  const named = (entries: { name: string; options: OptionSpec[] }[], name: unknown) =>
    entries.find((entry) => entry.name === name)?.options;
  const shape = shapeOf(path);
  const heldKind = valueAt(problem, ["model", "kind"]);
  const owner = valueAt(draft, path.slice(0, -1));
  if (owner && /^runs\[\]\.schedule(\.options\.schedulers\[\])*\.options$/.test(shape)) {
    return named(catalog.schedules, (owner as ScheduleConfig).schedule) ?? [];
  }
  const rule = run && variantOf(catalog, run)?.options;
  const group = shape === "runs[].groups[]" ? run?.groups?.[Number(path[3])] : undefined;
  const hasOwnRule = group?.source != null || group?.optimizer != null;
  const [settings, cache] = [catalog.device, catalog.aclnn_cache].map((table) => table.map(({ option }) => option));
  const tables: Record<string, readonly OptionSpec[] | undefined | false> = {
    device: settings,
    "device.aclnn_cache": cache,
    "runs[].device": run && settings,
    "runs[].device.aclnn_cache": run && cache,
    "runs[]": run && catalog.gradient,
    "runs[].options": rule,
    "runs[].groups[]":
      group &&
      (hasOwnRule
        ? variantOf(catalog, group.source == null ? { dialect: run?.dialect, ...group } : group)?.options
        : rule),
    "runs[].changes[].options": owner !== undefined && rule,
    "runs[].clip": run && catalog.clip,
    "runs[].ema": run && catalog.ema,
    "runs[].sam": run && catalog.sam,
    problem: problem.kind === "network" ? catalog.training : panelsOf(problem.kind)?.loaded?.options?.(context),
    "problem.options": problem.kind === "surface" && named(catalog.surfaces, problem.name),
    "problem.noise": problem.kind === "surface" && catalog.noise,
    "problem.model": problem.kind === "network" && [...catalog.model, ...(heldKind === "moe" ? catalog.mixture : [])],
    "problem.data.options": problem.kind === "network" && named(catalog.datasets, valueAt(problem, ["data", "name"])),
  };
  return (Object.hasOwn(tables, shape) && tables[shape]) || [];
}
