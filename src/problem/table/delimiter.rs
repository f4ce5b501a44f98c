//! Choosing the delimiter, by trying each on the first rows.

use super::header::over_row_names;
use super::numeral::{holds_several_numbers, is_number};
use super::records::{Records, Row, Source};
use crate::error::{Code, Result};

const DELIMITERS: [char; 4] = ['\t', ';', ',', '|'];

/// How well a delimiter divides the text. Earlier fields count first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Fit {
    divides_most_rows: bool,
    /// Other delimiters occur only inside numbers, as a decimal comma does.
    leaves_clean_cells: bool,
    /// The true delimiter also divides the header, which one inside the cells seldom does.
    unbroken_rows: usize,
    numbers: usize,
    /// Hardly any cell holds a tab.
    is_tab: bool,
}

pub fn detect(text: &str) -> Result<Source<'_>> {
    if let Some(source) = declared(text) {
        return Ok(source);
    }
    let source = |delimiter: char| Source { text, first_line: 1, delimiter: delimiter as u8 };
    let samples =
        DELIMITERS.iter().map(|delimiter| Records::sample(source(*delimiter))).collect::<Result<Vec<_>>>()?;
    let most_rows = samples.iter().map(|sample| sample.rows.len()).max().unwrap_or(0);
    let fits: Vec<_> = samples.iter().map(|sample| fit(sample, most_rows)).collect();
    let best = (0..fits.len()).fold(0, |best, index| if fits[index] > fits[best] { index } else { best });
    let (sample, spaced) = (&samples[best], Records::sample(source(' ')).ok());
    if fits[best].is_none() {
        let is_spaced = spaced.is_some_and(|spaced| rows_agree(&spaced) || is_mostly_numbers(&spaced));
        return Ok(source(if is_spaced { ' ' } else { ',' }));
    }
    if spaced.is_some_and(|spaced| is_better_spaced(sample, &spaced)) {
        return Ok(source(' '));
    }
    match (best + 1..fits.len()).find(|rival| fits[*rival] == fits[best]) {
        None => Ok(sample.source),
        Some(rival) => {
            let row = &longest_divided(sample)[0];
            let error = Code::TableDelimiter.at("").count("line", row.line).text("value", &sample.quote(row));
            let error = error.text("one", &sample.source.delimiter_text());
            Err(error.text("other", &samples[rival].source.delimiter_text()))
        }
    }
}

/// Excel's `sep=;` line, which may come back from a spreadsheet quoted or padded.
fn declared(text: &str) -> Option<Source<'_>> {
    let (line, text) = text.split_once('\n')?;
    let line = line.trim_start_matches([' ', '"']);
    let value = line.get(4..).filter(|_| line[..4].eq_ignore_ascii_case("sep="))?;
    let delimiter = if value == "\\t" { b'\t' } else { value.bytes().next()? };
    let is_usable = delimiter.is_ascii() && !delimiter.is_ascii_alphanumeric() && delimiter != b'"';
    is_usable.then_some(Source { text, first_line: 2, delimiter })
}

fn longest_divided<'a>(sample: &'a Records) -> &'a [Row] {
    let runs = sample.rows.split(|row| row.width < 2 && !row.has_hash);
    runs.fold(&[], |longest, run| if divided(run) > divided(longest) { run } else { longest })
}

fn divided(rows: &[Row]) -> usize {
    rows.iter().filter(|row| row.width >= 2).count()
}

fn fit(sample: &Records, most_rows: usize) -> Option<Fit> {
    let rows = longest_divided(sample);
    let unbroken_rows = divided(rows);
    if unbroken_rows < 2 && sample.rows.first()?.width < 2 {
        return None;
    }
    let is_clean = |row: &&Row| sample.cells(row).all(|cell| !cell.contains(DELIMITERS) || is_number(cell));
    Some(Fit {
        divides_most_rows: 2 * divided(&sample.rows) > most_rows,
        leaves_clean_cells: 2 * rows.iter().filter(is_clean).count() > rows.len(),
        unbroken_rows,
        numbers: rows.iter().flat_map(|row| sample.cells(row)).filter(|cell| is_number(cell)).count(),
        is_tab: sample.source.delimiter == b'\t',
    })
}

fn most_rows(sample: &Records, test: impl Fn(&Row) -> bool) -> bool {
    2 * sample.rows.iter().filter(|row| test(row)).count() > sample.rows.len()
}

/// Spaces are common inside cells, so they divide only rows that all agree, and hold numbers or quotes.
fn rows_agree(spaced: &Records) -> bool {
    let after_title = || spaced.rows[..spaced.rows.len() / 2].iter().position(|row| row.after_blank);
    let body =
        &spaced.rows[over_row_names(spaced).map(|header| header + 1).or_else(after_title).unwrap_or(0)..];
    let mut rows = body.iter().filter(|row| !row.has_hash);
    rows.next_back().is_some_and(|last| {
        let is_tabular = spaced.cells(last).any(is_number) || spaced.opens_with_quote(last);
        last.filled > 1 && is_tabular && rows.all(|row| row.filled == last.filled)
    })
}

/// Such rows are a table even under a title, or with a cell too few.
fn is_mostly_numbers(spaced: &Records) -> bool {
    most_rows(spaced, |row| {
        spaced.cells(row).filter(|cell| is_number(cell)).count() > 1 && !is_number(&spaced.quote(row))
    })
}

/// Whether another delimiter leaves numbers together in one cell, as a tab before a row's name does.
fn is_better_spaced(divided: &Records, spaced: &Records) -> bool {
    // A cell that holds a space was in quotes, where a delimiter means nothing.
    let is_clean = |cell: &str| !cell.contains(DELIMITERS) || is_number(cell) || cell.contains(' ');
    rows_agree(spaced)
        && most_rows(divided, |row| divided.cells(row).any(holds_several_numbers))
        && most_rows(spaced, |row| spaced.cells(row).all(is_clean))
}
