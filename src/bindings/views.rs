//! What the page draws. Only the Worker calls these, with indices that it has checked.

use super::experiment::ExperimentHandle;
use super::outgoing::to_js;
use crate::error::Result;
use crate::optim::Slot;
use crate::plot::{Chart, ChartRequest, ContourField, FieldRequest, Topic};
use crate::problem::Surface;
use wasm_bindgen::prelude::*;

#[derive(serde::Serialize, tsify::Tsify)]
struct Probe {
    loss: f64,
    gradient: [f64; 2],
    sharpness: f64,
}

#[wasm_bindgen]
impl ExperimentHandle {
    pub fn start(&self) -> Result<Vec<f64>> {
        Ok(self.experiment.surface()?.start.to_vec())
    }

    #[wasm_bindgen(js_name = changesWithTime)]
    pub fn changes_with_time(&self) -> Result<bool> {
        Ok(self.experiment.surface()?.changes_with_time())
    }

    /// The largest curvature, if the surface is a quadratic.
    #[wasm_bindgen(js_name = constantSharpness)]
    pub fn constant_sharpness(&self) -> Result<Option<f64>> {
        Ok(self.experiment.surface()?.constant_sharpness())
    }

    /// Empty if no minimum lies downhill from the start.
    #[wasm_bindgen(js_name = minimumBelowStart)]
    pub fn minimum_below_start(&self) -> Result<Vec<f64>> {
        Ok(self.experiment.surface()?.minimum_below_start().map_or_else(Vec::new, Vec::from))
    }

    /// The surface at a point, in f64.
    #[wasm_bindgen(unchecked_return_type = "Probe")]
    pub fn probe(&self, x: f64, y: f64) -> Result<JsValue> {
        let surface = self.experiment.surface()?;
        let at = |program| surface.evaluate(program, [x, y], self.experiment.step, &mut Vec::new());
        let ([loss, gradient @ ..], hessian) = (at(&surface.slope), at(surface.hessian()));
        Ok(to_js(&Probe { loss, gradient, sharpness: Surface::sharpness(hessian) }))
    }

    /// `window` is the span of x, then of y.
    #[wasm_bindgen(unchecked_return_type = "ContourField")]
    pub fn field(&self, window: &[f64], columns: usize, rows: usize) -> Result<JsValue> {
        let window = [[window[0], window[1]], [window[2], window[3]]];
        let request = FieldRequest {
            window,
            grid: [columns, rows].map(|side| side.clamp(2, 1024)),
            step: self.experiment.step,
        };
        Ok(to_js(&ContourField::new(self.experiment.surface()?, &request)))
    }

    /// Empty for the moving average of a run that has none.
    pub fn path(&self, run: usize, averaged: bool) -> Vec<f32> {
        let run = &self.experiment.runs()[run];
        if averaged && !run.has(Slot::EMA) { Vec::new() } else { run.path(averaged) }
    }

    #[wasm_bindgen(unchecked_return_type = "BufferSummary[]")]
    pub fn buffers(&self, run: usize) -> JsValue {
        to_js(&self.experiment.runs()[run].buffers())
    }

    #[wasm_bindgen(unchecked_return_type = "Explanation")]
    pub fn explain(&mut self, run: usize, weight: usize) -> JsValue {
        let step = self.experiment.step;
        to_js(&self.experiment.run_mut(run).explain(step, weight))
    }

    /// `size` is the width, the height and the last step shown.
    #[wasm_bindgen(unchecked_return_type = "Chart")]
    pub fn chart(
        &self,
        #[wasm_bindgen(unchecked_param_type = r#""loss" | "lr" | "sharpness" | number"#)] topic: &JsValue,
        run: usize,
        size: &[u32],
        log: bool,
    ) -> JsValue {
        let topic = match (topic.as_f64(), topic.as_string().as_deref()) {
            (Some(slot), _) => Topic::Slot(run, Slot(slot as usize)),
            (_, Some("loss")) => Topic::Loss,
            (_, Some("lr")) => Topic::LearningRate,
            _ => Topic::Sharpness(run),
        };
        to_js(&Chart::new(
            &self.experiment,
            &ChartRequest { topic, size: [size[0], size[1]], last_step: size[2], log },
        ))
    }
}
