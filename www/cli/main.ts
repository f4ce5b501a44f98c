// The command line, `npx optiscope`. This script is also its own Worker.

import "../engine/full-faults.js";
import { readFile } from "node:fs/promises";
import process from "node:process";
import { parseArgs } from "node:util";
import { parentPort, Worker } from "node:worker_threads";
import { verify } from "../engine/lesson/check.js";
import { sceneFromText } from "../engine/link.js";
import { writeScene } from "../engine/scene-text.js";
import { compileBytes, loadFile } from "../engine/wasm-file.js";
import { cellsOf, Grader, HEADER, teachersFile } from "../homework/grader.js";
import { handoutOf } from "../homework/handout.js";
import { examinerOn } from "../lessons/examiner.js";
import { csvLine } from "../share/csv.js";
import type { Thread } from "../state/thread.js";

const USAGE = `Usage:
  optiscope handout lesson.json            Prints the students' copy of a lesson.
  optiscope grade lesson.json links.txt    Prints CSV, with a row for each link that was handed in.

Options for grade:
  --seconds N    The time limit for each answer. By default it is 10 times the solution's time, and at least 10.
  --excel        Starts the CSV with a byte order mark, without which Excel misreads names that are not ASCII.`;

const MOST_SECONDS = 86_400;

class UsageError extends Error {}

function startWorker(): Thread {
  const worker = new Worker(new URL(import.meta.url));
  const thread: Partial<Thread> = {
    postMessage: (message) => worker.postMessage(message),
    terminate: () => worker.terminate(),
  };
  worker.on("message", (data) => thread.onmessage?.({ data } as MessageEvent));
  worker.on("error", (error) => thread.onerror?.(error));
  return thread as Thread;
}

const print = (text: string) => new Promise((resolve) => process.stdout.write(text, resolve));

/** Runs `use` on a file's text, and names the file in any error. */
async function withText<T>(grader: Grader, path: string, use: (text: string) => T): Promise<Awaited<T>> {
  try {
    return await use(await grader.connection.call("readText", new Blob([await readFile(path)])));
  } catch (error) {
    throw new Error(`${path}: ${(error as Error).message.replace(/^(scene|bytes): /, "")}`);
  }
}

async function handout(grader: Grader, text: string): Promise<void> {
  const [given, examiner] = [await sceneFromText(text), examinerOn(grader.connection)];
  const { lesson, restarted, giveaways } = await handoutOf(examiner, given);
  for (const { path, holds } of await verify(examiner, given)) {
    const fault = path.endsWith("solution")
      ? "does not pass"
      : path.endsWith("challenge")
        ? "passes as it starts"
        : "does not hold";
    if (!holds) console.error(`Warning: ${path} ${fault}.`);
  }
  for (const { step, solves } of giveaways)
    console.error(
      `Warning: step ${step} begins with the settings that solve step ${solves}, so students can copy them.`,
    );
  for (const step of restarted)
    console.error(`Note: step ${step} began from another step's solution. In this copy it begins where that step did.`);
  await print(`${writeScene(lesson, { exact: false, limit: Infinity })}\n`);
}

function readArguments() {
  const options = {
    seconds: { type: "string" },
    excel: { type: "boolean" },
    help: { type: "boolean", short: "h" },
  } as const;
  try {
    return parseArgs({ options, allowPositionals: true });
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

async function main(): Promise<unknown> {
  const { values, positionals } = readArguments();
  if (values.help) return print(`${USAGE}\n`);
  const [command, lessonFile = "", linksFile = ""] = positionals;
  if (command !== "handout" && command !== "grade") throw new UsageError("Give a command: handout or grade.");
  if (positionals.length !== (command === "grade" ? 3 : 2))
    throw new UsageError(
      command === "grade" ? "grade takes a lesson and a file of links." : "handout takes one lesson.",
    );
  const seconds = values.seconds === undefined ? undefined : Number(values.seconds);
  if (seconds !== undefined && !(seconds > 0 && seconds <= MOST_SECONDS))
    throw new UsageError(`--seconds must be a number above 0, and at most ${MOST_SECONDS}.`);
  const module = loadFile("optiscope.wasm").then(compileBytes);
  const grader = new Grader({ compileWasm: () => module, startWorker, loadFile }, seconds);
  if (command === "handout") return withText(grader, lessonFile, (text) => handout(grader, text));
  const lesson = await withText(grader, lessonFile, async (text) =>
    teachersFile(grader.connection, await sceneFromText(text)),
  );
  const links = await withText(grader, linksFile, String);
  await print((values.excel ? "\ufeff" : "") + csvLine(HEADER));
  for await (const row of grader.grade(lesson, links)) await print(csvLine(cellsOf(row)));
  return undefined;
}

if (parentPort) (await import("../worker.js")).serve(parentPort);
else {
  // A reader such as `head` may close the pipe early.
  process.stdout.on("error", () => process.exit(1));
  const status = await main().then(
    () => 0,
    (error: Error) => {
      console.error(error instanceof UsageError ? `${error.message}\n\n${USAGE}` : error.message);
      return error instanceof UsageError ? 2 : 1;
    },
  );
  process.exit(status);
}
