//! What the page draws of rounding and of fusion. Only the Worker calls these.

use super::engine::shared_gpu;
use super::experiment::{ExperimentHandle, SceneHandle};
use super::outgoing::{promise, to_js};
use crate::device::Placement;
use crate::experiment::Subject;
use crate::optim::{Diagram, Trial};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl ExperimentHandle {
    /// Of a run in a 16-bit format. A surface has one tensor, and both its cells are given.
    #[wasm_bindgen(unchecked_return_type = "RoundingView | null")]
    pub fn rounding(&self, run: usize, tensor: usize, cell: usize) -> JsValue {
        let experiment = &self.experiment;
        to_js(&match &experiment.subject {
            Subject::Network(training) => training.runs.get(run).and_then(|run| run.rounding(tensor, cell)),
            _ => experiment.runs().get(run).and_then(|run| run.rounding(experiment.step)),
        })
    }
}

#[wasm_bindgen]
impl SceneHandle {
    /// Of the run's first tensor.
    #[wasm_bindgen(js_name = operatorGraph, unchecked_return_type = "Diagram | null")]
    pub fn operator_graph(&self, run: usize) -> JsValue {
        to_js(&self.0.runs.get(run).map(|setup| Diagram::new(&setup.eras[0].plans[0])))
    }

    /// `on_gpu` is for a run that is on the GPU already.
    #[wasm_bindgen(js_name = tryFusion, unchecked_return_type = "Promise<Trial | null>")]
    pub fn try_fusion(&self, run: usize, on_gpu: bool) -> Promise {
        let gpu = shared_gpu().filter(|_| on_gpu);
        let trial = self.0.runs.get(run).map(|setup| {
            Trial::run(setup.eras[0].plans[0].clone(), Placement::new(setup.settings.clone(), gpu.as_ref()))
        });
        promise(async move {
            match trial {
                Some(trial) => Ok(to_js(&trial.await?)),
                None => Ok(JsValue::NULL),
            }
        })
    }
}
