// Numbers as the page writes them.

import { counted } from "../engine/language.js";

/** To at most `digits` significant digits, with a true minus sign. */
export function showNumber(value: number, digits = 4): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "∞" : "−∞";
  const rounded = Number(value.toPrecision(digits));
  const far = rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e6);
  return (far ? rounded.toExponential() : String(rounded)).replace("+", "").replaceAll("-", "−");
}

/** Many times faster than `toLocaleString`. */
const GROUPED = new Intl.NumberFormat("en");

export function showCount(count: number, one?: string, many?: string): string {
  const digits = GROUPED.format(count);
  return one ? counted(digits, one, many) : digits;
}

/** The least of 1, 2 or 5 times a power of ten that is at least `value`. */
export function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 5].find((factor) => factor * unit >= value) ?? 10);
}

export function showBytes(bytes: number): string {
  const power = Math.max(0, Math.min(3, Math.floor(Math.log10(bytes) / 3)));
  return `${showNumber(bytes / 1000 ** power, 3)} ${["B", "kB", "MB", "GB"][power]}`;
}
