//! Telling the header from titles above it and data below.

use super::numeral::{is_gap, is_number, is_word};
use super::records::{Records, Row, SAMPLE_ROWS};
use std::collections::BTreeSet;

/// Where the table starts among the rows that have its width.
pub enum Start {
    /// `is_certain` where words stand over numbers.
    Header {
        index: usize,
        is_certain: bool,
    },
    Data {
        index: usize,
    },
}

struct Sample<'a> {
    records: &'a Records<'a>,
    rows: &'a [Row],
    columns: usize,
    /// The columns that hold mostly numbers.
    numeric: Vec<usize>,
}

/// `rows` are the first of those that have the table's width, and not empty.
pub fn find_start(records: &Records, rows: &[Row]) -> Start {
    let columns = rows.iter().map(|row| row.filled).max().unwrap_or(0);
    // The later half, which titles do not reach even in a short table.
    let later = &rows[rows.len() / 2..];
    let count =
        |column, test: fn(&str) -> bool| later.iter().filter(|row| test(records.cell(row, column))).count();
    let numeric = (0..columns).filter(|column| count(*column, is_number) >= count(*column, is_word).max(1));
    let sample = Sample { records, rows, columns, numeric: numeric.collect() };

    if let Some(index) = sample.words_over_numbers() {
        return Start::Header { index, is_certain: !sample.over_numbers(&rows[index]).any(is_number) };
    }
    let index = rows.iter().position(|row| !sample.is_title(row)).unwrap_or(0);
    let first = &rows[index];
    let over_numbers = || sample.over_numbers(first);
    // pandas and R write no name over their row numbers.
    if records.cell(first, 0).is_empty()
        && counts_the_rows(records, &rows[index + 1..])
        && !over_numbers().any(is_fraction)
    {
        return Start::Header { index, is_certain: !over_numbers().any(is_number) };
    }
    let is_header = if over_numbers().all(str::is_empty) {
        sample.is_unlike_the_rest(index)
    } else {
        sample.is_numbering(index)
    };
    if is_header { Start::Header { index, is_certain: false } } else { Start::Data { index } }
}

fn is_fraction(cell: &str) -> bool {
    is_number(cell) && cell.contains(['.', ','])
}

/// Whether the first column starts 0, 1, 2 or 1, 2, 3.
fn counts_the_rows(records: &Records, rows: &[Row]) -> bool {
    let counts_from = |first: usize| {
        rows.iter().take(5).zip(first..).all(|(row, at)| records.cell(row, 0).parse() == Ok(at))
    };
    rows.len() > 1 && (counts_from(0) || counts_from(1))
}

/// The index of a header that is one cell short because the rows start with their names, as R writes them.
pub fn over_row_names(records: &Records) -> Option<usize> {
    let index = records.rows.iter().position(|row| !row.has_hash)?;
    let (header, below) = records.rows[index..].split_first()?;
    let below = &below[..below.len().min(SAMPLE_ROWS)];
    let names: BTreeSet<_> = below.iter().map(|row| records.cell(row, 0)).collect();
    let fits = !below.first()?.after_blank
        && names.len() == below.len()
        && below.iter().all(|row| row.width == header.width + 1)
        && below.iter().any(|row| row.filled == row.width)
        && header.filled == header.width
        && records.cells(header).all(is_word);
    // Without quotes, a short first line may as well be a title, or a header that has lost a name.
    let are_row_names = match records.source.delimiter {
        _ if [header].into_iter().chain(below).all(|row| records.opens_with_quote(row)) => true,
        _ if header.width < 2 => false,
        b' ' | b'\t' => counts_the_rows(records, below) || names.iter().all(|name| is_word(name)),
        _ => false,
    };
    (fits && are_row_names).then_some(index)
}

impl Sample<'_> {
    fn over_numbers(&self, row: &Row) -> impl Iterator<Item = &str> {
        self.numeric.iter().map(|column| self.records.cell(row, *column))
    }

    fn given(&self, row: &Row) -> usize {
        self.records.cells(row).filter(|cell| !cell.is_empty()).count()
    }

    fn is_mostly_given(&self, row: &Row) -> bool {
        2 * self.given(row) > self.columns
    }

    /// A spreadsheet pads a title with delimiters to the table's width.
    fn is_title(&self, row: &Row) -> bool {
        self.columns > 2 && row.filled == 1 && is_word(self.records.cell(row, 0))
    }

    /// A name may be a whole number, such as a year. Beside a fraction, a word is a slip in the data.
    fn could_be_names(&self, row: &Row) -> bool {
        self.over_numbers(row).any(is_word) && !self.over_numbers(row).any(is_fraction) && !self.is_title(row)
    }

    /// The likeliest header above the first row of data. Of equals the first wins, so that a row of
    /// units or a slip below it is reported and not lost.
    fn words_over_numbers(&self) -> Option<usize> {
        let is_data = |row: &Row| {
            self.is_mostly_given(row) && self.over_numbers(row).any(is_number) && !self.could_be_names(row)
        };
        let above = self.rows.iter().position(is_data).unwrap_or(self.rows.len());
        let likelihood = |index: &usize| {
            let row = &self.rows[*index];
            let has_numbers = self.over_numbers(row).any(is_number);
            let is_set_apart = self.rows.get(index + 1).is_some_and(|next| next.after_blank);
            (self.is_mostly_given(row), !has_numbers, self.given(row), !row.has_hash, !is_set_apart)
        };
        (0..above).rev().filter(|index| self.could_be_names(&self.rows[*index])).max_by_key(likelihood)
    }

    /// In a table of text alone, a row is data if one of its values comes again.
    fn is_unlike_the_rest(&self, index: usize) -> bool {
        let first = &self.rows[index];
        let is_copy = |row: &&Row| self.columns > 1 && self.records.cells(row).eq(self.records.cells(first));
        !self.rows[index + 1..].iter().filter(|row| !is_copy(row)).any(|row| {
            self.records
                .cells(row)
                .zip(self.records.cells(first))
                .any(|(cell, name)| cell == name && !is_gap(cell))
        })
    }

    /// Whether the names are years, or pandas's 0, 1, 2, over values of another sort.
    fn is_numbering(&self, index: usize) -> bool {
        let whole = |cell: &str| cell.parse::<usize>().ok();
        let is_year = |cell: &str| whole(cell).is_some_and(|year| (1800..2200).contains(&year));
        let names: Vec<_> = self.over_numbers(&self.rows[index]).filter(|cell| !cell.is_empty()).collect();
        let below = || self.rows[index + 1..].iter().flat_map(|row| self.over_numbers(row));
        let are_years = names.iter().all(|name| is_year(name))
            && 2 * below().filter(|cell| is_year(cell)).count() < below().count();
        let positions = self.records.cells(&self.rows[index]).skip_while(|cell| cell.is_empty()).map(whole);
        let are_positions = positions.enumerate().all(|(position, name)| name == Some(position))
            && (names.len() > 2 || self.records.cell(&self.rows[index], 0).is_empty())
            && below().any(|cell| cell.contains(['.', ',']) || is_word(cell));
        names.len() > 1 && (are_years || are_positions)
    }
}
