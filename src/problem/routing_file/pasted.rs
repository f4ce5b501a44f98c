//! Bare numbers as people paste them: JSON, a printed NumPy, PyTorch or MindSpore tensor, or rows
//! from a spreadsheet.

use super::labels::{counts_up, is_bare_counter};
use super::{Grid, Holds};
use crate::error::{Code, Error, Result};
use crate::input::{abridged, parse_decimal};
use crate::limits;
use crate::problem::table::{Note, NoteCode, half_width};

fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';' | '"' | '\'' | '“' | '”' | '\u{feff}')
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(is_separator).filter(|word| !word.is_empty())
}

/// A comment or a Markdown fence. "#N/A" is neither.
fn is_aside(line: &str) -> bool {
    ["# ", "```"].iter().any(|start| line.trim_start().starts_with(start))
}

/// Counts the words that start like a number, so that too many are refused before any is read.
pub fn check_size(text: &str) -> Result<()> {
    let starts_number = |pair: &&[u8]| {
        matches!(pair, [b' ' | b'\t' | b'\n' | b',' | b';' | b'[' | b'(', b'0'..=b'9' | b'-' | b'.'])
    };
    limits::TABLE_CELLS.check(text.as_bytes().windows(2).filter(starts_number).count() as f64, "").map(drop)
}

pub(super) fn number(word: &str) -> Option<f64> {
    // Most words are ids, which need no copy.
    if let Ok(id) = word.parse::<u32>() {
        return Some(id.into());
    }
    let word = half_width(word).replace('−', "-").to_ascii_lowercase();
    let unsigned = word.strip_prefix(['-', '+']).unwrap_or(&word);
    let (mantissa, power) = unsigned.split_once('e').unwrap_or((unsigned, "0"));
    match unsigned {
        "nan" => Some(f64::NAN),
        "inf" | "infinity" => Some(if word.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY }),
        _ if mantissa.replacen('.', "", 1).bytes().all(|byte| byte.is_ascii_digit()) => {
            power.parse::<i32>().ok().and_then(|_| parse_decimal(&word))
        }
        _ => None,
    }
}

/// A bare "1.000" may be a thousand.
fn is_id(word: &str, value: f64) -> bool {
    f64::from(value as i32) == value && !word.ends_with(".000")
}

/// Whether the first bracket opens numbers, and is not part of a name such as "logit[0]".
fn is_bracketed(text: &str) -> bool {
    let Some((before, _)) = text.split_once('[') else { return false };
    let before = before.lines().rfind(|line| !is_aside(line) && !line.trim().is_empty()).unwrap_or("");
    before.trim_end().ends_with(['(', '=', ':']) || before.is_empty() || text.contains("[[")
}

fn cells(line: &str) -> Vec<&str> {
    const DELIMITERS: [char; 3] = [',', ';', '\t'];
    if line.contains(DELIMITERS) {
        line.split(DELIMITERS).map(str::trim).collect()
    } else {
        words(line).collect()
    }
}

/// Whether a first line is a title or a header. A word among numbers is a slip in the first row,
/// unless the numbers are pandas's 0, 1, 2.
fn is_heading(first: &str, second: &str) -> bool {
    let names = cells(first);
    let is_numeric =
        |name: &&str| number(name).is_some() || (!name.is_empty() && name.chars().all(char::is_numeric));
    let is_numbering = names[1..].iter().zip(0..).all(|(name, position)| name.parse() == Ok(position));
    let has_word = words(first).any(|word| number(word).is_none());
    let is_unlike_a_row = names.len() != cells(second).len() || !names.iter().any(is_numeric);
    (has_word && is_unlike_a_row) || (is_numbering && (names[0].is_empty() || (has_word && names.len() > 2)))
}

/// Whether it takes the table reader: words come first, or a comma may be a decimal mark.
pub fn is_table(text: &str) -> bool {
    let mut lines = text.lines().filter(|line| !is_aside(line) && words(line).next().is_some());
    let Some(first) = lines.next().filter(|_| !is_bracketed(text)) else { return false };
    let may_be_decimal = |line: &str| {
        let has_other_separator = line.contains([';', '\t', '"'])
            || line.split(',').any(|cell| words(cell).filter_map(number).count() > 1);
        has_other_separator
            && line.as_bytes().windows(3).any(|three| matches!(three, [b'0'..=b'9', b',', b'0'..=b'9']))
    };
    lines.clone().next().is_some_and(|second| is_heading(first, second))
        || std::iter::once(first).chain(lines).any(may_be_decimal)
}

pub fn read(text: &str, holds: Option<Holds>, notes: &mut Vec<Note>) -> Result<Grid> {
    let mut reader = Reader { holds, line: 1, ..Reader::default() };
    let rank = if is_bracketed(text) { reader.bracketed(text)? } else { reader.lines(text)? };
    let Reader { mut values, rows, first_other, are_floats, sides, .. } = reader;
    let columns = rows.first().map_or(0, |row| row.length);
    if let Some((index, row)) = rows.iter().enumerate().find(|(_, row)| row.length != columns) {
        let error = Code::PastedRagged.at("").count("line", row.line).count("row", index);
        return Err(error.count("value", row.length).count("expected", columns));
    }
    // pandas names columns 0, 1, 2. Above ids, that could as well be a token.
    let names_columns = || values.iter().zip(0..columns).all(|(value, column)| *value == column as f64);
    if !is_bracketed(text) && text.contains(',') && rows.len() > 1 && columns > 1 && names_columns() {
        let is_header = first_other.is_some_and(|at| at >= columns);
        let code = if is_header { NoteCode::AssumedHeader } else { NoteCode::AssumedToken };
        notes.push(Note::new(code).count("line", rows[0].line));
        values.drain(..if is_header { columns } else { 0 });
    }
    let mut columns = columns;
    if !is_bracketed(text) && columns > 1 {
        let first: Vec<_> = values.iter().copied().step_by(columns).collect();
        let others = || values.chunks(columns).flat_map(|row| &row[1..]).copied();
        if is_bare_counter(&first, others()) {
            notes.push(Note::about("column 1", NoteCode::TokenLabels));
            (values, columns) = (others().collect(), columns - 1);
        } else if first.len() > 3 && counts_up(&first) {
            notes.push(Note::about("column 1", NoteCode::AssumedData));
        }
    }
    let mut shape = if rank == 1 { vec![columns] } else { vec![values.len() / columns.max(1), columns] };
    if let Some(sides) = sides.into_iter().collect::<Option<Vec<_>>>().filter(|_| rank > 2) {
        shape = sides;
        shape.push(columns);
    } else if rank > 2 {
        notes.push(Note::new(NoteCode::Flattened).count("count", shape[0]));
    }
    Ok(Grid { values, shape, holds: first_other.map_or(Holds::ExpertIdx, |_| Holds::Logits), are_floats })
}

struct Row {
    line: usize,
    length: usize,
}

#[derive(Default)]
struct Reader {
    holds: Option<Holds>,
    line: usize,
    values: Vec<f64>,
    rows: Vec<Row>,
    /// The first value that cannot be an id.
    first_other: Option<usize>,
    are_floats: bool,
    /// The length of the lists at each depth above the rows. None where they differ.
    sides: Vec<Option<usize>>,
}

impl Reader {
    fn fault(&self, code: Code) -> Error {
        code.at("").count("line", self.line).count("row", self.rows.len().saturating_sub(1))
    }

    fn start_row(&mut self) -> Result<()> {
        limits::ROUTING_SLOTS.check(self.rows.len() as f64 + 1.0, "")?;
        self.rows.push(Row { line: self.line, length: 0 });
        Ok(())
    }

    fn push(&mut self, word: &str) -> Result<()> {
        let fault = |code| self.fault(code).text("value", &abridged(word));
        if word.contains("...") || word.contains('…') {
            return Err(fault(Code::PastedAbridged));
        }
        // NumPy 2 prints the items of a list as `np.int64(3)`.
        let bare = word
            .split_once('(')
            .and_then(|(_, rest)| rest.strip_suffix(')'))
            .filter(|_| word.starts_with("np."));
        let wants_ids = self.holds == Some(Holds::ExpertIdx);
        let value = number(bare.unwrap_or(word))
            .filter(|value| !wants_ids || is_id(word, *value))
            .ok_or_else(|| fault(if wants_ids { Code::PastedWord } else { Code::PastedNumber }))?;
        // A whole number that is too large is a bad id, and no sign of logits.
        if !is_id(word, value) && (word.contains('.') || value.fract() != 0.0) {
            self.first_other.get_or_insert(self.values.len());
        }
        self.are_floats |= bare.unwrap_or(word).contains('.');
        limits::TABLE_CELLS.check(self.values.len() as f64 + 1.0, "")?;
        self.values.push(value);
        if let Some(row) = self.rows.last_mut() {
            row.length += 1;
        }
        Ok(())
    }

    /// Gives the rank, as `bracketed` does.
    fn lines(&mut self, text: &str) -> Result<usize> {
        for (index, line) in text.lines().enumerate() {
            self.line = index + 1;
            if is_aside(line) || words(line).next().is_none() {
                continue;
            }
            self.start_row()?;
            // An empty cell before a full one would shift it into another's place.
            if line
                .trim_end_matches(is_separator)
                .split([',', ';', '\t'])
                .any(|cell| words(cell).next().is_none())
            {
                self.push("")?;
            }
            words(line).try_for_each(|word| self.push(word))?;
        }
        Ok(2)
    }

    /// Skips a wrapper such as `tensor(…, device='cuda:0')` or `Tensor(shape=[2, 2], value=…)`.
    /// Of the pair that `torch.topk` gives, it takes the ids.
    fn bracketed(&mut self, text: &str) -> Result<usize> {
        let from = ["indices=", "value="].into_iter().find_map(|key| text.find(key)).unwrap_or(0);
        let start = from + text[from..].find('[').ok_or_else(|| self.fault(Code::PastedBrackets))?;
        self.line += text[..start].matches('\n').count();
        let body = &text[start..];
        let rank = body.chars().filter(|c| !c.is_whitespace()).take_while(|c| *c == '[').count();
        let (mut depth, mut word_start) = (0, 0);
        // The members so far of the list that is open at each depth. A side is 0 until its first list ends.
        let mut members = vec![0; rank];
        self.sides = vec![Some(0); rank - 1];
        for (at, character) in body.char_indices().filter(|(_, c)| is_separator(*c) || "[]".contains(*c)) {
            let word = &body[word_start..at];
            word_start = at + character.len_utf8();
            if !word.is_empty() {
                self.push(word)?;
                if depth != rank {
                    break;
                }
            }
            if character == '[' && depth < rank {
                members[depth] = 0;
                members[depth.saturating_sub(1)] += usize::from(depth > 0);
            } else if character == ']' && depth < rank {
                let (side, count) = (&mut self.sides[depth - 1], members[depth - 1]);
                *side = side.filter(|side| count > 0 && [0, count].contains(side)).map(|_| count);
            }
            match character {
                '\n' => self.line += 1,
                '[' if depth == rank => break,
                '[' if depth + 1 == rank => self.start_row()?,
                ']' if depth == 1 => {
                    return self.finish(text[..start].contains('('), &body[word_start..]).map(|()| rank);
                }
                _ => {}
            }
            depth = depth + usize::from(character == '[') - usize::from(character == ']');
        }
        Err(self.fault(Code::PastedBrackets))
    }

    /// More numbers after the last bracket would be rows lost, unless they are a wrapper's.
    fn finish(&self, wrapped: bool, rest: &str) -> Result<()> {
        if rest.contains('[') || (!wrapped && rest.contains(|c: char| c.is_ascii_digit())) {
            return Err(self.fault(Code::PastedBrackets));
        }
        Ok(())
    }
}
