//! Which rows are the table, and what its columns are called.

use super::footer::find_foot;
use super::header::{Start, find_start};
use super::numeral::{is_number, is_unit, is_word};
use super::records::{Records, Row, SAMPLE_ROWS};
use super::{Note, NoteCode};
use crate::error::{Code, Error, Result};
use std::collections::BTreeMap;

pub struct Layout {
    /// Each column's place in a row, and its name.
    pub columns: Vec<(usize, String)>,
    pub body: Vec<Row>,
    pub has_header: bool,
    /// The line of a row that looks like a header, but is data on the caller's word.
    pub overruled_header: Option<usize>,
}

/// What most rows look like.
struct Shape {
    typical: Row,
    /// The width without columns that are only trailing delimiters.
    used: usize,
    last_may_be_empty: bool,
}

impl Shape {
    fn of(rows: &[Row]) -> Option<Self> {
        let has_plain_rows = rows.iter().any(|row| !row.has_hash);
        let voters = || rows.iter().filter(|row| !(row.has_hash && has_plain_rows));
        let mut votes = vec![0; rows.iter().map(|row| row.width).max()? + 1];
        voters().for_each(|row| votes[row.width] += 1);
        // Titles may outnumber the rows of a short table.
        if votes[2..].iter().any(|count| *count > 1) && votes[1] < SAMPLE_ROWS / 10 {
            votes[1] = 0;
        }
        let typical = *voters().rev().max_by_key(|row| votes[row.width])?;
        let filled = || voters().filter(|row| row.width == typical.width).map(|row| row.filled);
        let used = filled().max()?;
        Some(Self {
            typical,
            used,
            last_may_be_empty: filled().skip(1).any(|filled| filled < used && filled > 1),
        })
    }

    fn holds(&self, row: &Row) -> bool {
        row.width >= self.used && row.filled <= self.typical.width
    }

    /// Where rows may end in a gap, one more delimiter may be a cell that was cut in two.
    fn holds_as_data(&self, row: &Row) -> bool {
        self.holds(row) && !(row.width > self.typical.width && self.last_may_be_empty)
    }
}

impl Layout {
    pub fn find(records: &Records, has_header: Option<bool>, notes: &mut Vec<Note>) -> Result<Self> {
        let shape = Shape::of(&records.rows).ok_or_else(|| Code::TableEmpty.at(""))?;
        let sample: Vec<_> =
            records.rows.iter().filter(|row| shape.holds(row)).take(SAMPLE_ROWS).copied().collect();
        let start = find_start(records, &sample);
        let overruled_header = match (&start, has_header) {
            (Start::Header { index, .. }, Some(false)) => Some(sample[*index].line),
            _ => None,
        };
        let (first, has_header) = match (start, has_header) {
            (Start::Header { index, .. } | Start::Data { index }, Some(told)) => (sample[index], told),
            (Start::Header { index, is_certain: true }, None) => (sample[index], true),
            (Start::Header { index, .. }, None) => {
                notes.push(Note::new(NoteCode::AssumedHeader).count("line", sample[index].line));
                (sample[index], true)
            }
            (Start::Data { index }, None) => {
                notes.push(Note::new(NoteCode::NoHeader).count("line", sample[index].line));
                (sample[index], false)
            }
        };
        let header = has_header.then_some(&first);
        let (above, table) = records.rows.split_at(records.rows.partition_point(|row| row.line < first.line));
        check_titles(records, above, &first, has_header)?;
        let below_header = &table[usize::from(has_header)..];
        let has_units = has_header && below_header.first().is_some_and(|row| is_units(records, row));
        let (units, below_header) = below_header.split_at(usize::from(has_units));
        let (summaries_start, text_start) = find_foot(records, below_header, shape.used);
        let (rows, footer) = below_header.split_at(text_start);
        let (rows, summaries) = rows.split_at(summaries_start);

        let (mut body, mut comments) = (Vec::with_capacity(rows.len()), Vec::new());
        for row in rows {
            if row.has_hash && (!shape.holds(row) || records.cell(row, 0).starts_with("# ")) {
                comments.push(row.line);
            } else if !shape.holds_as_data(row) {
                return Err(ragged(records, row, &shape.typical));
            } else if header.is_some_and(|header| repeats(records, row, header)) {
                return Err(Code::TableRepeatedHeader.at("").count("line", row.line));
            } else {
                body.push(*row);
            }
        }
        if body.is_empty() {
            return Err(Code::TableEmpty.at(""));
        }
        let skipped =
            |code, row: &Row| Note::new(code).count("line", row.line).text("value", &records.quote(row));
        notes.extend(above.iter().chain(units).chain(footer).map(|row| skipped(NoteCode::SkippedLine, row)));
        notes.extend(summaries.iter().map(|row| skipped(NoteCode::SkippedSummary, row)));
        if let Some(line) = comments.first() {
            notes.push(
                Note::new(NoteCode::SkippedComments).count("line", *line).count("count", comments.len()),
            );
        }
        Ok(Self { columns: name_columns(records, header, &body, notes), body, has_header, overruled_header })
    }
}

fn ragged(records: &Records, row: &Row, other: &Row) -> Error {
    let error = Code::TableRagged.at("").count("line", row.line).text("text", &records.quote(row));
    let error = error.count("value", row.width).count("other", other.line).count("expected", other.width);
    error.text("delimiter", &records.source.delimiter_text())
}

/// Units in brackets, signs such as `$`, or the dashes that stand for none or rule a header off.
fn is_units(records: &Records, row: &Row) -> bool {
    let is_bracketed =
        |cell: &str| cell.starts_with(['(', '[']) && cell.ends_with([')', ']']) && is_word(cell);
    records
        .cells(row)
        .all(|cell| is_bracketed(cell) || is_unit(cell) || cell.bytes().all(|byte| b"-:".contains(&byte)))
        && records.cells(row).filter(|cell| !cell.is_empty()).count() > 1
}

fn repeats(records: &Records, row: &Row, header: &Row) -> bool {
    records.cells(row).eq(records.cells(header)) && !records.cells(header).any(is_number)
}

/// Refuses to skip what may be data, or a header that does not match its rows.
fn check_titles(records: &Records, above: &[Row], first: &Row, has_header: bool) -> Result<()> {
    let is_data =
        |row: &&Row| row.width != first.width && row.filled > 1 && records.cells(row).all(is_number);
    if let Some(row) = above.iter().find(is_data).or(above.get(SAMPLE_ROWS)) {
        return Err(ragged(records, row, first));
    }
    // Under one name, "1,5" may be one number or two.
    let may_be_one_number = first.width == 2 && !first.after_blank && is_number(&records.quote(first));
    let is_suspect = |row: &Row| row.filled > 1 || may_be_one_number || is_number(records.cell(row, 0));
    match above.last() {
        Some(row) if !has_header && !row.has_hash && row.width != first.width && is_suspect(row) => {
            Err(ragged(records, first, row))
        }
        _ => Ok(()),
    }
}

fn name_columns(
    records: &Records,
    header: Option<&Row>,
    body: &[Row],
    notes: &mut Vec<Note>,
) -> Vec<(usize, String)> {
    let width = body.iter().chain(header).map(|row| row.filled).max().unwrap_or(0);
    let written = |column: usize| {
        let name = header.map_or("", |header| records.cell(header, column));
        // NumPy writes its header as a comment.
        let is_comment = column == 0 && header.is_some_and(|header| header.has_hash);
        name.strip_prefix("# ").filter(|_| is_comment).unwrap_or(name).replace('\n', " ")
    };
    let names: Vec<_> = (0..width).map(written).collect();
    let mut first_use = BTreeMap::new();
    for (column, name) in names.iter().enumerate().rev() {
        first_use.insert(name.clone(), column);
    }

    let mut columns = Vec::new();
    let mut copies = vec![1; width];
    for (column, name) in names.iter().enumerate() {
        let original = first_use[name];
        if name.is_empty() && body.iter().all(|row| records.cell(row, column).is_empty()) {
            notes.push(Note::new(NoteCode::EmptyColumn).count("position", column + 1));
        } else if !name.is_empty() && original == column {
            columns.push((column, name.clone()));
        } else {
            let stem = if name.is_empty() { format!("column {}", columns.len() + 1) } else { name.clone() };
            let mut unique = stem.clone();
            while first_use.contains_key(&unique) {
                copies[original] += 1;
                unique = format!("{stem} ({})", copies[original]);
            }
            if header.is_some() {
                notes.push(
                    Note::about(&unique, NoteCode::Renamed).count("position", column + 1).text("value", name),
                );
            }
            first_use.insert(unique.clone(), column);
            columns.push((column, unique));
        }
    }
    columns
}
