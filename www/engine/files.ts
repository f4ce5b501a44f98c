// Reading a user's table or routing. A file's bytes become text in a wasm file of its own, which is
// loaded when the first file is opened.

import { createGlue } from "../generated/decoder/glue.js";
import type { CodedTable, Holds, Note, RoutingFile } from "../generated/optiscope.js";
import { failure, fromFault } from "./errors.js";
import type { Runtime } from "./runtime.js";
import type { FileContents, TableOptions } from "./types.js";
import { compileBytes } from "./wasm-file.js";

/** `encoding` is the one that a file's bytes were read in. */
export type Decoded<Result> = Result & { encoding?: string };

/** Gives a file of `dist/`. A Worker has none, and asks its page for files by failing with `needs_file`. */
type Load = (name: string) => Promise<Uint8Array>;

const DECODER = "decoder.wasm";
let decoder: WebAssembly.Module | undefined;

/** Keeps a file of `dist/data/`. */
export async function provideFile(runtime: Runtime, name: string, bytes: Uint8Array): Promise<void> {
  if (name === DECODER) decoder = await compileBytes(bytes as BufferSource);
  else runtime.call(() => runtime.wasm.provideFile(name, bytes));
}

/** Without a `label`, the encoding is guessed. */
export async function decode(bytes: Uint8Array, label?: string): Promise<{ text: string; encoding: string }> {
  if (!decoder) throw fromFault({ kind: "StateError", code: "needs_file", path: "", args: [["value", DECODER]] });
  // A new instance each time, since a wasm memory never shrinks after a large file.
  const wasm = createGlue();
  await wasm.default({ module_or_path: decoder });
  const decoded = wasm.decode(bytes, label);
  if (!decoded) throw failure("unknown_encoding", "encoding", { value: label ?? "" });
  const { text, encoding, is_damaged } = decoded;
  decoded.free();
  if (!is_damaged) return { text, encoding };
  const line = text.slice(0, text.indexOf("\ufffd")).split(/\r\n?|\n/).length;
  throw failure("table_encoding", "bytes", { line: String(line), encoding });
}

async function readDecoded<Result extends { notes: Note[] }>(
  runtime: Runtime,
  read: (contents: FileContents) => Result,
  [contents, label]: [FileContents, string?],
  load?: Load,
): Promise<Decoded<Result>> {
  const bytes = runtime.call(() => runtime.wasm.encodedText(contents));
  if (!bytes) return runtime.call(() => read(contents));
  if (!decoder && load) await provideFile(runtime, DECODER, await load(`data/${DECODER}`));
  const { text, encoding } = await decode(bytes, label);
  const result = runtime.call(() => read(text));
  if (encoding !== "UTF-8") result.notes.unshift({ code: "encoding", args: [["value", encoding]] });
  return { ...result, encoding };
}

export function readTable(
  runtime: Runtime,
  contents: FileContents,
  { header, encoding }: TableOptions = {},
  load?: Load,
): Promise<Decoded<CodedTable>> {
  return readDecoded(runtime, (plain) => runtime.wasm.readTable(plain, header), [contents, encoding], load);
}

export function readRouting(
  runtime: Runtime,
  contents: FileContents,
  holds?: Holds,
  load?: Load,
): Promise<Decoded<RoutingFile>> {
  return readDecoded(runtime, (plain) => runtime.wasm.readRouting(plain, holds), [contents], load);
}
