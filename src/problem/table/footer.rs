//! What stands under a table's data: rows that sum it up, and then lines of text.

use super::numeral::{Mark, is_number, is_word, read};
use super::records::{Records, Row, SAMPLE_ROWS};
use std::cell::OnceCell;

const MOST_SUMMARIES: usize = 10;

/// In lower case, without spaces.
const TOTALS: &str = "total totals grandtotal sum summe gesamt gesamtergebnis insgesamt somme totalgénéral \
    totalgeneral totalgeral totale totaal totalt razem celkem toplam итого итог всего сумма \
    合计 总计 共计 总和 合計 總計 総計 합계 총계";
const MEANS: &str = "average avg mean mittelwert durchschnitt moyenne promedio gemiddelde średnia среднее \
    平均 平均值 平均数 均值 平均値 평균";
/// These count only under a total or a mean, since Max may be a person and Media a category.
const OTHERS: &str = "min max minimum maximum median mode count n sd std stdev stddev variance media média \
    suma soma summa 最大值 最小值 中位数 标准差";

/// Where the summaries start, and where the lines of text do. Text counts only under a summary, a blank
/// line or a Markdown fence, since a row of data may also have just its first cell.
pub fn find_foot(records: &Records, rows: &[Row], columns: usize) -> (usize, usize) {
    let is_text = |row: &&Row| columns > 1 && row.filled == 1 && is_word(records.cell(row, 0));
    let text = rows.len() - rows.iter().rev().take(SAMPLE_ROWS).take_while(is_text).count();
    if let Some(summaries) = summaries_start(records, &rows[..text]) {
        return (summaries, text);
    }
    let is_set_apart = |row: &usize| rows[*row].after_blank || records.cell(&rows[*row], 0) == "```";
    let end = (text..rows.len()).find(is_set_apart).unwrap_or(rows.len());
    (end, end)
}

/// Rows of totals and averages are known by their labels, or by their numbers.
fn summaries_start(records: &Records, rows: &[Row]) -> Option<usize> {
    let width = rows.iter().rev().take(MOST_SUMMARIES).map(|row| row.filled).max().unwrap_or(0);
    let table = Foot { records, rows, numbers: vec![OnceCell::new(); width] };
    let starts_summaries = |start: &usize| {
        let is_named = |row, lists: &[&str]| lists.iter().any(|words| table.is_named(row, *start, words));
        let follows = |row| is_named(row, &[TOTALS, MEANS, OTHERS]) || table.matches(row, *start).is_some();
        let below = || start + 1..rows.len();
        // A sum further down that leaves this row out shows that it is not data, unless it adds nothing.
        let is_left_out =
            || follows(*start) && table.has_amount(*start) && below().any(|row| table.adds_up(row, *start));
        (is_named(*start, &[TOTALS, MEANS]) || table.adds_up(*start, *start) || is_left_out())
            && below().all(follows)
    };
    (rows.len().saturating_sub(MOST_SUMMARIES).max(1)..rows.len()).find(starts_summaries)
}

/// Its methods judge one row against the data, which is the rows before `start`.
struct Foot<'a> {
    records: &'a Records<'a>,
    rows: &'a [Row],
    /// Each column's numbers, with NaN for other cells. They are read when first compared.
    numbers: Vec<OnceCell<Vec<f64>>>,
}

impl Foot<'_> {
    /// A label that the data also uses is a category, or marks subtotals.
    fn is_named(&self, row: usize, start: usize, words: &str) -> bool {
        let row = &self.rows[row];
        let Some(column) = self.records.cells(row).position(|cell| !cell.is_empty()) else { return false };
        let has_label = |row: &Row| {
            let cell = self.records.cell(row, column).trim_end_matches([':', '：', '.']);
            cell.starts_with(char::is_alphabetic) && {
                let label = cell.replace(char::is_whitespace, "").to_lowercase();
                words.split(' ').any(|word| word == label)
            }
        };
        has_label(row) && self.records.cells(row).any(is_number) && !self.rows[..start].iter().any(has_label)
    }

    fn column(&self, column: usize) -> &[f64] {
        self.numbers[column].get_or_init(|| {
            let cells = || self.rows.iter().map(|row| self.records.cell(row, column));
            let needs_comma = |cell| read(cell, Mark::Point).is_none() && is_number(cell);
            let mark = if cells().take(SAMPLE_ROWS).any(needs_comma) { Mark::Comma } else { Mark::Point };
            cells().map(|cell| read(cell, mark).map_or(f64::NAN, |numeral| numeral.value)).collect()
        })
    }

    /// If every number in the row is its column's sum or mean: how many terms those sums have.
    fn matches(&self, row: usize, start: usize) -> Option<usize> {
        let cells = self.records.cells(&self.rows[row]).enumerate();
        let mut terms = None;
        for (column, cell) in cells.filter(|(_, cell)| is_number(cell)) {
            let (numbers, value) = (self.column(column), self.column(column)[row]);
            let data = || numbers[..start].iter().filter(|number| !number.is_nan());
            let (sum, count) = (data().sum::<f64>(), data().count() as f64);
            // A spreadsheet adds the exact values, and shows them all rounded.
            let fraction = cell.rsplit_once(['.', ',']).map_or("", |(_, fraction)| fraction);
            let places =
                fraction.bytes().filter(u8::is_ascii_digit).count() + 2 * usize::from(cell.ends_with('%'));
            let rounding = 0.5 * libm::pow(0.1, places as f64) + 1e-12 * value.abs();
            let slack = if value.fract() == 0.0 { 1e-9 * value.abs() } else { rounding * count.sqrt() };
            let is_sum = (value - sum).abs() <= slack;
            if !(is_sum || (value - sum / count).abs() <= rounding) {
                return None;
            }
            // Among small numbers of both signs, or zeros, a sum may come about by chance.
            let stands_out = is_sum && data().all(|number| number.abs() < value.abs());
            *terms.get_or_insert(0) +=
                if stands_out { data().filter(|number| **number != 0.0).count() } else { 0 };
        }
        terms
    }

    fn has_amount(&self, row: usize) -> bool {
        (0..self.rows[row].filled).any(|column| self.column(column)[row].abs() > 0.0)
    }

    /// The more that a row looks like data, the more terms must add up to show that it is not.
    fn adds_up(&self, index: usize, start: usize) -> bool {
        let (row, cell) = (&self.rows[index], |row, column| self.records.cell(row, column));
        let above = &self.rows[start.saturating_sub(SAMPLE_ROWS)..start];
        let is_out_of_place = |column| match cell(row, column) {
            "" => above.iter().all(|other| !cell(other, column).is_empty()),
            text => is_word(text) && above.iter().all(|other| is_number(cell(other, column))),
        };
        let mut labels = (0..row.width).take_while(|column| !is_number(cell(row, *column)));
        let needed = if labels.any(is_out_of_place) {
            2
        } else if self.records.cells(row).any(is_word) {
            6
        } else {
            10
        };
        self.matches(index, start).is_some_and(|terms| terms >= needed)
    }
}
