//! One cell as a number, as spreadsheets and people write them.

use crate::input::parse_decimal;
use std::borrow::Cow;

const MISSING: [&str; 11] = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "?"];
/// Among words, these may be a category.
const MISSING_AMONG_NUMBERS: [&str; 8] = ["none", "-", "--", "–", "—", ".", "n.a.", "\\N"];
/// The last three are what £ and ¥ become when a file with no accents is taken for Central European.
const CURRENCIES: [char; 13] = ['$', '€', '£', '¥', '₹', '￥', '₩', '₽', '₺', '₪', 'Ł', 'Ą', 'Ľ'];
const DASHES: [&str; 3] = ["-", "–", "—"];

pub fn is_missing(cell: &str) -> bool {
    MISSING.contains(&cell)
}

/// Whether the cell would be missing in a column of numbers.
pub fn is_gap(cell: &str) -> bool {
    MISSING.iter().chain(&MISSING_AMONG_NUMBERS).any(|marker| marker.eq_ignore_ascii_case(cell))
}

pub fn is_number(cell: &str) -> bool {
    read(cell, Mark::Point).is_some() || read(cell, Mark::Comma).is_some()
}

pub fn is_word(cell: &str) -> bool {
    !is_number(cell) && !is_gap(cell)
}

/// As `21.0  4  110.0` does, and `1 234` and `5 kg` do not.
pub fn holds_several_numbers(cell: &str) -> bool {
    !is_number(cell) && cell.split_whitespace().take(8).filter(|word| is_number(word)).count() > 1
}

/// The decimal mark. The other one may separate thousands.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

#[derive(Clone, Copy)]
pub struct Numeral {
    /// A percentage is divided by 100.
    pub value: f64,
    /// `%` or a currency.
    pub unit: Option<char>,
    pub is_grouped: bool,
}

pub fn read(cell: &str, mark: Mark) -> Option<Numeral> {
    let cell = half_width(cell);
    let (is_negative, unit, text) = strip_sign_and_unit(&cell);
    if unit.is_some_and(|unit| unit != '%') && DASHES.contains(&text) {
        // The accounting format of a spreadsheet writes zero as a dash.
        return Some(Numeral { value: 0.0, unit, is_grouped: false });
    }
    let (text, exponent) = match text.bytes().position(|byte| byte | 0x20 == b'e') {
        Some(at) => (&text[..at], read_exponent(&text[at + 1..])?),
        None => (text, 0),
    };
    let mark_byte = if mark == Mark::Point { b'.' } else { b',' };
    let (whole, fraction) = match text.bytes().position(|byte| byte == mark_byte) {
        Some(at) => (&text[..at], &text[at + 1..]),
        None => (text, ""),
    };
    let is_grouped = !is_digits(whole);
    if whole.len() + fraction.len() == 0 || !is_digits(fraction) || (is_grouped && !is_in_thousands(whole)) {
        return None;
    }
    let shift = fraction.len() as i64 + if unit == Some('%') { 2 } else { 0 };
    let digits = whole.bytes().chain(fraction.bytes()).filter(u8::is_ascii_digit);
    let size = nearest_float(digits, exponent - shift).filter(|size| size.is_finite())?;
    Some(Numeral { value: if is_negative { -size } else { size }, unit, is_grouped })
}

/// Chinese and Japanese input methods may type `１２．５` for `12.5`.
pub fn half_width(cell: &str) -> Cow<'_, str> {
    let is_wide = |character: char| ('！'..='～').contains(&character);
    if cell.is_ascii() || !cell.contains(is_wide) {
        return Cow::Borrowed(cell);
    }
    let narrowed = |wide: char| char::from((u32::from(wide) - u32::from('！')) as u8 + b'!');
    cell.chars().map(|character| if is_wide(character) { narrowed(character) } else { character }).collect()
}

/// `%` or a currency, with no number.
pub fn is_unit(cell: &str) -> bool {
    matches!(strip_unit(cell), (Some(_), ""))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn strip_sign(text: &str) -> (bool, &str) {
    match text.strip_prefix(['-', '−', '–']) {
        Some(rest) => (true, rest),
        None => (false, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// Takes `-5`, and an accountant's `(5)` and `5-`.
fn strip_any_sign(text: &str) -> (bool, &str) {
    let bracketed = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    match bracketed.or_else(|| text.strip_suffix('-')) {
        Some(inside) => (true, inside.trim()),
        None => strip_sign(text),
    }
}

fn strip_unit(text: &str) -> (Option<char>, &str) {
    if let Some(rest) = text.strip_prefix(CURRENCIES) {
        return (text.chars().next(), rest.trim_start());
    }
    match text.strip_suffix(|last| last == '%' || CURRENCIES.contains(&last)) {
        Some(rest) => (text.chars().next_back(), rest.trim_end()),
        None => (None, text),
    }
}

/// The sign may be inside the unit, as in `$(5)`, or outside it, as in `($5)`.
fn strip_sign_and_unit(cell: &str) -> (bool, Option<char>, &str) {
    match strip_unit(cell) {
        (unit, rest) if DASHES.contains(&rest) => (false, unit, rest),
        (Some(unit), rest) => {
            let (is_negative, rest) = strip_any_sign(rest);
            (is_negative, Some(unit), rest)
        }
        (None, _) => {
            let (is_negative, rest) = strip_any_sign(cell);
            let (unit, rest) = strip_unit(rest);
            (is_negative, unit, rest)
        }
    }
}

fn read_exponent(text: &str) -> Option<i64> {
    let (is_negative, digits) = strip_sign(text);
    let size = i64::from(digits.parse::<u16>().ok().filter(|_| is_digits(digits))?);
    Some(if is_negative { -size } else { size })
}

/// Such as `12,345,678`, `12 345`, `12'345`, or India's `1,23,456`.
fn is_in_thousands(whole: &str) -> bool {
    let separator = whole.chars().find(|character| !character.is_ascii_digit());
    let Some(separator) = separator.filter(|found| ",. '’\u{a0}\u{2009}\u{202f}".contains(*found)) else {
        return false;
    };
    let mut groups = whole.split(separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let all_have = |length| groups.clone().all(|group| group.len() == length);
    whole.split(separator).all(is_digits)
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (all_have(3) || (separator == ',' && first.len() < 3 && all_have(2)))
}

/// `digits` × 10^`exponent`, correctly rounded.
fn nearest_float(digits: impl Iterator<Item = u8> + Clone, exponent: i64) -> Option<f64> {
    let whole = digits.clone().fold(0.0, |whole, digit| whole * 10.0 + f64::from(digit - b'0'));
    // Clinger's fast path: both factors are exact, so one operation rounds once. It spares a call to
    // the host for nearly every cell.
    if whole < 9e15 && exponent.abs() <= 22 {
        let power = (0..exponent.abs()).fold(1.0, |power, _| power * 10.0);
        return Some(if exponent < 0 { whole / power } else { whole * power });
    }
    let mut text = String::with_capacity(32);
    text.extend(digits.map(char::from));
    text.push('e');
    text.push_str(&exponent.to_string());
    parse_decimal(&text)
}
