// What a file in `sections/` gives the device panel.

import type { Context } from "../state/context.js";

export type Group = "precision" | "narrow" | "rounding" | "fusion" | "convolution" | "compilation" | "benchmark";

/** An exhibit that is shown under a group's settings, while that group is open. */
export interface Section {
  group: Group;
  view(context: Context): unknown;
}
