// The sizes that a transformer's controls offer.

import type { NetworkProblem } from "../engine/types.js";

/** These are menus, since a slider would pass through sizes that do not divide. Every pair here does. */
export const SIZES: Record<string, number[]> = {
  hidden_size: [16, 32, 48, 64, 96, 128, 192, 256],
  num_hidden_layers: [1, 2, 3, 4, 6, 8, 12],
  num_attention_heads: [1, 2, 4, 8],
};

/** Other data comes as examples of a fixed length. */
export const hasContext = ({ data }: NetworkProblem): boolean =>
  "text" in data || ("name" in data && data.name === "shakespeare");
