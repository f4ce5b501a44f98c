// The recordings that a page has been given, by the names that scenes know them by.

import { failure } from "../engine/errors.js";
import { checkSize } from "../engine/recording/records.js";
import { EXAMPLE, type RecordedRun } from "../engine/recording/scene.js";
import type { Recording } from "../engine/recording/types.js";
import type { Connection } from "../state/connection.js";
import { hashOf } from "../state/hash.js";
import { forgetRefusal, store, stored } from "../state/storage.js";

const INDEX = "recordings";
const MOST_STORED = 32;

/** A browser keeps a large Blob on disk. What is read from one stays only while some figure shows it. */
const files = new Map<string, Blob>();
const read = new Map<string, WeakRef<Recording>>();

const keyOf = (name: string) => `recording/${name}`;

async function keep(name: string, file: Blob): Promise<void> {
  const known = await stored(INDEX);
  const names = [name, ...(Array.isArray(known) ? known : []).filter((other) => other !== name)];
  const changes = [
    ...names.splice(MOST_STORED).map((old) => [keyOf(old), undefined] as const),
    [keyOf(name), file],
    [INDEX, names],
  ] as const;
  // The reader still has the file itself, so leaving the page loses nothing.
  for (const [key, value] of changes) if (!(await store(key, value))) forgetRefusal(key);
}

/** Reads a file, and gives its name. With `lasting`, it also outlasts a reload. */
export async function shelve(connection: Connection, given: Blob, lasting: boolean): Promise<[string, Recording]> {
  checkSize(given.size);
  // A copy, since the file of a live run goes on changing, and a browser then refuses to read it.
  const bytes = await given.arrayBuffer().catch(() => Promise.reject(failure("recording_changed", "bytes")));
  const file = new Blob([bytes]);
  const recording = await connection.call("readRecording", file);
  const words = new Int32Array(bytes, 0, Math.floor(bytes.byteLength / 4));
  const name = hashOf([words, bytes.byteLength]);
  files.set(name, file);
  read.set(name, new WeakRef(recording));
  if (lasting) await keep(name, file);
  return [name, recording];
}

async function fileOf(connection: Connection, { file, label }: RecordedRun): Promise<Blob> {
  if (file === EXAMPLE) return new Blob([(await connection.parts.loadFile(`data/${EXAMPLE}`)).slice()]);
  const found = files.get(file) ?? (await stored(keyOf(file)));
  if (found instanceof Blob) return found;
  throw failure("recording_not_stored", "runs", { name: label });
}

export async function recordingOf(connection: Connection, run: RecordedRun): Promise<Recording> {
  const recording =
    read.get(run.file)?.deref() ?? (await connection.call("readRecording", await fileOf(connection, run)));
  read.set(run.file, new WeakRef(recording));
  return recording;
}
