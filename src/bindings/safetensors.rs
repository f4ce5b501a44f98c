//! Tensors to and from safetensors files.

use super::incoming::with_field;
use super::outgoing::to_js;
use super::table::view_of_bytes;
use crate::error::Result;
use crate::input::{Safetensors, write_safetensors};
use crate::limits::{self, Reservation};
use js_sys::Array;
use wasm_bindgen::prelude::*;

/// Refuses a file by its size, before anything of it has been read.
#[wasm_bindgen(js_name = checkSafetensorsSize)]
pub fn check_size(bytes: f64) -> Result<()> {
    limits::SAFETENSORS_BYTES.check(bytes, "bytes").map(drop)
}

/// The tensors and the metadata, as lists of pairs.
#[wasm_bindgen(js_name = readSafetensors, unchecked_return_type = "[[string, Tensor][], [string, string][]]")]
pub fn read(bytes: &JsValue) -> Result<Array> {
    let view = view_of_bytes(bytes, limits::SAFETENSORS_BYTES, "a Uint8Array, an ArrayBuffer or a Blob")?;
    let _memory = Reservation::new(view.length().into(), "bytes")?;
    let bytes = view.to_vec();
    let file = Safetensors::read(&bytes)?;
    let tensors: Array = file.tensors().map(|entry| to_js(&entry)).collect();
    Ok(Array::of2(&tensors, &to_js(&file.metadata)))
}

#[wasm_bindgen(js_name = writeSafetensors)]
pub fn write(tensors: &JsValue, metadata: &JsValue) -> Result<Vec<u8>> {
    with_field(tensors, "tensors", |tensors| {
        with_field(metadata, "metadata", |metadata| write_safetensors(tensors, metadata))
    })
}
