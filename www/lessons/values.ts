// How a lesson's numbers are written.

import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { Claim, LessonStep } from "../engine/lesson/format.js";
import type { Scene } from "../engine/types.js";

export function showValue(value: number | undefined, percent = false): string {
  if (value === undefined) return "…";
  if (percent && Number.isFinite(value)) return `${showNumber(100 * value, 3)}%`;
  return Number.isInteger(value) && value > 0 && value < 1e6 ? showCount(value) : showNumber(value);
}

/** One of a step's values. Infinity stands for a run that diverged, or for a step that the scene did not reach. */
export function showReading(
  step: LessonStep,
  scene: Scene,
  name: string,
  value: number | undefined,
  percent = false,
): string {
  const reading = step.values?.[name];
  if (!reading || value === undefined || Number.isFinite(value)) return showValue(value, percent);
  const { read, over, at, settles_below, minus, per } = reading;
  if (read.startsWith("scene.")) return Number.isNaN(value) ? t`not set` : showValue(value);
  if (settles_below === undefined && read !== "diverged_at")
    return value === Infinity && typeof per !== "string" ? t`n/a (diverged)` : t`n/a`;
  if (minus !== undefined || per !== undefined) return t`n/a`;
  return t`more than ${showCount(over?.[1] ?? at ?? scene.steps ?? 0)}`;
}

export function showTarget({ near, within, above, below }: Claim): string {
  if (near !== undefined) return `${showValue(near)} ± ${showValue(within)}`;
  if (above !== undefined && below !== undefined) return t`from ${showValue(above)} to ${showValue(below)}`;
  return above === undefined ? t`under ${showValue(below)}` : t`over ${showValue(above)}`;
}
