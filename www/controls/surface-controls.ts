// The controls panel of a race on a surface, which many figures do without.

import type { TemplateResult } from "lit-html";
import type { SurfaceProblem } from "../engine/types.js";
import type { Context } from "../state/context.js";
import { problemControls } from "./problem.js";
import { runList } from "./runs.js";

export function surfaceControls(context: Context, problem: SurfaceProblem): TemplateResult[] {
  return [problemControls(context, problem), runList(context)];
}
