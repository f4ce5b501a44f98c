//! Reading CSV and TSV as people save them. What is assumed becomes a note, and what is ambiguous an
//! error. `docs/data.md` lists both.
//!
//! `text` → `delimiter`, `records` → rows → `layout`, `header`, `footer` → names and body → `typing`

mod column;
mod delimiter;
mod footer;
mod header;
mod layout;
mod note;
mod numeral;
mod records;
mod spelling;
#[cfg(test)]
mod tests;
mod text;
mod typing;

pub use column::{Categories, Cells, Column};
pub use note::{Note, NoteCode};
pub use numeral::half_width;
pub use text::{binary_format, plain_text};

use crate::error::Result;
use crate::limits;

#[derive(Debug)]
pub struct Table {
    /// At least one, with unique names and equally many cells.
    pub columns: Vec<Column>,
    /// Whether the names were read, and not made up.
    pub has_header: bool,
    pub notes: Vec<Note>,
}

pub fn read_table(bytes: &[u8], path: &str) -> Result<Table> {
    read_table_as(bytes, None, path)
}

/// `bytes` are UTF-8. `has_header` says whether the first row names the columns, which is otherwise guessed.
pub fn read_table_as(bytes: &[u8], has_header: Option<bool>, path: &str) -> Result<Table> {
    limits::TABLE_BYTES.check(bytes.len() as f64, path)?;
    // Every fault is in the one input, so the stages leave its path to be filled in here.
    read_stages(bytes, has_header).map_err(|mut error| {
        error.0.path = path.to_owned();
        error
    })
}

fn read_stages(bytes: &[u8], has_header: Option<bool>) -> Result<Table> {
    let mut notes = Vec::new();
    let text = plain_text(bytes)?;
    text::refuse_other_formats(&text)?;
    let source = delimiter::detect(&text)?;
    if source.delimiter != b',' {
        notes.push(Note::new(NoteCode::Delimiter).text("value", &source.delimiter_text()));
    }
    let mut records = records::Records::read(source)?;
    if let Some(header) = header::over_row_names(&records).filter(|_| has_header != Some(false)) {
        records.indent(header);
    }
    let layout = layout::Layout::find(&records, has_header, &mut notes)?;
    let columns = typing::columns(&records, &layout, &mut notes)?;
    Ok(Table { columns, has_header: layout.has_header, notes })
}
