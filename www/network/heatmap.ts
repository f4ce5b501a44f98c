// One buffer of one tensor: its values now, and their histogram over time.

import { html, type TemplateResult } from "lit-html";
import { showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { PanelView, TensorView } from "../generated/optiscope.js";
import { colourAt, divergingRamp, gradientOf, magnitudeRamp, pixels, type Ramp } from "../views/pixels.js";
import type { Pair } from "../worker/protocol.js";

/** Where a tensor's cells lie in its picture. */
export interface Mosaic {
  size: Pair;
  /** None in a gap between tiles. */
  cellAt(x: number, y: number): number | undefined;
  placeOf(cell: number): Pair;
}

/** Rows that are pictures become tiles, a pixel apart. */
export function mosaicOf({ grid: [rows, columns] }: Pick<TensorView, "grid">, tile: Pair | undefined): Mosaic {
  if (!tile || tile[0] * tile[1] !== columns) {
    return {
      size: [columns, rows],
      cellAt: (x, y) => y * columns + x,
      placeOf: (cell) => [cell % columns, Math.floor(cell / columns)],
    };
  }
  const [height, width] = tile;
  const across = Math.ceil(Math.sqrt(rows));
  return {
    size: [across * (width + 1) - 1, Math.ceil(rows / across) * (height + 1) - 1],
    cellAt(x, y) {
      const row = Math.floor(y / (height + 1)) * across + Math.floor(x / (width + 1));
      const [right, down] = [x % (width + 1), y % (height + 1)];
      return row < rows && right < width && down < height ? row * columns + down * width + right : undefined;
    },
    placeOf(cell) {
      const [row, within] = [Math.floor(cell / columns), cell % columns];
      return [
        (row % across) * (width + 1) + (within % width),
        Math.floor(row / across) * (height + 1) + Math.floor(within / width),
      ];
    },
  };
}

interface Scale {
  ramp: Ramp;
  share(value: number): number;
  ends: Pair;
}

/** The largest hundredth of signed values share the end colours, so that they do not wash out the rest. */
function scaleOf({ values, magnitude }: PanelView, dark: boolean): Scale {
  const gap = Math.ceil(values.length / 997) | 1;
  const sizes = values
    .filter((value, at) => at % gap === 0 && value !== 0)
    .map(Math.abs)
    .sort();
  const quantile = (share: number) => sizes[Math.round(share * (sizes.length - 1))] ?? 0;
  const high = Number(quantile(magnitude ? 1 : 0.99).toPrecision(2));
  if (!magnitude)
    return { ramp: divergingRamp(dark), share: (value) => 0.5 + value / (2 * (high || 1)), ends: [-high, high] };
  const low = Number(Math.min(high / 10, Math.max(quantile(0.05), high * 1e-4)).toPrecision(1));
  return {
    ramp: magnitudeRamp(dark),
    share: (value) => Math.log(value / low) / Math.log(high / low),
    ends: [low, high],
  };
}

const scales = new WeakMap<PanelView, Scale & { dark: boolean }>();

/** The picture, then its colour bar. */
export function heatmap(panel: PanelView, mosaic: Mosaic, dark: boolean): [TemplateResult, TemplateResult] {
  const known = scales.get(panel);
  const scale = known?.dark === dark ? known : { ...scaleOf(panel, dark), dark };
  scales.set(panel, scale);
  const picture = pixels(mosaic.size, [scale], (x, y) => {
    const cell = mosaic.cellAt(x, y);
    return cell === undefined ? undefined : colourAt(scale.ramp, scale.share(panel.values[cell] ?? 0));
  });
  const [low, high] = scale.ends.map((end) => showNumber(end, 2));
  return [
    picture,
    html`<div class="key"><i .style=${gradientOf(scale.ramp)}></i><span>${low}</span><span>${panel.magnitude ? t`log` : "0"}</span><span>${high}</span></div>`,
  ];
}

const HISTORY_SIZE: Pair = [96, 40];

/** Steps run to the right and values upwards. Each column is one histogram, darkest at its peak. */
export function histogramHistory({ histograms, magnitude }: PanelView, steps: number[], dark: boolean): TemplateResult {
  const filled = histograms.filter(({ counts, span }) => counts.some(Boolean) && (span[0] || span[1]));
  const high = Math.max(...filled.map(({ span }) => span[1]));
  const low = Math.max(Math.min(...filled.map(({ span }) => span[0])), magnitude ? high - 10 : -Infinity);
  const [width, height] = HISTORY_SIZE;
  const last = steps.at(-1) ?? 0;
  const samples = Array.from({ length: width }, (_, x) => steps.findIndex((step) => step >= (last * x) / (width - 1)));
  const column = (sample: number) => {
    const { span: [from = 0, to = 0] = [], counts = [] } = histograms[sample] ?? {};
    const rows = new Float32Array(height);
    // Each bin is spread over the rows that it covers.
    const row = (bins: number) => (height * (high - from - ((to - from) * bins) / counts.length)) / (high - low || 1);
    counts.forEach((count, bin) => {
      const [top, bottom] = [Math.min(height - 1, Math.floor(row(bin + 1))), Math.ceil(row(bin))];
      for (let y = Math.max(0, top); y < Math.min(height, Math.max(bottom, top + 1)); y++)
        rows[y] = Math.max(rows[y] ?? 0, count);
    });
    const peak = Math.max(...rows);
    return rows.map((count) => Math.sqrt(count / peak));
  };
  const columns: Float32Array[] = [];
  const ramp = divergingRamp(dark).slice(0, 3).reverse();
  const picture = pixels(HISTORY_SIZE, [histograms, dark], (x, y) => {
    const sample = samples[x] ?? 0;
    columns[sample] ??= column(sample);
    return colourAt(ramp, filled.length ? (columns[sample][y] ?? 0) : 0);
  });
  const end = (value: number) => (filled.length ? showNumber(magnitude ? 10 ** value : value, 2) : "");
  return html`<div class="history" role="img" aria-label=${t`Histogram from step 0 to ${last}, of values from ${end(low)} to ${end(high)}`}>
    ${picture}<span>${end(high)}</span><span>${end(low)}</span></div>`;
}
