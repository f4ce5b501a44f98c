// Reading a safetensors file, from its bytes or a Blob.

import type { Runtime } from "./runtime.js";
import type { BinaryFile, Safetensors } from "./types.js";

/** By tag, which unlike `instanceof` also holds for values from another frame. */
export const isBlob = (file: unknown): file is Blob => /^(Blob|File)$/.test(Object(file)[Symbol.toStringTag]);

export async function readSafetensors(runtime: Runtime, file: BinaryFile): Promise<Safetensors> {
  if (isBlob(file)) runtime.call(() => runtime.wasm.checkSafetensorsSize(file.size));
  const bytes = isBlob(file) ? await file.arrayBuffer() : file;
  const [tensors, metadata] = runtime.call(() => runtime.wasm.readSafetensors(bytes));
  return { tensors: Object.fromEntries(tensors), metadata: Object.fromEntries(metadata) };
}
