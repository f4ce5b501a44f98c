import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { inflateRawSync } from "node:zlib";
import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { linkOf } from "../support/limits.js";
import { RELEASED, released } from "../support/released.js";

const engine = await createEngine();
const race = released("race");

const withData = (data) => ({
  version: 1,
  problem: { kind: "network", data, model: { kind: "mlp", hidden: [2] } },
  runs: [{ optimizer: "SGD" }],
});

const table = (values) =>
  withData({
    columns: [
      { name: "a", values },
      { name: "b", values: Array.from(values, (_, row) => (row % 2 ? "odd" : "even")) },
    ],
    target: "b",
  });

const refusal = (kind, message) => ({ kind, message: expect.stringContaining(message) });

for (const { name, link, scene } of RELEASED) {
  test(`the released link and file "${name}" open, and run`, async () => {
    expect(await engine.fromLink(link)).toStrictEqual(scene);
    expect(await engine.fromLink(await engine.toLink(scene))).toStrictEqual(scene);
    const experiment = await engine.experiment(scene);
    await experiment.advance(2);
    for (const run of (await experiment.report()).runs) expect(run.status).toBe("running");
    await experiment.dispose();
  });
}

test("a link is short, safe in a fragment, and follows the manual", async () => {
  const link = await engine.toLink(race.scene);
  expect(link).toMatch(/^v1\.[\w-]+\.[0-9a-f]{8}$/);
  expect(link.length).toBeLessThan(JSON.stringify(race.scene).length / 2);
  expect(inflateRawSync(Buffer.from(link.split(".")[1], "base64url")).toString()).toContain("beale");
  expect(await engine.fromLink(linkOf(JSON.stringify(race.scene)))).toEqual(race.scene);
});

test("the abbreviations of version 1 never change", () => {
  const source = readFileSync(new URL("../../www/engine/link-words.ts", import.meta.url), "utf8");
  const words = new Function(`return ${source.slice(source.indexOf("= [") + 2)}`)();
  expect(createHash("sha256").update(words.join("\n")).digest("hex").slice(0, 16)).toBe("bf67d7bb1b4418cb");
});

test("typed arrays, missing cells and every bit of a number survive", async () => {
  const numbers = [0.1, NaN, -0, 1 / 3, 1e-30, 123456.789, -7, 2.5];
  for (const values of [numbers, Float32Array.from(numbers), Float64Array.from(numbers), Int16Array.from(numbers)]) {
    expect(await engine.fromLink(await engine.toLink(table(values)))).toStrictEqual(table(values));
  }
});

test("a scene is copied before the call returns, and is checked", async () => {
  const scene = structuredClone(race.scene);
  const link = engine.toLink(scene);
  scene.steps = -1;
  expect(await engine.fromLink(await link)).toEqual(race.scene);
  await expect(engine.toLink(scene)).rejects.toMatchObject({ kind: "ValueError", path: "steps" });
  await expect(engine.fromLink(linkOf(JSON.stringify(scene)))).rejects.toMatchObject({ path: "steps" });
});

test("a link opens as people pass it on", async () => {
  const { link } = race;
  const wrapped = `${link.slice(0, 40)}\r\n  ${link.slice(40)}`;
  const address = `https://example.org/a.b/?c#${link}`;
  for (const text of [`#${link}`, address, `#${address}`, ` ${link}).\n`, wrapped, encodeURI(wrapped)]) {
    expect(await engine.fromLink(text)).toEqual(race.scene);
  }
});

test("every truncation and every changed character is caught", async () => {
  const { link } = race;
  for (let at = 3; at < link.length; at++) {
    await expect(engine.fromLink(link.slice(0, at))).rejects.toMatchObject(refusal("ValueError", "cut short"));
    const changed = link.slice(0, at) + (link[at] === "a" ? "b" : "a") + link.slice(at + 1);
    await expect(engine.fromLink(changed)).rejects.toMatchObject({ kind: "ValueError", path: "link" });
  }
});

test("what is not a version 1 scene is refused with the reason", async () => {
  for (const [text, kind, message] of [
    ["", "ValueError", "not an Optiscope link"],
    ["hello", "ValueError", '"hello" is not'],
    [42, "TypeError", "Expected text"],
    [race.link.toUpperCase(), "ValueError", "not an Optiscope link"],
    [race.link.toLowerCase(), "ValueError", "damaged"],
    [linkOf("{}", 2), "ValueError", "Version 2 is from a newer Optiscope"],
    [linkOf('{"version":3,"novelty":1}'), "ValueError", "Version 3 is from a newer Optiscope"],
    [linkOf('{"version":'), "ValueError", "damaged"],
    [linkOf(Buffer.from([34, 255, 34])), "ValueError", "damaged"],
    [linkOf("[]"), "TypeError", "Expected an object"],
    [linkOf(`${"[".repeat(1e5)}${"]".repeat(1e5)}`), "LimitError", "levels of nesting"],
    [linkOf('{"version":1,"__proto__":{}}'), "ValueError", "Unknown key"],
    [`v1.${"A".repeat(1e7)}`, "LimitError", "limit of 64,000"],
    [linkOf(Buffer.alloc(4e7, " ")), "LimitError", "unpacks to more"],
    [linkOf(Buffer.alloc(1e6, 3)), "LimitError", "unpacks to more"],
  ]) {
    await expect(engine.fromLink(text)).rejects.toMatchObject(refusal(kind, message));
  }
});

test("a small table fits a link, and a large one is sent to a file", async () => {
  const measured = (rows) => Array.from({ length: rows }, (_, row) => Math.sin(row));
  expect(await engine.fromLink(await engine.toLink(table(measured(2000))))).toEqual(table(measured(2000)));
  for (const values of [measured(10_000), measured(200_000)]) {
    await expect(engine.toLink(table(values))).rejects.toMatchObject(refusal("LimitError", "as a file"));
  }
});
