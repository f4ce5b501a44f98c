// Following the host page's theme. Hosts signal it in many ways, but all change their text colour.

let pen: OffscreenCanvasRenderingContext2D | null | undefined;

/** Whether the text around `element` is light. */
export function surroundingsAreDark(element: Element): boolean {
  pen ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (!pen) return false;
  // Painting it resolves any colour syntax.
  pen.reset();
  pen.fillStyle = getComputedStyle(element).color;
  pen.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = pen.getImageData(0, 0, 1, 1).data;
  return 0.3 * red + 0.6 * green + 0.1 * blue > 140;
}

/** Calls `changed` whenever the theme around `element` may have, until `signal` aborts. */
export function watchTheme(element: Element, changed: () => void, signal: AbortSignal): void {
  const observer = new MutationObserver(changed);
  for (let around = element.parentElement; around; around = around.parentElement) {
    observer.observe(around, { attributes: true });
  }
  signal.addEventListener("abort", () => observer.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", changed, { signal });
  // A swapped style sheet or a slow fade changes no attribute, but the figure's own colour has a transition.
  const faded = (event: Event) => (event as TransitionEvent).propertyName === "color" && changed();
  element.shadowRoot?.addEventListener("transitionend", faded, { signal });
}
