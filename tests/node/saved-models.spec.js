// A transformer's weights and config.json. The recorder has loaded them in transformers, and kept its losses.

import { expect, test } from "@playwright/test";
import { createEngine } from "../../dist/index.js";
import { MODELS, savedModel, sceneOf } from "../scripts/models.js";
import { race, refusal } from "../support/drive.js";
import { fixture } from "../support/numbers.js";

const engine = await createEngine();
const SMALL = { hidden_size: 4, num_attention_heads: 1, num_hidden_layers: 1 };
const weightsIn = async (bytes) => (await engine.readSafetensors(bytes)).tensors;

test("a saved transformer gives our loss in transformers, and here when it is read back", async () => {
  for (const [id, settings] of Object.entries(MODELS)) {
    const { config, weights, loss } = await savedModel(engine, settings);
    const recorded = fixture("saved-models").cases.find((it) => it.id === id);
    expect(JSON.parse(config), "It has changed. Run: npm run record -- --only saved-models").toEqual(recorded.config);
    expect(Math.abs(loss - recorded.expected.loss), id).toBeLessThan(1e-5);
    const again = await engine.experiment(sceneOf({ ...JSON.parse(config), weights: await weightsIn(weights) }));
    expect((await again.report()).runs[0].metrics.test_loss, id).toBe(loss);
    expect([await again.saveConfig(), await again.saveWeights()], id).toEqual([config, weights]);
  }
});

test("a config holds a text's characters, and its weights are refused on other ones", async () => {
  const onText = (model, letters) => sceneOf(model, { text: letters.repeat(9) }, { context: 3 });
  const experiment = await engine.experiment(onText(SMALL, 'b"\\\n🙂a'));
  const config = JSON.parse(await experiment.saveConfig());
  expect(config.characters).toBe('\n"\\ab🙂');
  const model = { ...config, weights: await weightsIn(await experiment.saveWeights()) };
  await race(engine, onText(model, config.characters), 1);
  expect((await refusal(engine.experiment(onText(model, "abcdef")))).message).toContain("other characters");
});

test("maths that only one side has is refused", async () => {
  const configOf = async (scene) => (await engine.experiment(scene)).saveConfig();
  const [experts, qwen] = [
    { ...SMALL, num_local_experts: 2 },
    { ...SMALL, model_type: "qwen3_moe", num_experts: 2 },
  ];
  for (const [scene, key] of [
    [sceneOf({ ...experts, balance: "bias" }), "balance"],
    [sceneOf({ ...experts, renorm: false }), "renorm"],
    [sceneOf({ kind: "mlp" }, { name: "iris" }), "kind"],
    [sceneOf({ ...qwen, use_sliding_window: true }), "use_sliding_window"],
    [sceneOf({ ...qwen, mlp_only_layers: [0] }), "mlp_only_layers[0]"],
    [sceneOf({ ...qwen, decoder_sparse_step: 2 }), "decoder_sparse_step"],
    [sceneOf({ ...qwen, layer_types: ["sliding_attention"] }), "layer_types[0]"],
  ])
    expect(await refusal(configOf(scene))).toMatchObject({ kind: "ValueError", path: `problem.model.${key}` });
});
