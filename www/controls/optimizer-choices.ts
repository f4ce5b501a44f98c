// The built-in optimizers as a menu lists them: by family, with the common ones first.

import { phrase, say } from "../engine/language.js";
import type { Catalog, Scene } from "../engine/types.js";
import type { Family } from "../generated/optiscope.js";
import type { Choice } from "./widgets.js";

const FAMILIES: Record<Family, string> = {
  common: phrase("Common"),
  adam: phrase("Relatives of Adam"),
  adaptive: phrase("Other adaptive rates"),
  curvature: phrase("Matrices and curvature"),
  tuning_free: phrase("Less to tune"),
  descent: phrase("Relatives of SGD"),
};

/** It leaves out those that cannot run on `problem`. */
export function optimizerChoices({ optimizers }: Catalog, problem: Scene["problem"]): Choice<string>[] {
  const usable = optimizers.filter(({ dialects }) => problem.kind === "surface" || !dialects[0]?.surface_only);
  return Object.entries(FAMILIES).flatMap(([key, heading]) =>
    usable.filter(({ family }) => family === key).map(({ name }): Choice<string> => [name, name, say(heading)]),
  );
}
