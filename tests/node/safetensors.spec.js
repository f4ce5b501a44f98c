// Weights in safetensors files, against those that the safetensors package and transformers wrote.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { race, refusal } from "../support/drive.js";
import { expectClose, fixture, seeded } from "../support/numbers.js";

const { cases, refused } = fixture("safetensors");
const bytesOf = ({ base64 }) => Buffer.from(base64, "base64");
const FILE = bytesOf(cases[0]);

const linear = (weights) => ({
  version: 1,
  problem: { kind: "network", data: { x: [[1, 0, 2]], y: [1], task: "classify" }, model: { kind: "linear", weights } },
  runs: [{ optimizer: "SGD" }],
});

function withHeader(header, dataLength = 0) {
  const text = Buffer.from(typeof header === "string" ? header : JSON.stringify(header));
  return Buffer.concat([new Uint8Array(BigUint64Array.of(BigInt(text.length)).buffer), text, Buffer.alloc(dataLength)]);
}

test("each dtype is read exactly, fits a model, and is written as the same bytes", async () => {
  const engine = await createEngine();
  for (const each of cases) {
    const { tensors, metadata } = await engine.readSafetensors(bytesOf(each));
    const plain = Object.entries(tensors).map(([name, tensor]) => [name, { ...tensor, data: [...tensor.data] }]);
    expect([Object.fromEntries(plain), metadata]).toEqual([each.tensors, { format: "pt" }]);
    expect(Buffer.from(await engine.writeSafetensors(tensors))).toEqual(bytesOf(each));
    const { params } = (await race(engine, { ...linear(tensors), device: { dtype: "f64" } }, 0)).runs[0];
    expect([...params["fc1.weight"].data]).toEqual(each.tensors["fc1.weight"].data);
  }
});

test("transformers' own files are read, from a Blob, a buffer or a view at an odd offset", async () => {
  const engine = await createEngine();
  for (const { safetensors_base64: base64, last_weights } of fixture("transformer").cases.slice(0, 3)) {
    const bytes = new Uint8Array(bytesOf({ base64 }));
    const { tensors } = await engine.readSafetensors(new Blob([bytes]));
    expect(Object.keys(tensors).sort()).toEqual(Object.keys(last_weights).sort());
    // Six small steps lie between the two.
    expectClose(tensors["model.norm.weight"].data.subarray(0, 16), last_weights["model.norm.weight"], () => 0.2);
    for (const same of [bytes.buffer, Uint8Array.of(0, ...bytes).subarray(1)]) {
      expect(
        Buffer.from(await engine.writeSafetensors((await engine.readSafetensors(same)).tensors)).equals(bytes),
      ).toBe(true);
    }
  }
});

test("any name, shape and metadata come back", async () => {
  const engine = await createEngine();
  const given = Object.fromEntries([
    ["__proto__", [1]],
    ['权重 "a"\n', 2],
    ["none", []],
  ]);
  const metadata = { note: 'one "line"\n第二行', format: "np" };
  const read = await engine.readSafetensors(await engine.writeSafetensors(given, metadata));
  expect(read.metadata).toEqual(metadata);
  expect(Object.entries(read.tensors).map(([name, { data, shape }]) => [name, [...data], shape])).toEqual([
    ["__proto__", [1], [1]],
    ["none", [], [0]],
    ['权重 "a"\n', [2], []],
  ]);
});

test("a wrong name, shape or value is named", async () => {
  const engine = await createEngine();
  const through = async (weights) =>
    engine.experiment(linear((await engine.readSafetensors(await engine.writeSafetensors(weights))).tensors));
  for (const [call, path, words] of [
    [() => through({ "fc1.weights": [1] }), "problem.model.weights.fc1.weights", 'Did you mean "fc1.weight"'],
    [() => through({ "fc1.bias": [1, 2, 3] }), "problem.model.weights.fc1.bias", "shape [2], but got [3]"],
    [() => through({ w: [0, NaN] }), "tensors.w[1]", "finite"],
    [() => through({ w: { data: [1e5], shape: [1], dtype: "f16" } }), "tensors.w[0]", "finite f16"],
    [() => through({ __metadata__: [1] }), "tensors.__metadata__", "metadata"],
    [() => engine.writeSafetensors({}, { step: 3 }), "metadata.step", "text"],
  ]) {
    expect(await refusal(call())).toMatchObject({ path, message: expect.stringContaining(words) });
  }
});

test("a damaged or foreign file is refused, and says which it is", async () => {
  const engine = await createEngine();
  const w = (shape, data_offsets) => ({ w: { dtype: "F32", shape, data_offsets } });
  const huge = { size: 2 ** 33, [Symbol.toStringTag]: "Blob", arrayBuffer: () => Promise.reject(new Error("read")) };
  for (const [bytes, kind, words] of [
    [new Uint8Array(), "ValueError", "not a safetensors"],
    [Buffer.from("version https://git-lfs.github.com/spec/v1\n"), "ValueError", "not a safetensors"],
    [Buffer.from("PK\x03\x04\0\0\0\0\0\0\0\0archive/data.pkl"), "ValueError", "not a safetensors"],
    [FILE.subarray(0, 40), "ValueError", "cut short"],
    [FILE.subarray(0, -1), "ValueError", "cut short"],
    [withHeader('{"w": ['), "ValueError", "damaged"],
    [withHeader(`{"w":${"[".repeat(1e5)}`), "ValueError", "damaged"],
    [withHeader(w([2], [4, 12]), 12), "ValueError", '"w" is not where'],
    [withHeader(w([2 ** 30, 2 ** 30], [0, 0])), "ValueError", "damaged"],
    [withHeader(w([0, 2 ** 30], [0, 0])), "LimitError", "limit"],
    ...refused.map((each) => [bytesOf(each), "TypeError", `tensors.fc1.bias: The dtype is ${each.dtype}.`]),
    ["model.safetensors", "TypeError", "a Blob"],
    [huge, "LimitError", "limit of 536,870,912"],
  ]) {
    expect(await refusal(engine.readSafetensors(bytes))).toMatchObject({
      kind,
      message: expect.stringContaining(words),
    });
  }
});

test("no changed byte traps the wasm, whose sizes have only 32 bits", async () => {
  const [engine, random, kinds] = [await createEngine(), seeded(1), new Set()];
  for (let round = 0; round < 2000; round++) {
    const bytes = Buffer.from(FILE);
    bytes[Math.floor(random() * bytes.length)] = round % 2 ? 48 + random() * 10 : random() * 256;
    kinds.add((await refusal(engine.readSafetensors(bytes))).kind);
  }
  expect([...kinds]).toEqual(expect.arrayContaining(["none", "ValueError"]));
  expect([...kinds]).not.toContain("InternalError");
});
