// Links: `v1.PAYLOAD.CHECK`, as docs/sharing.md defines them. Nothing here needs the wasm.

import { failure, fromFault, overLimit, toFault } from "./errors.js";
import { WORDS } from "./link-words.js";
import { readScene, writeScene } from "./scene-text.js";

/** Every current browser keeps an address this long. */
const MOST_CHARACTERS = 64_000;
const MOST_UNPACKED = 2_000_000;

const codeOf = (index: number) => (index < 31 ? String.fromCharCode(index + 1) : `\0${String.fromCharCode(index + 2)}`);
const CODES = new Map(WORDS.map((word, index) => [word, codeOf(index)]));
const MEANINGS = new Map(WORDS.map((word, index) => [codeOf(index), word]));

/** JSON holds no control characters, so they are free to stand for words. */
function abbreviate(json: string): string {
  const longestFirst = WORDS.toSorted((one, other) => other.length - one.length);
  const anyWord = new RegExp(longestFirst.map((word) => word.replace(/[[{}$.]/g, "\\$&")).join("|"), "g");
  return json.replace(anyWord, (word) => CODES.get(word) as string);
}

function expand(text: string): string {
  let length = text.length;
  return text.replace(/\0.|[^ -\uffff]/g, (code) => {
    const word = MEANINGS.get(code) ?? code;
    length += word.length - code.length;
    if (length > MOST_UNPACKED) throw unpacksTooFar();
    return word;
  });
}

const unpacksTooFar = () => failure("link_unpacks_too_far", "link", { limit: String(MOST_UNPACKED) });

/** CRC-32, as in zlib. */
function checkOf(text: string): string {
  let crc = ~0;
  for (let index = 0; index < text.length; index++) {
    crc ^= text.charCodeAt(index);
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return (~crc >>> 0).toString(16).padStart(8, "0");
}

/** Feeds the stream in sips, so that a small input cannot swell far past the limit unnoticed. */
async function through(bytes: Uint8Array, stream: GenericTransformStream): Promise<Uint8Array> {
  let fed = 0;
  const source = new ReadableStream({
    pull(feed) {
      if (fed >= bytes.length) return feed.close();
      feed.enqueue(bytes.slice(fed, fed + 4096));
      fed += 4096;
    },
  });
  const reader = source.pipeThrough<Uint8Array>(stream).getReader();
  const whole = new Uint8Array(MOST_UNPACKED);
  for (let size = 0; ; ) {
    const { value } = await reader.read();
    if (!value) return whole.subarray(0, size);
    if (size + value.length > whole.length) {
      reader.cancel().catch(() => {});
      throw unpacksTooFar();
    }
    whole.set(value, size);
    size += value.length;
  }
}

/** Takes a scene that the engine has accepted. */
export async function encodeLink(scene: unknown): Promise<string> {
  try {
    const json = writeScene(scene, { exact: true, limit: MOST_UNPACKED });
    const bytes = new TextEncoder().encode(abbreviate(json));
    if (Math.max(json.length, bytes.length) > MOST_UNPACKED) throw unpacksTooFar();
    const packed = await through(bytes, new CompressionStream("deflate-raw"));
    const base64 = btoa(Array.from(packed, (byte) => String.fromCharCode(byte)).join(""));
    const body = `v1.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
    const link = `${body}.${checkOf(body)}`;
    if (link.length <= MOST_CHARACTERS) return link;
  } catch (error) {
    if (toFault(error).kind !== "LimitError") throw error;
  }
  throw failure("too_large_for_link", "scene", { limit: String(MOST_CHARACTERS) });
}

/** Takes a link's text, or a whole address. The result may be anything: the engine checks it. */
export async function decodeLink(given: string): Promise<unknown> {
  if (typeof given !== "string") {
    const args = Object.entries({ expected: "text", value: given === null ? "null" : typeof given });
    throw fromFault({ kind: "TypeError", code: "wrong_type", path: "link", args });
  }
  // A whole address may itself have been put after a `#`, as in the iframe page's.
  const fragment = given.slice(given.lastIndexOf("#") + 1);
  // Mail programs break long lines. Twice the limit leaves room for that.
  const text = fragment.length > 2 * MOST_CHARACTERS ? fragment : fragment.replace(/\s|%(20|0A|0D)/gi, "");
  if (text.length > MOST_CHARACTERS) throw overLimit("link", text.length, MOST_CHARACTERS, "characters");
  const [, version] = /^v([1-9]\d{0,8})\./.exec(text) ?? [];
  if (!version) throw failure("not_a_link", "link", { value: text.length > 24 ? `${text.slice(0, 24)}…` : text });
  if (version !== "1") {
    const args = Object.entries({ value: version, allowed: "1" });
    throw fromFault({ kind: "ValueError", code: "newer_version", path: "link", args });
  }
  if (/^v1\.[\w-]*(\.[\da-f]{0,7})?(\.\.\.|…|%E2%80%A6)?$/.test(text)) throw failure("link_cut_short", "link");
  // The sentence around a link often lends it a full stop or a bracket.
  const [, body = "", check] = /^(v1\.[\w-]+)\.([\da-f]{8})[.,;:!?)\]>"']*$/.exec(text) ?? [];
  if (check !== checkOf(body)) throw failure("link_mangled", "link");
  try {
    const packed = atob(body.slice(3).replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(packed, (letter) => letter.charCodeAt(0));
    const unpacked = await through(bytes, new DecompressionStream("deflate-raw"));
    return readScene(expand(new TextDecoder("utf-8", { fatal: true }).decode(unpacked)));
  } catch (error) {
    throw toFault(error).kind === "LimitError" ? error : failure("link_mangled", "link");
  }
}

/** A scene from its JSON or from its link, as an attribute or a file may hold either. */
export async function sceneFromText(text: string): Promise<unknown> {
  return /^\s*([^\s{["#]*#|v\d+\.)/.test(text) ? decodeLink(text) : readScene(text);
}
