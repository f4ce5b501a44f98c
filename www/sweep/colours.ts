// Colouring a sweep's cells by final loss, steps to converge or the minimum reached.

import { showNumber } from "../display/format.js";
import { phrase, t } from "../engine/language.js";
import type { SweepRequest } from "../engine/sweep.js";
import type { Minimum, SweepFacts } from "../generated/optiscope.js";
import type { Rgb } from "../views/contour-canvas.js";
import { colourAt, type Ramp } from "../views/pixels.js";
import type { Span } from "./axes.js";
import type { Cells } from "./job.js";

export type Show = NonNullable<SweepRequest["show"]>;

export interface Scale extends Span {
  /** Worded when it is shown, since a scale outlives a render. */
  title(): string;
  /** Taken from a value before it is placed. */
  floor: number;
}

export interface Colouring {
  scale: Scale;
  ramp: Ramp;
  /** What it means that a cell has the neutral colour, and that colour. */
  neutral?: [string, Rgb];
  /** As the four bytes of a pixel. A run that diverged is left clear. */
  pixelOf(cell: number): number;
}

const SHADES = 256;
/** Better is brighter, in either theme. */
// biome-ignore format: one ramp to a line
const LOSS_RAMP: Ramp = [[255, 248, 205], [253, 187, 105], [236, 100, 96], [166, 46, 126], [78, 26, 122], [16, 12, 48]];
// biome-ignore format: one ramp to a line
const STEPS_RAMP: Ramp = [[250, 245, 150], [120, 212, 130], [30, 155, 150], [42, 88, 145], [48, 28, 96]];
// biome-ignore format: one ramp to a line
const HUES: Ramp = [[46, 150, 226], [244, 172, 36], [12, 186, 140], [232, 84, 124], [150, 116, 240], [226, 106, 30]];
const SLATE: Rgb = [30, 36, 50];

const packed = ([red, green, blue]: Rgb) => (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;
const shadesOf = (ramp: Ramp) =>
  Uint32Array.from({ length: SHADES }, (_, at) => packed(colourAt(ramp, at / (SHADES - 1))));
const blend = (from: Rgb, to: Rgb, share: number) => colourAt([from, to], share);

/** By position, so that a basin keeps its colour whichever happens to be lowest by a rounding error. */
export function minimumColours(minima: Minimum[]): Rgb[] {
  const key = ({ at }: Minimum) => Math.round(at[0] * 1e3) * 1e6 + at[1];
  const order = minima.toSorted((a, b) => key(a) - key(b));
  const wheel = [0, 4, 3, 5, 1, 2, 0].map((index) => HUES[index] as Rgb);
  const colour = (rank: number) =>
    (minima.length <= HUES.length ? HUES[rank] : undefined) ?? colourAt(wheel, (rank * 0.381966) % 1);
  return minima.map((minimum) => colour(order.indexOf(minimum)));
}

/** The finite values at some shares of the way up, from a sample. */
function spanOf(values: ArrayLike<number>, shares: number[]): number[] {
  const sample: number[] = [];
  // The coarsest grid comes first, and a stride of one more than a power of two keeps crossing it.
  const stride = values.length > 1 << 16 ? 17 : 1;
  for (let at = 0; at < values.length; at += stride) if (Number.isFinite(values[at])) sample.push(values[at] ?? 0);
  const sorted = Float64Array.from(sample).sort();
  return shares.map((share) => sorted[Math.round(share * (sorted.length - 1))] ?? 1);
}

/** Logarithmic in the height above the lowest minimum, between whole decades. */
export function lossScale(
  losses: ArrayLike<number>,
  minima: Minimum[],
  shares: [number, number] = [0.003, 0.97],
): Scale {
  const [least = 0, most = 1] = spanOf(losses, shares);
  const lowest = Math.min(minima[0]?.loss ?? 0, least);
  const floor = Math.abs(lowest) < 1e-9 ? 0 : lowest;
  // Beneath this, f32 shows only its own rounding.
  const low = Math.floor(Math.log10(Math.max(least - floor, 1e-10, 1e-7 * Math.abs(floor))));
  const high = Math.max(low + 1, Math.ceil(Math.log10(Math.max(most - floor, 1e-10))));
  const title = () => (floor ? t`Final loss above ${showNumber(floor)}` : t`Final loss`);
  return { from: 10 ** low, to: 10 ** high, scale: "log", floor, title };
}

/** A network's losses often lie well within a decade, and those that nearly diverged far above, so this spans only the better ones. */
export function testLossScale(losses: ArrayLike<number>, share: number): Scale {
  const [least = 1, middle = 1, high = 1] = spanOf(losses, [0, 0.5, share]).map((loss) => Math.max(loss, 1e-10));
  const most = Math.min(high, least * Math.max(1.5, (middle / least) ** 2.5));
  const room = Math.max(1.002, (most / least) ** 0.04);
  return { from: least / room, to: most * room, scale: "log", floor: 0, title: () => t`Test loss` };
}

export function stepsScale(steps: ArrayLike<number>, last: number): Scale {
  const from = Math.max(1, Math.min(last / 2, spanOf(steps, [0.005, 1])[0] ?? 1));
  return { from, to: Math.max(2, last), scale: "log", floor: 0, title: () => t`Steps to converge` };
}

function shadeBy({ from, to, floor }: Scale): (value: number) => number {
  const factor = (SHADES - 1) / Math.log(to / from);
  return (value) => Math.min(SHADES - 1, Math.log(Math.max(1, (value - floor) / from)) * factor) | 0;
}

export function colouringOf(show: Show, cells: Cells, facts: SweepFacts): Colouring {
  // On a surface the two losses are one.
  const { test_loss: loss, steps, minimum } = cells;
  const byLoss = () => (loss === cells.loss ? lossScale(loss, facts.minima) : testLossScale(loss, 0.85));
  const scale = show === "loss" ? byLoss() : stepsScale(steps, facts.steps);
  const [shade, slate] = [shadeBy(scale), packed(SLATE)];
  const unlessDiverged = (pixel: (cell: number) => number | undefined) => (cell: number) =>
    loss[cell] === Infinity ? 0 : (pixel(cell) ?? slate);
  if (show !== "minimum") {
    const [ramp, values] = show === "loss" ? [LOSS_RAMP, loss] : [STEPS_RAMP, steps];
    const shades = shadesOf(ramp);
    const pixelOf = unlessDiverged((cell) => (values[cell] === Infinity ? slate : shades[shade(values[cell] ?? 0)]));
    return { scale, ramp, pixelOf, neutral: show === "steps" ? [phrase("not converged"), SLATE] : undefined };
  }
  // A basin's colour is lighter where it is reached sooner. Any but the lowest never counts as converged.
  const rampOf = (hue: Rgb): Ramp => [
    blend(hue, [255, 255, 255], 0.72),
    blend(hue, [255, 255, 255], 0.12),
    blend(hue, SLATE, 0.2),
    blend(hue, SLATE, 0.55),
  ];
  const basins = minimumColours(facts.minima).map((hue) => shadesOf(rampOf(hue)));
  const local = facts.minima.map((it) => it.loss > (facts.goal ?? 0));
  const pixelOf = unlessDiverged((cell) => {
    const basin = minimum[cell] ?? -1;
    return basins[basin]?.[local[basin] ? SHADES * 0.625 : shade(steps[cell] ?? 0)];
  });
  return { scale, ramp: rampOf([140, 148, 160]), pixelOf, neutral: [phrase("at no minimum"), SLATE] };
}
