// One wasm instance, shared by every engine on this thread until it traps.

import { createGlue } from "../generated/glue.js";
import { openDevice } from "./devices.js";
import { failure, fromFault, isFault, type OptiscopeError } from "./errors.js";
import { memoryBudget } from "./memory.js";

export class Runtime {
  readonly wasm = createGlue();
  /** After a trap, the instance's memory cannot be trusted. */
  trap: OptiscopeError | undefined;
  #opening: Promise<void> | undefined;

  /** Runs `body`, which calls into wasm, and turns whatever it throws into a typed error. */
  call<T>(body: () => T): T {
    if (this.trap) throw this.trap;
    try {
      return body();
    } catch (thrown) {
      throw this.#typed(thrown);
    }
  }

  /** The same, for a call that gives a promise. */
  async callAsync<T>(body: () => T | Promise<T>): Promise<T> {
    const pending = this.call(body);
    try {
      return await pending;
    } catch (thrown) {
      throw this.#typed(thrown);
    }
  }

  free(handle: { free(): void } | undefined): void {
    if (!this.trap) handle?.free();
  }

  /** Opens the shared GPU device, if there is one to be had. */
  async openGpu(): Promise<void> {
    if (IN_LIGHT_WORKER) return;
    this.#opening ??= this.callAsync(() => openDevice(this.wasm)).finally(() => {
      this.#opening = undefined;
    });
    await this.#opening;
  }

  #typed(thrown: unknown): OptiscopeError {
    if (isFault(thrown)) return fromFault(thrown);
    this.trap = failure("trapped", "", { reason: String(thrown) });
    return this.trap;
  }
}

let current: Promise<Runtime> | undefined;

async function instantiate(compile: () => Promise<WebAssembly.Module>): Promise<Runtime> {
  const runtime = new Runtime();
  const module = await compile();
  await runtime.wasm.default({ module_or_path: module });
  // Only the light wasm has this section, and the function that takes it.
  for (const rules of WebAssembly.Module.customSections(module, "rules"))
    Reflect.get(runtime.wasm, "unpackRules")(new Uint8Array(rules));
  runtime.wasm.fitMemoryBudget(memoryBudget());
  return runtime;
}

export function currentRuntime(compile: () => Promise<WebAssembly.Module>): Promise<Runtime> {
  const fresh = () => instantiate(compile);
  current = current?.then((runtime) => (runtime.trap ? fresh() : runtime), fresh) ?? fresh();
  return current;
}
