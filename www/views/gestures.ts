// Pointer, wheel and keys on the surface. The page's own scrolling is never taken over.

import type { Context } from "../state/context.js";
import type { Pair } from "../worker/protocol.js";

export const ARROWS: Record<string, Pair> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
export const ZOOM_STEP = 1.5;

/** Where each pointer that is down was last seen, by plot. */
const held = new WeakMap<Element, Map<number, Pair>>();

/** The CSS zoom of the element and its ancestors together. WebKit has no `currentCSSZoom`. */
export function zoomOf(element: Element | null | undefined): number {
  if (!element) return 1;
  const parent = element.parentElement ?? (element.getRootNode() as ShadowRoot).host;
  return element.currentCSSZoom ?? (Number(getComputedStyle(element).zoom) || 1) * zoomOf(parent);
}

/** Whether the browser's rectangles leave out CSS zoom, as WebKit's do. Pointers' positions never do. */
let unzoomedRectangles: boolean | undefined;

function probeRectangles(): boolean {
  const probe = document.documentElement.appendChild(document.createElement("div"));
  probe.style.cssText = "position:fixed;width:100px;zoom:8";
  const unzoomed = probe.getBoundingClientRect().width < 300;
  probe.remove();
  return unzoomed;
}

/** In the element's own pixels, even under a CSS transform or zoom. */
export function pixelOf(event: MouseEvent, element: Element): Pair {
  const zoom = zoomOf(element);
  if (zoom !== 1) unzoomedRectangles ??= probeRectangles();
  const omitted = unzoomedRectangles ? zoom : 1;
  const { left, top, width } = element.getBoundingClientRect();
  const scale = element.clientWidth / width;
  return [(event.clientX / omitted - left) * scale, (event.clientY / omitted - top) * scale];
}

const plotOf = ({ currentTarget }: Event) => (currentTarget as Element).closest(".plot") as Element;

function pageScrolls(): boolean {
  const page = document.documentElement;
  return window !== window.top || page.scrollHeight > page.clientHeight + 1;
}

export function plotGestures(context: Context, size: Pair, relief: boolean) {
  const { camera } = context.view;
  const drag = (by: Pair) => {
    if (relief) camera.orbit(by);
    else camera.pan(size, by);
    if (relief) context.glance();
    else context.look();
  };
  const zoom = (factor: number, pixel?: Pair) => {
    camera.zoom(size, factor, relief ? undefined : pixel);
    context.look();
  };
  const probe = (pixel: Pair) => relief || context.look({ probe: camera.pointFromPixel(size, pixel) });
  return {
    zoom,
    down(event: PointerEvent) {
      const plot = plotOf(event);
      held.set(plot, (held.get(plot) ?? new Map()).set(event.pointerId, pixelOf(event, plot)));
      plot.setPointerCapture(event.pointerId);
      probe(pixelOf(event, plot));
    },
    move(event: PointerEvent) {
      const pointers = held.get(plotOf(event));
      const [now, before] = [pixelOf(event, plotOf(event)), pointers?.get(event.pointerId)];
      if (!pointers || !before) return probe(now);
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      pointers.set(event.pointerId, now);
      const gap = (pixel: Pair) => Math.max(1, Math.hypot(pixel[0] - (other?.[0] ?? 0), pixel[1] - (other?.[1] ?? 0)));
      if (other) zoom(gap(now) / gap(before), other);
      else drag([now[0] - before[0], now[1] - before[1]]);
    },
    up(event: PointerEvent) {
      held.get(plotOf(event))?.delete(event.pointerId);
    },
    leave(event: PointerEvent) {
      // A tapped value stays until the next tap.
      if (event.pointerType !== "touch") context.look({ probe: undefined });
    },
    wheel: {
      passive: false,
      handleEvent(event: WheelEvent) {
        if (!event.ctrlKey && !event.metaKey && pageScrolls()) return;
        event.preventDefault();
        const pixels = Math.max(-60, Math.min(60, event.deltaY * (event.deltaMode ? 20 : 1)));
        zoom(Math.exp(-pixels / 200), pixelOf(event, plotOf(event)));
      },
    },
    key(event: KeyboardEvent) {
      const way = ARROWS[event.key];
      const factor = { "+": ZOOM_STEP, "=": ZOOM_STEP, "-": 1 / ZOOM_STEP }[event.key];
      if (event.target !== event.currentTarget || event.ctrlKey || event.metaKey || !(way || factor)) return;
      event.preventDefault();
      if (way) drag([-30 * way[0], -30 * way[1]]);
      if (factor) zoom(factor);
      probe([size[0] / 2, size[1] / 2]);
    },
  };
}

export function startGestures(context: Context, size: Pair, pixel: Pair) {
  const moveTo = (to: Pair) => {
    const inside = to.map((at, axis) => Math.max(0, Math.min(size[axis] ?? 0, at))) as Pair;
    context.view.probe = context.view.camera.pointFromPixel(size, inside);
    context.edit(["problem", "start"], context.view.probe);
  };
  return {
    down(event: PointerEvent) {
      event.stopPropagation();
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
    },
    move(event: PointerEvent) {
      if (!(event.currentTarget as Element).hasPointerCapture(event.pointerId)) return;
      event.stopPropagation();
      moveTo(pixelOf(event, plotOf(event)));
    },
    key(event: KeyboardEvent) {
      const way = ARROWS[event.key];
      if (!way) return;
      event.preventDefault();
      moveTo([pixel[0] + 6 * way[0], pixel[1] + 6 * way[1]]);
    },
  };
}
