// What the rule editor asks. None of it touches a figure's experiment.

import type { Owned } from "../engine/owned.js";
import type { RuleChoice, Scene } from "../engine/types.js";
import type { EngineHandle, OptimizerDialect, RuleName } from "../generated/optiscope.js";

export interface EditorServices {
  ruleSource(rule: RuleChoice): Promise<string>;
  describeRule(rule: RuleChoice): Promise<OptimizerDialect>;
  ruleNames(): Promise<RuleName[]>;
  /** Fails as starting the scene would. */
  checkScene(scene: Scene): Promise<void>;
}

export function editorServices(engine: Owned<EngineHandle>): EditorServices {
  const { runtime } = engine;
  return {
    ruleSource: (rule) => runtime.callAsync(() => runtime.wasm.ruleSource(rule)),
    describeRule: (rule) => runtime.callAsync(() => runtime.wasm.describeRule(rule)),
    ruleNames: () => runtime.callAsync(() => runtime.wasm.ruleNames()),
    checkScene: async (scene) => engine.use((handle) => handle.scene(scene).free()),
  };
}
