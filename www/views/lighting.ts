// Pointing at a term, a chart or an arrow lights up the others that show the same buffer.

import type { Context } from "../state/context.js";

export interface Lighting {
  className: string;
  enter(): void;
  leave(event: Event): void;
}

export function lighting(context: Context, slot: number): Lighting {
  return {
    className: context.view.litSlot === slot ? "lit" : "",
    enter: () => context.glance({ litSlot: slot }),
    // A finger leaves as soon as it lifts, so what was tapped stays lit until the next tap.
    leave: (event) => (event as PointerEvent).pointerType === "touch" || context.glance({ litSlot: undefined }),
  };
}
