//! Saving a network's run with its state, and resuming from that.

use super::engine::EngineHandle;
use super::experiment::ExperimentHandle;
use super::incoming::{to_tree, with_field};
use super::network::{gpu_of, settled};
use super::outgoing::{promise, to_js};
use crate::error::Result;
use crate::experiment::network::SavedRun;
use crate::input::{Field, Range};
use crate::scene::Scene;
use js_sys::Promise;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct SavedRunHandle(Rc<SavedRun>);

#[wasm_bindgen]
impl SavedRunHandle {
    #[wasm_bindgen(constructor)]
    pub fn new(scene: &JsValue, step: &JsValue, tensors: &JsValue) -> Result<Self> {
        let (step, tensors) = (to_tree(step, "step")?, to_tree(tensors, "tensors")?);
        with_field(scene, "", |scene| {
            let saved = SavedRun::read(scene, &Field::new(&step, "step"), &Field::new(&tensors, "tensors"))?;
            Ok(Self(Rc::new(saved)))
        })
    }
}

#[wasm_bindgen]
impl ExperimentHandle {
    #[wasm_bindgen(js_name = saveRun, unchecked_return_type = "Promise<SavedTensors>")]
    pub fn save_run(&mut self, run: &JsValue) -> Result<Promise> {
        let training = self.training()?;
        let runs = Range::closed(0.0, training.runs.len() as f64).below();
        let run = with_field(run, "run", |run| run.integer(runs))? as usize;
        let (pending, gpu) = (training.runs[run].save(), gpu_of(training));
        Ok(promise(async move {
            settled(gpu).await;
            Ok(to_js(&pending.finish()?))
        }))
    }

    /// Lets each run that has the saved one's numbers set out from it, and says whether any has. `scene` is this
    /// experiment's.
    #[wasm_bindgen(js_name = offerSavedRun)]
    pub fn offer_saved_run(
        &mut self,
        saved: &SavedRunHandle,
        engine: &EngineHandle,
        scene: &JsValue,
    ) -> Result<bool> {
        let Ok(training) = self.training() else { return Ok(false) };
        with_field(scene, "", |field| Ok(training.offer(&saved.0, field, &Scene::read(field, &engine.0)?)))
    }
}
