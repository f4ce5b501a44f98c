/** Whether the reader has a finger and no mouse, so that hints should say "tap". */
export const byTouch = (): boolean => matchMedia("(hover: none)").matches;
