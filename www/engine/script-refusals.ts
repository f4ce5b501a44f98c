// Why a framework cannot repeat a run, by the reasons that src/script gives.

import { t } from "./language.js";

const REASONS: Record<string, (value?: string) => string> = {
  routing: () => t`a routing layout has nothing to train. Export a surface or a network.`,
  model: (kind) => t`scripts for a ${kind} model are written only for PyTorch.`,
  optimizer: (name) => t`it has no ${name}. Export to PyTorch, or remove this run.`,
  source: (name) => t`it has no class for ${name}, whose rule is your own text. Export to PyTorch.`,
  several_rules: () => t`scripts for a run with several rules are written only for PyTorch.`,
  option_name: (name) => t`an optimizer cannot have an option called ${name}. Rename it in the rule.`,
  other_adan: () => t`its Adan is a different algorithm from this dialect's. Export to PyTorch.`,
  option: (name) => t`its optimizer has no option ${name}.`,
  group_option: (name) => t`its optimizer ignores a group's own ${name}.`,
  change: (name) => t`this optimizer's ${name} cannot change there once the run has begun.`,
  cycled_momentum: (name) => t`it has no ${name} that cycles the momentum. Set cycle_momentum to false.`,
  classic_plateau: () => t`its ReduceLROnPlateau does not work with this optimizer.`,
  changed_plateau: () => t`its ReduceLROnPlateau would forget its cuts when lr is changed.`,
  f64: () => t`its optimizers have no f64 kernels. Use f32, or export to PyTorch.`,
  rounding: (dtype) => t`only a network's PyTorch script can round to ${dtype}. Export in f32.`,
  loss_scaling: () => t`only a network's PyTorch script can scale the loss. Switch loss_scaling off.`,
  precision_with: (other) => t`scripts do not have this setting together with ${other}. Export in f32.`,
  matmul_format: (name) =>
    t`${name} is emulated here, and there it needs torchao and a recent GPU. Set matmul_format to default.`,
  mup: () => t`scripts do not have μP's rates for each layer. Export at the base width, or switch mup off.`,
  hf32: () => t`HF32 is Ascend's format. Export to MindSpore, or use TF32.`,
  one_problem: () => t`it has one problem for all runs. Give them the same problem settings, or export each alone.`,
  one_context: () => t`it has one device context for all runs. Give them the same settings, or export each alone.`,
};

export const wordScriptRefusal = ({ framework, reason = "", value }: Record<string, string | undefined>): string =>
  t`A ${framework} script cannot reproduce this: ${REASONS[reason]?.(value)}`;
