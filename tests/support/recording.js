// Writing a recording's records, by the manual's description of the file.

import { readFileSync } from "node:fs";
import { crc32 } from "node:zlib";

export const example = () => readFileSync(new URL("../../www/data/example.optiscope", import.meta.url));

const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);

export const opening = (version = 1) => Buffer.concat([Buffer.from("\x89OPTISCOPE\r\n", "latin1"), words(version)]);

/** `head` is an object, or its text. */
export function record(head, arrays = Buffer.alloc(0)) {
  const text = Buffer.isBuffer(head) ? head : Buffer.from(JSON.stringify(head));
  const [lengths, contents] = [words(text.length, arrays.length), Buffer.concat([text, arrays])];
  return Buffer.concat([lengths, words(crc32(lengths), crc32(contents)), contents]);
}

/** A safetensors file, from each array's shape and f32 values. */
function packed(arrays) {
  const [header, data] = [{}, []];
  for (const [name, [shape, values]] of Object.entries(arrays)) {
    header[name] = { dtype: "F32", shape, data_offsets: [4 * data.length, 4 * data.push(...values)] };
  }
  const text = Buffer.from(JSON.stringify(header));
  return Buffer.concat([words(text.length, 0), text, Buffer.from(Float32Array.from(data).buffer)]);
}

/** The heads and arrays of a small run with every kind of record. Its one tensor has an awkward name. */
export const PARTS = [
  [{ kind: "scalars", step: 1, values: { loss: 3, lr: 0.5 } }],
  [{ kind: "scalars", step: 2, values: { loss: 7 } }],
  [{ kind: "scalars", step: 2, values: { loss: "NaN" } }],
  [{ kind: "series", series: [{ tensor: "__proto__", buffer: "param", shape: [4], grid: [1, 2], gaps: [1, 2] }] }],
  [
    { kind: "statistics", step: 2, log: [] },
    packed({
      statistics: [
        [1, 5],
        [2, 1, -1, 3, 0],
      ],
      spans: [
        [1, 2],
        [-1, 3],
      ],
      counts: [[1, 24], Array(24).fill(1)],
    }),
  ],
  [{ kind: "loads", step: 2, routers: [{ name: "gate", top_k: 1, tokens: 4, load: [3, 1] }] }],
  [
    { kind: "samples", step: 2 },
    packed({
      values: [[2], [-1, 3]],
      "logits.gate": [
        [1, 2],
        [0.5, 0],
      ],
    }),
  ],
  [
    { kind: "spike", step: 2, tensors: ["__proto__"], steps: [1, 2] },
    packed({
      grad: [
        [1, 2],
        [1, 9],
      ],
      update: [
        [1, 2],
        [1, 1],
      ],
    }),
  ],
  [{ kind: "from a later writer" }],
];

export const fileOf = (parts) => Buffer.concat([opening(), ...parts.map((part) => record(...part))]);

/** Records without their lengths and checks, which no mutation would keep true. */
const [BETWEEN, WITHIN] = ["\n--\n", "\n++\n"];

export const UNFRAMED = Buffer.from(
  PARTS.map(([head, arrays = ""]) => JSON.stringify(head) + WITHIN + arrays.toString("latin1")).join(BETWEEN),
  "latin1",
);

export function framed(bytes) {
  const parts = bytes.toString("latin1").split(BETWEEN);
  return fileOf(parts.map((part) => part.split(WITHIN).map((half) => Buffer.from(half, "latin1"))));
}
