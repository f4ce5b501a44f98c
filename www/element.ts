// Registers <optiscope-playground>, with its Worker and wasm file loaded from beside this one.

import { failure } from "./engine/errors.js";
import { compileBytes, loadFile, locate } from "./engine/wasm-file.js";
import { register } from "./playground/element.js";
import { Lazy } from "./state/lazy.js";
import { type Script, Thread } from "./state/thread.js";

export type { Playground, PlaygroundEvents } from "./playground/public.js";

/** Filled in by the build: `import()`, with the comments that tell a user's bundler to leave it alone. */
declare const IMPORT_BY_URL: (url: string) => ReturnType<Script["open"]>;

function scriptNamed(name: string): Script {
  const url = locate(name);
  const open = () =>
    IMPORT_BY_URL(url.href).catch(async (error: unknown) => {
      // Unlike an import, a fetch tells why it failed.
      await loadFile(name);
      throw failure("part_not_loaded", "", { reason: String(error) });
    });
  return { url, source: `import ${JSON.stringify(url)};`, open };
}

const fullFaults = new Lazy(() => import("./engine/full-faults.js"));

async function compileWasm(light: boolean): Promise<WebAssembly.Module> {
  const [bytes] = await Promise.all([
    loadFile(light ? "optiscope-light.wasm" : "optiscope.wasm"),
    light || fullFaults.load(),
  ]);
  return compileBytes(bytes);
}

register({
  loadFile,
  compileWasm,
  startWorker: (light) => new Thread(scriptNamed(light ? "worker-light.js" : "worker.js")),
});
