// A user's own routing: the files that it comes in, and the scene that it makes.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { expectClose, fixture, PARAMETER, seeded } from "../support/numbers.js";

const { cases, refused } = fixture("routing-files");
const bytesOf = (name) => Buffer.from([...cases, ...refused].find(({ id }) => id === name).base64, "base64");

let engine;
test.beforeAll(async () => {
  engine = await createEngine({ device: "cpu" });
});
test.afterAll(() => engine.dispose());

async function read(source, wanted) {
  const { holds, tensor } = await engine.readRouting(source, wanted);
  return { holds, shape: tensor.shape, data: [...tensor.data] };
}

test("whatever NumPy and PyTorch write or print is read back", async () => {
  for (const { id, expected } of cases) expect(await read(bytesOf(id)), id).toEqual(expected);
});

test("floats that are taken for ids get a note, unless the caller said which", async () => {
  const header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }\n";
  const start = Buffer.from(`\x93NUMPY\x01\x00${String.fromCharCode(header.length)}\x00${header}`, "latin1");
  const saved = Buffer.concat([start, Buffer.from(Float32Array.of(3, 1).buffer)]);
  const notesOn = async (...given) => (await engine.readRouting(...given)).notes;
  for (const source of ["tensor([[3., 1.]])", saved]) {
    expect(await notesOn(source)).toEqual([expect.stringContaining("taken for expert ids")]);
    expect(await notesOn(source, "expert_idx")).toEqual([]);
  }
  for (const plain of ["[[3, 1]]", "[[3., 1.5]]", "[[np.int64(3), np.int64(1)]]"])
    expect(await notesOn(plain)).toEqual([]);
});

test("ids are read as people paste and save them", async () => {
  for (const text of [
    "expert_idx = tensor([[ 0,  1],\n        [ 2, 10]], device='cuda:0')",
    "array([[ 0,  1],\n       [ 2, 10]], shape=(2, 2), dtype=int32)",
    "Tensor(shape=[2, 2], dtype=Int32, value=\n[[ 0,  1],\n [ 2, 10]])",
    "Out[12]:\narray([[ 0,  1],\n       [ 2, 10]])",
    "torch.return_types.topk(\nvalues=tensor([[0.5, 0.3],\n [0.6, 0.1]]),\nindices=tensor([[ 0,  1],\n [ 2, 10]]))",
    "[[0., 1.], [2., 10.0],]",
    "\ufeff0,1\r\n\r\n2,10\r\n",
    "0\t1\r2\t10",
    "```\n0.000e+00 1.000e+00\n2.000e+00 1.000e+01\n```",
    '# two tokens\n"0";"1"\n 2 ; 10 ',
    "sep=;\n0;1\n2;10",
    "first,second\n0,1\n2,10",
    "expert[0],expert[1]\n0,1\n2,10",
    ",0,1\n0,0,1\n1,2,10",
    "token,first,second\nthe,0,1\ncat,2,10",
    "first,second,remarks\n0,1,checked\n2,10,new",
    "token_id,first,second\n464,0,1\n13,2,10",
    "０ １\n２ １０",
    "tok_id,e1,e2\n0,0,1\n1,2,10",
    "merkki,e1,e2\n0,0,1\n1,2,10",
    "序号,甲,乙\n1,0,1\n2,2,10",
    "layer,pos,e1,e2\n3,0,0,1\n3,1,2,10",
    "e1,e2,tok_id\n0,1,0\n2,10,1",
    "first_id,second_id\n0,1\n2,10",
    "token,e1,e2\n001,00,01\n002,02,10",
    " 0  1\n 2 10\n[ CPULongType{2,2} ]",
    '{"data": [0, 1, 2, 10], "shape": [2, 2]}',
    '{"layer": 3, "topk_ids": [[0, 1], [2, 10]]}',
    '{"version": 1, "problem": {"kind": "routing", "expert_idx": [[0, 1], [2, 10]]}}',
    Buffer.from("\ufeff0\t1\r\n2\t10", "utf16le"),
  ]) {
    expect(await read(text), String(text)).toEqual({ holds: "expert_idx", shape: [2, 2], data: [0, 1, 2, 10] });
  }
  expect(await read("tensor([3, 1])")).toMatchObject({ shape: [2, 1] });
});

test("logits are told from ids, and what was assumed is said", async () => {
  for (const [text, note] of [
    ["0,1\n0.5,-1\n2,1.25", "taken for the header"],
    ["0,5;-1\n2;1,25", "decimal marks"],
    ["0,5\t-1\n2\t1,25", "decimal marks"],
    ["word,a,b\nthe,0.5,-1\ncat,2,1.25", '"word" seems to name the tokens'],
    ["[[[0.5, −1], [2, 1.25]]]", "read as 2 tokens"],
  ]) {
    expect(await read(text), text).toEqual({ holds: "logits", shape: [2, 2], data: [0.5, -1, 2, 1.25] });
    expect((await engine.readRouting(text)).notes.join(" ")).toContain(note);
  }
  expect(await read("[3, 1]", "logits")).toEqual({ holds: "logits", shape: [1, 2], data: [3, 1] });
  expect((await engine.readRouting("0,1\n2,3")).notes).toEqual([expect.stringContaining("taken for a token")]);
});

test("values that are printed under a common factor are multiplied by it", async () => {
  for (const text of [
    "1.0e-03 *\n  0.5000 -1.0000\n  2.0000  1.2500",
    "logits =\n\n   1.0e-03 *\n\n    0.5000   -1.0000\n    2.0000    1.2500\n",
    "tensor(1.00000e-03 *\n       [[ 0.5000, -1.0000],\n        [ 2.0000,  1.2500]], device='cuda:0')",
    "0.001 *\n 0.5000 -1.0000\n 2.0000  1.2500\n[ CPUFloatType{2,2} ]",
    "1e-3 * [[0.5, -1], [2, 1.25]]",
  ]) {
    const data = [0.0005, -0.001, 0.002, 0.00125].map(Math.fround);
    expect(await read(text), text).toEqual({ holds: "logits", shape: [2, 2], data });
    expect((await engine.readRouting(text)).notes).toEqual([expect.stringContaining("multiplied by 0.001")]);
  }
  await expect(read("1e-3 *\n0.5 1\n2 x")).rejects.toThrow("line 3");
});

test("a counter with no name is left out, unless tokens may be taking the experts in turn", async () => {
  const rows = (count, row) => Array.from({ length: count }, (_, token) => row(token).join(" ")).join("\n");
  expect((await read(rows(40, (token) => [token, token % 4, 5]))).shape).toEqual([40, 2]);
  expect((await read(rows(4, (token) => [token, 0.5, -1.5]))).shape).toEqual([4, 2]);
  for (const header of ["", "e1 e2\n"]) {
    const { tensor, notes } = await engine.readRouting(header + rows(16, (token) => [token, (token + 1) % 16]));
    expect([tensor.shape, notes.at(-1)]).toEqual([[16, 2], expect.stringContaining("counts up, but was kept")]);
  }
});

test("a bad input gets a typed error that names the row", async () => {
  for (const [source, kind, message, holds] of [
    ["0 1\n\n2", "ShapeError", "Row 1, on line 3, has 1 value"],
    ["[[0, 1],\n [2, 1.5]]", "ValueError", 'Row 1, on line 2: "1.5" is not an expert id', "expert_idx"],
    ["0 1\n1 1.000", "ValueError", '"1.000" is not an expert id', "expert_idx"],
    ["0 1\n1 99999999999", "ValueError", "expert_idx[1][1]"],
    ["0 1\n#N/A 1", "ValueError", 'Row 1, on line 2: "#N/A" is not a number'],
    ["#DIV/0!,1\n2,3\n4,5", "ValueError", 'Row 0, on line 1: "#DIV/0!" is not a number'],
    ["0,,1\n2,,3", "ValueError", "Row 0, on line 1"],
    ["1.5e0 1e0x", "ValueError", '"1e0x" is not a number'],
    ["[[0 1]\n ...\n [2 3]]", "ValueError", "rows that were left out"],
    ...["[[0, 1],\n [2, 3]", "[[0, 1], 2]", "[0, 1]\n[2, 3]", "[", "value=é[[", "[[0]] value=é"].map((text) => [
      text,
      "ValueError",
      "brackets",
    ]),
    ...[" \n", "[[]]", bytesOf("empty")].map((source) => [source, "ValueError", "empty"]),
    ["tensor([[0.5, 1.0],\n [nan, 2.0]])", "ValueError", "logits[1][0]: Expected a finite"],
    ['{"logits": [[0.5, 1.0], [2.0, NaN]]}', "ValueError", "logits[1][1]"],
    ["a,b\n0.5,1\n2,3\n4,NaN", "ValueError", 'Row 2 has NaN or nothing under "b"'],
    ['{"logits": [[0.5, 1.0], [2.0]]}', "ShapeError", "logits[1]"],
    ["0.5 1e60", "ValueError", "logits[0][1]"],
    [bytesOf("nan"), "ValueError", "logits[2][2]"],
    [bytesOf("huge"), "ValueError", "expert_idx[2][0]"],
    [bytesOf("logits, <f4"), "TypeError", "expert_idx[0][0]", "expert_idx"],
    ...["bool", "complex", "text", "records"].map((name) => [bytesOf(name), "TypeError", "The dtype is"]),
    [bytesOf("logits, <f4").subarray(0, -17), "ValueError", "cut short, from row 1 on"],
    [bytesOf("logits, Fortran order").subarray(0, -8), "ValueError", "cut short, from row 2 on"],
    [Buffer.concat([bytesOf("logits, <f4"), bytesOf("logits, <f4")]), "ValueError", "one array in each file"],
    [
      Buffer.from(
        bytesOf("logits, <f4").toString("latin1").replace("(3, 4), }        ", "(99999999999, 4)}"),
        "latin1",
      ),
      "LimitError",
      "limit",
    ],
    [Buffer.from("PK\x03\x04"), "ValueError", "numpy.save"],
  ]) {
    const refusal = { kind, message: expect.stringContaining(message) };
    await expect(read(source, holds), String(source)).rejects.toMatchObject(refusal);
  }
});

test("a .npy file that is cut or damaged anywhere never brings the engine down", async () => {
  const [whole, random] = [bytesOf("expert_idx, rank 3 in Fortran order"), seeded(5)];
  for (let length = 0; length < whole.length; length++) {
    await expect(read(whole.subarray(0, length)), `${length} bytes`).rejects.toMatchObject({ kind: "ValueError" });
  }
  const kinds = new Set();
  for (let round = 0; round < 2000; round++) {
    const source = Buffer.from(bytesOf(cases[round % cases.length].id));
    source[Math.floor(random() * Math.min(source.length, 80))] = "09[](),:'. \n\xff".charCodeAt(13 * random());
    await read(source).catch(({ kind }) => kinds.add(kind));
  }
  expect([...kinds].filter((kind) => !/^(Value|Type|Shape|Limit)Error$/.test(kind))).toEqual([]);
});

async function routed(problem) {
  const experiment = await engine.experiment({ version: 1, problem: { kind: "routing", ...problem } });
  return (await experiment.report()).routing;
}

/** Logarithms of 8ths, so that the probabilities are known. */
const logits = [
  [4, 2, 1, 1],
  [1, 1, 5, 1],
  [3, 1, 1, 3],
].map((row) => row.map(Math.log));

test("a scene with logits gates them, and takes its capacity from the factor", async () => {
  const routing = await routed({ logits, capacity_factor: 1.1 });
  expect(routing).toMatchObject({ mode: "drop_pad", expert_num: 4, expert_capacity: 2 });
  expect([...routing.expert_idx.data]).toEqual([0, 1, 2, 0, 0, 3]);
  expect([...routing.outputs.expanded_row_idx.data]).toEqual([0, 2, 4, 1, -1, 6]);
  const eighths = (counts) => counts.map((count) => count / 8);
  expectClose(routing.probabilities.data, eighths([4, 2, 1, 1, 1, 1, 5, 1, 3, 1, 1, 3]), PARAMETER);
  expectClose(routing.gates.data, eighths([4, 2, 5, 1, 3, 3]), PARAMETER);
  expectClose((await routed({ logits, renorm: true })).gates.data, [2 / 3, 1 / 3, 5 / 6, 1 / 6, 0.5, 0.5], PARAMETER);

  expect((await routed({ logits, top_k: 1 })).expert_idx.shape).toEqual([3, 1]);
  expect((await routed({ logits, capacity_factor: 1e-9 })).expert_capacity).toBe(1);
  expect((await routed({ logits, capacity_factor: 1e300 })).expert_capacity).toBe(3);
  expect((await routed({ logits, capacity_factor: 1, drop_pad_mode: 0 })).mode).toBe("dropless");
});

test("a scene refuses keys that do not go together", async () => {
  const expert_idx = [[0], [5]];
  for (const [problem, kind, path] of [
    [{ logits, top_k: 5 }, "ValueError", "top_k"],
    [{ logits, top_k: 0 }, "ValueError", "top_k"],
    [{ logits, expert_idx }, "ValueError", "expert_idx"],
    [{ logits, expert_num: 5 }, "ValueError", "expert_num"],
    [{ logits, capacity_factor: 0 }, "ValueError", "capacity_factor"],
    [{ logits, capacity_factor: 1, expert_capacity: 1 }, "ValueError", "capacity_factor"],
    [{ logits: logits.with(1, [0, NaN, 0, 0]) }, "ValueError", "logits[1][1]"],
    [{ logits: logits.with(2, [0]) }, "ShapeError", "logits[2]"],
    [{ expert_idx, top_k: 1 }, "ValueError", "top_k"],
    [{ expert_idx, expert_num: 4, capacity_factor: 1 }, "ValueError", "expert_idx[1][0]"],
    [{ expert_idx, expert_num: 0, capacity_factor: 1 }, "ValueError", "expert_num"],
  ]) {
    await expect(routed(problem), path).rejects.toMatchObject({ kind, path: `problem.${path}` });
  }
});
