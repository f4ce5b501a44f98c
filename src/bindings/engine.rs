//! Device settings, and the calls that need nothing else.

use super::experiment::SceneHandle;
use super::incoming::with_field;
#[cfg(feature = "full")]
use super::optimizer::OptimizerHandle;
use super::outgoing::{promise, to_js};
use crate::device::{Counts, DeviceChoice, Gpu, Placement, Settings, Target};
use crate::error::Result;
use crate::experiment::read_scene;
use crate::lane::Dtype;
use crate::optim::{Optimizer, schedule};
use js_sys::Promise;
use std::cell::RefCell;
use wasm_bindgen::prelude::*;

thread_local!(static GPU: RefCell<Option<Gpu>> = const { RefCell::new(None) });

/// The device that every engine in this instance shares.
pub fn shared_gpu() -> Option<Gpu> {
    GPU.with_borrow(Clone::clone)
}

/// Opens the shared device, or a new one if it was lost. `navigator.gpu` must exist.
#[cfg(feature = "full")]
#[wasm_bindgen(js_name = openGpu, unchecked_return_type = "Promise<void>")]
pub fn open_gpu() -> Promise {
    let opening = shared_gpu().is_none_or(|gpu| gpu.check().is_err()).then(Gpu::open);
    promise(async {
        if let Some(opening) = opening {
            GPU.set(opening.await);
        }
        Ok(JsValue::UNDEFINED)
    })
}

/// Keeps the browser's own words for why `openGpu` came to nothing, which wgpu drops or garbles.
#[cfg(feature = "full")]
#[wasm_bindgen(js_name = setGpuRefusal)]
pub fn set_gpu_refusal(reason: String) {
    Gpu::set_refusal(reason);
}

#[cfg(feature = "full")]
#[wasm_bindgen(unchecked_return_type = "Counts")]
pub fn counts() -> JsValue {
    to_js(&Counts::now())
}

#[derive(serde::Serialize, tsify::Tsify)]
pub struct Adapter {
    /// Browsers often leave it empty.
    name: String,
    software: bool,
    /// The wait for a readback when the GPU is idle.
    readback_ms: f64,
}

#[derive(serde::Serialize, tsify::Tsify)]
pub struct DeviceFacts {
    target: Target,
    requested: Target,
    choice: DeviceChoice,
    dtype: Dtype,
    adapter: Option<Adapter>,
    /// The browser's reason, where `auto` wanted a GPU and was refused one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[tsify(optional)]
    refusal: Option<String>,
}

impl DeviceFacts {
    pub fn new(placement: &Placement) -> Self {
        let Settings { target: requested, dtype, .. } = *placement.settings();
        let adapter = placement.gpu().map(|gpu| Adapter {
            name: gpu.adapter.name.clone(),
            software: gpu.is_software(),
            readback_ms: gpu.readback_ms(),
        });
        let refusal =
            Some(Gpu::refusal()).filter(|it| placement.choice == DeviceChoice::NoAdapter && !it.is_empty());
        Self { target: placement.target(), requested, choice: placement.choice, dtype, adapter, refusal }
    }
}

#[wasm_bindgen]
pub struct EngineHandle(pub(super) Settings);

#[wasm_bindgen]
impl EngineHandle {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &JsValue) -> Result<Self> {
        with_field(settings, "", |settings| Settings::default().overridden(settings).map(Self))
    }

    #[wasm_bindgen(js_name = wantsGpu)]
    pub fn wants_gpu(&self) -> bool {
        self.0.wants_gpu()
    }

    pub(super) fn placement(&self) -> Result<Placement> {
        let placement = self.0.place(shared_gpu().as_ref())?;
        placement.check().map(|()| placement)
    }

    #[wasm_bindgen(unchecked_return_type = "DeviceFacts")]
    pub fn device(&self) -> Result<JsValue> {
        Ok(to_js(&DeviceFacts::new(&self.placement()?)))
    }

    #[cfg(feature = "full")]
    pub fn optimizer(&self, config: &JsValue) -> Result<OptimizerHandle> {
        with_field(config, "", |config| {
            Optimizer::from_config(config, self.placement()?).map(OptimizerHandle::from)
        })
    }

    #[cfg(feature = "full")]
    pub fn schedule(&self, request: &JsValue) -> Result<Vec<f64>> {
        with_field(request, "", schedule::tabulate)
    }

    pub fn scene(&self, scene: &JsValue) -> Result<SceneHandle> {
        with_field(scene, "", |scene| read_scene(scene, &self.0).map(SceneHandle::from))
    }
}
