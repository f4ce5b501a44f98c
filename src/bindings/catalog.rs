//! The tables that controls are generated from.

use super::incoming::with_field;
use super::outgoing::to_js;
use crate::device::settings_table::{CACHE_SETTINGS, SETTINGS, SettingSpec};
use crate::error::Result;
use crate::input::{Dialect, OptionSpec};
use crate::optim::schedule::{SCHEDULES, ScheduleSpec};
use crate::optim::{SAM_OPTIONS, Slot, transforms};
use crate::problem::data::{DATASETS, DatasetSpec};
use crate::problem::{NOISE_OPTIONS, SURFACES, SurfaceSpec};
use crate::rules::{Family, Pace, Row, Rule};
use crate::{limits, nn, problem};
use serde::Serialize;
use std::rc::Rc;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

#[derive(Serialize, Tsify)]
struct OptimizerDialect<'a> {
    dialect: Dialect,
    /// Whose implementation it follows.
    source: &'a str,
    summary: &'a str,
    #[tsify(type = "OptionSpec[]")]
    options: Vec<Row<'a>>,
    buffers: Vec<&'a str>,
    pace: Pace,
    /// Whether it asks for the whole Hessian.
    surface_only: bool,
    /// Whether another rule trains a network's vectors, and a transformer's embeddings and head.
    leaves_vectors: bool,
    leaves_embeddings: bool,
}

#[derive(Serialize, Tsify)]
struct OptimizerSpec<'a> {
    name: &'a str,
    family: Family,
    paper: &'a str,
    /// The default first.
    dialects: Vec<OptimizerDialect<'a>>,
    difference: Option<&'a str>,
}

/// The slots that every run has, by number.
#[derive(Serialize, Tsify)]
struct CommonSlots {
    parameter: usize,
    gradient: usize,
    rate: usize,
    ema: usize,
}

#[derive(Serialize, Tsify)]
struct Catalog<'a> {
    optimizers: Vec<OptimizerSpec<'a>>,
    schedules: &'static [ScheduleSpec],
    surfaces: &'static [SurfaceSpec],
    datasets: &'static [DatasetSpec],
    clip: &'static [OptionSpec],
    ema: &'static [OptionSpec],
    gradient: &'static [OptionSpec],
    noise: &'static [OptionSpec],
    sam: &'static [OptionSpec],
    model: &'static [OptionSpec],
    mixture: &'static [OptionSpec],
    transformer: &'static [OptionSpec],
    training: &'static [OptionSpec],
    context: &'static [OptionSpec],
    device: &'static [SettingSpec],
    aclnn_cache: &'static [SettingSpec],
    slots: CommonSlots,
    most_runs: usize,
}

fn dialect(rule: &Rc<Rule>) -> OptimizerDialect<'_> {
    OptimizerDialect {
        dialect: rule.dialect,
        source: &rule.follows,
        summary: &rule.summary,
        options: rule.rows(),
        buffers: rule
            .states
            .iter()
            .filter(|state| !state.is_scalar)
            .map(|state| state.name.as_str())
            .collect(),
        pace: rule.pace,
        surface_only: rule.module.asks_for("hessian"),
        leaves_vectors: rule.for_vectors.is_some(),
        leaves_embeddings: rule.for_vectors.is_some() || rule.for_embeddings.is_some(),
    }
}

/// `rules` are the dialects of one optimizer.
fn optimizer(rules: &[Rc<Rule>]) -> OptimizerSpec<'_> {
    OptimizerSpec {
        name: &rules[0].name,
        family: rules[0].family(),
        paper: &rules[0].paper,
        dialects: rules.iter().map(dialect).collect(),
        difference: rules[0].difference.as_deref(),
    }
}

/// The text that a built-in rule runs.
#[wasm_bindgen(js_name = ruleSource)]
pub fn rule_source(request: &JsValue) -> Result<String> {
    with_field(request, "", |request| {
        request.only(&["optimizer", "dialect"])?;
        Ok(Rule::read(request, None)?.text.clone())
    })
}

/// What the catalog would say of the rule of a run or a group.
#[wasm_bindgen(js_name = describeRule, unchecked_return_type = "OptimizerDialect")]
pub fn describe_rule(recipe: &JsValue) -> Result<JsValue> {
    with_field(recipe, "", |recipe| Ok(to_js(&dialect(&Rule::read(recipe, None)?))))
}

/// For the build, which adds them to the light wasm's file.
#[wasm_bindgen(js_name = packRules)]
pub fn pack_rules() -> Vec<u8> {
    crate::optim::pack_rules()
}

#[wasm_bindgen(unchecked_return_type = "Catalog")]
pub fn catalog() -> JsValue {
    let rules = Rule::all();
    let optimizers = rules.chunk_by(|a, b| a.name == b.name).map(optimizer);
    to_js(&Catalog {
        model: nn::MODEL_OPTIONS,
        mixture: nn::MIXTURE_OPTIONS,
        transformer: nn::TRANSFORMER_OPTIONS,
        training: problem::TRAINING_OPTIONS,
        context: problem::CONTEXT_OPTIONS,
        device: SETTINGS,
        aclnn_cache: CACHE_SETTINGS,
        optimizers: optimizers.collect(),
        schedules: SCHEDULES,
        surfaces: SURFACES,
        datasets: DATASETS,
        clip: transforms::CLIP_OPTIONS,
        ema: transforms::EMA_OPTIONS,
        gradient: transforms::GRADIENT_OPTIONS,
        noise: NOISE_OPTIONS,
        sam: SAM_OPTIONS,
        slots: CommonSlots {
            parameter: Slot::PARAMETER.0,
            gradient: Slot::GRADIENT.0,
            rate: Slot::RATE.0,
            ema: Slot::EMA.0,
        },
        most_runs: limits::RUNS.most,
    })
}
