//! Saving a network's run with its state, and resuming from that.

use super::engine::EngineHandle;
use super::experiment::ExperimentHandle;
use super::incoming::{to_tree, with_field};
use super::network::settled;
use super::outgoing::{promise, to_js};
use crate::error::Result;
use crate::experiment::network::{NetworkRun, SavedRun};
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

impl ExperimentHandle {
    fn run_to_save(&mut self, run: &JsValue) -> Result<&NetworkRun> {
        let runs = &self.training()?.runs;
        let places = Range::closed(0.0, runs.len() as f64).below();
        Ok(&runs[with_field(run, "run", |run| run.integer(places))? as usize])
    }
}

#[wasm_bindgen]
impl ExperimentHandle {
    #[wasm_bindgen(js_name = namesInFile)]
    pub fn names_in_file(&mut self, run: &JsValue) -> Result<Vec<String>> {
        Ok(self.run_to_save(run)?.names_in_file())
    }

    #[wasm_bindgen(js_name = transformerConfig)]
    pub fn transformer_config(&mut self, run: &JsValue) -> Result<String> {
        self.run_to_save(run)?.config()
    }

    #[wasm_bindgen(js_name = saveRun, unchecked_return_type = "Promise<SavedTensors>")]
    pub fn save_run(&mut self, run: &JsValue) -> Result<Promise> {
        let run = self.run_to_save(run)?;
        let (pending, gpu) = (run.save(), run.placement().gpu().cloned());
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
