// The site's views, each with the scene that it opens on.

import { EXAMPLE_SCENE } from "../engine/recording/scene.js";
import type { Scene } from "../engine/types.js";
import { EXPERTS_SCENE } from "../experts/opening-scene.js";
import { LANGUAGE_SCENE } from "../language/opening-scene.js";
import { ROUTING_SCENE } from "../routing/opening-scene.js";
import { OPENING_SCENE } from "../state/opening-scene.js";
import { SWEEP_SCENE } from "../sweep/opening-scene.js";

/** What an address with no fragment opens, in the Landscape view. Both runs have one rate, so only momentum differs. */
const START_SCENE: Scene = {
  version: 1,
  steps: 300,
  problem: { kind: "surface", name: "valley" },
  runs: [
    { label: "Plain descent", optimizer: "SGD", options: { lr: 0.003 } },
    { label: "Momentum", optimizer: "SGD", options: { lr: 0.003, momentum: 0.9 } },
  ],
};
/** The fragment that names it. */
export const START = "start";

const NETWORK_SCENE: Scene = {
  version: 1,
  steps: 1000,
  problem: {
    kind: "network",
    data: { name: "digits" },
    batch_size: 64,
    model: { kind: "mlp", hidden: [64], activation: "relu" },
  },
  runs: [
    { optimizer: "Adam", options: { lr: 0.01 } },
    { optimizer: "SGD", options: { lr: 0.1 } },
    { optimizer: "Adagrad", options: { lr: 0.05 } },
  ],
};

/** By the fragment that names each. */
export const VIEWS = new Map<string, Scene>([
  ["landscape", OPENING_SCENE],
  ["network", NETWORK_SCENE],
  ["language", LANGUAGE_SCENE],
  ["experts", EXPERTS_SCENE],
  ["routing", ROUTING_SCENE],
  ["sweep", SWEEP_SCENE],
  ["recording", EXAMPLE_SCENE],
]);

/** The scenes that have a name in place of a link. */
export const NAMED_SCENES = new Map([...VIEWS, [START, START_SCENE]]);
