//! Measuring runs, and the instruments' pictures.

use super::experiment::ExperimentHandle;
use super::incoming::with_field;
use super::network::settled;
use super::outgoing::{promise, to_js};
use crate::error::{Code, Result};
use crate::experiment::Subject;
use crate::experiment::instruments::{LossPlane, Measure, Measurement, Weights};
use crate::plot::{Chart, ContourField, Curve, Part};
use js_sys::Promise;
use std::rc::Rc;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct MeasurementHandle(Measurement);

#[wasm_bindgen]
impl MeasurementHandle {
    /// Does a little more, and gives the result once there is one.
    pub fn work(&mut self) -> Option<f64> {
        self.0.work()
    }
}

#[wasm_bindgen]
pub struct WeightsHandle(Rc<Weights>);

#[wasm_bindgen]
impl ExperimentHandle {
    /// How many runs there are to measure. It fails if `name` is no measure, or the scene is not one of runs.
    #[wasm_bindgen(js_name = runsToMeasure)]
    pub fn runs_to_measure(&self, name: &JsValue) -> Result<usize> {
        with_field(name, "name", Measure::read)?;
        match &self.experiment.subject {
            Subject::Surface(_) => Ok(self.experiment.runs().len()),
            Subject::Network(training) => Ok(training.runs.len()),
            Subject::Routing(..) => Err(Code::WrongProblem.at("problem")),
        }
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<MeasurementHandle>")]
    pub fn measurement(&mut self, name: &JsValue, run: usize) -> Result<Promise> {
        let (measure, step) = (with_field(name, "name", Measure::read)?, self.experiment.step);
        let (pending, gpu) = match &mut self.experiment.subject {
            Subject::Network(training) => {
                (training.runs[run].measure(measure), training.runs[run].placement().gpu().cloned())
            }
            _ => (self.experiment.runs()[run].measure(measure, step), None),
        };
        Ok(promise(async move {
            settled(gpu).await;
            Ok(MeasurementHandle(pending()?).into())
        }))
    }

    /// A copy of a run's weights, as a point for a loss plane.
    #[wasm_bindgen(unchecked_return_type = "Promise<WeightsHandle>")]
    pub fn weights(&mut self, run: usize) -> Result<Promise> {
        let run = &mut self.training()?.runs[run];
        let (weights, network, gpu) =
            (run.request_weights(), run.network().clone(), run.placement().gpu().cloned());
        Ok(promise(async move {
            settled(gpu).await;
            Ok(WeightsHandle(Weights::new(network, &weights.take()?.into_f64())?.into()).into())
        }))
    }

    /// Readies one run, or none, for `spectra`. Call before going to a step.
    #[wasm_bindgen(js_name = prepareSpectra)]
    pub fn prepare_spectra(&mut self, wanted: Option<usize>) -> Result<()> {
        let mut runs = self.training()?.runs.iter_mut().enumerate();
        runs.try_for_each(|(index, run)| run.keep_whole_matrices(wanted == Some(index)))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Spectra> | undefined")]
    pub fn spectra(&mut self, run: usize, tensor: usize) -> Result<Option<Promise>> {
        let run = &self.training()?.runs[run];
        let gpu = run.placement().gpu().cloned();
        Ok(run.request_spectra(tensor).map(|finish| {
            promise(async move {
                settled(gpu).await;
                Ok(to_js(&finish()?))
            })
        }))
    }
}

/// The points that a plane is to hold.
#[wasm_bindgen]
#[derive(Default)]
pub struct PointsHandle(Vec<Rc<Weights>>);

#[wasm_bindgen]
impl PointsHandle {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn add(&mut self, point: &WeightsHandle) {
        self.0.push(point.0.clone());
    }

    /// There must be at least one.
    pub fn fit(self) -> Result<PlaneHandle> {
        LossPlane::fit(&self.0).map(PlaneHandle)
    }
}

#[wasm_bindgen]
pub struct PlaneHandle(LossPlane);

#[wasm_bindgen]
impl PlaneHandle {
    /// x, y, x, y, … of the points.
    pub fn places(&self) -> Vec<f32> {
        self.0.places.as_flattened().iter().map(|place| *place as f32).collect()
    }

    pub fn captured(&self) -> f64 {
        self.0.captured
    }

    pub fn rows(&self) -> usize {
        self.0.rows()
    }

    pub fn loss(&mut self, x: f64, y: f64) -> f64 {
        self.0.loss([x, y])
    }
}

/// `window` is the span of x, then of y, and `losses` go row by row from the lowest y.
#[wasm_bindgen(js_name = planeField, unchecked_return_type = "ContourField")]
pub fn plane_field(losses: &[f64], window: &[f64], columns: usize) -> JsValue {
    let window = [[window[0], window[1]], [window[2], window[3]]];
    to_js(&ContourField::of_coarse(losses, window, [columns, losses.len() / columns]))
}

/// The curves of an instrument's chart.
#[wasm_bindgen]
#[derive(Default)]
pub struct CurvesHandle(Vec<Curve>);

#[wasm_bindgen]
impl CurvesHandle {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// `samples` is place, value, place, value, …
    pub fn add(
        &mut self,
        run: usize,
        #[wasm_bindgen(unchecked_param_type = r#""main" | "limit" | "skipped" | "repeat""#)] part: &str,
        samples: Vec<f64>,
    ) {
        let part = match part {
            "main" => Part::Main,
            "limit" => Part::Limit,
            "skipped" => Part::Skipped,
            _ => Part::Repeat,
        };
        self.0.push(Curve { run, part, samples });
    }

    #[wasm_bindgen(unchecked_return_type = "Chart")]
    pub fn draw(self, width: u32, height: u32, end: f64, log: bool) -> JsValue {
        to_js(&Chart::of_curves(self.0, [width, height], end, log))
    }
}
