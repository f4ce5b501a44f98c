//! JavaScript values into the value tree.

use crate::error::{Error, Result};
use crate::input::{Field, Packed, Value};
use crate::lane::Dtype;
use crate::limits;
use js_sys::{Array, ArrayBuffer, Float32Array, Float64Array, Reflect};
use wasm_bindgen::prelude::*;

/// Getters and proxies run the caller's code. An exception that unwound wasm would spoil the instance.
type Attempt<T> = std::result::Result<T, JsValue>;

#[wasm_bindgen]
extern "C" {
    /// Any typed array.
    type TypedArray;
    #[wasm_bindgen(method, getter)]
    fn length(this: &TypedArray) -> f64;
    #[wasm_bindgen(method)]
    fn subarray(this: &TypedArray, from: usize, to: usize) -> JsValue;

    /// Anything tagged as a `Map`.
    type Keyed;
    #[wasm_bindgen(catch, method)]
    fn keys(this: &Keyed) -> Attempt<JsValue>;
    #[wasm_bindgen(catch, method)]
    fn get(this: &Keyed, key: &JsValue) -> Attempt<JsValue>;

    #[wasm_bindgen(catch, js_namespace = Float64Array, js_name = from)]
    fn floats_from(values: &JsValue, convert: &JsValue) -> Attempt<TypedArray>;

    #[wasm_bindgen(catch, js_namespace = Object, js_name = keys)]
    fn own_keys(value: &JsValue) -> Attempt<Array>;
}

struct Borrowed(TypedArray, Dtype);

impl Packed for Borrowed {
    fn len(&self) -> usize {
        self.0.length() as usize
    }

    fn dtype(&self) -> Dtype {
        self.1
    }

    fn copy_f32(&self, from: usize, into: &mut [f32]) {
        let part = self.0.subarray(from, from + into.len());
        (if self.1 == Dtype::F32 { part.unchecked_into() } else { Float32Array::new(&part) }).copy_to(into);
    }

    fn copy_f64(&self, from: usize, into: &mut [f64]) {
        let part = self.0.subarray(from, from + into.len());
        (if self.1 == Dtype::F64 { part.unchecked_into() } else { Float64Array::new(&part) }).copy_to(into);
    }
}

/// Converts `value`, and hands `body` the field at `path`.
pub fn with_field<T>(value: &JsValue, path: &str, body: impl FnOnce(&Field) -> Result<T>) -> Result<T> {
    body(&Field::new(&to_tree(value, path)?, path))
}

#[inline(never)]
pub fn to_tree(value: &JsValue, path: &str) -> Result<Value> {
    convert(value, 0, &mut 0.0).map_err(|error| {
        let mut error = under(error, path);
        error.0.path = error.0.path.trim_start_matches('.').to_owned();
        error
    })
}

fn under(mut error: Error, parent: &str) -> Error {
    error.0.path.insert_str(0, parent);
    error
}

/// The depth limit also ends cycles. `seen` counts values, so that no input fills the memory.
fn convert(value: &JsValue, depth: usize, seen: &mut f64) -> Result<Value> {
    if let Some(number) = value.as_f64() {
        return Ok(Value::Number(number));
    } else if value.is_null_or_undefined() {
        return Ok(Value::Null);
    } else if let Some(flag) = value.as_bool() {
        return Ok(Value::Bool(flag));
    } else if let Some(text) = value.as_string() {
        return Ok(Value::Text(text));
    } else if !value.is_object() {
        return Ok(Value::Foreign(value.js_typeof().as_string().unwrap_or_default()));
    }
    let depth = limits::NESTING.check(depth as f64 + 1.0, "")?;
    // By tag, which unlike `instanceof` also holds for values from another frame.
    let Ok(tag) = Reflect::get(value, &js_sys::Symbol::to_string_tag()) else { return Ok(unreadable()) };
    if Array::is_array(value) {
        return convert_items(value.unchecked_ref(), depth, seen);
    }
    let tag = tag.as_string();
    match tag.as_deref() {
        None | Some("Map" | "Module") => convert_entries(value, tag.as_deref() == Some("Map"), depth, seen),
        Some("BigInt64Array" | "BigUint64Array") if ArrayBuffer::is_view(value) => {
            limits::ROUTED_VALUES.check(value.unchecked_ref::<TypedArray>().length(), "")?;
            let number = Reflect::get(&js_sys::global(), &"Number".into()).unwrap_or_default();
            Ok(floats_from(value, &number).map_or_else(
                |_| unreadable(),
                |floats| Value::Packed(Box::new(Borrowed(floats, Dtype::I32))),
            ))
        }
        Some(name) if ArrayBuffer::is_view(value) && name.ends_with("Array") => {
            let floats =
                [("Float32Array", Dtype::F32), ("Float64Array", Dtype::F64), ("Float16Array", Dtype::F16)];
            let dtype =
                floats.into_iter().find(|(known, _)| *known == name).map_or(Dtype::I32, |(_, dtype)| dtype);
            Ok(Value::Packed(Box::new(Borrowed(value.clone().unchecked_into(), dtype))))
        }
        Some(name) => Ok(Value::Foreign(name.to_owned())),
    }
}

fn unreadable() -> Value {
    Value::Foreign("throw".to_owned())
}

fn convert_attempt(attempt: Attempt<JsValue>, depth: usize, seen: &mut f64) -> Result<Value> {
    attempt.map_or_else(|_| Ok(unreadable()), |value| convert(&value, depth, seen))
}

fn length_of_row(list: &Array, index: u32) -> Option<f64> {
    Reflect::get(&Reflect::get_u32(list, index).ok()?, &"length".into()).ok()?.as_f64()
}

fn convert_items(list: &Array, depth: usize, seen: &mut f64) -> Result<Value> {
    let length = list.length();
    *seen += f64::from(length);
    limits::INPUT_VALUES.check(*seen, "")?;
    let (mut items, before) = (Vec::with_capacity(length as usize), *seen);
    for index in 0..length {
        let item = convert_attempt(Reflect::get_u32(list, index), depth, seen);
        items.push(item.map_err(|error| under(error, &format!("[{index}]")))?);
        // Rows as long as the first need not be copied to be refused. Ragged ones have a better error to come.
        if let [Value::List(row)] = &items[..]
            && matches!(row[..], [Value::Number(_) | Value::List(_), ..])
            && let Err(error) = limits::INPUT_VALUES.check(before + (*seen - before) * f64::from(length), "")
            && (1..length).all(|other| length_of_row(list, other) == Some(row.len() as f64))
        {
            return Err(error);
        }
    }
    Ok(Value::List(items))
}

fn convert_entries(value: &JsValue, is_map: bool, depth: usize, seen: &mut f64) -> Result<Value> {
    let map = value.unchecked_ref::<Keyed>();
    let keys = if is_map { map.keys().map(|keys| Array::from(&keys)) } else { own_keys(value) };
    let Ok(keys) = keys else { return Ok(unreadable()) };
    *seen += f64::from(keys.length());
    limits::INPUT_VALUES.check(*seen, "")?;
    let mut entries = Vec::new();
    for key in keys.iter() {
        let name = key.as_string().unwrap_or_default();
        let entry = if is_map { map.get(&key) } else { Reflect::get(value, &key) };
        // As in JSON, it is left out. A null may stand for Python's None.
        if entry.as_ref().is_ok_and(JsValue::is_undefined) {
            continue;
        }
        let entry = convert_attempt(entry, depth, seen).map_err(|error| under(error, &format!(".{name}")))?;
        entries.push((name, entry));
    }
    Ok(Value::Map(entries))
}
