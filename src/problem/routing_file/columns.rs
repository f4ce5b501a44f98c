//! Ids or logits in a table with more than bare numbers: a header, a title, labels or decimal commas.

use super::Grid;
use super::labels::{counts_up, find_labels};
use super::pasted::number;
use crate::error::{Code, Result};
use crate::input::abridged;
use crate::problem::table::{Cells, Column, Note, NoteCode, read_table};

/// Puts words in place of pandas's `,0,1`, which above whole numbers would pass for data.
fn with_named_columns(text: &str) -> Option<String> {
    let (first, rest) = text.split_once('\n')?;
    let delimiter = first.get(..1).filter(|start| ",;\t".contains(*start))?;
    let names = || first.split(delimiter).skip(1);
    let are_positions = names().enumerate().all(|(position, name)| name.parse() == Ok(position));
    let named = || names().fold("index".to_owned(), |line, name| format!("{line}{delimiter}column {name}"));
    are_positions.then(|| format!("{}\n{rest}", named()))
}

pub fn read(text: &str, notes: &mut Vec<Note>) -> Result<Grid> {
    let table = read_table(with_named_columns(text).as_deref().unwrap_or(text).as_bytes(), "")?;
    let (mut labels, mut columns) = (Vec::new(), Vec::new());
    for (column, is_label) in table.columns.iter().zip(find_labels(&table)) {
        if is_label { labels.push(column) } else { columns.push(column) }
    }
    if columns.is_empty() {
        columns.extend(labels.pop());
    }
    let rows = columns[0].cells.len();
    let mut values = Vec::with_capacity(rows * columns.len());
    for row in 0..rows {
        for Column { name, cells } in &columns {
            let (value, word) = match cells {
                Cells::Numbers(values) => (Some(values[row]).filter(|value| !value.is_nan()), None),
                Cells::Categories(text) => (text.text(row).and_then(number), text.text(row)),
            };
            let refusal = || Code::RoutingCell.at("").count("row", row).text("column", name);
            values.push(value.ok_or_else(|| refusal().text("value", &abridged(word.unwrap_or(""))))?);
        }
    }
    // How the reader named the columns, or spelt their words, changes no number.
    use NoteCode::{Codes, MergedLevels, NoHeader, Renamed, SimilarLevels};
    let matters =
        |note: &&Note| ![Renamed, NoHeader, Codes, MergedLevels, SimilarLevels].contains(&note.code);
    notes.extend(table.notes.iter().filter(matters).cloned());
    if labels.is_empty()
        && let [Column { name, cells: Cells::Numbers(first) }, _, ..] = &columns[..]
        && rows > 3
        && counts_up(first)
    {
        notes.push(Note::about(name, NoteCode::AssumedData));
    }
    notes.extend(labels.iter().map(|column| Note::about(&column.name, NoteCode::TokenLabels)));
    Ok(Grid::new(values, vec![rows, columns.len()]))
}
