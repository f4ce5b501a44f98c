//! The results table.

use super::experiment::ExperimentHandle;
use super::outgoing::to_js;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl ExperimentHandle {
    /// `scores` is as `Experiment::results` takes it.
    #[wasm_bindgen(unchecked_return_type = "Results")]
    pub fn results(&self, scores: &[f64]) -> JsValue {
        to_js(&self.experiment.results(scores))
    }
}
