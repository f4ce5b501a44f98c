import type { Scene } from "../engine/types.js";

/** What an element with no scene of its own shows. */
export const OPENING_SCENE: Scene = {
  version: 1,
  steps: 500,
  problem: { kind: "surface", name: "beale" },
  runs: [
    { optimizer: "Adam", options: { lr: 0.1 } },
    { optimizer: "SGD", options: { lr: 0.003 } },
    { label: "Momentum", optimizer: "SGD", options: { lr: 0.003, momentum: 0.9 } },
    { optimizer: "Adagrad", options: { lr: 0.5 } },
  ],
};
