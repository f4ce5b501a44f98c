// The engine's catalog, as the build writes it out. A plain figure needs only its outline, and the controls bring the rest.

import type { Catalog } from "../engine/types.js";
import { slots, surfaces } from "../generated/outline.js";
import { Lazy } from "./lazy.js";

export const wholeCatalog = new Lazy(async () => (await import("../generated/catalog.js")).catalog);

const OUTLINE = { slots, surfaces } as Catalog;

/** The element's core may read only what the outline has. */
export const currentCatalog = (): Catalog => wholeCatalog.loaded ?? OUTLINE;

/** Loads a part that may read the whole catalog. */
export const withCatalog = async <Module>(part: Lazy<Module>): Promise<Module> =>
  (await Promise.all([part.load(), wholeCatalog.load()]))[0];
