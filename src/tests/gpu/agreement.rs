//! Whole scenes on the GPU against the same on the CPU, which the frameworks' recordings hold.
//!
//! A software adapter takes a sample of small cases. A hardware one takes every case, and sizes at
//! which workgroups really run side by side.

use super::*;
use crate::experiment::Subject;
use crate::experiment::sweep::{Sweep, Tile};
use crate::input::{Dialect, OptionKind};
use crate::problem::{SURFACES, provide_file};
use crate::rules::Rule;

/// Every case on hardware, and on a software adapter one in `stride`.
fn sampled<T>(gpu: &Gpu, stride: usize, cases: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    cases.into_iter().step_by(if gpu.is_software() { stride } else { 1 })
}

/// Every rule in each of its dialects, by default and with its switches, momentum and decay on.
fn every_recipe() -> Vec<Json> {
    let mut recipes = Vec::new();
    for rule in Rule::all() {
        let name = Dialect::NAMES[rule.dialect as usize];
        let mut recipe = json!({ "optimizer": rule.name, "dialect": name, "options": { "lr": 0.01 } });
        recipes.push(recipe.clone());
        for option in rule.offered_options() {
            recipe["options"][&option.name] = match (&*option.name, option.kind) {
                (_, OptionKind::Flag) => json!(option.default[0] == 0.0),
                ("momentum", _) => json!(0.8),
                ("weight_decay", _) => json!(0.05),
                _ => continue,
            };
        }
        recipes.push(recipe);
    }
    recipes
}

/// A run's weights, end to end, and the step that it diverged at.
#[derive(PartialEq)]
struct Outcome(Vec<f64>, Option<u32>);

fn outcome(scene: &Json, steps: u32, gpu: Option<&Gpu>) -> Outcome {
    let mut scene = scene.clone();
    scene["device"]["device"] = json!(if gpu.is_some() { "webgpu" } else { "cpu" });
    let mut experiment = new_experiment(&scene, gpu);
    seek(&mut experiment, steps);
    assert!(experiment.recovery.is_none(), "{:?}", gpu.map(|gpu| gpu.check()));
    let (tensors, divergence) = match &experiment.subject {
        Subject::Network(training) => {
            let run = &training.runs[0];
            (pollster::block_on(run.read().finish()).unwrap(), run.divergence_by(steps))
        }
        _ => (vec![experiment.runs()[0].tensors()], experiment.runs()[0].divergence_by(steps)),
    };
    Outcome(tensors.iter().flat_map(|it| values(&it.parameter)).collect(), divergence.map(|it| it.step))
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

/// The two devices must end within `share` of the distance that the weights have moved, and diverge at
/// the same step. A deterministic run must also repeat on hardware, bit for bit.
fn assert_agree(gpu: &Gpu, steps: u32, share: f64, scenes: impl Iterator<Item = Json>) {
    let mut faults = Vec::new();
    for scene in scenes {
        let Outcome(start, _) = outcome(&scene, 0, None);
        let (expected, found) = (outcome(&scene, steps, None), outcome(&scene, steps, Some(gpu)));
        let rounding = 1e-6 * distance(&start, &vec![0.0; start.len()]);
        let (error, moved) = (distance(&found.0, &expected.0), distance(&expected.0, &start));
        let close = error <= share * moved + rounding;
        if !close || found.1 != expected.1 {
            faults.push(format!("{error:e} in {moved:e}; diverged {:?}, {:?}: {scene}", found.1, expected.1));
        }
        let repeats = !gpu.is_software() && scene["device"]["deterministic"] != false;
        if repeats && outcome(&scene, steps, Some(gpu)) != found {
            faults.push(format!("did not repeat: {scene}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn on_surface(mut problem: Json, run: &Json, device: &Json) -> Json {
    problem["kind"] = json!("surface");
    json!({ "version": 1, "problem": problem, "runs": [run], "device": device })
}

fn on_digits(model: &Json, batch: usize, run: &Json, device: &Json) -> Json {
    provide_file("digits.csv", include_bytes!("../../../www/data/digits.csv").to_vec());
    let data = json!({ "name": "digits" });
    let problem = json!({ "kind": "network", "data": data, "model": model, "batch_size": batch });
    json!({ "version": 1, "problem": problem, "runs": [run], "device": device })
}

fn sgd(lr: f64) -> Json {
    json!({ "optimizer": "SGD", "options": { "lr": lr, "momentum": 0.5 } })
}

fn adam() -> Json {
    json!({ "optimizer": "Adam", "options": { "lr": 0.01 } })
}

#[test]
fn every_rule_agrees_on_a_surface() {
    let gpu = open();
    let problem = json!({ "name": "ackley", "noise": {} });
    let scenes = every_recipe().into_iter().map(|run| on_surface(problem.clone(), &run, &json!({})));
    assert_agree(&gpu, 20, 1e-3, sampled(&gpu, 11, scenes));
}

#[test]
fn every_surface_agrees() {
    let gpu = open();
    let scenes = SURFACES.iter().map(|it| on_surface(json!({ "name": it.name }), &adam(), &json!({})));
    assert_agree(&gpu, 100, 1e-3, sampled(&gpu, 4, scenes));
}

#[test]
fn every_rule_agrees_in_a_network_fused_or_not() {
    let gpu = open();
    let model = json!({ "hidden": [33], "activation": "tanh" });
    let scenes = every_recipe().into_iter().filter(|run| run["optimizer"] != "Newton").flat_map(|mut run| {
        (run["clip"], run["ema"]) = (json!({ "norm": 1 }), json!({ "tau": 0.2 }));
        if run["optimizer"] == "SOAP" {
            // Along an eigenvector with no gradient, its usual eps scales rounding errors up to whole steps.
            run["options"]["eps"] = json!(1e-4);
        }
        [true, false].map(|fused| on_digits(&model, 50, &run, &json!({ "fused": fused })))
    });
    // Muon iterates in bf16, so the order of a sum alone moves its update by about a hundredth.
    let (in_bf16, in_f32): (Vec<_>, Vec<_>) =
        scenes.partition(|scene| scene["runs"][0]["optimizer"] == "Muon");
    assert_agree(&gpu, 5, 1e-2, sampled(&gpu, 61, in_f32));
    assert_agree(&gpu, 5, 5e-2, sampled(&gpu, 4, in_bf16));
}

#[test]
fn dense_networks_agree_under_each_setting() {
    let gpu = open();
    let (hidden, batch) = if gpu.is_software() { ([19, 7], 9) } else { ([700, 333], 1001) };
    let mut run = sgd(0.05);
    run["grad_centralization"] = json!(true);
    let settings = [
        json!({}),
        json!({ "deterministic": false }),
        json!({ "op_compile": true }),
        json!({ "matmul_allow_tf32": true }),
        json!({ "aoe_tune_mode": "online" }),
    ];
    let scenes = ["gelu", "relu", "tanh", "sigmoid"].into_iter().flat_map(|activation| {
        let model = json!({ "hidden": hidden, "activation": activation, "layer_norm": activation != "relu" });
        settings.each_ref().map(|device| on_digits(&model, batch, &run, device))
    });
    assert_agree(&gpu, 5, 2e-3, sampled(&gpu, 11, scenes));
}

#[test]
fn every_convolution_algorithm_agrees() {
    let gpu = open();
    let (channels, batch) = if gpu.is_software() { ([3, 9], 5) } else { ([20, 37], 301) };
    let model = json!({ "kind": "cnn", "channels": channels, "activation": "tanh" });
    let names = [
        ["normal"; 3],
        ["direct", "algo_0", "algo_0"],
        ["gemm", "algo_1", "algo_1"],
        ["winograd", "winograd", "winograd_nonfused"],
        ["performance"; 3],
    ];
    let scenes = names.into_iter().flat_map(|[fprop, dgrad, wgrad]| {
        [false, true].map(|op_compile| {
            let device = json!({
                "conv_fprop_algo": fprop, "conv_dgrad_algo": dgrad, "conv_wgrad_algo": wgrad, "op_compile": op_compile,
            });
            on_digits(&model, batch, &sgd(0.05), &device)
        })
    });
    assert_agree(&gpu, 5, 2e-3, sampled(&gpu, 10, scenes));
}

#[test]
fn mixtures_agree_in_each_mode() {
    let gpu = open();
    let (hidden, batch) = if gpu.is_software() { (5, 12) } else { (130, 700) };
    let variants = [
        json!({ "top_k": 2, "capacity_factor": 0.8, "balance": "switch", "renorm": true }),
        json!({ "top_k": 1 }),
        json!({ "top_k": 3, "mode": "active", "capacity_factor": 0.5, "balance": "bias" }),
        json!({ "top_k": 2, "router_noise": 0.5, "experts": 40 }),
    ];
    let scenes = variants.into_iter().map(|mut model| {
        (model["kind"], model["hidden"], model["activation"]) =
            (json!("moe"), json!([hidden]), json!("gelu"));
        on_digits(&model, batch, &sgd(0.05), &json!({}))
    });
    assert_agree(&gpu, 5, 2e-3, sampled(&gpu, 4, scenes));
}

#[test]
fn sixteen_bit_formats_agree() {
    let gpu = open();
    let extras = [
        ("fused", json!(true)),
        ("fused", json!(false)),
        ("master_weights", json!(true)),
        ("stochastic_rounding", json!(true)),
        ("loss_scaling", json!("dynamic")),
    ];
    let scenes = ["bf16", "f16"].into_iter().flat_map(|dtype| {
        extras.iter().flat_map(move |(key, value)| {
            let device = json!({ "dtype": dtype, *key: value });
            let model = json!({ "hidden": [20], "activation": "tanh" });
            [
                on_surface(json!({ "name": "booth" }), &adam(), &device),
                on_digits(&model, 16, &sgd(0.1), &device),
            ]
        })
    });
    // A last bit of f32 can tip a rounding, which then moves a weight by a whole step of the grid.
    assert_agree(&gpu, 10, 2e-2, sampled(&gpu, 7, scenes));
}

#[test]
fn runs_diverge_at_the_same_step() {
    let gpu = open();
    let formulas = [
        "sqrt(x)^2 + x",
        "max(sqrt(x), 0) + x",
        "exp(log(x)) + x",
        "0 log(x) + x",
        "sign(log(x)) + 2x",
        "x^1.5",
        "where(x > 0, sqrt(x), 0) + x",
        "1 / (1 + exp(-100x)) + 2x",
        "-exp(x)",
        "x^4",
        "sin(exp(-100x)) + 2x",
        "mod(1, x + 2) / (y - y) + x",
        "hypot(y, y) + x",
    ];
    let descent = json!({ "optimizer": "SGD", "options": { "lr": 1.5 } });
    let surfaces = formulas
        .map(|formula| on_surface(json!({ "formula": formula, "start": [1, 0] }), &descent, &json!({})));
    // Some pixels of the digits are always 0, so with no eps their weights' updates are 0 / 0.
    let no_eps = json!({ "optimizer": "Adam", "options": { "eps": 0 } });
    let models =
        [json!({ "hidden": [8] }), json!({ "kind": "cnn" }), json!({ "kind": "moe", "hidden": [4] })];
    let networks = models.iter().flat_map(|model| {
        [(no_eps.clone(), "f32"), (sgd(1e20), "f32"), (sgd(1e7), "f16"), (adam(), "f16")]
            .map(|(run, dtype)| on_digits(model, 8, &run, &json!({ "dtype": dtype })))
    });
    assert_agree(&gpu, 8, 1e-3, sampled(&gpu, 3, surfaces).chain(sampled(&gpu, 12, networks)));
}

#[test]
fn cutting_every_dispatch_into_single_workgroups_changes_no_bit() {
    let (whole, cut) = (open(), open());
    cut.most_operations.set(1);
    let mut run = sgd(0.05);
    (run["clip"], run["grad_centralization"]) = (json!({ "norm": 1 }), json!(true));
    let direct = json!({ "conv_fprop_algo": "winograd", "conv_wgrad_algo": "algo_0", "dtype": "bf16" });
    for (model, batch, device) in [
        (json!({ "hidden": [40], "layer_norm": true }), 40, json!({ "matmul_allow_tf32": true })),
        (json!({ "kind": "cnn", "channels": [2, 9] }), 9, json!({})),
        (json!({ "kind": "cnn", "channels": [4] }), 9, direct),
        (json!({ "kind": "moe", "experts": 2, "top_k": 2, "hidden": [3] }), 140, json!({})),
    ] {
        let scene = on_digits(&model, batch, &run, &device);
        assert!(outcome(&scene, 1, Some(&cut)) == outcome(&scene, 1, Some(&whole)), "{scene}");
    }
}

#[test]
fn sweeps_agree() {
    let gpu = open();
    let side = if gpu.is_software() { 5 } else { 23 };
    for run in sampled(&gpu, 31, every_recipe()) {
        let mut scene = on_surface(json!({ "name": "booth" }), &run, &json!({}));
        let x = json!({ "option": "lr", "from": 1e-4, "to": 1e-2, "count": side, "scale": "log" });
        let y = json!({ "option": "start[0]", "from": -4, "to": -2, "count": side });
        scene["sweep"] = json!({ "x": x, "y": y, "steps": 30 });
        let [found, expected] = [("webgpu", Some(&gpu)), ("cpu", None)].map(|(device, gpu)| {
            scene["device"]["device"] = json!(device);
            let read =
                |scene: &Field| Sweep::read(scene, &Field::new(&Value::Null, ""), &Settings::default());
            let (sweep, all) = (with_field(&scene, read).unwrap(), (0..side).collect::<Vec<_>>());
            let mut tile = Tile::new(&sweep, [&all, &all], gpu).unwrap();
            while let Some(gpu) = tile.work(&sweep, f64::INFINITY).unwrap() {
                pollster::block_on(gpu.settled());
            }
            tile.outcomes.iter().map(|outcome| outcome.loss).collect::<Vec<_>>()
        });
        assert_close(&found, &expected, |loss| 1e-3 * loss.max(1.0), &run.to_string());
    }
}

#[test]
fn a_long_routing_is_the_same_on_both() {
    let gpu = open();
    let tokens: u64 = if gpu.is_software() { 600 } else { 200_000 };
    let ids: Vec<_> = (0..tokens).map(|token| [token * token % 701, token % 3]).collect();
    let x: Vec<_> = (0..tokens).map(|token| [token, token + 1]).collect();
    for (key, value) in [("expert_tokens_count_or_cumsum_flag", 1), ("drop_pad_mode", 1), ("active_num", 500)]
    {
        let arguments =
            json!({ "x": x, "expert_idx": ids, "expert_num": 701, "expert_capacity": 9, key: value });
        let request = with_field(&arguments, Request::from_arguments).unwrap();
        let [found, expected] = [Some(&gpu), None].map(|gpu| {
            let routed = pollster::block_on(request.route(&Placement::plain(Dtype::F32, gpu))).unwrap();
            (
                values(&routed.expanded_x),
                values(&routed.expanded_row_idx),
                routed.expert_tokens.as_ref().map(values),
            )
        });
        assert!(found == expected, "{key}");
    }
}
