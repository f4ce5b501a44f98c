// What a published config.json leaves to its `model_type`, so that the controls show the model that is trained.

import type { NetworkProblem } from "../engine/types.js";

type Model = NetworkProblem["model"];

/** Qwen3's own names for its experts' settings. */
export const QWEN_MOE_KEYS = ["num_experts", "moe_intermediate_size", "norm_topk_prob"];

/** As the engine reads it. */
export function withImplied(model: Model): Model {
  const { model_type: type, num_experts, norm_topk_prob } = model as Record<string, unknown>;
  const experts = (usual: number, choices: number) => {
    const count = model.num_local_experts ?? usual;
    return { num_local_experts: count, num_experts_per_tok: model.num_experts_per_tok ?? Math.min(count, choices) };
  };
  const qk_norm = model.qk_norm ?? true;
  if (type === "mixtral") return { ...model, ...experts(8, 2) };
  if (type === "qwen3") return { ...model, qk_norm };
  if (type !== "qwen3_moe") return model;
  return {
    ...model,
    ...experts(Number(num_experts ?? 128), 8),
    qk_norm,
    renorm: model.renorm ?? Boolean(norm_topk_prob),
  };
}
