// Pressing a button commits the box that was being typed in. If the render that follows moved the button
// before its release, as a new message does, the click would be lost. So that render waits.

/** A longer press is a drag, or one whose release went elsewhere. */
const LONGEST_MS = 700;

/** Tells whether renders must wait. `released` is called before the click, so that its handler is up to date. */
export function watchPresses(root: ShadowRoot, released: () => void): () => boolean {
  let timer: number | undefined;
  const release = () => {
    if (timer === undefined) return;
    clearTimeout(timer);
    timer = undefined;
    released();
  };
  root.addEventListener("mousedown", ({ target }) => {
    const typing = root.activeElement?.matches("[type=text], textarea");
    if (typing && (target as Element).closest("button:not(.start), label, summary"))
      timer ??= setTimeout(release, LONGEST_MS);
  });
  root.addEventListener("mouseup", release);
  return () => timer !== undefined;
}
