// How a mixture of experts is being looked at.

import { perSession } from "../controls/per-session.js";
import type { Context } from "../state/context.js";

interface State {
  /** The row that is pointed at in "Load by layer". */
  layer?: number;
  /** The cell that is pointed at in "Who learned what". */
  specialty?: [column: number, row: number];
}

export const stateOf = perSession((): State => ({}));

/** The expert that is pointed at in any picture. */
export function pointedExpert({ view: { pointed } }: Context): number | undefined {
  return pointed?.kind === "expert" ? pointed.index : undefined;
}
