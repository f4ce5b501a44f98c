// Fitting a run's settings to a new text. A setting that the text has no place for is set aside, and comes back when it has.

import { toFault } from "../engine/errors.js";
import { type Path, pathOf, withValue } from "../engine/paths.js";
import type { Run, Scene } from "../engine/types.js";
import type { OptimizerDialect } from "../generated/optiscope.js";
import type { Connection } from "../state/connection.js";

export interface SetAside {
  /** Within the run. */
  path: Path;
  value: unknown;
  /** Set if the reader typed a new default over it. It comes back with this default, as text. */
  withDefault?: string;
}

export interface Fitted {
  run: Run;
  aside: SetAside[];
}

/** An option may have any name, `constructor` included. */
const heldAt = (run: Run, path: Path) =>
  path.reduce<unknown>((value, key) => (Object.hasOwn(Object(value), key) ? Object(value)[key] : undefined), run);

/** The one setting that a fault's path lies in, if it is a setting that depends on the rule. */
function settingAt(path: string): Path | undefined {
  const [setting] =
    /(?<=^runs\[0\]\.)(options\.\w+|changes(\[\d+\]\.options\.\w+)?|groups\[\d+\]\.\w+|schedule)/.exec(path) ?? [];
  return setting && !setting.endsWith("].source") ? pathOf(setting) : undefined;
}

function defaultOf({ options }: OptimizerDialect, key: unknown): string | undefined {
  const spec = options.find(({ name, aliases }) => name === key || aliases.includes(String(key)));
  return spec && String(spec.kind === "number" ? spec.default : spec.default.map((it) => spec.choices[it] ?? it));
}

/** `run` has the new text, and `before` describes the old one. Fails if the text itself is at fault. */
export async function fit(
  connection: Connection,
  scene: Scene,
  { run, aside: earlier }: Fitted,
  before: OptimizerDialect | undefined,
): Promise<Fitted> {
  const { optimizer, dialect, source } = run;
  const rule = await connection.call("describeRule", { optimizer, dialect, source });
  const aside: SetAside[] = [];
  const setAside = (path: Path, withDefault?: string) => {
    aside.unshift({ path, value: heldAt(run, path), withDefault });
    run = withValue(run, path, undefined);
  };

  // Typing a new default would do nothing while a value stood over it.
  for (const key of Object.keys(run.options ?? {})) {
    const [old, now] = [before && defaultOf(before, key), defaultOf(rule, key)];
    if (old !== undefined && now && old !== now) setAside(["options", key], old);
  }
  for (const entry of earlier) {
    const { path, value, withDefault } = entry;
    const hasOwner = path.length < 3 || heldAt(run, path.slice(0, -1)) !== undefined;
    if (withDefault !== undefined && withDefault !== defaultOf(rule, path[1])) aside.push(entry);
    else if (hasOwner && heldAt(run, path) === undefined) run = withValue(run, path, value);
  }
  for (const { name, example } of rule.options.filter(({ required }) => required)) {
    if (heldAt(run, ["options", name]) === undefined) run = withValue(run, ["options", name], example[0]);
  }
  for (;;) {
    try {
      await connection.call("checkScene", { ...scene, sweep: undefined, seeds: undefined, runs: [run] });
      return { run, aside };
    } catch (error) {
      const path = settingAt(toFault(error).path);
      if (!path || heldAt(run, path) === undefined) throw error;
      setAside(path);
    }
  }
}
