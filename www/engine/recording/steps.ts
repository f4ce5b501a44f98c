// Finding a step among those that were recorded.

/** The place of the last of `steps` that is not after `step`, or else of the first. */
export function placeOf(steps: readonly number[], step: number): number {
  let [low, high] = [0, steps.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((steps[middle] as number) <= step) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** A name from a file may be any, `constructor` included. */
export const named = <T>(all: Record<string, T> | undefined, name: string): T | undefined =>
  all && Object.hasOwn(all, name) ? all[name] : undefined;
