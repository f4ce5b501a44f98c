//! The shaders against the fixtures, through another compiler and driver than a browser's.

#[cfg(feature = "full")]
mod agreement;
#[cfg(feature = "full")]
mod pieces;

use super::*;
use crate::experiment::Channel;
use crate::lane::Dtype;
use crate::optim::TensorState;
use crate::routing::Request;

/// The frameworks keep the step count among the buffers.
const COUNTERS: [&str; 4] = ["step", "step_t", "state_step", "global_step"];

fn parameter_tolerance(value: f64) -> f64 {
    1e-5 * value.abs().max(1.0)
}

fn open() -> Gpu {
    pollster::block_on(Gpu::open()).expect("no GPU adapter: on Linux, install mesa-vulkan-drivers")
}

fn read(optimizer: &Optimizer) -> Vec<TensorState> {
    pollster::block_on(optimizer.read().finish()).unwrap()
}

fn buffer(tensor: &TensorState, name: &str) -> Vec<f64> {
    values(&tensor.state.iter().find(|(known, _)| *known == name).expect(name).1)
}

fn assert_recorded(found: &TensorState, parameter: &Json, state: &Json, id: &Json) {
    assert_close(&values(&found.parameter), &listed(parameter), parameter_tolerance, &id.to_string());
    for (name, expected) in state.as_object().into_iter().flatten() {
        if !COUNTERS.contains(&name.as_str()) {
            let label = format!("{id} {name}");
            assert_close(&buffer(found, name), &listed(expected), |value| 1e-3 * value.abs(), &label);
        }
    }
}

#[test]
fn every_optimizer_steps_as_in_its_framework() {
    let gpu = open();
    for case in ["torch", "mindspore"].into_iter().flat_map(|file| fixture(file, "cases")) {
        let mut config = without(&case, &["id", "note", "grads", "expected"]);
        config["params"] = json!({ "w": case["params"] });
        let mut optimizer = new_optimizer(&config, Placement::plain(Dtype::F32, Some(&gpu)));
        for gradient in case["grads"].as_array().unwrap() {
            step(&mut optimizer, &json!({ "w": gradient }), &Json::Null);
        }
        let expected = &case["expected"];
        assert_recorded(&read(&optimizer)[0], &expected["params"], &expected["state"], &case["id"]);
    }
}

#[test]
fn matrix_rules_groups_and_transforms_step_as_recorded() {
    let gpu = open();
    for case in fixture("features", "cases") {
        let mut optimizer = new_optimizer(&case["config"], Placement::plain(Dtype::F32, Some(&gpu)));
        for each in case["steps"].as_array().unwrap() {
            step(&mut optimizer, &each["grads"], &each["loss"]);
        }
        for tensor in read(&optimizer) {
            let [parameter, state, ema] =
                ["params", "state", "ema"].map(|part| &case["expected"][part][&tensor.name]);
            assert_recorded(&tensor, parameter, state, &case["id"]);
            if !ema.is_null() {
                assert_close(&buffer(&tensor, "ema"), &listed(ema), parameter_tolerance, "ema");
            }
        }
    }
}

#[test]
fn routing_is_exactly_as_recorded() {
    let placement = Placement::plain(Dtype::F32, Some(&open()));
    for case in fixture("routing", "cases") {
        let request = with_field(&without(&case, &["id", "expected"]), Request::from_arguments).unwrap();
        let routed = pollster::block_on(request.route(&placement)).unwrap();
        let (expected, id) = (&case["expected"], &case["id"]);
        let rows: Vec<f32> = serde_json::from_value(expected["expanded_x"].clone()).unwrap();
        assert_eq!(routed.expanded_x.data, Numbers::F32(rows), "{id}");
        assert_eq!(values(&routed.expanded_row_idx), listed(&expected["expanded_row_idx"]), "{id}");
        let counts = Some(&expected["expert_tokens"]).filter(|counts| !counts.is_null());
        assert_eq!(routed.expert_tokens.as_ref().map(values), counts.map(listed), "{id}");
    }
}

fn walk(mut scene: Json, steps: u32, gpu: &Gpu) -> Experiment {
    scene["device"] = json!({ "device": "webgpu" });
    let mut experiment = new_experiment(&scene, Some(gpu));
    seek(&mut experiment, steps);
    assert!(experiment.runs().iter().all(|run| run.placement.gpu().is_some()));
    experiment
}

#[test]
fn runs_on_surfaces_end_where_pytorchs_do() {
    let gpu = open();
    for case in fixture("surfaces", "runs") {
        let experiment = walk(case["scene"].clone(), case["steps"].as_u64().unwrap() as u32, &gpu);
        let run = &experiment.runs()[0];
        assert_recorded(&run.tensors(), &case["expected"]["params"], &Json::Null, &case["id"]);
        let (loss, expected) =
            (run.history.spans(Channel::LOSS).pop().unwrap().value, &case["expected"]["loss"]);
        assert_close(&[loss], &[expected.as_f64().unwrap()], parameter_tolerance, &case["id"].to_string());
    }
}

#[test]
fn a_run_that_overflows_or_turns_nan_is_reported_as_diverged() {
    let gpu = open();
    // x² is 4^t, which first passes 1e30 at step 50. The others step out of their domain at once.
    for (formula, step) in
        [("x^2", 50), ("sqrt(x + 1) + 2x", 1), ("tanh(log(x)) + x", 1), ("asin(x/2) + 2x", 1)]
    {
        let scene = json!({
            "version": 1,
            "problem": { "kind": "surface", "formula": formula, "start": [1, 0] },
            "runs": [{ "optimizer": "SGD", "options": { "lr": 1.5 } }],
        });
        let divergence = walk(scene, 60, &gpu).runs()[0].divergence_by(60).cloned();
        assert_eq!(divergence.map(|divergence| divergence.step), Some(step), "{formula}");
    }
}

#[test]
fn the_target_may_change_while_steps_are_in_flight() {
    let gpu = open();
    let scene = json!({
        "version": 1,
        "problem": { "kind": "surface", "formula": "x", "start": [0, 0] },
        "runs": [{ "optimizer": "SGD", "options": { "lr": 1 } }],
    });
    let mut experiment = walk(scene, 0, &gpu);
    assert!(experiment.work(500).unwrap().is_some());
    seek(&mut experiment, 7);
    assert_eq!(values(&experiment.runs()[0].tensors().parameter), [-7.0, 0.0]);
}

#[cfg(feature = "full")]
#[test]
fn networks_match_their_recordings() {
    let gpu = open();
    for case in fixture("networks", "cases") {
        let experiment = walk(case["scene"].clone(), case["steps"].as_u64().unwrap() as u32, &gpu);
        let crate::experiment::Subject::Network(training) = &experiment.subject else {
            panic!("not a network")
        };
        for tensor in pollster::block_on(training.runs[0].read().finish()).unwrap() {
            let (expected, label) =
                (listed(&case["expected"]["params"][&tensor.name]), case["id"].to_string());
            assert_close(&values(&tensor.parameter), &expected, |value| 1e-4 * value.abs().max(1.0), &label);
        }
    }
}
