//! What only the light build has.

use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};
use wasm_bindgen::prelude::*;

/// A third the size of the standard library's allocator.
#[global_allocator]
static ALLOCATOR: WasmDynamicTalc = new_wasm_dynamic_allocator();

/// Takes what the full build's `packRules` gave.
#[wasm_bindgen(js_name = unpackRules)]
pub fn unpack_rules(packed: &[u8]) {
    crate::rules::Rule::unpack(packed);
}
