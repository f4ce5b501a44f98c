// How much memory the engine may reserve on this device.

const GIB = 2 ** 30;

/** Call on the page, as a Worker cannot tell an iPad from a Mac. The engine has its own upper limit. */
export function memoryBudget(): number {
  const { deviceMemory, maxTouchPoints = 0 } = (globalThis.navigator ?? {}) as {
    deviceMemory?: number;
    maxTouchPoints?: number;
  };
  // Only Chromium tells the device's memory. iOS ends a large tab without warning, so other touch devices count as small.
  const total = deviceMemory ?? (maxTouchPoints > 0 && matchMedia("(pointer: coarse)").matches ? 2 : Infinity);
  return (total * GIB) / 4;
}
