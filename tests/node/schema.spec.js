// The published JSON Schema, against the engine's own judgement.

import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { Ajv2020 } from "ajv/dist/2020.js";
import { createEngine } from "../../dist/index.js";
import { VIEWS } from "../../www/site/views.ts";
import { CASES } from "../scripts/cases.js";
import { RELEASED, released } from "../support/released.js";

const read = (path) => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));
const schema = read("../../dist/scene.schema.json");
const engine = await createEngine();

let compiled;
function faultsIn(scene) {
  compiled ??= new Ajv2020({ allowUnionTypes: true, strictTypes: false, inlineRefs: false }).compile(schema);
  return compiled(scene) ? [] : compiled.errors.map((it) => `${it.instancePath} ${it.message}`);
}

test("released scenes, the site's and the recorded ones all fit", () => {
  const recorded = [...read("../fixtures/surfaces.json").runs, ...read("../fixtures/networks.json").cases];
  // A recording's scene only names files, and no engine runs it.
  const views = [...VIEWS.values()].filter(({ problem }) => problem.kind !== "recording");
  const scenes = [...views, ...[...RELEASED, ...CASES, ...recorded].map(({ scene }) => scene)];
  // The schema has no null: a scene leaves such a key out.
  const recipes = JSON.parse(JSON.stringify(read("../fixtures/recipes.json")), (_, value) => value ?? undefined);
  const runs = [...recipes.cases.map(({ run }) => run), ...recipes.pasted.map(({ pasted }) => pasted)];
  scenes.push(...runs.map((run) => ({ ...recipes.scene, runs: [run] })));
  const source = "def step(p, g, s, t, pull=1): return p - pull * g";
  for (const run of [
    { source, options: { pull: -1 } },
    { source, optimizer: "Adam", groups: [{ params: "xy", pull: 2 }] },
    { optimizer: "Adam", groups: [{ params: "xy", source, pull: 2 }] },
    { optimizer: "Adam", groups: [{ params: "xy", optimizer: "SGD", momentum: 0.9 }] },
  ])
    scenes.push({ ...released("race").scene, runs: [run] });
  expect(scenes.length).toBeGreaterThan(50);
  expect(scenes.flatMap(faultsIn)).toEqual([]);
});

test("what the engine refuses for its shape, the schema refuses too", async () => {
  const { scene } = released("race");
  const withRun = (run) => ({ ...scene, runs: [{ optimizer: "Adam", ...run }] });
  for (const bad of [
    { ...scene, version: 2 },
    { ...scene, runs: undefined },
    { ...scene, device: { dtype: "f8" } },
    { ...scene, problem: { kind: "surface", name: "beale", formula: "x" } },
    { ...scene, problem: { kind: "network", data: { name: "digits" }, model: { hidden: [0] } } },
    withRun({ options: { lr: -1 } }),
    withRun({ options: { betas: [0.9, 1] } }),
    withRun({ options: { momentum: 0.9 } }),
    withRun({ optimizer: "Lion", dialect: "mindspore" }),
    withRun({ dialect: "mindspore", options: { decoupled_weight_decay: true } }),
    withRun({ groups: [{ params: "xy", rho: 1 }] }),
    withRun({ groups: [{ params: "xy", optimizer: "Nobody" }] }),
    withRun({ optimizer: undefined }),
    withRun({ source: 1 }),
    withRun({ dialect: "mindspore", optimizer: "Adagrad", options: { lr: 0 } }),
    withRun({ schedule: { schedule: "StepLR" } }),
  ]) {
    await expect(engine.toLink(bad)).rejects.toHaveProperty("kind");
    expect(faultsIn(JSON.parse(JSON.stringify(bad))), JSON.stringify(bad)).not.toEqual([]);
  }
});

test("the keys that are written into the schema by hand are the engine's", async () => {
  const { $defs, properties } = schema;
  const [named, columns, tensors] = $defs.network.properties.data.oneOf;
  const [race, table, sweep] = [released("race").scene, released("table").scene, VIEWS.get("sweep")];
  const without = ({ properties }, key) => ({
    properties: Object.fromEntries(Object.entries(properties).filter(([name]) => name !== key)),
  });
  const ofTensors = { ...table, problem: { ...table.problem, data: { x: [[1]], y: [1], task: "regress" } } };
  for (const [part, scene, pick] of [
    [schema, race, (it) => it],
    // A run has `start` on a surface, and `bad_batches` in a network.
    [without($defs.run, "bad_batches"), race, (it) => it.runs[0]],
    [without($defs.run, "start"), table, (it) => it.runs[0]],
    [$defs["Adam.torch"], race, (it) => it.runs[0].options],
    [$defs.surface, race, (it) => it.problem],
    [$defs.device, released("formula").scene, (it) => it.device],
    [$defs.routing, released("routing").scene, (it) => it.problem],
    [$defs.network, table, (it) => it.problem],
    [$defs.network.properties.model.anyOf[0], table, (it) => it.problem.model],
    [named, VIEWS.get("network"), (it) => it.problem.data],
    [columns, table, (it) => it.problem.data],
    [tensors, ofTensors, (it) => it.problem.data],
    [properties.sweep, sweep, (it) => it.sweep],
    [properties.sweep.properties.x, sweep, (it) => it.sweep.x],
  ]) {
    const copy = structuredClone(scene);
    pick(copy).stranger = 1;
    const { message } = await engine.toLink(copy).catch((error) => error);
    const allowed = /Allowed: (.*)\.$/.exec(message)[1].split(", ");
    expect(Object.keys(part.properties).sort()).toEqual(allowed.sort());
  }
});
