//! Deciding whether each column holds numbers, and how they are written.

use super::layout::Layout;
use super::numeral::{self, Mark, holds_several_numbers, is_gap, is_missing};
use super::records::Records;
use super::spelling::{are_codes, merge_spellings};
use super::{Categories, Cells, Column, Note, NoteCode};
use crate::error::{Code, Error, Result};
use crate::input::abridged;

#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    line: usize,
}

/// What one pass over a column finds. Each cell is the first of its sort.
#[derive(Default)]
struct Survey<'a> {
    /// As read with a decimal point, where that is possible.
    values: Vec<f64>,
    numbers: usize,
    words: usize,
    word: Option<Cell<'a>>,
    words_differ: bool,
    only_point: Option<Cell<'a>>,
    only_comma: Option<Cell<'a>>,
    /// Such as 1.234, whose value depends on the mark.
    ambiguous: Option<Cell<'a>>,
    /// Whether some number is in the hundreds, with no mark, as beside thousands it would be.
    has_hundreds: bool,
    grouped: [Option<Cell<'a>>; 2],
    unit: Option<(char, Cell<'a>)>,
    other_unit: Option<Cell<'a>>,
    /// A number with no unit, other than zero.
    bare: Option<Cell<'a>>,
    /// Such as 007.
    padded: Option<Cell<'a>>,
    /// Whether some number is more than digits.
    has_quantities: bool,
}

struct Reading<'a> {
    records: &'a Records<'a>,
    layout: &'a Layout,
    position: usize,
    name: &'a str,
}

pub fn columns(records: &Records, layout: &Layout, notes: &mut Vec<Note>) -> Result<Vec<Column>> {
    let readings: Vec<_> = layout
        .columns
        .iter()
        .map(|(position, name)| Reading { records, layout, position: *position, name })
        .collect();
    let surveys: Vec<_> = readings.iter().map(Reading::survey).collect();
    let numeric = || surveys.iter().filter(|survey| survey.words == 0);
    let decimal_comma = numeric().filter_map(|survey| survey.only_comma).next();
    let table_mark = match (numeric().any(|survey| survey.only_point.is_some()), decimal_comma) {
        (true, None) => Some(Mark::Point),
        (false, Some(_)) => Some(Mark::Comma),
        _ => None,
    };
    if let Some(cell) = decimal_comma {
        notes.push(Note::new(NoteCode::DecimalComma).text("value", cell.text));
    }
    let column = |(reading, survey): (&Reading, Survey)| {
        let cells = if let Some(word) = survey.word {
            reading.words(&survey, word, notes)?
        } else if let Some(codes) = reading.codes(&survey, notes) {
            codes
        } else {
            reading.numbers(survey, table_mark, notes)?
        };
        reading.note_missing(&cells, notes);
        Ok(Column { name: reading.name.to_owned(), cells })
    };
    readings.iter().zip(surveys).map(column).collect()
}

impl<'a> Survey<'a> {
    fn add(&mut self, cell: Cell<'a>) {
        let has_mark = cell.text.bytes().any(|byte| matches!(byte, b'.' | b','));
        let point = numeral::read(cell.text, Mark::Point);
        let comma = if has_mark { numeral::read(cell.text, Mark::Comma) } else { point };
        self.values.push(point.map_or(f64::NAN, |numeral| numeral.value));
        let Some(numeral) = point.or(comma) else {
            if !is_gap(cell.text) {
                self.words += 1;
                self.words_differ |= self.word.get_or_insert(cell).text != cell.text;
            }
            return;
        };
        self.numbers += 1;
        self.has_quantities |= !cell.text.bytes().all(|byte| byte.is_ascii_digit());
        if cell.text.len() > 1 && cell.text.starts_with('0') {
            self.padded.get_or_insert(cell);
        }
        match (point, comma) {
            (_, None) => self.only_point = self.only_point.or(Some(cell)),
            (None, _) => self.only_comma = self.only_comma.or(Some(cell)),
            _ if has_mark => self.ambiguous = self.ambiguous.or(Some(cell)),
            _ => self.has_hundreds |= (100.0..1000.0).contains(&numeral.value.abs()),
        }
        for (first, reading) in self.grouped.iter_mut().zip([point, comma]) {
            *first = first.or(reading.is_some_and(|numeral| numeral.is_grouped).then_some(cell));
        }
        match numeral.unit {
            Some(unit) if self.unit.get_or_insert((unit, cell)).0 != unit => {
                self.other_unit = self.other_unit.or(Some(cell));
            }
            None if numeral.value != 0.0 => self.bare = self.bare.or(Some(cell)),
            _ => {}
        }
    }

    /// Whether the words are slips among numbers. Ticket codes, or "3+" beside 1 and 2, are not.
    fn has_slips(&self, word: Cell) -> bool {
        let are_rare = 10 * self.words <= self.numbers + self.words;
        let is_a_level = word.text.bytes().any(|byte| byte.is_ascii_digit());
        self.numbers > self.words
            && (self.words <= 2 || if self.words_differ { are_rare } else { !is_a_level })
    }
}

impl<'a> Reading<'a> {
    fn cells(&self) -> impl Iterator<Item = Cell<'a>> {
        self.layout
            .body
            .iter()
            .map(|row| Cell { text: self.records.cell(row, self.position), line: row.line })
    }

    fn survey(&self) -> Survey<'a> {
        let mut survey = Survey { values: Vec::with_capacity(self.layout.body.len()), ..Survey::default() };
        self.cells().for_each(|cell| survey.add(cell));
        survey
    }

    fn error(&self, code: Code, cell: Cell) -> Error {
        code.at("")
            .count("line", cell.line)
            .text("value", &abridged(cell.text))
            .text("column", &abridged(self.name))
    }

    fn mismatch(&self, one: Cell, other: Cell) -> Error {
        let (earlier, later) = if one.line < other.line { (one, other) } else { (other, one) };
        self.error(Code::TableMixedNumbers, later)
            .text("example", &abridged(earlier.text))
            .count("other", earlier.line)
    }

    fn note(&self, code: NoteCode, cell: Cell) -> Note {
        Note::about(self.name, code).count("line", cell.line).text("value", cell.text)
    }

    fn categories(&self, is_missing: fn(&str) -> bool) -> Categories {
        let texts: Vec<_> =
            self.cells().map(|cell| Some(cell.text).filter(|text| !is_missing(text))).collect();
        Categories::new(&texts)
    }

    fn words(&self, survey: &Survey, word: Cell, notes: &mut Vec<Note>) -> Result<Cells> {
        if survey.has_slips(word) {
            let is_a_name = self.layout.overruled_header == Some(word.line);
            return Err(
                self.error(if is_a_name { Code::TableHeaderAsData } else { Code::TableStrayWord }, word)
            );
        }
        if survey.numbers > 0 {
            notes.push(self.note(NoteCode::MixedColumn, word));
        }
        let is_packed = |cell: Cell| {
            holds_several_numbers(cell.text) && cell.text.split_whitespace().all(numeral::is_number)
        };
        if is_packed(word) && self.cells().take(20).all(|cell| is_gap(cell.text) || is_packed(cell)) {
            notes.push(self.note(NoteCode::PackedNumbers, word));
        }
        let cells = Cells::Categories(merge_spellings(self.categories(is_missing), self.name, notes));
        notes.extend(cells.similar_levels(self.name));
        Ok(cells)
    }

    fn codes(&self, survey: &Survey, notes: &mut Vec<Note>) -> Option<Cells> {
        let padded = survey.padded.filter(|_| !survey.has_quantities)?;
        let codes = Some(self.categories(is_gap)).filter(are_codes)?;
        notes.push(self.note(NoteCode::Codes, padded));
        Some(Cells::Categories(codes))
    }

    fn numbers(&self, mut survey: Survey, table_mark: Option<Mark>, notes: &mut Vec<Note>) -> Result<Cells> {
        let mark = self.mark(&survey, table_mark, notes)?;
        if let Some((unit, cell)) = survey.unit {
            // Beside 50%, a bare 50 or 0.5 could mean either.
            if let Some(other) = survey.other_unit.or(survey.bare.filter(|_| unit == '%')) {
                return Err(self.mismatch(cell, other));
            }
            let code = if unit == '%' { NoteCode::Percent } else { NoteCode::Currency };
            notes.push(self.note(code, cell).number("number", value(cell, mark)));
        }
        if let Some(cell) = survey.grouped[mark as usize] {
            notes.push(self.note(NoteCode::Thousands, cell).number("number", value(cell, mark)));
        }
        if mark == Mark::Comma {
            survey.values = self.cells().map(|cell| value(cell, mark)).collect();
        }
        Ok(Cells::Numbers(survey.values))
    }

    /// The column's own numbers decide, then those of the other columns, then the delimiter.
    fn mark(&self, survey: &Survey, table_mark: Option<Mark>, notes: &mut Vec<Note>) -> Result<Mark> {
        let cell = match (survey.only_point, survey.only_comma, survey.ambiguous) {
            (Some(point), Some(comma), _) => return Err(self.mismatch(point, comma)),
            (None, Some(_), _) => return Ok(Mark::Comma),
            (None, None, Some(cell)) => cell,
            _ => return Ok(Mark::Point),
        };
        let has_point = cell.text.contains('.');
        match (table_mark, self.records.source.delimiter) {
            (None, b',') if has_point => return Ok(Mark::Point),
            (Some(Mark::Comma), b',') if has_point => {}
            (Some(mark), _) => return Ok(mark),
            // Semicolons come from the countries where a point separates thousands.
            (None, delimiter) if has_point && delimiter != b';' && !survey.has_hundreds => {
                notes.push(
                    self.note(NoteCode::AssumedDecimal, cell).number("number", value(cell, Mark::Point)),
                );
                return Ok(Mark::Point);
            }
            _ => {}
        }
        let [decimal, whole] =
            if has_point { [Mark::Point, Mark::Comma] } else { [Mark::Comma, Mark::Point] };
        let error = self.error(Code::TableAmbiguousNumber, cell).number("decimal", value(cell, decimal));
        Err(error.number("whole", value(cell, whole)))
    }

    fn note_missing(&self, cells: &Cells, notes: &mut Vec<Note>) {
        let mut missing =
            (0..cells.len()).filter(|row| cells.is_missing(*row)).map(|row| &self.layout.body[row]);
        if let Some(row) = missing.next() {
            let first = Cell { text: self.records.cell(row, self.position), line: row.line };
            notes.push(self.note(NoteCode::MissingCells, first).count("count", 1 + missing.count()));
        }
    }
}

fn value(cell: Cell, mark: Mark) -> f64 {
    numeral::read(cell.text, mark).map_or(f64::NAN, |numeral| numeral.value)
}
