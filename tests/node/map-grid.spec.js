// The rows and columns that the model's map makes of parameters' names.

import { expect, test } from "@playwright/test";
import { mapGrid } from "../../www/network/map-grid.ts";

const range = (length) => Array.from({ length }, (_, at) => at);
const outline = (names) =>
  mapGrid(names).map(({ rows, columns }) => [rows, columns].map((all) => all.map(({ label }) => label).join()));

test("a Mixtral of 12 layers is 12 rows, with its experts inside three cells", () => {
  const layer = (at) =>
    [
      ...["q", "k", "v", "o"].map((kind) => `self_attn.${kind}_proj`),
      "block_sparse_moe.gate",
      ...range(8).flatMap((expert) => [1, 2, 3].map((which) => `block_sparse_moe.experts.${expert}.w${which}`)),
      "input_layernorm",
      "post_attention_layernorm",
    ].map((module) => `model.layers.${at}.${module}`);
  const names = ["model.embed_tokens", ...range(12).flatMap(layer), "model.norm", "lm_head"].map(
    (it) => `${it}.weight`,
  );
  expect(outline(names)).toEqual([
    ["embed_tokens", "weight"],
    [range(12).join(), "q,k,v,o,gate,w1,w2,w3,input ln,post ln"],
    ["norm,lm_head", "weight"],
  ]);
  const blocks = mapGrid(names);
  expect(names[blocks[1].rows[11].cells[6][7]]).toBe("model.layers.11.block_sparse_moe.experts.7.w2.weight");
  const placed = blocks.flatMap(({ rows }) => rows.flatMap(({ cells }) => cells.flat()));
  expect(placed.sort((a, b) => a - b)).toEqual(range(names.length));
});

test("other models' names find their places too", () => {
  expect(outline(["fc1.weight", "fc1.bias", "fc2.weight"])).toEqual([["fc1,fc2", "weight,bias"]]);
  expect(outline(["0.weight", "0.bias", "2.weight"])).toEqual([["0,2", "weight,bias"]]);
  expect(outline(["cls_token", "layer1.0.conv1.weight", "layer2.0.conv1.weight", "layer1.1.conv1.weight"])).toEqual([
    ["", "cls_token"],
    ["0,1", "conv1"],
    ["0", "conv1"],
  ]);
});
