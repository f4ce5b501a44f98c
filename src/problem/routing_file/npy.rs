//! NumPy's `.npy` format: a signature, a version, a header that is a Python dict, and the values.

use super::Grid;
use crate::error::{Code, Error, Result};
use crate::input::{abridged, show_shape};
use crate::limits;

const SIGNATURE: &[u8] = b"\x93NUMPY";

/// A file that is cut short inside its signature counts too.
pub fn is_npy(bytes: &[u8]) -> bool {
    bytes.len() > 1 && SIGNATURE.starts_with(&bytes[..bytes.len().min(SIGNATURE.len())])
}

struct Header<'a> {
    descr: &'a str,
    fortran_order: bool,
    shape: Vec<f64>,
}

/// The header's text, and the bytes after it.
fn split(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (length, rest) = match bytes.get(SIGNATURE.len()..)? {
        [1, _, a, b, rest @ ..] => (u32::from_le_bytes([*a, *b, 0, 0]), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    Some((str::from_utf8(header).ok()?, data))
}

fn parse(text: &str) -> Option<Header<'_>> {
    const QUOTES: [char; 2] = ['\'', '"'];
    let after = |key| {
        Some(text.split_once(key)?.1.strip_prefix(QUOTES)?.trim_start().strip_prefix(':')?.trim_start())
    };
    let descr = after("descr")?;
    let descr = match descr.strip_prefix(QUOTES) {
        Some(quoted) => quoted.split_once(QUOTES)?.0,
        None => descr.split_inclusive(']').next()?,
    };
    let order = after("fortran_order")?;
    let fortran_order = ["False", "True"].iter().position(|word| order.starts_with(word))? == 1;
    let sides = after("shape")?.strip_prefix('(')?.split_once(')')?.0.split(',');
    // Python 2 wrote long integers with an L.
    let sides = sides.map(|side| side.trim().trim_end_matches('L')).filter(|side| !side.is_empty());
    let shape = sides.map(|side| side.parse::<u64>().ok().map(|side| side as f64)).collect::<Option<_>>()?;
    Some(Header { descr, fortran_order, shape })
}

/// The bytes in a value, and its meaning given its bits.
type Element = (usize, fn(u64) -> f64);

fn element(kind: &str) -> Option<Element> {
    Some(match kind {
        "i1" => (1, |bits| (bits as i8).into()),
        "i2" => (2, |bits| (bits as i16).into()),
        "i4" => (4, |bits| (bits as i32).into()),
        "i8" => (8, |bits| bits as i64 as f64),
        "u1" | "u2" | "u4" | "u8" => (kind[1..].parse().ok()?, |bits| bits as f64),
        "f2" => (2, |bits| half::f16::from_bits(bits as u16).to_f64()),
        "f4" => (4, |bits| f32::from_bits(bits as u32).into()),
        "f8" => (8, f64::from_bits),
        _ => return None,
    })
}

/// Where the value at a row-major position is stored, when the first axis varies fastest.
fn column_major(mut position: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |stored, side| {
        let index = position % side;
        position /= side;
        stored * side + index
    })
}

fn wrong_length(shape: &[usize], fortran_order: bool, found: usize, size: usize) -> Error {
    let count: usize = shape.iter().product();
    let code = if found < count * size { Code::NpyTruncated } else { Code::NpyExcess };
    let columns = if shape.len() > 1 { shape[shape.len() - 1].max(1) } else { 1 };
    let is_missing = |at: &usize| column_major(*at, shape) >= found / size;
    let first_missing = if fortran_order { (0..count).find(is_missing).unwrap_or(0) } else { found / size };
    let error = code.at("").text("shape", &show_shape(shape)).count("row", first_missing / columns);
    error.count("value", found).count("expected", count * size)
}

pub fn read(bytes: &[u8]) -> Result<Grid> {
    let damaged = || Code::NpyHeader.at("").count("value", bytes.len());
    let (text, data) = split(bytes).ok_or_else(damaged)?;
    let Header { descr, fortran_order, shape } = parse(text).ok_or_else(damaged)?;
    let (size, meaning) = element(descr.trim_start_matches(['<', '>', '|', '=']))
        .ok_or_else(|| Code::NpyDtype.at("").text("value", &abridged(descr)))?;
    limits::NESTING.check(shape.len() as f64, "")?;
    // An empty array may still claim huge sides.
    limits::TENSOR_VALUES.check(shape.iter().map(|side| side.max(1.0)).product::<f64>().min(f64::MAX), "")?;
    let shape: Vec<_> = shape.into_iter().map(|side| side as usize).collect();
    let count: usize = shape.iter().product();
    if data.len() != count * size {
        return Err(wrong_length(&shape, fortran_order, data.len(), size));
    }
    let big_endian = descr.starts_with('>');
    let value = |position| {
        let stored = if fortran_order { column_major(position, &shape) } else { position };
        let (bytes, join) =
            (data[stored * size..][..size].iter(), |bits, byte: &u8| bits << 8 | u64::from(*byte));
        meaning(if big_endian { bytes.fold(0, join) } else { bytes.rfold(0, join) })
    };
    Ok(Grid { are_floats: descr.contains('f'), ..Grid::new((0..count).map(value).collect(), shape) })
}
