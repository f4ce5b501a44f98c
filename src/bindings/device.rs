//! The timings that `auto` goes by, and what the device panel shows besides the experiment itself.

use super::engine::shared_gpu;
use super::experiment::SceneHandle;
use super::outgoing::{promise, to_js};
use crate::device::Timings;
use crate::plot::Chart;
use js_sys::{Float64Array, Promise};
use wasm_bindgen::prelude::*;

/// Times the CPU and the GPU that is open. The numbers are the fields of `Timings`.
#[wasm_bindgen(js_name = timeDevices, unchecked_return_type = "Promise<Float64Array>")]
pub fn time_devices() -> Promise {
    promise(async {
        let timings = Timings::measure(shared_gpu().as_ref()).await;
        Ok(Float64Array::from(bytemuck::cast_slice(&[timings])).into())
    })
}

/// Takes what `timeDevices` gave, here or in another Worker.
#[wasm_bindgen(js_name = adoptTimings)]
pub fn adopt_timings(timings: &[f64]) {
    bytemuck::cast_slice::<_, Timings>(timings)[0].adopt();
}

#[wasm_bindgen]
impl SceneHandle {
    #[wasm_bindgen(js_name = wantsTimings)]
    pub fn wants_timings(&self) -> bool {
        self.0.settings_in_use().any(|settings| settings.wants_timings(shared_gpu().as_ref()))
    }

    #[wasm_bindgen(js_name = idleSettings, unchecked_return_type = "[string, Lack][]")]
    pub fn idle_settings(&self, run: Option<usize>, on_gpu: bool) -> JsValue {
        to_js(&self.0.idle_settings(run, on_gpu))
    }
}

#[wasm_bindgen(js_name = spreadChart, unchecked_return_type = "Chart")]
pub fn spread_chart(steps: &[u32], losses: &[f64], width: u32, height: u32) -> JsValue {
    to_js(&Chart::of_spread(steps, losses, [width, height]))
}
