// Where each target starts from: the project's own samples.

import { readdirSync, readFileSync } from "node:fs";
import { inflateRawSync } from "node:zlib";
import { createEngine } from "../dist/index.js";
import { fixture } from "../tests/support/numbers.js";
import { randomRule } from "../tests/support/random-rules.js";
import { randomScene } from "../tests/support/random-scenes.js";
import { fileOf, PARTS, UNFRAMED } from "../tests/support/recording.js";
import { RELEASED } from "../tests/support/released.js";

const catalog = await (await createEngine()).catalog();

function files(folder, start = "") {
  const url = new URL(`../${folder}/`, import.meta.url);
  return readdirSync(url).flatMap((name) => (name.startsWith(start) ? [readFileSync(new URL(name, url))] : []));
}

const asJson = (scene) => JSON.stringify(scene, (_, value) => (ArrayBuffer.isView(value) ? [...value] : value));
const drawn = Array.from({ length: 160 }, (_, number) => randomScene(catalog, number));
const scenes = [...RELEASED.map(({ scene }) => scene), ...drawn];
const { cases, refused } = fixture("routing-files");
const routing = [...cases, ...refused].map(({ base64 }) => Buffer.from(base64, "base64"));
const isNpy = (bytes) => bytes[0] === 0x93;
const typed =
  '{"values":{"$":"Float32Array","values":[0.1,-0.0,1e999,{"$":"NaN"}]},"x":{"data":{"$":"Int8Array","values":[1]}}}';

export const SEEDS = {
  formula: [...fixture("surfaces").derivatives, ...catalog.surfaces, ...drawn.map(({ problem }) => problem)]
    .map(({ formula }) => formula)
    .filter(Boolean),
  rule: [
    ...[...fixture("rules").cases, ...fixture("language").cases].map(({ source }) => source),
    ...Array.from({ length: 40 }, (_, number) => randomRule(number, [2, 3])),
  ],
  table: [...files("tests/tables"), ...files("www/data", "iris").map((bytes) => bytes.subarray(0, 400))],
  npy: routing.filter(isNpy),
  pasted: [...routing.filter((bytes) => !isNpy(bytes)), asJson(RELEASED.find(({ name }) => name === "routing").scene)],
  safetensors: fixture("safetensors").cases.map(({ base64 }) => Buffer.from(base64, "base64")),
  scene: scenes.map(asJson),
  lesson: files("www/data", "lesson-").map((bytes) => asJson(JSON.parse(bytes))),
  link: [
    typed,
    ...RELEASED.flatMap(({ link }) => [link, inflateRawSync(Buffer.from(link.split(".")[1], "base64url"))]),
  ],
  recording: [UNFRAMED, fileOf(PARTS)],
  "scene-text": [typed, ...scenes.slice(0, 12).map(asJson)],
};
