//! Native tests that cut across modules. They live in the crate because its public Rust API is so small.

mod edits;
mod gpu;
mod memory;
mod surfaces;

use crate::device::{Gpu, Placement, Settings};
use crate::experiment::{Experiment, Stepper};
use crate::input::{Field, Numbers, Tensor, Value};
use crate::optim::Optimizer;
use crate::scene::Scene;
use serde_json::{Value as Json, json};

/// One list of a file in `tests/fixtures`.
fn fixture(file: &str, list: &str) -> Vec<Json> {
    let path = format!("{}/tests/fixtures/{file}.json", env!("CARGO_MANIFEST_DIR"));
    let all: Json = serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap();
    let cases = all[list].as_array().unwrap().clone();
    assert!(!cases.is_empty(), "{file} has no {list}");
    cases
}

fn with_field<T>(json: &Json, body: impl FnOnce(&Field) -> T) -> T {
    body(&Field::new(&Value::from(json.clone()), ""))
}

fn without(json: &Json, keys: &[&str]) -> Json {
    let mut rest = json.clone();
    rest.as_object_mut().unwrap().retain(|key, _| !keys.contains(&key.as_str()));
    rest
}

fn listed(json: &Json) -> Vec<f64> {
    serde_json::from_value(json.clone()).unwrap()
}

fn values(tensor: &Tensor) -> Vec<f64> {
    tensor.data.clone().into_f64()
}

/// `tolerance` gives how far a result may be from an expected value.
#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: fn(f64) -> f64, label: &str) {
    let is_close = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance(*expected);
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(is_close),
        "{label}: found {found:?}, expected {expected:?}"
    );
}

fn new_optimizer(config: &Json, placement: Placement) -> Optimizer {
    with_field(config, |config| Optimizer::from_config(config, placement)).unwrap()
}

fn step(optimizer: &mut Optimizer, gradients: &Json, loss: &Json) {
    let extras = json!({ "loss": loss });
    with_field(gradients, |gradients| with_field(&extras, |extras| optimizer.step(gradients, extras)))
        .unwrap();
}

fn new_experiment(scene: &Json, gpu: Option<&Gpu>) -> Experiment {
    Experiment::new(with_field(scene, |scene| Scene::read(scene, &Settings::default())).unwrap(), gpu)
        .unwrap()
}

fn seek(experiment: &mut Experiment, step: u32) {
    while let Some(gpu) = experiment.work(step).unwrap() {
        pollster::block_on(gpu.settled());
    }
}
