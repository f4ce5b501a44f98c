//! A transformer's writing, and what it makes of a prompt.

use super::experiment::ExperimentHandle;
use super::incoming::with_field;
use super::network::{gpu_of, settled};
use super::outgoing::{promise, to_js};
use crate::error::Result;
use crate::experiment::network::{Generation, LanguageModel};
use crate::input::Range;
use js_sys::Promise;
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct LanguageModelHandle {
    run: usize,
    model: Rc<RefCell<LanguageModel>>,
    generation: Option<Generation>,
}

#[wasm_bindgen]
impl ExperimentHandle {
    /// Of the run that `request.run` names, by default the first. Load it before use.
    #[wasm_bindgen(js_name = languageModel)]
    pub fn language_model(&mut self, request: &JsValue) -> Result<LanguageModelHandle> {
        let runs = &self.training()?.runs;
        let run = with_field(request, "", |request| {
            let (run, known) =
                (request.keys().map(|_| request.get("run"))?, Range::closed(0.0, runs.len() as f64));
            known.below().check(run.integer_or(0.0, Range::ANY)?, &run.path)
        })? as usize;
        Ok(LanguageModelHandle { run, model: Rc::new(runs[run].language_model()?.into()), generation: None })
    }
}

#[wasm_bindgen]
impl LanguageModelHandle {
    /// Takes its run's weights as they now stand.
    #[wasm_bindgen(unchecked_return_type = "Promise<void>")]
    pub fn load(&self, experiment: &mut ExperimentHandle) -> Result<Promise> {
        let training = experiment.training()?;
        let (weights, gpu, model) =
            (training.runs[self.run].request_weights(), gpu_of(training), self.model.clone());
        Ok(promise(async move {
            settled(gpu).await;
            model.borrow_mut().load(weights.take()?);
            Ok(JsValue::UNDEFINED)
        }))
    }

    pub fn begin(&mut self, request: &JsValue) -> Result<()> {
        self.generation = Some(with_field(request, "", |request| self.model.borrow().begin(request))?);
        Ok(())
    }

    /// Writes one more token of the text that was begun, and gives that text once it is whole.
    pub fn write(&mut self) -> Option<String> {
        self.model.borrow_mut().write(self.generation.as_mut()?)
    }

    #[wasm_bindgen(unchecked_return_type = "PromptView")]
    pub fn view(&self, prompt: &JsValue, layer: usize, head: usize) -> Result<JsValue> {
        with_field(prompt, "prompt", |prompt| Ok(to_js(&self.model.borrow_mut().view(prompt, layer, head)?)))
    }
}
