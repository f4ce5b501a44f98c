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

export function checkFileSize({ size }: Blob): void {
  if (size > MOST_BYTES) throw overLimit("scene", size, MOST_BYTES, "bytes");
}

export const unsuitedFile = ({ name }: File): Error => failure("unsuited_file", "", { name });

export const isSafetensors = ({ name }: File): boolean => /\.safetensors$/i.test(name);

export const isRecording = ({ name }: File): boolean => /\.optiscope$/i.test(name);

/** Which of the files that were given together to open: all recordings, a model's config and weights, or else the first. */
export function filesToOpen(list: Iterable<File> = []): File[] {
  const files = [...list];
  if (files.some(isRecording)) return files.filter(isRecording);
  const weights = files.find(isSafetensors);
  // A browser numbers a second download of the same name.
  const config = files.filter(({ name }) => /^config\b.*\.json$/i.test(name)).slice(0, 1);
  return weights ? [...config, weights] : files.slice(0, 1);
}

/** The object that a file's JSON or link stands for. */
export async function readDocument(file: File, connection: Connection): Promise<object> {
  checkFileSize(file);
  return Object(await sceneFromText(await connection.call("readText", file)));
}

/** A scene or a lesson, as far as its keys tell. The engine checks the rest. */
export function asScene(document: object, file: File): Scene {
  if (!["version", "problem", "lesson", "steps"].some((key) => key in document)) throw unsuitedFile(file);
  return document as Scene;
}

export const readSceneFile = async (file: File, connection: Connection): Promise<Scene> =>
  asScene(await readDocument(file, connection), file);
