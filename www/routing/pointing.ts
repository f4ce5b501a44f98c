// Pointing at part of a batch, by pointer, tap or focus. The parts of a list carry
// `data-point="kind index"`, and their container takes the events.

import type { Context } from "../state/context.js";
import type { Pointed } from "./batch.js";

const partOf = ({ target }: Event) => (target as Element).closest<HTMLElement>("[data-point]");

export function pointAt(context: Context, pointed: Pointed | undefined): void {
  const before = context.view.pointed;
  if (pointed?.kind !== before?.kind || pointed?.index !== before?.index) context.glance({ pointed });
}

export function pointing(context: Context) {
  return {
    over(event: Event) {
      const [kind, index] = partOf(event)?.dataset.point?.split(" ") ?? [];
      pointAt(context, kind ? { kind: kind as Pointed["kind"], index: Number(index) } : undefined);
    },
    out(event: Event) {
      if ((event as PointerEvent).pointerType !== "touch") pointAt(context, undefined);
    },
    /** Each list is one tab stop, and the arrow keys move within it. */
    key(event: KeyboardEvent) {
      const way = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
      const part = partOf(event);
      if (!way || !part) return;
      event.preventDefault();
      const parts = [...(part.closest("[role=list]")?.querySelectorAll<HTMLElement>("[data-point]") ?? [])];
      parts[parts.indexOf(part) + way]?.focus();
    },
  };
}
