// Reading a recording. python/tests/recording/ holds what the recorder writes to PyTorch's own numbers.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { refusal } from "../support/drive.js";
import { example, fileOf, opening, PARTS, record } from "../support/recording.js";

const engine = await createEngine();
const small = fileOf(PARTS);

test("it reads every kind of record, from bytes or a Blob", async () => {
  const read = await engine.readRecording(small);
  expect(await engine.readRecording(new Blob([small]))).toEqual(read);
  expect(read).toMatchObject({
    steps: 2,
    cut_short: false,
    scalars: { loss: { step: [1, 2], value: [3, NaN] }, lr: { step: [1], value: [0.5] } },
    routers: { gate: { step: [2], load: [[3, 1]], samples: { logits: [Float32Array.of(0.5, 0)] } } },
    spikes: [{ step: 2, steps: [1, 2] }],
  });
  const [[name, tensor]] = Object.entries(read.tensors);
  expect(name).toBe("__proto__");
  expect(tensor).toMatchObject({ shape: [4], step: [2], rms: { param: [2] }, min: { param: [-1] } });
  expect([...tensor.buffers.param.samples.values]).toEqual([-1, 3]);
});

test("a file that is cut anywhere opens up to its last whole record", async () => {
  for (let whole = 0; whole < PARTS.length; whole++) {
    const from = fileOf(PARTS.slice(0, whole));
    const expected = { ...(await engine.readRecording(from)), cut_short: true };
    for (const more of [1, 15, 16, 17, record(...PARTS[whole]).length - 1])
      expect(await engine.readRecording(small.subarray(0, from.length + more))).toEqual(expected);
    expect(await engine.readRecording(Buffer.concat([from, Buffer.alloc(99)]))).toEqual(expected);
  }
});

test("a change to any byte is refused", async () => {
  const kinds = new Set();
  for (let at = 0; at < small.length; at++)
    kinds.add((await refusal(engine.readRecording(Uint8Array.from(small).with(at, small[at] ^ 16)))).kind);
  expect([...kinds]).toEqual(["ValueError"]);
});

test("it says what is wrong", async () => {
  const without = (kind) => fileOf(PARTS.filter(([head]) => head.kind !== kind));
  const cases = [
    [opening(2), "ValueError", /version 2.*Update/],
    [Buffer.from("loss,step\n1,2\n3,4\n5,6"), "ValueError", /not a recording/],
    [without("series"), "ValueError", /damaged at byte/],
    [without("loads"), "ValueError", /damaged at byte/],
    [fileOf(PARTS.toReversed()), "ValueError", /damaged at byte/],
    [new Uint8Array(2 ** 29 + 1), "LimitError", /536,870,912/],
    ["run.optiscope", "TypeError", /Uint8Array/],
  ];
  for (const [bytes, kind, message] of cases)
    expect(await refusal(engine.readRecording(bytes))).toMatchObject({ kind, message: expect.stringMatching(message) });
});

test("the example has its spike, and every slot of its routers", async () => {
  const { scalars, tensors, routers, spikes } = await engine.readRecording(example());
  expect(scalars.loss.step).toHaveLength(240);
  expect(spikes.map(({ step }) => step)).toEqual([158]);
  expect(Object.keys(tensors["lm_head.weight"].rms).sort()).toEqual([
    "exp_avg",
    "exp_avg_sq",
    "grad",
    "param",
    "update",
  ]);
  const totals = Object.values(routers).flatMap(({ load }) => load.map((slots) => slots.reduce((a, b) => a + b)));
  expect(totals).toEqual(Array(26).fill(16 * 32 * 2));
});

test("a routing scene picks from a stack of logits or ids, or pools it", async () => {
  const routed = async (problem) => {
    const experiment = await engine.experiment({ version: 1, problem: { kind: "routing", ...problem } });
    return [...(await experiment.report()).routing.expert_idx.data];
  };
  const ids = [
    [
      [[0], [1]],
      [[2], [3]],
    ],
    [
      [[3], [3]],
      [[1], [0]],
    ],
  ];
  const oneHot = (list) => (list.length === 1 ? [0, 1, 2, 3].map((id) => Number(id === list[0])) : list.map(oneHot));
  for (const given of [{ expert_idx: ids }, { logits: oneHot(ids), top_k: 1 }]) {
    expect(await routed(given)).toEqual([0, 1]);
    expect(await routed({ ...given, index: [1, 0] })).toEqual([3, 3]);
    expect(await routed({ ...given, index: [null, 1] })).toEqual([2, 3, 1, 0]);
    expect(await refusal(routed({ ...given, index: [0, 2] }))).toMatchObject({ path: "problem.index[1]" });
    expect(await refusal(routed({ ...given, index: [0] }))).toMatchObject({ path: "problem.index" });
  }
});
