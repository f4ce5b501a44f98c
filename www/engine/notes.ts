// The wording of what was assumed or changed while reading a table and preparing a data set.

import type { Note, NoteCode } from "../generated/optiscope.js";
import { counted, phrase, say, t } from "./language.js";
import { grouped } from "./messages.js";

type Args = Record<string, string | undefined>;

const DELIMITERS: Args = {
  ";": phrase("semicolons"),
  "\t": phrase("tabs"),
  "|": phrase("vertical bars"),
  " ": phrase("spaces"),
};

const rounded = (digits = "") => Number(Number(digits).toPrecision(6));

const NOTES: Record<NoteCode, (args: Args) => string> = {
  encoding: (a) => t`The text was read as ${a.value}.`,
  delimiter: (a) => t`Cells are separated by ${say(DELIMITERS[a.value ?? ""] ?? `"${a.value}"`)}.`,
  skipped_line: (a) => t`Line ${a.line} ("${a.value}") is not part of the table, and was skipped.`,
  skipped_summary: (a) => t`Line ${a.line} ("${a.value}") sums up the rows above it, and was skipped.`,
  skipped_comments: (a) => t`Skipped ${counted(grouped(a.count), "comment line")}, from line ${a.line} on.`,
  no_header: (a) => t`Line ${a.line} looks like data, not a header, so the columns are named by number.`,
  assumed_header: (a) => t`Line ${a.line} was taken for the header, though it may be data.`,
  renamed: (a) =>
    a.value
      ? t`Column ${a.position} repeats the name "${a.value}", and is called "${a.column}".`
      : t`Column ${a.position} has no name, and is called "${a.column}".`,
  empty_column: (a) => t`Column ${a.position} has no name and no values, and was left out.`,
  decimal_comma: (a) => t`Commas in numbers were read as decimal marks, as in "${a.value}".`,
  thousands: (a) => t`"${a.column}" has thousands separators: "${a.value}" was read as ${a.number}.`,
  assumed_decimal: (a) => t`In "${a.column}", "${a.value}" was read as the decimal ${a.number}, not as thousands.`,
  percent: (a) => t`"${a.column}" holds percentages: "${a.value}" was read as ${a.number}.`,
  currency: (a) => t`"${a.column}" holds amounts of money: "${a.value}" was read as ${a.number}.`,
  mixed_column: (a) =>
    t`"${a.column}" mixes numbers with text, such as "${a.value}" on line ${a.line}, and was read as categories.`,
  codes: (a) =>
    t`"${a.column}" has values that differ only by leading zeros, as in "${a.value}", so it was read as categories.`,
  packed_numbers: (a) =>
    t`Each cell of "${a.column}" holds several numbers, such as "${a.value}", so it was read as categories. To use the numbers, separate all cells in the same way.`,
  merged_levels: (a) =>
    a.count === "1"
      ? t`In "${a.column}", "${a.value}" was read as "${a.other}".`
      : t`In "${a.column}", ${grouped(a.count)} spellings were merged into others: "${a.value}" was read as "${a.other}".`,
  similar_levels: (a) => t`In "${a.column}", "${a.value}" and "${a.other}" were kept as different categories.`,
  missing_cells: (a) =>
    a.value
      ? t`"${a.column}" has ${counted(grouped(a.count), "missing cell")}, marked "${a.value}", first on line ${a.line}.`
      : t`"${a.column}" has ${counted(grouped(a.count), "missing cell")}, first on line ${a.line}.`,
  assumed_token: (a) => t`Line ${a.line} was taken for a token. If it is pandas's column numbers, remove it.`,
  assumed_ids: () => t`These floats are all whole numbers, and were taken for expert ids, not logits.`,
  assumed_data: (a) =>
    t`"${a.column}" counts up, but was kept. If it numbers the tokens, remove it or name it "token".`,
  scaled: (a) => t`Every value was multiplied by ${a.value}, the factor printed before them.`,
  token_labels: (a) => t`"${a.column}" seems to name the tokens, and was left out.`,
  flattened: (a) =>
    a.value
      ? t`The leading axes of ${a.value} were read as ${counted(grouped(a.count), "token")}.`
      : t`The leading axes were read as ${counted(grouped(a.count), "token")}.`,
  assumed_classify: (a) => t`"${a.column}" has ${a.count} different values, which are predicted as classes.`,
  assumed_regress: (a) => t`"${a.column}" is predicted as a number.`,
  dropped_rows: (a) => t`Dropped ${counted(grouped(a.count), "row")} with no "${a.column}".`,
  left_out: (a) => t`"${a.column}" has ${grouped(a.count)} different values, like a name or an id, and was left out.`,
  left_out_id: (a) =>
    t`"${a.column}" looks like a row number or an id, which can give the answer away, and was left out. To use it, add it to the features.`,
  kept_id: (a) =>
    t`"${a.column}" looks like a row number or an id, but there is nothing else to learn from. If the rows are sorted, it gives the answer away.`,
  one_hot: (a) => t`"${a.column}" becomes ${counted(grouped(a.count), "input")}, one for each category.`,
  missing_level: (a) =>
    t`In "${a.column}", missing is a category of its own, with ${counted(grouped(a.count), "row")}.`,
  filled_with_mean: (a) =>
    t`In "${a.column}", the training rows' mean, ${rounded(a.mean)}, was used to fill ${counted(grouped(a.count), "missing cell")}.`,
  standardised: () => t`Numbers are standardised by the mean and standard deviation of the training rows.`,
  standardised_target: (a) =>
    t`The loss is in standard units of "${a.column}", whose training mean is ${rounded(a.mean)} and deviation ${rounded(a.deviation)}.`,
  constant: (a) => t`"${a.column}" does not vary in the training rows, so its input is always 0.`,
  narrowed: (a) => t`"${a.column}" has a few values far from the rest, and is scaled down to stay within ±${a.bound}.`,
  clipped: (a) =>
    t`In "${a.column}", ${counted(grouped(a.count), "test value was", "test values were")} far outside the training range, and clipped to ±${a.bound}.`,
  shared_scale: (a) => t`Every pixel is divided by ${a.value}.`,
  split: (a) => t`Training uses ${counted(grouped(a.train), "row")}, and testing ${grouped(a.test)} more.`,
};

export function wordNote({ code, args }: Note): string {
  return NOTES[code](Object.fromEntries(args));
}
