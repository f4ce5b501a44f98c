//! Text to rows of trimmed cells.

use crate::error::{Code, Result};
use crate::input::abridged;
use crate::limits;
use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

/// How many rows decide the delimiter and the header.
pub const SAMPLE_ROWS: usize = 200;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    pub first_line: usize,
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
}

impl Source<'_> {
    pub fn delimiter_text(&self) -> String {
        char::from(self.delimiter).to_string()
    }
}

/// A row with something in it.
#[derive(Clone, Copy)]
pub struct Row {
    pub line: usize,
    pub width: usize,
    /// The width without empty cells at the end.
    pub filled: usize,
    pub after_blank: bool,
    /// Whether it starts with `#`, as comments do, and some data.
    pub has_hash: bool,
    first_cell: usize,
    offset: usize,
}

pub struct Records<'a> {
    pub source: Source<'a>,
    pub rows: Vec<Row>,
    /// Every cell's text, end to end.
    text: String,
    /// Cell `i` runs from `bounds[i]` to `bounds[i + 1]`.
    bounds: Vec<u32>,
}

impl<'a> Records<'a> {
    fn new(source: Source<'a>) -> Self {
        Self { source, rows: Vec::new(), text: String::new(), bounds: vec![0] }
    }

    pub fn read(source: Source<'a>) -> Result<Self> {
        Self::check_size(source)?;
        let mut records = Self::new(source);
        records.fill(&mut Scanner::new(source), usize::MAX).map(|()| records)
    }

    /// Counts a large table one row at a time, so that it is refused before it is held.
    fn check_size(source: Source<'a>) -> Result<()> {
        let count = |mark| source.text.bytes().filter(|byte| *byte == mark).count();
        let lines = count(b'\n');
        if lines <= limits::TABLE_ROWS.most && lines + count(source.delimiter) <= limits::TABLE_CELLS.most {
            return Ok(());
        }
        let (mut one, mut scanner) = (Self::new(source), Scanner::new(source));
        let (mut rows, mut cells) = (0, 0);
        loop {
            let width = match scanner.skip_plain_row() {
                Some(width) => width,
                None => {
                    one.text.clear();
                    one.bounds.truncate(1);
                    one.fill(&mut scanner, 1)?;
                    let Some(row) = one.rows.pop() else { return Ok(()) };
                    row.width
                }
            };
            // One row is free, for the header.
            rows = limits::TABLE_ROWS.check(rows as f64, "")? + 1;
            cells = limits::TABLE_CELLS.check(cells as f64, "")? + width;
        }
    }

    /// The first rows. Lines with broken quotes are passed over, lest one make a wrong delimiter look best.
    pub fn sample(source: Source<'a>) -> Result<Self> {
        let (mut records, mut scanner) = (Self::new(source), Scanner::new(source));
        for _ in 0..SAMPLE_ROWS {
            match records.fill(&mut scanner, SAMPLE_ROWS) {
                Err(error) if error.0.code == Code::TableQuote => scanner.skip_line(),
                outcome => return outcome.map(|()| records),
            }
        }
        Ok(records)
    }

    fn fill(&mut self, scanner: &mut Scanner, most_rows: usize) -> Result<()> {
        let mut after_blank = false;
        while self.rows.len() < most_rows {
            after_blank |= scanner.skip_blank_lines();
            if scanner.rest.is_empty() {
                break;
            }
            let row = self.read_row(scanner, after_blank)?;
            after_blank = row.filled == 0;
            if after_blank {
                self.bounds.truncate(row.first_cell + 1);
                continue;
            }
            self.rows.push(row);
        }
        Ok(())
    }

    fn read_row(&mut self, scanner: &mut Scanner, after_blank: bool) -> Result<Row> {
        let mut row = Row {
            line: scanner.line,
            width: 0,
            filled: 0,
            after_blank,
            has_hash: scanner.rest.starts_with('#'),
            first_cell: self.bounds.len() - 1,
            offset: self.source.text.len() - scanner.rest.len(),
        };
        loop {
            let (cell, is_last) = scanner.cell()?;
            row.width += 1;
            if !cell.is_empty() {
                row.filled = row.width;
            }
            limits::TABLE_COLUMNS.check(row.width as f64, "")?;
            self.text.push_str(cell);
            self.bounds.push(self.text.len() as u32);
            if is_last {
                return Ok(row);
            }
        }
    }

    /// Moves a row's cells one column to the right.
    pub fn indent(&mut self, index: usize) {
        let row = self.rows[index];
        let cells: Vec<_> = (0..row.width).map(|column| self.cell(&row, column).to_owned()).collect();
        let first_cell = self.bounds.len() - 1;
        for cell in [String::new()].iter().chain(&cells) {
            self.text.push_str(cell);
            self.bounds.push(self.text.len() as u32);
        }
        self.rows[index] = Row { width: row.width + 1, filled: row.filled + 1, first_cell, ..row };
    }

    /// Empty past the row's end.
    pub fn cell(&self, row: &Row, column: usize) -> &str {
        if column >= row.width {
            return "";
        }
        let index = row.first_cell + column;
        &self.text[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }

    pub fn cells(&self, row: &Row) -> impl Iterator<Item = &str> {
        (0..row.filled).map(|column| self.cell(row, column))
    }

    pub fn opens_with_quote(&self, row: &Row) -> bool {
        self.source.text[row.offset..].starts_with('"')
    }

    /// The row as it was written, shortened for a message.
    pub fn quote(&self, row: &Row) -> String {
        first_line(&self.source.text[row.offset..])
    }
}

fn first_line(text: &str) -> String {
    abridged(text.lines().next().unwrap_or("").trim_end())
}

fn is_padding(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}' | '\u{feff}')
}

/// A cell as written, the text after it, whether it ends its row, and its length in `Scanner::unquoted`.
type Piece<'a> = (&'a str, &'a str, bool, usize);

/// `csv-core`, made to allow spaces around quotes, and to refuse the broken quotes that it forgives.
struct Scanner<'a> {
    reader: Reader,
    delimiter: char,
    rest: &'a str,
    line: usize,
    unquoted: Vec<u8>,
}

impl<'a> Scanner<'a> {
    fn new(Source { text, first_line, delimiter }: Source<'a>) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).terminator(Terminator::Any(b'\n')).build();
        Self { reader, delimiter: delimiter.into(), rest: text, line: first_line, unquoted: vec![0; 256] }
    }

    fn skip_padding(&mut self) {
        let is_kept = |character| character == '\n' || (character == '\t' && self.delimiter == '\t');
        self.rest = self.rest.trim_start_matches(|character| is_padding(character) && !is_kept(character));
    }

    fn skip_line(&mut self) {
        self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest);
        self.line += 1;
        self.reader.reset();
    }

    /// Gives the row's width, where that is only a matter of counting delimiters.
    fn skip_plain_row(&mut self) -> Option<usize> {
        let (line, rest) = self.rest.split_once('\n')?;
        if self.delimiter == ' '
            || line.contains('"')
            || !line.bytes().any(|byte| byte.is_ascii_alphanumeric())
        {
            return None;
        }
        (self.rest, self.line) = (rest, self.line + 1);
        Some(line.bytes().filter(|byte| char::from(*byte) == self.delimiter).count() + 1)
    }

    fn skip_blank_lines(&mut self) -> bool {
        let from = self.line;
        loop {
            self.skip_padding();
            let Some(rest) = self.rest.strip_prefix('\n') else { return self.line > from };
            self.rest = rest;
            self.line += 1;
        }
    }

    /// The next cell, and whether it ends its row.
    fn cell(&mut self) -> Result<(&str, bool)> {
        self.skip_padding();
        let (raw, rest, is_last, written) = if self.delimiter == ' ' { self.word() } else { self.field() };
        let mut cell = raw;
        if raw.starts_with('"') {
            if !is_well_quoted(raw.trim_end_matches(is_padding)) {
                let opening = first_line(&self.rest[..self.rest.len() - rest.len()]);
                return Err(Code::TableQuote.at("").count("line", self.line).text("value", &opening));
            }
            self.line += raw.matches('\n').count();
            cell = str::from_utf8(&self.unquoted[..written]).unwrap_or_default();
        }
        self.line += usize::from(is_last);
        self.rest = rest;
        Ok((cell.trim_matches(is_padding), is_last))
    }

    /// Up to the next space or tab outside quotes. `csv-core` knows only one delimiter at a time.
    fn word(&mut self) -> Piece<'a> {
        let (is_quoted, mut inside) = (self.rest.starts_with('"'), false);
        let end = self.rest.bytes().position(|byte| {
            inside ^= is_quoted && byte == b'"';
            !inside && matches!(byte, b' ' | b'\t' | b'\n')
        });
        let (raw, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        if is_quoted {
            let inside = raw[1..].trim_end_matches(is_padding);
            self.unquoted = inside.strip_suffix('"').unwrap_or(inside).replace("\"\"", "\"").into_bytes();
        }
        let rest = rest.trim_start_matches(|character| is_padding(character) && character != '\n');
        let is_last = rest.is_empty() || rest.starts_with('\n');
        (raw, rest.strip_prefix('\n').unwrap_or(rest), is_last, self.unquoted.len())
    }

    fn field(&mut self) -> Piece<'a> {
        let (mut read, mut written) = (0, 0);
        let is_last = loop {
            let (outcome, more_read, more_written) =
                self.reader.read_field(&self.rest.as_bytes()[read..], &mut self.unquoted[written..]);
            read += more_read;
            written += more_written;
            match outcome {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::OutputFull => self.unquoted.resize(2 * self.unquoted.len(), 0),
                ReadFieldResult::Field { record_end } => break record_end,
                ReadFieldResult::End => break true,
            }
        };
        let (raw, rest) = self.rest.split_at(read);
        let cell = if is_last { raw.strip_suffix('\n').unwrap_or(raw) } else { &raw[..read - 1] };
        (cell, rest, is_last, written)
    }
}

fn is_well_quoted(cell: &str) -> bool {
    let inside = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
    inside.is_some_and(|inside| !inside.contains('"') || !inside.replace("\"\"", "").contains('"'))
}
