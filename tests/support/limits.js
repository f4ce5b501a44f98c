// The rows of docs/limits.md, each with a call whose size can be chosen.

import { readFileSync } from "node:fs";
import { crc32, deflateRawSync } from "node:zlib";
import { surfaceScene } from "./drive.js";

export const many = (length, make) => Array.from({ length }, (_, index) => make(index));
export const tensor = (shape, Type = Float32Array) => ({ data: new Type(shape.reduce((a, b) => a * b)), shape });

/** The format as the manual gives it, written with zlib. Abbreviating is optional. */
export function linkOf(text, version = 1) {
  const body = `v${version}.${deflateRawSync(text).toString("base64url")}`;
  return `${body}.${crc32(body).toString(16).padStart(8, "0")}`;
}

const SGD = { optimizer: "SGD" };
export const bowl = (runs = [SGD], rest = {}) => surfaceScene({ name: "quadratic" }, runs, rest);
export const typed = (formula) => surfaceScene({ formula }, [SGD]);
export const network = (data, model, rest) => ({
  version: 1,
  problem: { kind: "network", data, model, batch_size: 400 },
  runs: [SGD],
  ...rest,
});
export const examples = (...shape) => ({ x: tensor(shape), y: new Float32Array(shape[0]), task: "regress" });

const language = (data, model) =>
  network(data, { kind: "transformer", hidden_size: 2, num_attention_heads: 1, num_hidden_layers: 1, ...model });
const BRIEF = bowl([SGD], { steps: 1 });
const LINEAR = { kind: "linear" };
const adam = (params) => ["optimizer", { optimizer: "Adam", params }];
const start = (scene) => ["experiment", scene];
const routed = (rest) => ["moeInitRoutingV2", { x: [[1]], expert_idx: [[0]], ...rest }];
const padded = (expert_num, x = [[1]]) => routed({ x, expert_num, expert_capacity: 1, drop_pad_mode: 1 });
const rotated = (x, table) => ["rotaryPositionEmbedding", { x: tensor(x), cos: tensor(table), sin: tensor(table) }];
const lesson = (steps) => ["checkLesson", { lesson: 1, id: "long", title: "Long", steps }];
const script = (scene, steps) => ["exportScript", scene, { framework: "torch", steps }];
const ruled = (body) => ["optimizer", { source: `def step(p, g, s, t):\n ${body}\n return p`, params: { w: [0] } }];
const per = (size, share) => Math.ceil(size / share);

function categories(rows, levels) {
  const values = many(rows, (row) => `${row % levels}`);
  return {
    columns: [
      { name: "x", values },
      { name: "y", values: Float32Array.from(values) },
    ],
    target: "y",
  };
}

/** For a size: the engine's method and its arguments, at that size or just over. */
const CALLS = {
  "Runs in a scene": (size) => start(bowl(Array(size).fill(SGD))),
  "Seeds in a scene": (seeds) => start(bowl([SGD], { seeds })),
  "Steps in a scene": (steps) => start(bowl([SGD], { steps })),
  "Entries in a list": (size) =>
    start(bowl([{ ...SGD, changes: many(size, (at) => ({ step: at + 1, options: {} })) }])),
  "Characters in a label": (size) => start(bowl([{ ...SGD, label: "高".repeat(size) }])),
  "Characters in a formula": (size) => start(typed("x".repeat(size))),
  "Levels of nesting in a formula": (size) => start(typed(`${"(".repeat(size)}x${")".repeat(size)}`)),
  "Cells along": (count) => ["sweep", bowl(), { x: { option: "lr", from: 0, to: 1, count }, steps: 1 }],
  "Parameters in": (size) => start(network(examples(2, 254), { kind: "mlp", hidden: [per(size - 1, 256)] })),
  "Experts in a model": (experts) => start(network(examples(2, 2), { kind: "moe", experts })),
  "Layers in": (num_hidden_layers) => start(language({ sequences: [[0, 1]] }, { num_hidden_layers })),
  "Tokens in its": (size) => start(language({ sequences: tensor([1, size + 1]) })),
  "Tensors in": (size) => adam(many(size, (index) => [`w${index}`, [0]])),
  "Values in a tensor": (size) => adam({ w: new Float32Array(size) }),
  "Values in one layer's": (size) => start(network(examples(400, 1), { kind: "mlp", hidden: [per(size, 400)] })),
  "Values in a buffer": (size) => {
    const model = { kind: "cnn", channels: [per(size, 400 * 16 * 9), 1] };
    return start(network(examples(400, 8, 8), model, { device: { conv_fprop_algo: "gemm" } }));
  },
  "Values in the plain": (size) => adam({ w: Array(per(size, 1001)).fill(Array(1000).fill(0)) }),
  "Levels of nesting in an argument": (size) =>
    adam({
      w: Array(size - 2)
        .fill()
        .reduce((inner) => [inner], 0),
    }),
  // Adam holds 16 bytes for a weight.
  "Bytes reserved": (size) => adam(many(4, (index) => [`w${index}`, new Float32Array(per(size, 4 * 16))])),
  "Characters in a rule": (size) => ruled("#".repeat(size - ruled("")[1].source.length)),
  "Levels of nesting in a rule": (size) => ruled(`${"(".repeat(size - 1)}p${")".repeat(size - 1)}`),
  "Names in one": (size) => ruled(many(size - 4, (index) => `x${index} = 0`).join(";")),
  "Values in its state": (size) =>
    start(bowl([{ source: `def step(p, g, s, t):\n s.x = torch.eye(${size}).sum(dim=0)\n return p` }])),
  "Attributes of": (size) => ruled(many(size, (index) => `s.x${index} = g`).join(";")),
  "Entries in a tuple": (size) => ruled(`range(${size})`),
  // A turn records four operations and a name.
  "Operations in a step": (size) => ruled(`for _ in range(${per(size, 1000) * 190}): p = ----p`),
  "Expressions and": (size) => ruled(`for i in range(100):\n  for j in range(${per(size, 200)}): j`),
  "Axes of": (size) => ruled(`p.reshape(${"1, ".repeat(size)})`),
  "Arithmetic in": (size) => ruled(`x = torch.eye(${Math.ceil(Math.cbrt(size * 4096))}); x @ x`),
  "Bytes in a file": (size) => ["readTable", new Uint8Array(size)],
  "Bytes in a safetensors": (size) => ["readSafetensors", new Uint8Array(size)],
  "Bytes in its header": (size) => ["readSafetensors", BigUint64Array.of(BigInt(size))],
  "Rows in a table": (size) => ["readTable", `x\n${"1\n".repeat(size)}`],
  "Columns in": (size) => ["readTable", `${"1,".repeat(size - 1)}1`],
  "Cells in a table": (size) => ["readTable", `${"x,".repeat(19)}x\n${`${"1,".repeat(19)}1\n`.repeat(per(size, 20))}`],
  "Rows × inputs": (size) => start(network(categories(per(size, 256), 256), LINEAR)),
  "Inputs in": (size) => start(network(examples(1, size), LINEAR)),
  Classes: (size) => start(network({ x: [[0]], y: [size - 1], task: "classify" }, LINEAR)),
  "Characters in a text": (size) => start(language({ text: "a".padEnd(size, "b") })),
  "Kinds of character": (size) => start(language({ text: String.fromCodePoint(...many(size, (at) => 0x4e00 + at)) })),
  "Kinds of token": (size) => start(language({ sequences: [[0, size - 1]] })),
  Slots: (size) => routed({ expert_idx: tensor([1, size], Int32Array) }),
  "Experts in a routing": (size) => padded(size),
  "Choices for": (k) => ["moeGatingTopKSoftmax", { x: tensor([1, k]), k }],
  "Numbers in a pasted": (size) => ["readRouting", `[${"0,".repeat(size)}]`, "logits"],
  "Values in the rows": (size) => padded(per(size, 256), tensor([1, 256])),
  "Rows that": (size) => ["moeTokenUnpermute", { permuted_tokens: tensor([size, 1]), sorted_indices: [0] }],
  "Length of the last": (size) => rotated(...Array(2).fill([1, 1, 1, 2 * per(size, 2)])),
  Heads: (size) => rotated([size, 1, 1, 2], [1, 1, 1, 2]),
  "Characters in a link": (size) => ["fromLink", "v1.".padEnd(size, "A")],
  "Bytes that a link": (size) => ["fromLink", linkOf(JSON.stringify(bowl()).padEnd(size))],
  // The training rows are also the test rows.
  "Values of data": (size) => script(network(examples(per(size, 2 * 64), 64), LINEAR), 1),
  "Steps in a script": (steps) =>
    script(
      bowl([
        {
          ...SGD,
          schedule: { schedule: "Formula", options: { formula: "lr" } },
          changes: [{ step: 1, options: { lr: 0 } }],
        },
      ]),
      steps,
    ),
  "Steps in a lesson": (size) => lesson(Array(size).fill({ title: "Step", scene: BRIEF })),
  "Characters in one of": (size) => lesson([{ title: "x".repeat(size), scene: BRIEF }]),
};

const page = readFileSync(new URL("../../docs/limits.md", import.meta.url), "utf8").split("\n## ")[0];

export const LIMITS = [...page.matchAll(/^\| (.+?) +\| ([\d,]+)/gm)].map(([, what, shown]) => ({
  what,
  shown,
  most: Number(shown.replaceAll(",", "")),
  call: Object.entries(CALLS).find(([opening]) => what.startsWith(opening))?.[1],
}));
