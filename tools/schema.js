// The scene's JSON Schema. Names, options, ranges and help come from the engine's catalog, and only
// the outline is written here. The engine has the last word, since it also checks how values fit together.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

/**
 * @typedef {Record<string, unknown>} Schema
 * @typedef {{ min: number, max: number, min_open: boolean, max_open: boolean }} Range
 * @typedef {{ name: string, help: string, kind: string, symbols: string[], default: number[], required: boolean,
 *   choices: string[], aliases: string[], per_group: boolean, range: Range }} Option
 * @typedef {{ name: string, summary: string, options: Option[] }} Named
 * @typedef {Record<"clip" | "ema" | "sam" | "gradient" | "noise" | "model" | "mixture" | "training", Option[]> &
 *   Record<"transformer" | "context", Option[]> &
 *   Record<"device" | "aclnn_cache", { option: Option }[]> & Record<"surfaces" | "datasets", Named[]> & {
 *   schedules: (Named & { form: string })[], most_runs: number,
 *   optimizers: { name: string, dialects: { dialect: string, options: Option[] }[] }[] }} Catalog
 */

const [TEXT, FLAG, NUMBER] = [{ type: "string" }, { type: "boolean" }, { type: "number" }];
const FORMULA = { ...TEXT, description: "A formula in t, the number of the update." };
const OFF = { const: false };
const COUNT = { type: "integer", minimum: 0 };
const POSITIVE = { type: "number", exclusiveMinimum: 0 };
const ref = (/** @type {string} */ name) => ({ $ref: `#/$defs/${name}` });
const TENSOR = ref("tensor");
const TASK = { enum: ["classify", "regress"] };
/** Framework options that the engine accepts, and ignores. */
const WITHOUT_EFFECT = { use_locking: FLAG, foreach: FLAG, fused: FLAG, capturable: FLAG, differentiable: FLAG };
/**
 * Arguments that it accepts only where they change nothing, so that pasted defaults open.
 * @type {Record<string, Schema>}
 */
const INERT = {
  AdamW: { decoupled_weight_decay: { const: true } },
  Adan: { caution: OFF },
  Lion: { corrected_weight_decay: OFF, max_lr_snapshot: NUMBER },
  AdamWScheduleFree: { k: NUMBER, train_mode: FLAG, weight_sum: NUMBER, lr_max: NUMBER, scheduled_lr: NUMBER },
  LAMB: { caution: OFF, decoupled_decay: OFF, corrected_weight_decay: OFF, max_lr_snapshot: NUMBER },
  Shampoo: { fixed_decay: OFF },
  SOAP: { merge_dims: OFF, normalize_gradient: OFF, data_format: TEXT },
  Prodigy: { slice_p: { const: 1 }, fsdp_in_use: OFF },
  AdEMAMix: { fixed_decay: OFF },
  CyclicLR: { scale_mode: TEXT },
};
const INERT_IN_SCHEDULES = { last_epoch: { const: -1 }, verbose: { enum: [false, true, "deprecated"] } };

const list = (/** @type {Schema} */ items, more = {}) => ({ type: "array", items, ...more });
const tuple = (/** @type {Schema} */ items, /** @type {number} */ n) => list(items, { minItems: n, maxItems: n });
const names = (/** @type {{ name: string }[]} */ specs) => ({ enum: specs.map(({ name }) => name) });

/** @type {(properties: Schema, required?: string[], more?: Schema) => Schema} */
const object = (properties, required = [], more = {}) => ({
  type: "object",
  properties,
  ...(required.length ? { required } : {}),
  additionalProperties: false,
  ...more,
});

/**
 * Where `key` is `value`, the object's other keys must fit `properties`.
 * @type {(key: string, value: string, properties: Schema, required?: string[]) => Schema}
 */
const where = (key, value, properties, required = []) => ({
  if: { properties: { [key]: { const: value } }, required: [key] },
  // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword
  then: { properties, required },
});

/** @param {Option} option */
function entryOf({ kind, choices, range: { min, max, min_open, max_open } }) {
  if (kind === "flag") return FLAG;
  if (kind === "choice") return { enum: choices };
  return {
    type: kind === "number" ? "number" : "integer",
    ...(Number.isFinite(min) && { [min_open ? "exclusiveMinimum" : "minimum"]: min }),
    ...(Number.isFinite(max) && { [max_open ? "exclusiveMaximum" : "maximum"]: max }),
  };
}

/** @param {Option[]} options */
function keysOf(options, takeFormulas = false) {
  const entries = options.flatMap((option) => {
    const { name, kind, symbols, aliases, help, per_group } = option;
    const isNumeric = kind === "number" || kind === "integer";
    const entry = takeFormulas && isNumeric ? { anyOf: [entryOf(option), FORMULA] } : entryOf(option);
    const single = per_group ? { anyOf: [entry, list(entry, { minItems: 1 })] } : entry;
    const whole = kind === "integers" ? list(entry) : symbols.length > 1 ? tuple(entry, symbols.length) : single;
    return [[name, { description: help, ...whole }], ...aliases.map((alias) => [alias, entry])];
  });
  return Object.fromEntries(entries);
}

const requiredOf = (/** @type {Option[]} */ options) => options.filter((it) => it.required).map(({ name }) => name);
const optionsOf = (/** @type {Option[]} */ options, more = {}) =>
  object({ ...keysOf(options), ...more }, requiredOf(options));
const dialsOf = (/** @type {Named[]} */ specs) =>
  specs.map(({ name, options }) => where("name", name, { options: optionsOf(options) }));

/** @param {Catalog} catalog */
function runDefinitions({ optimizers, gradient, clip, ema, sam, most_runs }) {
  const rules = optimizers.flatMap(({ name, dialects }) =>
    dialects.map(({ dialect, options }, place) => ({
      name,
      dialect,
      options,
      usual: place === 0,
      id: `${name}.${dialect}`,
    })),
  );
  const patterns = { anyOf: [TEXT, list(TEXT, { minItems: 1 })] };
  const groupKeys = { params: patterns, grad_centralization: FLAG };
  const hasSource = { type: "object", required: ["source"] };
  const hasOwnRule = { type: "object", anyOf: [hasSource, { required: ["optimizer"] }] };
  // The options of a rule that is given as text are the engine's to check.
  const ruleKeys = { optimizer: TEXT, source: TEXT, dialect: { enum: ["torch", "mindspore"] } };
  const isBuiltIn = { properties: { optimizer: names(optimizers) }, required: ["optimizer"] };
  const byRule = rules.map(({ name, dialect, usual, id, options }) => {
    const [own, needed] = [{ type: "object", ...ref(id), unevaluatedProperties: false }, requiredOf(options)];
    const properties = {
      options: { ...own, required: needed },
      // A group of vectors under Muon has AdamW's options.
      groups: list({
        anyOf: [
          hasOwnRule,
          ...[id, ...(name === "Muon" ? ["AdamW.torch"] : [])].map((rule) => ({
            ...own,
            ...ref(rule),
            properties: groupKeys,
          })),
        ],
      }),
      changes: list(object({ step: { ...COUNT, minimum: 1 }, options: own }, ["step", "options"])),
    };
    const chosen = { optimizer: { const: name }, dialect: { const: dialect } };
    return {
      ...where("optimizer", name, properties, needed.length ? ["options"] : []),
      if: { properties: chosen, required: usual ? ["optimizer"] : ["optimizer", "dialect"] },
    };
  });
  const spoken = optimizers.map(({ name, dialects }) =>
    where("optimizer", name, { dialect: { enum: dialects.map(({ dialect }) => dialect) } }),
  );
  const keys = {
    label: TEXT,
    ...ruleKeys,
    // What else these three may hold depends on the optimizer.
    options: { type: "object" },
    groups: list({
      type: "object",
      properties: { ...groupKeys, ...ruleKeys },
      required: ["params"],
      if: hasSource,
      else: { properties: isBuiltIn.properties },
    }),
    changes: list({ type: "object", required: ["step", "options"] }),
    schedule: ref("schedule"),
    clip: optionsOf(clip),
    ema: optionsOf(ema),
    sam: optionsOf(sam),
    ...keysOf(gradient),
    problem: { type: "object", description: "Merged over the scene's problem." },
    device: ref("device"),
    start: tuple(NUMBER, 2),
    bad_batches: list({ ...COUNT, minimum: 1 }),
    color: { ...COUNT, exclusiveMaximum: most_runs },
    ghost: FLAG,
  };
  const tables = rules.map(({ name, id, options }) => [
    id,
    { type: "object", properties: { ...keysOf(options, true), ...WITHOUT_EFFECT, ...INERT[name] } },
  ]);
  return {
    run: object(keys, [], { if: hasSource, else: { ...isBuiltIn, allOf: [...spoken, ...byRule] } }),
    ...Object.fromEntries(tables),
  };
}

/** @param {Catalog} catalog */
function scheduleDefinition({ schedules }) {
  const members = { schedulers: list(ref("schedule"), { minItems: 1 }) };
  /** @type {Record<string, Schema>} */
  const extras = { formula: { formula: TEXT }, sequence: members, chain: members };
  const cases = schedules.map(({ name, form, options }) => {
    const needed = [...requiredOf(options), ...Object.keys(extras[form] ?? {})];
    const keys = { ...keysOf(options), ...extras[form], ...INERT_IN_SCHEDULES, ...INERT[name] };
    const properties = { options: object(keys, needed) };
    return where("schedule", name, properties, needed.length ? ["options"] : []);
  });
  return object({ schedule: names(schedules), options: true }, ["schedule"], { allOf: cases });
}

/** @param {Catalog} catalog */
function problemDefinitions({ surfaces, datasets, noise, model, mixture, transformer, training, context }) {
  const column = {
    name: TEXT,
    kind: { enum: ["number", "category"] },
    values: list({ type: ["number", "string", "null"] }),
  };
  const data = [
    object({ name: names(datasets), options: true }, ["name"], { allOf: dialsOf(datasets) }),
    object({ columns: list(object(column, ["name", "values"])), target: TEXT, features: list(TEXT), task: TASK }, [
      "columns",
      "target",
    ]),
    object({ x: TENSOR, y: TENSOR, task: TASK, test: object({ x: TENSOR, y: TENSOR }, ["x", "y"]) }, [
      "x",
      "y",
      "task",
    ]),
    object({ text: TEXT }, ["text"]),
    object({ sequences: TENSOR, test: TENSOR }, ["sequences"]),
  ];
  const oneOf = (/** @type {string[]} */ ...keys) => keys.map((key) => ({ required: [key] }));
  const surface = {
    kind: true,
    name: names(surfaces),
    options: { type: "object" },
    formula: TEXT,
    start: tuple(NUMBER, 2),
    noise: optionsOf(noise),
    bounds: tuple(tuple(NUMBER, 2), 2),
  };
  const weights = { type: "object", additionalProperties: TENSOR };
  const kind = { const: "transformer" };
  // A whole config.json has keys that only the engine can judge.
  const config = { ...optionsOf([...transformer, ...mixture], { kind, weights }), required: ["kind"] };
  const published = { ...config, additionalProperties: true, required: ["kind", "model_type"] };
  const models = [optionsOf([...model, ...mixture], { weights }), config, published];
  const network = { kind: true, data: { oneOf: data }, model: { anyOf: models } };
  const routing = {
    kind: true,
    ...{ x: TENSOR, expert_idx: TENSOR, logits: TENSOR, top_k: { ...COUNT, minimum: 1 }, renorm: FLAG },
    ...{ active_num: COUNT, expert_num: COUNT, expert_capacity: COUNT, capacity_factor: POSITIVE },
    index: list({ anyOf: [COUNT, { type: "null" }] }),
    drop_pad_mode: { enum: [0, 1] },
    expert_tokens_count_or_cumsum_flag: { enum: [0, 1, 2] },
    expert_tokens_before_capacity_flag: FLAG,
  };
  return {
    surface: object(surface, [], { oneOf: oneOf("name", "formula"), allOf: dialsOf(surfaces) }),
    network: object({ ...network, ...keysOf([...training, ...context]) }, ["data", "model"]),
    routing: object(routing, [], { oneOf: oneOf("expert_idx", "logits") }),
  };
}

/** @param {Catalog} catalog */
function sceneSchema(catalog) {
  const problems = problemDefinitions(catalog);
  const settings = (/** @type {{ option: Option }[]} */ specs) => specs.map(({ option }) => option);
  const scale = { enum: ["linear", "log", "near_one"] };
  const [count, digits] = [
    { ...COUNT, minimum: 1 },
    { ...COUNT, minimum: 1, maximum: 15 },
  ];
  const axis = object({ option: TEXT, from: NUMBER, to: NUMBER, count, scale, digits, multiple: POSITIVE }, [
    "option",
    "from",
    "to",
    "count",
  ]);
  const show = { enum: ["loss", "steps", "minimum"] };
  const keys = {
    version: { const: 1 },
    seed: { ...COUNT, maximum: 2 ** 32 - 1 },
    seeds: { ...COUNT, minimum: 1, description: "Each run is repeated with seed, seed + 1 and so on." },
    steps: COUNT,
    target_loss: NUMBER,
    device: ref("device"),
    problem: {
      type: "object",
      properties: { kind: { enum: Object.keys(problems) } },
      required: ["kind"],
      // biome-ignore lint/suspicious/noThenProperty: as above
      allOf: Object.keys(problems).map((kind) => ({ ...where("kind", kind, {}), then: ref(kind) })),
    },
    runs: list(ref("run"), { maxItems: catalog.most_runs }),
    sweep: object({ x: axis, y: axis, steps: COUNT, examples: COUNT, run: COUNT, tolerance: POSITIVE, show }, ["x"]),
  };
  const isRouting = { type: "object", properties: { kind: { const: "routing" } } };
  return {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    title: "Optiscope scene",
    ...object(keys, ["version", "problem"], {
      if: { properties: { problem: isRouting } },
      else: { required: ["runs"] },
    }),
    $defs: {
      ...problems,
      device: optionsOf(settings(catalog.device), { aclnn_cache: optionsOf(settings(catalog.aclnn_cache)) }),
      schedule: scheduleDefinition(catalog),
      nested: { anyOf: [NUMBER, object({ $: { const: "NaN" } }, ["$"]), list(ref("nested"))] },
      tensor: {
        anyOf: [ref("nested"), object({ data: ref("nested"), shape: list(COUNT), dtype: TEXT }, ["data", "shape"])],
      },
      ...runDefinitions(catalog),
    },
  };
}

/** @param {string} dist It must hold the engine already. */
export async function writeSchema(dist) {
  const { createEngine } = await import(pathToFileURL(join(dist, "index.js")).href);
  const text = `${JSON.stringify(sceneSchema(await (await createEngine()).catalog()))}\n`;
  for (const folder of [dist, join(dist, "site")]) writeFileSync(join(folder, "scene.schema.json"), text);
}
