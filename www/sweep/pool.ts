// The Workers that all of a page's sweeps share. They start when wanted, and end when left idle.

import { Connection, type Parts } from "../state/connection.js";

const IDLE_MS = 20_000;

/** One core is left for the page. */
export const POOL_SIZE = Math.max(2, Math.min(8, (globalThis.navigator?.hardwareConcurrency ?? 2) - 1));

const free: Connection[] = [];
const waiting: ((connection: Connection) => void)[] = [];
const threads: { terminate(): void }[] = [];
let members = 0;
let module: Promise<WebAssembly.Module> | undefined;
let idleTimer: ReturnType<typeof setTimeout> | undefined;

function connect(parts: Parts): Connection {
  members++;
  return new Connection({
    ...parts,
    compileWasm() {
      module ??= parts.compileWasm(false);
      module.catch(() => (module = undefined));
      return module;
    },
    startWorker() {
      const thread = parts.startWorker(false);
      threads.push(thread);
      return thread;
    },
  });
}

function disband(): void {
  for (const thread of threads.splice(0)) thread.terminate();
  free.length = members = 0;
}

/** Lends a Worker to `work` alone. The last one used goes out first, since it still holds its sweep. */
export async function withWorker<T>(parts: Parts, work: (connection: Connection) => Promise<T>): Promise<T> {
  clearTimeout(idleTimer);
  const connection =
    free.pop() ?? (members < POOL_SIZE ? connect(parts) : await new Promise<Connection>((lend) => waiting.push(lend)));
  try {
    return await work(connection);
  } finally {
    const next = waiting.shift();
    if (next) next(connection);
    else if (free.push(connection) === members) idleTimer = setTimeout(disband, IDLE_MS);
  }
}
