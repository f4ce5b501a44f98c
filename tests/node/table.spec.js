import { readFileSync } from "node:fs";
import { test as base, expect } from "@playwright/test";
import { createEngine } from "../../dist/index.js";

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  engine: async ({}, use) => {
    const engine = await createEngine();
    await use(engine);
    await engine.dispose();
  },
});

const sample = (name) => readFileSync(new URL(`../tables/${name}`, import.meta.url));

const [NORTH, EAST, SOUTH] = ["Mühlau", "Old town, east", "Côte Sud"];
const HOMES = [
  { name: "area", kind: "number", values: [54.5, 120.25, 73, 38.75, 91.5, 66, 145.8, 82.3] },
  { name: "rooms", kind: "number", values: [2, 5, 3, 1, null, 2, 6, 3] },
  { name: "district", kind: "category", values: [NORTH, EAST, SOUTH, NORTH, SOUTH, EAST, null, NORTH] },
  { name: "price", kind: "number", values: [189000, 455500, 240000, 99900, 310250, 275000, 612000, 268400] },
  { name: "change", kind: "number", values: [-1.25, 0.5, 2.75, -0.4, 1.1, 0, 3.05, -2.5] },
  { name: "sold", kind: "category", values: ["yes", "no", "yes", "yes", "no", "yes", "no", "no"] },
];

for (const name of ["homes.csv", "homes-windows-1252.csv", "homes-utf-16.tsv"]) {
  test(`${name} gives the same columns`, async ({ engine }) => {
    expect((await engine.readTable(sample(name))).columns).toStrictEqual(HOMES);
  });
}

/** Bytes as Python's codecs write them. */
const SAVED = [
  ["GBK", "b8dfb6c82cc0e0b1f00a312e352cb4f30a322e352cd0a1", "高度,类别\n1.5,大\n2.5,小"],
  ["Big5", "b0aaabd72cc3fea74f0a312e352ca46a0a322e352ca470", "高度,類別\n1.5,大\n2.5,小"],
  ["Shift_JIS", "906792b72c90ab95ca0a3137302c926a0a3136302c8f97", "身長,性別\n170,男\n160,女"],
  ["windows-1251", "f0eef1f22ceaebe0f1f10a312e352ce4e00a322e352cede5f2", "рост,класс\n1.5,да\n2.5,нет"],
  ["windows-1252", "636166e92c800a312e352c93e9940a322e352c53fc64", "café,€\n1.5,“é”\n2.5,Süd"],
].map(([encoding, hex, text]) => ({ encoding, bytes: Buffer.from(hex, "hex"), text }));

test("a file reads like its text, and its encoding is named", async ({ engine }) => {
  const text = "größe,类别\r\n1.5,大\r\n2.5,小\r\n";
  const wide = (text) => Buffer.from(text, "utf16le");
  const unicode = [
    { encoding: "UTF-8", bytes: Buffer.from(text), text },
    { encoding: "UTF-8", bytes: Buffer.from(`\ufeff${text}`), text },
    { encoding: "UTF-16LE", bytes: wide(`\ufeff${text}`), text },
    { encoding: "UTF-16BE", bytes: wide(`\ufeff${text}`).swap16(), text },
  ];
  // Without its mark, UTF-16 has to be named.
  await expect(engine.readTable(wide("a,b\n1,2\n"))).rejects.toThrow(/UTF-16.*UTF-8.*encoding/);
  expect((await engine.readTable(wide(text), { encoding: "utf-16le" })).columns[0].name).toBe("größe");
  for (const { encoding, bytes, text } of [...SAVED, ...unicode]) {
    const { columns } = await engine.readTable(text);
    expect(await engine.readTable(bytes), encoding).toMatchObject({ columns, encoding });
  }
  expect((await engine.readTable(SAVED[0].bytes)).columns).toEqual([
    { name: "高度", kind: "number", values: [1.5, 2.5] },
    { name: "类别", kind: "category", values: ["大", "小"] },
  ]);
});

test("the caller may say what the encoding is", async ({ engine }) => {
  const pounds = Buffer.from("item,in £\ntea,£1.50\nbun,£2.00\njam,£3.25\n", "latin1");
  const values = [1.5, 2, 3.25];
  // Whichever encoding so few letters suggest, the amounts are right.
  expect((await engine.readTable(pounds)).columns[1].values).toEqual(values);
  const told = await engine.readTable(pounds, { encoding: "latin1" });
  expect(told).toMatchObject({ encoding: "windows-1252", columns: [{}, { name: "in £", values }] });
  for (const [encoding, kind, path, message] of [
    ["utf-8", "ValueError", "bytes", "Line 1 is not valid UTF-8"],
    ["klingon", "ValueError", "encoding", 'Unknown encoding "klingon"'],
    [1252, "TypeError", "encoding", "Expected text"],
  ]) {
    const refusal = { kind, path, message: expect.stringContaining(message) };
    await expect(engine.readTable(pounds, { encoding })).rejects.toMatchObject(refusal);
  }
  const damaged = Buffer.concat([Buffer.from("\ufeffa,b\r\n1,é\r\n2,"), Buffer.of(0xe9)]);
  await expect(engine.readTable(damaged)).rejects.toThrow("Line 3 is not valid UTF-8");
});

test("bytes are copied before the call returns", async ({ engine }) => {
  const bytes = Buffer.from("a\n1\n2");
  const reading = engine.readTable(bytes);
  bytes.fill(0);
  expect((await reading).columns[0].values).toEqual([1, 2]);
});

test("notes say what was assumed", async ({ engine }) => {
  expect((await engine.readTable(sample("homes-windows-1252.csv"))).notes).toEqual([
    "The text was read as windows-1252.",
    "Cells are separated by semicolons.",
    'Line 1 ("Homes, spring;;;;;") is not part of the table, and was skipped.',
    'Commas in numbers were read as decimal marks, as in "54,5".',
    '"rooms" has 1 missing cell, first on line 8.',
    '"district" has 1 missing cell, first on line 10.',
    '"price" has thousands separators: "189.000" was read as 189000.',
  ]);
});

test("a table may be text, a buffer or any view of one", async ({ engine }) => {
  const bytes = Uint8Array.from(sample("homes.csv"));
  const padded = Uint8Array.from([1, 2, 3, ...bytes, 4]);
  const views = [padded.subarray(3, -1), new DataView(padded.buffer, 3, bytes.length)];
  for (const input of [new TextDecoder().decode(bytes), bytes.buffer, ...views]) {
    expect((await engine.readTable(input)).columns).toEqual(HOMES);
  }
});

test("the caller may say whether the first row is a header", async ({ engine }) => {
  const read = async (text, header) =>
    (await engine.readTable(text, { header })).columns.map(({ name, values }) => [name, ...values].join());
  expect(await read("Doses\n10;20\n1;2\n3;4")).toEqual(["column 1,10,1,3", "column 2,20,2,4"]);
  expect(await read("Doses\n10;20\n1;2\n3;4", true)).toEqual(["10,1,3", "20,2,4"]);
  expect(await read("red,x\nblue,y")).toEqual(["red,blue", "x,y"]);
  expect(await read("red,x\nblue,y", false)).toEqual(["column 1,red,blue", "column 2,x,y"]);
  await expect(read("age,kg\n1,2\n3,4\n5,6", false)).rejects.toThrow('Line 1 cannot be read as data, since "age"');
  await expect(read("age,kg\n1,2\n3,x\n5,6", true)).rejects.toThrow('Line 3: "x" is not a number');
  await expect(read("a\n1", "yes")).rejects.toMatchObject({ kind: "TypeError", path: "header" });
});

test("long numbers round as JavaScript's do", async ({ engine }) => {
  const values = Array.from({ length: 2000 }, (_, i) => Math.sin(i + 1) * 10 ** ((i % 600) - 300));
  expect((await engine.readTable(`x\n${values.join("\n")}`)).columns[0].values).toEqual(values);
});

test("a refusal names the line and the cause, and leaves the engine usable", async ({ engine }) => {
  const detached = new ArrayBuffer(8);
  structuredClone(detached, { transfer: [detached] });
  for (const [input, kind, message] of [
    ["a;b\n1;1.234", "ValueError", 'Line 2: "1.234" in column "b" could be 1.234 or 1234.'],
    ["a,b\n1,2\n3,4,5", "ShapeError", 'Line 3 ("3,4,5") has 3 cells, but line 1 has 2.'],
    ['a,b\n1,"x\n2,y', "ValueError", 'Line 2: the quote that opens "x is not closed'],
    ["a,b\n1,2\n3,four\n5,6", "ValueError", 'Line 3: "four" is not a number, but most of column "b" is.'],
    ["PK\x03\x04", "ValueError", "xlsx"],
    [detached, "ValueError", "no rows"],
    [new Blob(["a"]), "TypeError", "but got Blob"],
    [undefined, "ValueError", "required"],
    [new Uint8Array(2 ** 27 + 1), "LimitError", "bytes"],
    ["1,".repeat(5000), "LimitError", "columns"],
    ["1\n".repeat(1_000_002), "LimitError", "rows"],
  ]) {
    const expected = { kind, path: "bytes", message: expect.stringContaining(message) };
    await expect(engine.readTable(input)).rejects.toMatchObject(expected);
  }
  expect((await engine.readTable(sample("homes.csv"))).columns).toEqual(HOMES);
});

test("100,000 rows of 20 columns are read in full", async ({ engine }) => {
  const rows = Array.from({ length: 100_000 }, (_, row) => Array.from({ length: 20 }, (_, i) => (row + i) / 100));
  const { columns } = await engine.readTable(rows.join("\n"));
  expect(columns.map(({ values }) => [values.length, values.at(-1)])).toEqual(rows.at(-1).map((last) => [1e5, last]));
});

test("the catalog credits the sets that are not generated", async ({ engine }) => {
  const credited = (await engine.catalog()).datasets.filter(({ credit }) => credit.includes("CC BY 4.0"));
  expect(credited.map(({ name }) => name)).toEqual(["digits", "iris", "wine"]);
});
