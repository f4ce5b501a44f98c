//! Tensors that the caller moves between devices, and the product of two.

use super::engine::{EngineHandle, shared_gpu};
use super::incoming::with_field;
use super::outgoing::{promise, to_js};
use crate::device::held::Held;
use crate::device::{Settings, Target};
use crate::error::Result;
use crate::lane::Dtype;
use js_sys::Promise;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Clone)]
pub struct TensorHandle(Rc<Held>);

#[derive(serde::Serialize, tsify::Tsify)]
struct TensorFacts {
    shape: Vec<usize>,
    dtype: Dtype,
    bytes: usize,
}

#[derive(serde::Serialize, tsify::Tsify)]
struct Move {
    to: Target,
    blocking: bool,
}

/// Checks the other arguments of `moveTo`.
#[wasm_bindgen(js_name = readMove, unchecked_return_type = "Move")]
pub fn read_move(to: &JsValue, options: &JsValue) -> Result<JsValue> {
    let to = [Target::Cpu, Target::Webgpu][with_field(to, "to", |to| to.choice(&["cpu", "webgpu"]))?];
    let blocking = with_field(options, "", |options| {
        options.clone().given().map(|options| options.only(&["blocking"])).transpose()?;
        options.get("blocking").flag_or(true)
    })?;
    Ok(to_js(&Move { to, blocking }))
}

/// Waits for the copies and kernels that have been enqueued.
#[wasm_bindgen(js_name = drainGpu, unchecked_return_type = "Promise<void>")]
pub fn drain_gpu() -> Promise {
    promise(async {
        if let Some(gpu) = shared_gpu() {
            gpu.drained().await?;
        }
        Ok(JsValue::UNDEFINED)
    })
}

#[wasm_bindgen]
impl TensorHandle {
    /// Another handle to the same values, which keeps them alive.
    pub fn share(&self) -> Self {
        self.clone()
    }

    #[wasm_bindgen(unchecked_return_type = "TensorFacts")]
    pub fn facts(&self) -> JsValue {
        to_js(&TensorFacts { shape: self.0.shape.clone(), dtype: self.0.dtype, bytes: self.0.bytes() })
    }

    #[wasm_bindgen(js_name = onGpu)]
    pub fn on_gpu(&self) -> Result<Self> {
        self.0.on_gpu(shared_gpu().as_ref()).map(Self)
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Tensor>")]
    pub fn fetch(&self) -> Promise {
        let held = self.0.clone();
        promise(async move { Ok(to_js(&held.fetch().await?)) })
    }
}

impl EngineHandle {
    fn settings_for(&self, a: &TensorHandle, b: &TensorHandle) -> Result<Settings> {
        let mut settings = self.0.clone();
        settings.demand = a.0.demand_of_product(&b.0)?;
        Ok(settings)
    }
}

#[wasm_bindgen]
impl EngineHandle {
    /// Copies a tensor into wasm memory.
    pub fn hold(&self, tensor: &JsValue, path: &str) -> Result<TensorHandle> {
        with_field(tensor, path, |tensor| Held::read(tensor, self.0.dtype)).map(Rc::new).map(TensorHandle)
    }

    /// Whether `auto` would like a GPU for this product, and none is open.
    #[wasm_bindgen(js_name = productLacksGpu)]
    pub fn product_lacks_gpu(&self, a: &TensorHandle, b: &TensorHandle) -> Result<bool> {
        let lacking = self.0.target == Target::Auto && shared_gpu().is_none_or(|gpu| gpu.check().is_err());
        Ok(self.settings_for(a, b)?.wants_gpu() && lacking)
    }

    #[wasm_bindgen(js_name = productWantsTimings)]
    pub fn product_wants_timings(&self, a: &TensorHandle, b: &TensorHandle) -> Result<bool> {
        Ok(self.settings_for(a, b)?.wants_timings(shared_gpu().as_ref()))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Tensor>")]
    pub fn matmul(&self, a: &TensorHandle, b: &TensorHandle) -> Result<Promise> {
        let placement = self.settings_for(a, b)?.place(shared_gpu().as_ref())?;
        let (a, b) = (a.0.clone(), b.0.clone());
        Ok(promise(async move { Ok(to_js(&a.times(&b, &placement).await?)) }))
    }
}
