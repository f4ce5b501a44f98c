// What the models predict, as counts, sentences and tables.

import { showCount, showNumber } from "../display/format.js";
import { t } from "../engine/language.js";
import type { NetworkSummary } from "../generated/optiscope.js";
import type { Context } from "../state/context.js";
import type { Cell } from "../views/save.js";
import { divergences, extremes } from "../views/summaries.js";
import type { Plane, Prediction } from "../worker/protocol.js";

/** The predictions of one frame. With a plane they are for its grid, and else for the test rows. */
interface Predicted {
  summary: NetworkSummary;
  plane: Plane | undefined;
  predictions: Prediction[];
}

/** The rows that the pictures are of, in words. */
export function testRows({ test: { y, rows } }: NetworkSummary): string {
  const all = showCount(rows, "test row");
  return y.length < rows ? t`a sample of ${showCount(y.length)} from the ${all}` : all;
}

/** A row's likeliest class, and how far its output leads the next. */
export function verdict({ outputs }: Prediction, classes: number, row: number): [best: number, lead: number] {
  let [best, top, second] = [0, -Infinity, -Infinity];
  for (let index = 0; index < classes; index++) {
    const value = outputs[row * classes + index] as number;
    if (value > top) [best, top, second] = [index, value, top];
    else second = Math.max(second, value);
  }
  return [best, top - second];
}

/** How many test rows of each true class were taken for each class. */
export function confusions({ classes, test }: NetworkSummary, prediction: Prediction): number[][] {
  const counts = classes.map(() => classes.map(() => 0));
  test.y.forEach((actual, row) => {
    const [line, [best]] = [counts[actual], verdict(prediction, classes.length, row)];
    if (line) line[best] = (line[best] ?? 0) + 1;
  });
  return counts;
}

function onPlane(label: string, { classes }: NetworkSummary, { side }: Plane, prediction: Prediction): string {
  if (!classes.length) {
    const [least, greatest] = extremes(prediction.outputs);
    return t`${label} predicts from ${least} to ${greatest} over the plane, in standard units.`;
  }
  const cells = classes.map(() => 0);
  for (let cell = 0; cell < side * side; cell++) {
    const [best] = verdict(prediction, classes.length, cell);
    cells[best] = (cells[best] ?? 0) + 1;
  }
  const shares = cells.flatMap((count, index) =>
    count ? t`${showNumber((100 * count) / side ** 2, 2)}% to class ${classes[index]}` : [],
  );
  return t`${label} divides the plane: ${shares.join(", ")}.`;
}

function onTestRows(label: string, summary: NetworkSummary, prediction: Prediction): string {
  const { classes, test } = summary;
  const rows = testRows(summary);
  if (!classes.length) {
    const squares = test.y.reduce((sum, actual, row) => sum + (actual - (prediction.outputs[row] ?? NaN)) ** 2, 0);
    const error = showNumber(Math.sqrt(squares / test.y.length), 3);
    return t`${label} has a root mean square error of ${error} on ${rows}, in standard units.`;
  }
  let [right, worst] = [0, { count: 0, actual: 0, best: 0 }];
  for (const [actual, line] of confusions(summary, prediction).entries()) {
    line.forEach((count, best) => {
      if (actual === best) right += count;
      else if (count > worst.count) worst = { count, actual, best };
    });
  }
  const score = t`${label} is right on ${showCount(right)} of ${rows}.`;
  if (!worst.count) return score;
  return `${score} ${t`Its commonest mistake is to take ${classes[worst.actual]} for ${classes[worst.best]}, on ${showCount(worst.count, "row")}.`}`;
}

const labelOf = ({ frame }: Context, { run }: Prediction) => frame.runs[run]?.label ?? "";

/** A line for each run. */
export function predictionSummary(context: Context, { summary, plane, predictions }: Predicted): string {
  const lines = predictions.map((one) =>
    plane ? onPlane(labelOf(context, one), summary, plane, one) : onTestRows(labelOf(context, one), summary, one),
  );
  const runs = predictions.map(({ run }) => run);
  return [...lines, ...divergences(context, runs)].join("\n");
}

export function predictionTable(context: Context, { summary, plane, predictions }: Predicted): Cell[][] {
  const { classes, test, feature_names } = summary;
  const labels = predictions.map((one) => labelOf(context, one));
  const answers = (row: number) =>
    predictions.map((one) => (classes.length ? classes[verdict(one, classes.length, row)[0]] : one.outputs[row]));
  if (plane) {
    const { side, reach } = plane;
    const centre = (index: number) => reach * ((2 * index + 1) / side - 1);
    const line = (_: unknown, cell: number) => [
      centre(cell % side),
      -centre(Math.floor(cell / side)),
      ...answers(cell),
    ];
    const inputs = feature_names.map((name) => t`${name}, standardised`);
    return [[...inputs, ...labels], ...Array.from({ length: side * side }, line)];
  }
  if (!classes.length) {
    const rows = Array.from(test.y, (actual, row) => [row, actual, ...answers(row)]);
    return [[t`test row`, t`true, standardised`, ...labels], ...rows];
  }
  const rows = predictions.flatMap((one, index) =>
    confusions(summary, one).map((line, actual) => [labels[index], classes[actual], ...line]),
  );
  return [[t`run`, t`true class`, ...classes.map((name) => t`taken for ${name}`)], ...rows];
}
