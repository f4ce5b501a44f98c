// Handing the user a file, and reading a scene from one.

import { failure, overLimit } from "../engine/errors.js";
import { sceneFromText } from "../engine/link.js";
import { writeScene } from "../engine/scene-text.js";
import type { Scene } from "../engine/types.js";
import type { Connection } from "../state/connection.js";

/** As much as the largest table that can be read. */
const MOST_BYTES = 2 ** 27;

export const SCENE_FILE = "scene.optiscope.json";

export function download(name: string, contents: Blob): void {
  const href = URL.createObjectURL(contents);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // The browser may still be asking where to put it.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const fileNameOf = (title: string, extension: string): string =>
  `${
    title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-")
      .slice(0, 60) ?? "optiscope"
  }.${extension}`;

export function saveSceneFile(scene: Scene): void {
  const file = new Blob([writeScene(scene, { exact: false, limit: MOST_BYTES }), "\n"], { type: "application/json" });
  checkFileSize(file);
  download(SCENE_FILE, file);
}

function checkFileSize({ size }: Blob): void {
  if (size > MOST_BYTES) throw overLimit("scene", size, MOST_BYTES, "bytes");
}

export const unsuitedFile = ({ name }: File): Error => failure("unsuited_file", "", { name });

/** A scene or a lesson, as far as its keys tell. The engine checks the rest. */
export async function readSceneFile(file: File, connection: Connection): Promise<Scene> {
  checkFileSize(file);
  const scene = Object(await sceneFromText(await connection.call("readText", file)));
  if (!["version", "problem", "lesson", "steps"].some((key) => key in scene)) throw unsuitedFile(file);
  return scene;
}
