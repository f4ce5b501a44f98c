//! A chart of given values. Only the Worker calls this.

use super::outgoing::to_js;
use crate::plot::Chart;
use js_sys::Float64Array;
use wasm_bindgen::prelude::*;

/// `curves` has step, value, step, value, … for each run. `size` is the width, the height and the last step.
#[wasm_bindgen(js_name = drawCurves, unchecked_return_type = "Chart")]
pub fn draw_curves(curves: Vec<Float64Array>, size: &[u32], log: bool) -> JsValue {
    let given = curves.iter().map(Float64Array::to_vec).enumerate();
    let curves: Vec<_> = given.filter(|(_, samples)| !samples.is_empty()).collect();
    to_js(&Chart::of_given(&curves, [size[0], size[1]], size[2].into(), log))
}
