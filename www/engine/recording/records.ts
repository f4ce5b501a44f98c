// A recording's bytes, cut into its records. docs/recording.md has the format.

import { failure, overLimit } from "../errors.js";

const SIGNATURE = Array.from("\x89OPTISCOPE\r\n", (character) => character.charCodeAt(0));
const VERSION = 1;
const FIRST_RECORD = SIGNATURE.length + 4;
/** Two lengths, their check, and the check of the contents. */
const FRAME = 16;
export const MOST_BYTES = 2 ** 29;
const LONGEST_HEAD = 2 ** 24;

export interface FileRecord {
  /** Where it begins in the file. */
  at: number;
  head: Record<string, unknown>;
  /** A safetensors file, or empty. */
  arrays: Uint8Array;
}

export const damaged = (at: number): Error => failure("recording_damaged", "bytes", { at: String(at) });

export function checkSize(bytes: number): void {
  if (bytes > MOST_BYTES) throw overLimit("bytes", bytes, MOST_BYTES, "bytes");
}

let remainders: Int32Array | undefined;

function remainderOf(byte: number): number {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
}

/** CRC-32, as in zlib. By a table, since a file may have hundreds of megabytes. */
function checkOf(bytes: Uint8Array): number {
  remainders ??= Int32Array.from({ length: 256 }, (_, byte) => remainderOf(byte));
  let crc = ~0;
  for (let at = 0; at < bytes.length; at++)
    crc = (crc >>> 8) ^ (remainders[(crc ^ (bytes[at] as number)) & 255] as number);
  return ~crc >>> 0;
}

function headOf(text: Uint8Array, at: number): FileRecord["head"] {
  if (text.length > LONGEST_HEAD) throw overLimit("bytes", text.length, LONGEST_HEAD, "bytes");
  try {
    // A copy, as a decoder takes no shared memory.
    const head = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(text.slice()));
    if (typeof head.kind === "string") return head;
  } catch {
    // It is refused below.
  }
  throw damaged(at);
}

/** Says whether the file ends inside a record, as that of a killed run may. */
export function eachRecord(bytes: Uint8Array, take: (record: FileRecord) => void): boolean {
  checkSize(bytes.length);
  if (bytes.length < FIRST_RECORD || SIGNATURE.some((byte, at) => bytes[at] !== byte))
    throw failure("not_a_recording", "bytes");
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const word = (at: number) => view.getUint32(at, true);
  const version = word(SIGNATURE.length);
  if (version > VERSION) throw failure("recording_newer", "bytes", { value: `${version}`, allowed: `${VERSION}` });
  if (!version) throw damaged(SIGNATURE.length);
  for (let at = FIRST_RECORD; at < bytes.length; ) {
    if (at + FRAME > bytes.length) return true;
    if (checkOf(bytes.subarray(at, at + 8)) !== word(at + 8)) {
      // After a power cut, a file may end in zeros.
      if (!bytes.subarray(at).some(Boolean)) return true;
      throw damaged(at);
    }
    const middle = at + FRAME + word(at);
    const end = middle + word(at + 4);
    if (end > bytes.length) return true;
    if (checkOf(bytes.subarray(at + FRAME, end)) !== word(at + 12)) throw damaged(at);
    take({ at, head: headOf(bytes.subarray(at + FRAME, middle), at), arrays: bytes.subarray(middle, end) });
    at = end;
  }
  return false;
}
