//! Cutting a docstring into entries. Every part is a slice of it, so a fault can be traced to its column.

/// The line in a built-in rule's file after which the declarations hold only for MindSpore.
pub const MINDSPORE_HEADING: &str = "MindSpore:";

/// A line, read as `names {clauses}: text`. Prose comes out with names that mean nothing.
pub struct Entry<'a> {
    pub line: &'a str,
    pub names: Vec<&'a str>,
    /// What follows a `{` that stands after the names and a space.
    pub braces: Option<&'a str>,
    /// What follows the colon, if there is one.
    pub text: Option<&'a str>,
    /// The lines after it that are indented further.
    pub continuation: &'a [&'a str],
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

impl<'a> Entry<'a> {
    /// Reads the first of `lines`.
    pub fn new(lines: &'a [&'a str]) -> Self {
        let line = lines[0].trim();
        let (names, rest) =
            line.split_at(line.bytes().position(|it| matches!(it, b'{' | b':')).unwrap_or(line.len()));
        // LaTeX, such as `m_{t}`, has no space there.
        let braces = rest.strip_prefix('{').filter(|_| names.ends_with([' ', '\t']));
        let tail = braces.and_then(|it| it.split_once('}')).map_or(rest, |(_, tail)| tail.trim_start());
        let is_further = |next: &&&str| !next.trim().is_empty() && indentation(next) > indentation(lines[0]);
        Self {
            line,
            names: names.split(',').map(str::trim).collect(),
            braces,
            text: tail.strip_prefix(':'),
            continuation: &lines[1..][..lines[1..].iter().take_while(is_further).count()],
        }
    }
}

/// Adds `line` to a paragraph.
pub fn append(paragraph: &mut String, line: &str) {
    if !paragraph.is_empty() {
        paragraph.push(' ');
    }
    paragraph.push_str(line.trim());
}

#[inline(never)]
pub fn words(text: &str) -> Vec<&str> {
    text.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect()
}

/// A clause's first word.
pub fn keyword(clause: &str) -> &str {
    words(clause).first().copied().unwrap_or("")
}

#[inline(never)]
pub fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| String::from(*word)).collect()
}

/// A decimal, `inf` or `-inf`.
pub fn number(word: &str) -> Option<f64> {
    let unsigned = |text: &'_ str| text.strip_prefix(['+', '-']).unwrap_or(text).to_owned();
    let is_digits = |text: &str| text.bytes().all(|it| it.is_ascii_digit());
    let size = unsigned(word);
    if size == "inf" {
        return Some(if word.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY });
    }
    let (mantissa, exponent) = size.split_once(['e', 'E']).unwrap_or((&size, "0"));
    let ((whole, fraction), exponent) =
        (mantissa.split_once('.').unwrap_or((mantissa, "")), unsigned(exponent));
    let is_decimal = is_digits(whole) && is_digits(fraction) && is_digits(&exponent) && !exponent.is_empty();
    crate::input::parse_decimal(word).filter(|_| is_decimal)
}
