// The Workers that all of a page's sweeps share. They start when wanted, and end when left idle.

import { Connection, type Parts } from "../state/connection.js";

const IDLE_MS = 20_000;

/** One core is left for the page. */
export const POOL_SIZE = Math.max(2, Math.min(8, (globalThis.navigator?.hardwareConcurrency ?? 2) - 1));

/** The share of the memory budget that the pool's work may take at once. The rest is for the figures. */
export const POOL_MEMORY = 0.5;

const free: Connection[] = [];
/** Work that waits for a Worker or for memory, in order. */
const waiting: { memory: number; start(): void }[] = [];
/** The memory of each piece of work that is under way. */
const working: number[] = [];
const threads: { terminate(): void }[] = [];
let module: Promise<WebAssembly.Module> | undefined;
let idleTimer: ReturnType<typeof setTimeout> | undefined;

function connect(parts: Parts): Connection {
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
  free.length = 0;
}

/** Work that is too large to share the pool's memory has the pool to itself. */
function admit(): void {
  for (let next = waiting[0]; next && working.length < POOL_SIZE; next = waiting[0]) {
    if (working.length && working.reduce((sum, memory) => sum + memory, next.memory) > POOL_MEMORY) return;
    working.push(next.memory);
    waiting.shift()?.start();
  }
}

/**
 * Lends a Worker to `work` alone, once its share of the `memory` budget fits beside the others'. The last one used goes
 * out first, since it still holds its sweep.
 */
export async function withWorker<T>(parts: Parts, memory: number, work: (it: Connection) => Promise<T>): Promise<T> {
  clearTimeout(idleTimer);
  await new Promise<void>((start) => {
    waiting.push({ memory, start });
    admit();
  });
  const connection = free.pop() ?? connect(parts);
  try {
    return await work(connection);
  } finally {
    free.push(connection);
    working.splice(working.indexOf(memory), 1);
    admit();
    if (!working.length) idleTimer = setTimeout(disband, IDLE_MS);
  }
}
