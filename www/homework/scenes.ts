// Steps that each hold their whole scene, which can be moved and changed one by one, and the shorter form of a file.

import type { LessonStep } from "../engine/lesson/format.js";
import { edited } from "../engine/lesson/steps.js";
import type { Scene } from "../engine/types.js";
import { hashOfPart } from "../state/hash.js";

export type WholeStep = LessonStep & { scene: Scene };

export function withOwnScenes(steps: readonly LessonStep[]): WholeStep[] {
  let given = steps[0]?.scene as Scene;
  return steps.map(({ set, ...step }) => {
    given = step.scene ?? given;
    return { ...step, scene: edited(given, set) };
  });
}

/** A scene that is the same as the one before it is left out. */
export function withSharedScenes(steps: readonly WholeStep[]): LessonStep[] {
  return steps.map((step, index) => {
    const before = steps[index - 1];
    return before && hashOfPart(before.scene) === hashOfPart(step.scene) ? { ...step, scene: undefined } : step;
  });
}
