//! An optimizer that the caller feeds with gradients, and two rules that are fed the same ones.

use super::incoming::{to_tree, with_field};
use super::outgoing::{NamedTensor, promise, to_js};
use crate::error::Result;
use crate::input::Field;
use crate::optim::{Comparison, Optimizer};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

/// A caller who awaits each step gets no further than this ahead of the GPU.
const STEPS_IN_FLIGHT: u32 = 16;

#[wasm_bindgen(js_name = compareRules, unchecked_return_type = "Comparison")]
pub fn compare_rules(request: &JsValue) -> Result<JsValue> {
    with_field(request, "", |request| Ok(to_js(&Comparison::new(request)?)))
}

#[wasm_bindgen]
pub struct OptimizerHandle {
    optimizer: Optimizer,
    in_flight: u32,
}

impl From<Optimizer> for OptimizerHandle {
    fn from(optimizer: Optimizer) -> Self {
        Self { optimizer, in_flight: 0 }
    }
}

#[wasm_bindgen]
impl OptimizerHandle {
    /// Gives a promise when it is time to let the GPU catch up.
    pub fn step(&mut self, gradients: &JsValue, extras: &JsValue) -> Result<Option<Promise>> {
        let extras = to_tree(extras, "")?;
        with_field(gradients, "grads", |gradients| self.optimizer.step(gradients, &Field::new(&extras, "")))?;
        self.in_flight = (self.in_flight + 1) % STEPS_IN_FLIGHT;
        let gpu = self.optimizer.placement().gpu().filter(|_| self.in_flight == 0).cloned();
        Ok(gpu.map(|gpu| promise(async move { gpu.drained().await.map(|()| JsValue::UNDEFINED) })))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<[number, NamedTensor[]]>")]
    pub fn read(&self) -> Promise {
        let reading = self.optimizer.read();
        promise(async move {
            let steps = reading.steps;
            let tensors: Vec<_> = reading.finish().await?.into_iter().map(NamedTensor::from).collect();
            Ok(to_js(&(steps, tensors)))
        })
    }
}
