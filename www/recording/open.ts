// Opening a recording's file, alone or beside those on screen.

import { toFault } from "../engine/errors.js";
import { EXAMPLE, isRecorded, type RecordedRun, recorded, sceneOf } from "../engine/recording/scene.js";
import type { Scene } from "../engine/types.js";
import type { Connection } from "../state/connection.js";
import type { Context } from "../state/context.js";
import { shelve } from "./shelf.js";

const labelOf = (name: string) => name.replace(/\.optiscope$/i, "").slice(0, 200) || "run";

/** For an element's `src`. */
export async function sceneOfFile(
  connection: Connection,
  file: Blob,
  address: string,
  lasting: boolean,
): Promise<Scene> {
  const [name, { steps }] = await shelve(connection, file, lasting);
  const label = labelOf(/^(blob|data):/.test(address) ? "" : (/([^/?#]*)(?:[?#]|$)/.exec(address)?.[1] ?? ""));
  return sceneOf([{ label, file: name }], steps);
}

/** It joins the recordings on screen, though not the example. */
export async function openRecording({ session }: Context, file: File): Promise<void> {
  const [name, { steps }] = await shelve(session.connection, file, true);
  const shown = session.shown && isRecorded(session.shown) ? recorded(session.shown) : undefined;
  const others = shown?.runs.filter((run) => run.file !== EXAMPLE) ?? [];
  const taken = others.map(({ color }, index) => color ?? index);
  const color = [...Array(others.length + 1).keys()].find((free) => !taken.includes(free));
  const plain = labelOf(file.name);
  let label = plain;
  for (let number = 2; others.some((run) => run.label === label); number++) label = `${plain} (${number})`;
  const added: RecordedRun[] = others.some((run) => run.file === name) ? [] : [{ label, file: name, color }];
  if (!others.length) return session.listener.open(sceneOf(added, steps));
  session.edit([], { ...shown, steps: Math.max(steps, shown?.steps ?? 0), runs: [...others, ...added] });
}

export async function openRecordings(context: Context, files: File[]): Promise<void> {
  try {
    for (const file of files) {
      await openRecording(context, file);
      await context.session.drawn();
    }
  } catch (error) {
    context.session.refuse(toFault(error));
  }
}
