//! Writing Python: indented lines, and literals.

use crate::error::show_number;
use crate::input::OptionKind;

const LINE_WIDTH: usize = 100;

#[derive(Default, PartialEq)]
pub struct Source {
    text: String,
    depth: usize,
}

impl Source {
    /// Adds whole lines at the current depth.
    pub fn add(&mut self, lines: &str) {
        for line in lines.lines() {
            if !line.is_empty() {
                self.text += &"    ".repeat(self.depth);
            }
            self.text += line;
            self.text.push('\n');
        }
    }

    /// After two blank lines.
    pub fn section(&mut self, lines: &str) {
        if !self.text.is_empty() {
            self.text += "\n\n";
        }
        self.add(lines);
    }

    /// The lines from here to `end` go under `head`.
    pub fn begin(&mut self, head: &str) {
        self.add(head);
        self.depth += 1;
    }

    pub fn end(&mut self) {
        self.depth -= 1;
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl From<Source> for String {
    fn from(source: Source) -> Self {
        source.text
    }
}

/// On one line if it fits, and else on as few as it can. An item of several lines gets its own.
pub fn enclosed(open: &str, items: &[String], close: &str) -> String {
    let room = LINE_WIDTH - 12;
    let flat = format!("{open}{}{close}", items.join(", "));
    if flat.len() <= room && !flat.contains('\n') {
        return flat;
    }
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        let small = |text: &str| !text.contains(['\n', '=', ':']);
        match lines.last_mut() {
            Some(line) if small(line) && small(item) && line.len() + item.len() < room => {
                *line += &format!(" {item},")
            }
            _ => lines.push(format!("    {},", item.replace('\n', "\n    "))),
        }
    }
    format!("{open}\n{}\n{close}", lines.join("\n"))
}

pub fn float(value: f64) -> String {
    if !value.is_finite() {
        return format!(
            "float(\"{}\")",
            if value.is_nan() {
                "nan"
            } else if value > 0.0 {
                "inf"
            } else {
                "-inf"
            }
        );
    }
    let digits = show_number(value);
    if digits.contains(['.', 'e']) { digits } else { digits + ".0" }
}

pub fn floats(values: &[f64]) -> String {
    enclosed("[", &values.iter().copied().map(float).collect::<Vec<_>>(), "]")
}

pub fn flag(value: bool) -> &'static str {
    if value { "True" } else { "False" }
}

/// The only way that a user's text enters a script. Whatever might end the line, or hide or
/// reorder what follows, is escaped.
pub fn text(value: &str) -> String {
    let escaped = value.chars().map(|letter| match letter {
        '"' | '\\' => format!("\\{letter}"),
        ' '..='~' => letter.to_string(),
        _ if letter.is_alphanumeric() => letter.to_string(),
        _ if letter <= '\u{ffff}' => format!("\\u{:04x}", u32::from(letter)),
        _ => format!("\\U{:08x}", u32::from(letter)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

/// An option's value, if it has one.
pub fn literal(kind: OptionKind, values: &[f64], choice: &str) -> Option<String> {
    let entry = |value: &f64| match kind {
        OptionKind::Number => float(*value),
        OptionKind::Integer | OptionKind::Integers => (*value as u64).to_string(),
        OptionKind::Flag => flag(*value != 0.0).to_owned(),
        OptionKind::Choice | OptionKind::Text => text(choice),
    };
    let mut entries: Vec<_> = values.iter().map(entry).collect();
    match entries.len() {
        _ if kind == OptionKind::Integers => Some(enclosed("[", &entries, "]")),
        0 | 1 => entries.pop(),
        _ => Some(enclosed("(", &entries, ")")),
    }
}
