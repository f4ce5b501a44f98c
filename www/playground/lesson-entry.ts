// The way in to lessons, whose code is loaded only when one is opened.

import { isLesson } from "../engine/lesson/format.js";
import type { Guide, Host } from "../lessons/guide.js";
import { withCatalog } from "../state/catalog.js";
import { Lazy } from "../state/lazy.js";

const part = new Lazy(() => import("../lessons/guide.js"));

export const guideAt = async (place: string, host: Host): Promise<Guide> =>
  (await withCatalog(part)).Guide.at(place, host);

/** `given` may be a guide, a lesson file, or else a scene, which has none. */
export async function guideFor(given: unknown, host: Host): Promise<Guide | undefined> {
  if (part.loaded && given instanceof part.loaded.Guide) return given;
  return isLesson(given) ? (await withCatalog(part)).Guide.ofFile(given, host) : undefined;
}
