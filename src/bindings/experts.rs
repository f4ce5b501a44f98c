//! Gating and combining, and the view of a mixture of experts in training.

use super::engine::EngineHandle;
use super::experiment::ExperimentHandle;
use super::incoming::with_field;
use super::network::{gpu_of, settled};
use super::outgoing::{promise, to_js};
use crate::error::Result;
use crate::routing::Combine;
use crate::routing::gating::GatingRequest;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
impl EngineHandle {
    #[wasm_bindgen(unchecked_return_type = "Promise<Gates>")]
    pub fn gate(&self, operands: &JsValue) -> Result<Promise> {
        let (request, placement) = (with_field(operands, "", GatingRequest::read)?, self.placement()?);
        Ok(promise(async move { Ok(to_js(&request.run(&placement).await?)) }))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Tensor>")]
    pub fn combine(&self, operands: &JsValue) -> Result<Promise> {
        let (request, placement) = (with_field(operands, "", Combine::read)?, self.placement()?);
        Ok(promise(async move { Ok(to_js(&request.run(&placement).await?)) }))
    }
}

#[wasm_bindgen]
impl ExperimentHandle {
    /// Also routes whole rows of `inputs`. Gives nothing for any other model.
    #[wasm_bindgen(js_name = expertView, unchecked_return_type = "Promise<ExpertView> | undefined")]
    pub fn expert_view(
        &mut self,
        run: usize,
        layer: usize,
        inputs: &[f32],
        last_step: u32,
    ) -> Result<Option<Promise>> {
        let training = self.training()?;
        let (view, gpu) = (training.runs[run].expert_view(layer, inputs, last_step), gpu_of(training));
        Ok(view.map(|view| {
            promise(async move {
                settled(gpu).await;
                Ok(to_js(&view.finish()?))
            })
        }))
    }
}
