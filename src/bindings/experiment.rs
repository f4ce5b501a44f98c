//! Scenes, and the experiments started from them.

use super::engine::{DeviceFacts, EngineHandle, shared_gpu};
use super::incoming::with_field;
use super::outgoing::{NamedTensor, promise, to_js};
use crate::error::Result;
use crate::experiment::{Experiment, Identity, Subject, read_scene, retired};
use crate::scene::Scene;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

/// A checked copy of a scene, which can wait while a GPU is opened. A figure's has its runs' identities too.
#[wasm_bindgen]
pub struct SceneHandle(pub(super) Scene, Option<(u32, Vec<Identity>)>);

impl From<Scene> for SceneHandle {
    fn from(scene: Scene) -> Self {
        Self(scene, None)
    }
}

#[wasm_bindgen]
impl EngineHandle {
    /// A scene whose experiment keeps curves, and takes up the runs that `figure` has retired.
    #[wasm_bindgen(js_name = sceneOfFigure)]
    pub fn scene_of_figure(&self, scene: &JsValue, figure: u32) -> Result<SceneHandle> {
        with_field(scene, "", |scene| {
            let accepted = read_scene(scene, &self.0)?;
            let identities = Identity::of_runs(scene, &accepted);
            Ok(SceneHandle(accepted, Some((figure, identities))))
        })
    }
}

#[wasm_bindgen(js_name = forgetRetiredRuns)]
pub fn forget_retired_runs(figure: u32) {
    retired::forget(figure);
}

#[wasm_bindgen(js_name = fitMemoryBudget)]
pub fn fit_memory_budget(bytes: f64) {
    crate::limits::fit_memory_budget(bytes);
}

#[wasm_bindgen]
impl SceneHandle {
    #[wasm_bindgen(js_name = wantsGpu)]
    pub fn wants_gpu(&self) -> bool {
        self.0.settings_in_use().any(|settings| settings.wants_gpu())
    }

    pub fn start(self) -> Result<ExperimentHandle> {
        let experiment = match self.1 {
            Some((figure, identities)) => {
                Experiment::for_figure(figure, self.0, identities, shared_gpu().as_ref())
            }
            None => Experiment::new(self.0, shared_gpu().as_ref()),
        };
        Ok(ExperimentHandle { experiment: experiment? })
    }
}

#[wasm_bindgen]
pub struct ExperimentHandle {
    pub(super) experiment: Experiment,
}

#[wasm_bindgen]
impl ExperimentHandle {
    pub fn step(&self) -> u32 {
        self.experiment.step
    }

    /// Leaves its runs for the figure's later scenes. It can then only be freed.
    pub fn retire(&mut self) {
        self.experiment.retire();
    }

    /// From now on, runs that are ahead on the way to `step` wait for the others.
    #[wasm_bindgen(js_name = headFor)]
    pub fn head_for(&mut self, step: u32) {
        self.experiment.destination = Some(step);
    }

    #[wasm_bindgen(js_name = nextStop)]
    pub fn next_stop(&self, target: u32, stride: u32) -> u32 {
        self.experiment.next_stop(target, stride)
    }

    #[wasm_bindgen(unchecked_return_type = r#""surface" | "network" | "routing""#)]
    pub fn kind(&self) -> String {
        let kind = match self.experiment.subject {
            Subject::Surface(_) => "surface",
            #[cfg(feature = "full")]
            Subject::Network(_) => "network",
            #[cfg(feature = "full")]
            Subject::Routing(..) => "routing",
        };
        kind.to_owned()
    }

    /// Of each run, or of the scene if it has none.
    #[wasm_bindgen(unchecked_return_type = "DeviceFacts[]")]
    pub fn devices(&self) -> JsValue {
        to_js(&self.experiment.placements().map(DeviceFacts::new).collect::<Vec<_>>())
    }

    #[wasm_bindgen(unchecked_return_type = "Recovery | null")]
    pub fn recovery(&self) -> JsValue {
        to_js(&self.experiment.recovery)
    }

    #[cfg(feature = "full")]
    #[wasm_bindgen(js_name = targetAfter)]
    pub fn target_after(&self, count: &JsValue) -> Result<u32> {
        with_field(count, "steps", |count| self.experiment.target_after(count))
    }

    #[cfg(feature = "full")]
    #[wasm_bindgen(js_name = targetAt)]
    pub fn target_at(&self, step: &JsValue) -> Result<u32> {
        with_field(step, "step", |step| self.experiment.target_at(step))
    }

    /// Gives nothing on arrival, or else a promise to await before calling again.
    pub fn work(&mut self, target: u32) -> Result<Option<Promise>> {
        let settled = |gpu: crate::device::Gpu| async move {
            gpu.settled().await;
            Ok(JsValue::UNDEFINED)
        };
        Ok(self.experiment.work(target)?.map(|gpu| promise(settled(gpu))))
    }

    #[wasm_bindgen(unchecked_return_type = "RunReport[]")]
    pub fn reports(&self) -> JsValue {
        to_js(&self.experiment.reports())
    }

    #[wasm_bindgen(unchecked_return_type = "NamedTensor[]")]
    pub fn tensors(&self) -> JsValue {
        to_js(&self.experiment.runs().iter().map(|run| NamedTensor::from(run.tensors())).collect::<Vec<_>>())
    }
}
