//! Telling text from other formats, and giving it one sort of line end.

use crate::error::{Code, Result};

const SIGNATURES: [(&[u8], &str); 9] = [
    (b"PK\x03\x04", "an Excel workbook (xlsx) or another ZIP file"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook (xls)"),
    (b"\x1f\x8b", "a gzip file"),
    (b"%PDF-", "a PDF"),
    (b"PAR1\x15", "a Parquet file"),
    (b"\x93NUMPY", "a NumPy array"),
    (b"SQLite format 3\0", "an SQLite database"),
    (b"\x89PNG", "a PNG picture"),
    (b"\xff\xd8\xff", "a JPEG picture"),
];

pub fn binary_format(bytes: &[u8]) -> Option<&'static str> {
    SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature)).map(|(_, format)| *format)
}

/// UTF-8 as text whose lines all end in `\n`. The host has converted any other encoding.
pub fn plain_text(bytes: &[u8]) -> Result<String> {
    if let Some(format) = binary_format(bytes) {
        return Err(Code::TableBinary.at("").text("format", format));
    }
    let binary_after = |text: &str| Code::TableBinary.at("").count("line", line_after(text));
    let text = str::from_utf8(bytes)
        .map_err(|_| binary_after(bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid())))?;
    // DOS programs end a file with 0x1a, and some others pad it with zeros.
    let text = unify_line_ends(text.trim_start_matches('\u{feff}').trim_end_matches(['\x1a', '\0']));
    if let Some(at) = text.bytes().position(|byte| byte < b' ' && !(b'\t'..=b'\r').contains(&byte)) {
        return Err(binary_after(&text[..at]));
    }
    Ok(text)
}

pub fn refuse_other_formats(text: &str) -> Result<()> {
    other_format(text).map_or(Ok(()), |format| Err(Code::TableNotDelimited.at("").text("format", format)))
}

fn unify_line_ends(text: &str) -> String {
    let mut pieces = text.split('\r');
    let mut unified = String::with_capacity(text.len());
    unified.push_str(pieces.next().unwrap_or(""));
    for piece in pieces {
        if !piece.starts_with('\n') {
            unified.push('\n');
        }
        unified.push_str(piece);
    }
    unified
}

fn line_after(text: &str) -> usize {
    unify_line_ends(text).matches('\n').count() + 1
}

/// Text that is full of commas, or has none, and would pass for a table.
fn other_format(text: &str) -> Option<&'static str> {
    let opening: String =
        text.chars().filter(|c| !c.is_whitespace()).take(6).map(|c| c.to_ascii_lowercase()).collect();
    let opens_with = |starts: &[&str]| starts.iter().any(|start| opening.starts_with(start));
    if opens_with(&["{\"", "[{", "[[", "[\""]) {
        Some("JSON")
    } else {
        opens_with(&["<!", "<?xml", "<html", "<table"]).then_some("HTML or XML")
    }
}
