// Reading a user's table into the scene.

import { perSession } from "../controls/per-session.js";
import { suggestedRate } from "../controls/run-edits.js";
import { toFault } from "../engine/errors.js";
import type { Data, NetworkProblem, Scene, TableOptions } from "../engine/types.js";
import type { Note } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import { hashOfPart } from "../state/hash.js";
import { setData } from "./edits.js";

export type TableData = Extract<Data, { target: string }>;

/** A file or pasted text, with what the user has said about it. */
export interface Attempt {
  source: Blob | string;
  told?: TableOptions;
}

/** What the reader made of an attempt. */
interface Reading extends Attempt {
  header: boolean;
  encoding?: string;
  target: string;
  notes: Note[];
}

/** By a hash of the columns, since the site gives a view's scene back as a copy. The latest is last. */
const readings = new Map<string, Reading>();
/** Pasted text can be large, and is held on to. */
const MOST_READINGS = 8;

/** For reading a table again. One that came in a scene has none. */
export const readingOf = (columns: TableData["columns"]) =>
  readings.size ? readings.get(hashOfPart(columns)) : undefined;

function noteReading(columns: TableData["columns"], reading: Reading): void {
  readings.delete(hashOfPart(columns));
  readings.set(hashOfPart(columns), reading);
  for (const key of [...readings.keys()].slice(0, -MOST_READINGS)) readings.delete(key);
}

export const lastAttempt = perSession((): { attempt?: Attempt } => ({}));

function sceneFor({ catalog }: Context, data: Data): Scene {
  const problem: NetworkProblem = { kind: "network", data, batch_size: 64, model: { kind: "mlp", hidden: [32] } };
  const runs = ["Adam", "SGD", "Adagrad"].map((optimizer) => ({
    optimizer,
    options: { lr: suggestedRate(catalog, { optimizer }, problem) },
  }));
  return { version: 1, steps: 1000, problem, runs };
}

/** The user's choices of columns, for the same table read another way. The names may differ, so they go by place. */
function choicesFor(columns: TableData["columns"], before: TableData): Partial<TableData> {
  if (columns.length !== before.columns.length) return {};
  const renamed = (old: string) => columns[before.columns.findIndex(({ name }) => name === old)]?.name ?? old;
  const { target, features, task } = before;
  const isChosen = features || task || target !== readingOf(before.columns)?.target;
  return {
    ...(isChosen && { target: renamed(target) }),
    ...(features && { features: features.map(renamed) }),
    ...(task && { task }),
  };
}

function takesTable(context: Context): boolean {
  const problem = context.session.draft?.problem;
  return problem?.kind === "network" && problem.model.kind !== "transformer" && context.editable("network");
}

/** `before` is the table as it was last read from the same source. */
export async function take(context: Context, attempt: Attempt, before?: TableData): Promise<void> {
  const { session, view } = context;
  const last = Object.assign(lastAttempt(context), { attempt });
  try {
    const { columns, ...reading } = await session.connection.call("readTable", attempt.source, attempt.told);
    if (last.attempt !== attempt) return;
    noteReading(columns, { ...attempt, ...reading });
    const data = { columns, target: reading.target, ...(before && choicesFor(columns, before)) };
    view.importing = false;
    if (takesTable(context)) setData(context, data);
    else await openNetwork(context, data);
  } catch (error) {
    if (last.attempt !== attempt) return;
    const [problem, tableFault] = [session.draft?.problem, toFault(error)];
    // The message stands under the drop box, which a named set does not show.
    if (problem?.kind === "network" && takesTable(context))
      context.glance({ tableFault, importing: "name" in problem.data });
    else session.refuse({ ...tableFault, path: "" });
  }
}

/** A scene that is refused shows no controls, so a table with no usable target opens as an edit that can be mended. */
async function openNetwork(context: Context, data: TableData): Promise<void> {
  const { session, view } = context;
  const scene = sceneFor(context, data);
  Object.assign(view, { ownData: data, tableFault: undefined });
  try {
    return await session.listener.open(scene);
  } catch {
    await session.listener.open(sceneFor(context, { name: "iris" }));
  }
  session.edit([], scene);
}

/**
 * Opens a file as a table. A network keeps its model and runs, and any other scene gives way to a new network.
 * If it cannot be read, the scene stays and the page says why.
 */
export const openTable = (context: Context, file: Blob): Promise<void> => take(context, { source: file });
