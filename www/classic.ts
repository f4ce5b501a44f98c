// Registers <optiscope-playground> from one classic script, which also works from file://.

import { failure } from "./engine/errors.js";
import "./engine/full-faults.js";
import { compileBytes } from "./engine/wasm-file.js";
import { register } from "./playground/element.js";
import { type Script, Thread } from "./state/thread.js";

/** Filled in by the build: each file's gzip in base64, and the Worker's script as a function. */
declare const EMBEDDED_FILES: Record<string, string>;
declare const EMBEDDED_WORKER: () => Awaited<ReturnType<Script["open"]>>;

const files = EMBEDDED_FILES;
const worker = EMBEDDED_WORKER;

async function loadFile(name: string): Promise<Uint8Array<ArrayBuffer>> {
  if (!(name in files)) throw failure("not_loaded", "", { value: name });
  const packed = new Blob([Uint8Array.from(atob(files[name] ?? ""), (character) => character.charCodeAt(0))]);
  return new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
}

register({
  loadFile,
  compileWasm: () => loadFile("optiscope.wasm").then(compileBytes),
  startWorker: () => new Thread({ source: `(${worker})();`, open: async () => worker() }),
});
