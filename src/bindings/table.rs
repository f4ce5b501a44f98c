//! The user's table, from bytes or text to plain arrays.

use super::incoming::with_field;
use super::outgoing::to_js;
use crate::error::{Code, Result};
use crate::limits;
use crate::problem::data::likely_target;
use crate::problem::routing_file::is_saved_array;
use crate::problem::table::{Cells, Note, binary_format, read_table_as};
use js_sys::{Array, ArrayBuffer, Float64Array, JsString, Reflect, Uint8Array};
use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

const PATH: &str = "bytes";

#[wasm_bindgen]
extern "C" {
    /// A `Uint8Array`, whose constructor throws on a detached buffer.
    #[wasm_bindgen(js_name = Uint8Array, extends = Uint8Array)]
    type ByteView;
    #[wasm_bindgen(catch, constructor, js_class = "Uint8Array")]
    fn new(buffer: &JsValue, offset: f64, length: f64) -> std::result::Result<ByteView, JsValue>;
}

#[derive(Serialize, Tsify)]
struct TableColumn {
    name: String,
    #[tsify(type = "\"number\" | \"category\"")]
    kind: &'static str,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    #[tsify(type = "(number | string | null)[]")]
    values: Array,
}

#[derive(Serialize, Tsify)]
struct CodedTable {
    columns: Vec<TableColumn>,
    /// Whether the first row was read as names.
    header: bool,
    /// The column to predict, unless the user picks another.
    target: String,
    notes: Vec<Note>,
}

/// A copy of a file that has to be decoded before it is read. Nothing for a string, or for a binary format.
#[wasm_bindgen(js_name = encodedText)]
pub fn encoded_text(
    #[wasm_bindgen(unchecked_param_type = "ArrayBufferLike | ArrayBufferView | string")] bytes: &JsValue,
) -> Result<Option<Vec<u8>>> {
    let bytes = (!bytes.is_string()).then(|| copy_bytes(bytes)).transpose()?;
    Ok(bytes.filter(|bytes| binary_format(bytes).is_none() && !is_saved_array(bytes)))
}

/// Text in bytes must be UTF-8. `wordNote` words the notes.
#[wasm_bindgen(js_name = readTable, unchecked_return_type = "CodedTable")]
pub fn read(
    #[wasm_bindgen(unchecked_param_type = "ArrayBufferLike | ArrayBufferView | string")] bytes: &JsValue,
    #[wasm_bindgen(unchecked_optional_param_type = "boolean")] header: &JsValue,
) -> Result<JsValue> {
    let header = with_field(header, "header", |it| it.is_given().then(|| it.flag_or(false)).transpose())?;
    let table = read_table_as(&copy_bytes(bytes)?, header, PATH)?;
    let target = likely_target(&table.columns).name.clone();
    let columns = table.columns.into_iter().map(|column| TableColumn {
        name: column.name,
        kind: if matches!(column.cells, Cells::Numbers(_)) { "number" } else { "category" },
        values: to_array(&column.cells),
    });
    Ok(to_js(&CodedTable {
        columns: columns.collect(),
        header: table.has_header,
        target,
        notes: table.notes,
    }))
}

pub(super) fn copy_bytes(input: &JsValue) -> Result<Vec<u8>> {
    if let Some(text) = input.dyn_ref::<JsString>() {
        limits::TABLE_BYTES.check(text.length().into(), PATH)?;
        return Ok(String::from(text).into_bytes());
    }
    Ok(view_of_bytes(input, limits::TABLE_BYTES, "bytes")?.to_vec())
}

/// An `ArrayBuffer` or any view of one, where it lies. `expected` words the refusal of anything else.
pub(super) fn view_of_bytes(input: &JsValue, limit: limits::Limit, expected: &str) -> Result<Uint8Array> {
    let get = |key: &JsValue| Reflect::get(input, key).unwrap_or(JsValue::UNDEFINED);
    let number = |key: &str| get(&key.into()).as_f64().unwrap_or(0.0);
    // By tag, which unlike `instanceof` also holds for values from another frame.
    let tag = get(&js_sys::Symbol::to_string_tag()).as_string();
    let buffer = match tag.as_deref() {
        _ if ArrayBuffer::is_view(input) => get(&"buffer".into()),
        Some("ArrayBuffer" | "SharedArrayBuffer") => input.clone(),
        _ => {
            let found = tag.or_else(|| input.js_typeof().as_string()).unwrap_or_default();
            let code = if input.is_null_or_undefined() { Code::Missing } else { Code::WrongType };
            return Err(code.at(PATH).text("value", &found).text("expected", expected));
        }
    };
    let length = limit.check(number("byteLength"), PATH)?;
    let view = ByteView::new(&buffer, number("byteOffset"), length as f64);
    Ok(view.map_or_else(|_| Uint8Array::new_with_length(0), Into::into))
}

fn to_array(cells: &Cells) -> Array {
    match cells {
        Cells::Numbers(values) => {
            let array = Array::from(&Float64Array::from(&values[..]));
            (0..values.len())
                .filter(|row| cells.is_missing(*row))
                .for_each(|row| array.set(row as u32, JsValue::NULL));
            array
        }
        Cells::Categories(categories) => {
            let levels: Vec<_> = categories.levels.iter().map(JsValue::from).collect();
            let missing = JsValue::NULL;
            categories.codes.iter().map(|code| code.map_or(&missing, |code| &levels[code as usize])).collect()
        }
    }
}
