//! Reading a user's own routing: expert ids or router logits, from a file or from pasted text.

mod columns;
mod labels;
mod npy;
mod pasted;
mod printed;

use super::table::{Note, NoteCode, plain_text};
use crate::error::{Code, Result};
use crate::input::{Field, Numbers, Tensor, TensorInput, Value, show_shape};
use crate::lane::Dtype;
use crate::limits;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Holds {
    ExpertIdx,
    Logits,
}

impl Holds {
    pub const ALL: [Self; 2] = [Self::ExpertIdx, Self::Logits];
    /// As a scene's keys.
    pub const NAMES: [&str; 2] = ["expert_idx", "logits"];
}

#[derive(Debug)]
#[cfg_attr(target_arch = "wasm32", derive(Serialize, tsify::Tsify))]
pub struct RoutingFile {
    pub holds: Holds,
    /// A row for each token.
    pub tensor: Tensor,
    /// The shape as it was written, if that has more than two axes. Otherwise empty.
    stacked: Vec<usize>,
    notes: Vec<Note>,
}

/// Numbers in row-major order, before anyone knows what they stand for.
#[derive(Debug)]
struct Grid {
    values: Vec<f64>,
    shape: Vec<usize>,
    /// What the input itself suggests.
    holds: Holds,
    /// Whether they were written as floats, which ids seldom are.
    are_floats: bool,
}

impl Grid {
    fn new(values: Vec<f64>, shape: Vec<usize>) -> Self {
        let whole = values.iter().all(|value| value.fract() == 0.0);
        Self { values, shape, holds: if whole { Holds::ExpertIdx } else { Holds::Logits }, are_floats: false }
    }
}

/// Without `holds`, whole numbers are ids and any others are logits. The host supplies the JSON parser.
pub fn read_routing(
    bytes: &[u8],
    holds: Option<Holds>,
    parse_json: &dyn Fn(&str) -> Option<Value>,
) -> Result<RoutingFile> {
    let mut notes = Vec::new();
    let grid = read_grid(bytes, holds, parse_json, &mut notes).map_err(|mut error| {
        error.0.path.insert_str(0, if error.0.path.starts_with(char::is_alphabetic) { "" } else { "bytes" });
        error
    })?;
    if holds.is_none() && grid.holds == Holds::ExpertIdx && grid.are_floats {
        notes.push(Note::new(NoteCode::AssumedIds));
    }
    let holds = holds.unwrap_or(grid.holds);
    let (path, count) = (Holds::NAMES[holds as usize], grid.values.len());
    if count == 0 {
        return Err(Code::Empty.at(path));
    }
    // A flat list is one choice for each token, or one token's logits.
    let columns = match grid.shape[..] {
        [_] if holds == Holds::Logits => count,
        [] | [_] => 1,
        [.., last] => last,
    };
    let shape = vec![count / columns, columns];
    if grid.shape.len() > 2 {
        notes.push(
            Note::new(NoteCode::Flattened).text("value", &show_shape(&grid.shape)).count("count", shape[0]),
        );
    }
    let input = TensorInput::listed(grid.values, &shape, path);
    let tensor = match holds {
        Holds::ExpertIdx => {
            limits::ROUTING_SLOTS.check(count as f64, path)?;
            Tensor { data: Numbers::I32(input.to_i32()?), shape, dtype: Dtype::I32 }
        }
        Holds::Logits => {
            let mut values = vec![0.0; count];
            input.copy_f32(&mut values)?;
            Tensor { data: Numbers::F32(values), shape, dtype: Dtype::F32 }
        }
    };
    let stacked = if grid.shape.len() > 2 { grid.shape } else { Vec::new() };
    Ok(RoutingFile { holds, tensor, stacked, notes })
}

/// A `.npy` file, a ZIP archive or a pickle.
pub fn is_saved_array(bytes: &[u8]) -> bool {
    npy::is_npy(bytes) || bytes.starts_with(b"PK\x03\x04") || matches!(bytes, [0x80, 2..=5, ..])
}

fn read_grid(
    bytes: &[u8],
    holds: Option<Holds>,
    parse_json: &dyn Fn(&str) -> Option<Value>,
    notes: &mut Vec<Note>,
) -> Result<Grid> {
    if npy::is_npy(bytes) {
        return npy::read(bytes);
    }
    if is_saved_array(bytes) {
        return Err(Code::RoutingArchive.at(""));
    }
    let text = plain_text(bytes)?;
    if let Some(object) = text.trim_start().starts_with('{').then(|| parse_json(&text)).flatten() {
        return from_object(&Field::new(&object, ""), holds);
    }
    pasted::check_size(&text)?;
    let (scale, text) = printed::take_scale(printed::without_caption(&text));
    let grid = if pasted::is_table(&text) {
        columns::read(&text, notes)
    } else {
        pasted::read(&text, holds, notes)
    }?;
    let Some(scale) = scale else { return Ok(grid) };
    notes.push(Note::new(NoteCode::Scaled).number("value", scale));
    Ok(Grid { values: grid.values.iter().map(|value| value * scale).collect(), holds: Holds::Logits, ..grid })
}

/// A tensor as the engine gives it, or an object that has one under a known name, as a scene does.
fn from_object(object: &Field, wanted: Option<Holds>) -> Result<Grid> {
    let object = object.get("problem").given().unwrap_or_else(|| object.clone());
    let names = [
        ("logits", Holds::Logits),
        ("router_logits", Holds::Logits),
        ("expert_idx", Holds::ExpertIdx),
        ("topk_ids", Holds::ExpertIdx),
    ];
    let given = || names.iter().filter(|(name, _)| object.get(name).is_given());
    let named = given().find(|(_, holds)| Some(*holds) == wanted).or_else(|| given().next());
    let keys = object.keys()?;
    let field = match (named, &keys[..]) {
        (Some((name, _)), _) | (None, [name]) => object.get(name),
        _ if keys.contains(&"shape") => object,
        _ => {
            let known = names.map(|(name, _)| name);
            return Err(object.unknown(Code::UnknownKey, keys.first().unwrap_or(&""), &known));
        }
    };
    let tensor = TensorInput::read(&field)?;
    let grid = Grid::new(tensor.to_f64()?, tensor.shape);
    Ok(Grid { holds: named.map_or(grid.holds, |(_, holds)| *holds), ..grid })
}
