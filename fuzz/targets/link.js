// A link is refused with a reason, or holds something that survives being linked again.

import { deepStrictEqual } from "node:assert";
import { crc32, deflateRawSync } from "node:zlib";
import { decodeLink, encodeLink, sceneFromText } from "../../www/engine/link.ts";
import { unlessRefused } from "./refusals.js";

/** With a true check, which no mutation would hit on. */
function linkOf(packed) {
  const body = `v1.${packed.toString("base64url")}`;
  return `${body}.${crc32(body).toString(16).padStart(8, "0")}`;
}

/** The bytes stand in turn for a link's text, its packed payload and its unpacked one. */
export async function fuzz(bytes) {
  await sceneFromText(bytes.toString()).catch(unlessRefused);
  await decodeLink(linkOf(bytes)).catch(unlessRefused);
  const scene = await decodeLink(linkOf(deflateRawSync(bytes))).catch(unlessRefused);
  if (scene === undefined) return false;
  deepStrictEqual(await decodeLink(await encodeLink(scene)), scene);
  return true;
}
