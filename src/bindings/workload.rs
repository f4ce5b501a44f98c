//! Kernels to be timed. None of this is part of the package's API.

use super::engine::EngineHandle;
use super::incoming::with_field;
use super::outgoing::{promise, to_js};
use crate::error::Result;
use crate::input::{Field, Value};
use crate::optim::{Optimizer, Slot};
use crate::workload::{SUITE, Workload, time, traffic};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = workloadNames)]
pub fn workload_names() -> Vec<String> {
    SUITE.iter().map(|(name, _)| (*name).to_owned()).collect()
}

/// A kernel on the CPU, for `npm run bench` to time against its peers.
#[wasm_bindgen]
pub struct ResidentKernel(Workload);

#[wasm_bindgen]
impl EngineHandle {
    #[wasm_bindgen(js_name = timeWorkload, unchecked_return_type = "Promise<Timing>")]
    pub fn time_workload(&self, index: usize) -> Result<Promise> {
        let workload = SUITE[index].1(&self.placement()?)?;
        Ok(promise(async { Ok(to_js(&time(workload).await?)) }))
    }

    /// Takes one step, which leaves the gradients in place for more.
    #[wasm_bindgen(js_name = residentUpdate)]
    pub fn resident_update(&self, config: &JsValue, gradients: &JsValue) -> Result<ResidentKernel> {
        let mut optimizer =
            with_field(config, "", |config| Optimizer::from_config(config, self.placement()?))?;
        with_field(gradients, "grads", |gradients| optimizer.step(gradients, &Field::new(&Value::Null, "")))?;
        Ok(ResidentKernel(Workload::update(optimizer)))
    }

    #[wasm_bindgen(js_name = residentProduct)]
    pub fn resident_product(&self, side: usize) -> Result<ResidentKernel> {
        Ok(ResidentKernel(Workload::product(side, &self.placement()?)))
    }

    #[wasm_bindgen(js_name = residentTraffic)]
    pub fn resident_traffic(&self, weights: usize) -> Result<ResidentKernel> {
        Ok(ResidentKernel(traffic(weights, &self.placement()?)?))
    }
}

#[wasm_bindgen]
impl ResidentKernel {
    pub fn run(&mut self, times: u32) {
        self.0.enqueue(times);
    }

    /// Read and written by one run.
    pub fn bytes(&self) -> Option<f64> {
        self.0.bytes
    }

    /// An update's first tensor.
    pub fn weights(&self) -> Result<Option<Vec<f64>>> {
        let first = |optimizer: &Optimizer| optimizer.parameters[0][Slot::PARAMETER].download().take();
        Ok(self.0.optimizer().map(first).transpose()?.map(|numbers| numbers.into_f64()))
    }
}
