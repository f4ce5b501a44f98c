//! Exporting a scene, or a rule, as Python.

use super::engine::EngineHandle;
use super::incoming::with_field;
use crate::error::Result;
use crate::script;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = exportOptimizer)]
pub fn export_optimizer(rule: &JsValue) -> Result<String> {
    with_field(rule, "", script::export_class)
}

#[wasm_bindgen]
impl EngineHandle {
    #[wasm_bindgen(js_name = exportScript)]
    pub fn export_script(&self, scene: &JsValue, request: &JsValue) -> Result<String> {
        with_field(scene, "", |scene| {
            with_field(request, "", |request| script::export(scene, &self.0, request))
        })
    }
}
