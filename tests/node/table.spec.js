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

test("notes say what was assumed", async ({ engine }) => {
  expect((await engine.readTable(sample("homes-windows-1252.csv"))).notes).toEqual([
    "The text was read as Windows-1252.",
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
