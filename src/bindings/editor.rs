//! What the rule editor shows. Only the Worker calls these.

use super::experiment::ExperimentHandle;
use super::outgoing::to_js;
use crate::experiment::Subject;
use wasm_bindgen::prelude::*;

/// Every name that a rule can use without defining it.
#[wasm_bindgen(js_name = ruleNames, unchecked_return_type = "RuleName[]")]
pub fn rule_names() -> JsValue {
    to_js(&crate::language::names())
}

#[wasm_bindgen]
impl ExperimentHandle {
    /// On a surface, `cell` is 0 for x and 1 for y.
    #[wasm_bindgen(unchecked_return_type = "LineView | null")]
    pub fn lines(&mut self, run: usize, tensor: usize, cell: usize) -> JsValue {
        let experiment = &mut self.experiment;
        to_js(&match &mut experiment.subject {
            Subject::Network(training) => training.runs.get_mut(run).and_then(|run| run.lines(tensor, cell)),
            _ => experiment.runs().get(run).map(|run| run.lines(experiment.step, cell)),
        })
    }
}
