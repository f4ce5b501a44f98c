// A scene's text is refused with a reason, or is written again without loss.

import { deepStrictEqual } from "node:assert";
import { readScene, writeScene } from "../../www/engine/scene-text.ts";
import { unlessRefused } from "./refusals.js";

export function fuzz(bytes) {
  let scene;
  try {
    scene = readScene(bytes.toString());
  } catch (error) {
    return unlessRefused(error);
  }
  deepStrictEqual(readScene(writeScene(scene, { exact: true, limit: Infinity })), scene);
  // A file has plain lists for typed arrays, so only its second saving must repeat the first.
  const file = writeScene(scene, { exact: false, limit: Infinity });
  deepStrictEqual(readScene(writeScene(readScene(file), { exact: false, limit: Infinity })), readScene(file));
  return true;
}
