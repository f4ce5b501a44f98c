//! Sharing a page's work among its Workers: the memory budget, lending runs, and the preview of a rewind.

use super::experiment::{ExperimentHandle, SceneHandle};
use super::outgoing::to_js;
use crate::error::Result;
use crate::experiment::network::Twins;
use crate::experiment::retired;
use crate::limits;
use wasm_bindgen::prelude::*;

/// Of the page's memory budget, this Worker may reserve the share `own`. Its retired runs make way for `elsewhere`.
#[wasm_bindgen(js_name = shareMemory)]
pub fn share_memory(own: f64, elsewhere: f64) {
    limits::keep_to_share(own);
    retired::make_room(elsewhere);
}

#[wasm_bindgen(js_name = reservedShare)]
pub fn reserved_share() -> f64 {
    limits::reserved_share()
}

#[wasm_bindgen]
impl ExperimentHandle {
    #[wasm_bindgen(js_name = isWorthSpreading)]
    pub fn is_worth_spreading(&mut self) -> bool {
        self.training().is_ok_and(|training| training.is_worth_spreading())
    }

    #[wasm_bindgen(js_name = workAhead, unchecked_return_type = "RunWork[]")]
    pub fn work_ahead(&mut self, target: u32) -> Result<JsValue> {
        Ok(to_js(&self.training()?.work_ahead(target)))
    }

    /// Past the last run, it opens the last.
    #[wasm_bindgen(js_name = openRun)]
    pub fn open_run(&mut self, run: usize) -> Result<()> {
        let training = self.training()?;
        training.open_run(training.runs.len().checked_sub(1).map(|last| run.min(last)));
        Ok(())
    }

    /// From now on `work` leaves these runs alone, and no others.
    #[wasm_bindgen(js_name = skipRuns)]
    pub fn skip_runs(&mut self, runs: Vec<usize>) -> Result<()> {
        self.training()?.skipped = runs;
        Ok(())
    }

    pub fn lend(&mut self, run: usize, target: u32, has_twin: bool) -> Result<Option<Vec<u8>>> {
        self.training()?.nth_mut(run).lend(target, has_twin)
    }

    #[wasm_bindgen(js_name = takeBack)]
    pub fn take_back(&mut self, run: usize, handover: &[u8]) -> Result<()> {
        self.training()?.nth_mut(run).take_back(handover)
    }

    #[wasm_bindgen(js_name = takeScores)]
    pub fn take_scores(&mut self, run: usize, scores: &[u8]) -> Result<bool> {
        Ok(self.training()?.nth_mut(run).take_scores(scores))
    }

    #[wasm_bindgen(js_name = needsPreview)]
    pub fn needs_preview(&mut self, target: u32) -> Result<bool> {
        Ok(self.training()?.needs_preview(target))
    }

    /// Gives the step that the experiment then shows, or nothing if it must be called again.
    pub fn preview(&mut self, target: u32) -> Result<Option<u32>> {
        let step = self.training()?.preview(target)?;
        self.experiment.step = step.unwrap_or(self.experiment.step);
        Ok(step)
    }
}

#[wasm_bindgen]
pub struct TwinsHandle(Twins);

#[wasm_bindgen]
impl TwinsHandle {
    #[wasm_bindgen(constructor)]
    pub fn new(scene: SceneHandle) -> Result<Self> {
        Twins::new(scene.0).map(Self)
    }

    #[wasm_bindgen(js_name = keepOnly)]
    pub fn keep_only(&mut self, runs: &[usize]) {
        self.0.keep_only(runs);
    }

    pub fn receive(&mut self, run: usize, handover: &[u8]) -> Result<()> {
        self.0.receive(run, handover)
    }

    pub fn train(&mut self, run: usize, stop: u32, gap: u32) -> Result<Option<Vec<u8>>> {
        self.0.train(run, stop, gap)
    }

    pub fn test(&mut self, run: usize, slice: f64) -> Result<Option<Vec<u8>>> {
        self.0.test(run, slice)
    }
}
