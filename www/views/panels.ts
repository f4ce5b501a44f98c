// The panels of each kind of problem. All but a surface's load on demand.

import type { Panels } from "../state/kinds.js";
import { Lazy } from "../state/lazy.js";
import * as surfacePanels from "./surface-panels.js";

const PANELS = new Map<unknown, Lazy<Panels>>([
  ["surface", new Lazy<Panels>(async () => surfacePanels)],
  ["network", new Lazy<Panels>(() => import("../network/panels.js"))],
  ["routing", new Lazy<Panels>(() => import("../routing/panels.js"))],
  ["recording", new Lazy<Panels>(() => import("../recording/panels.js"))],
]);

export const panelsOf = (kind: unknown) => PANELS.get(kind);
