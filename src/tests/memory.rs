//! What the engine allocates, as seen by an allocator that counts.

use super::*;
use crate::device::Backend;
use crate::device::layers::Loss;
use crate::experiment::Channel;
use crate::input::{Dialect, OptionKind};
use crate::lane::Dtype;
use crate::nn::{Model, Part, Pass};
use crate::rules::Rule;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

// By thread, since tests run side by side.
thread_local!(static ALLOCATED: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Counts what is freed again too.
fn bytes_allocated<T>(body: impl FnOnce() -> T) -> (usize, T) {
    let before = ALLOCATED.get();
    let result = body();
    (ALLOCATED.get() - before, result)
}

/// The rule at its plainest, and with everything switched on in and around it.
fn configs(rule: &Rule) -> [Json; 2] {
    let plain = json!({
        "optimizer": rule.name,
        "dialect": Dialect::NAMES[rule.dialect as usize],
        "options": { "lr": 0.01 },
        "params": { "w": vec![[0.5; 3]; 700], "b": [1.0] },
    });
    let mut full = plain.clone();
    for option in rule.offered_options() {
        if option.kind == OptionKind::Flag {
            full["options"][&option.name] = json!(true);
        } else if ["momentum", "weight_decay"].contains(&&*option.name) {
            full["options"][&option.name] = json!(0.5);
        }
    }
    full["clip"] = json!({ "value": 1, "norm": 1 });
    full["ema"] = json!({ "tau": 0.1 });
    full["loss_scale"] = json!(2);
    full["grad_centralization"] = json!(true);
    full["schedule"] = json!({ "schedule": "Formula", "options": { "formula": "lr / sqrt(t)" } });
    [plain, full]
}

#[test]
fn no_elementwise_rule_allocates_in_an_update() {
    // These work on whole matrices, or need a scene.
    let others = ["Muon", "Shampoo", "SOAP", "Sophia", "Newton"];
    for rule in Rule::all().iter().filter(|rule| !others.contains(&&*rule.name)) {
        for config in configs(rule) {
            for dtype in [Dtype::F32, Dtype::F64] {
                let (in_setup, mut optimizer) =
                    bytes_allocated(|| new_optimizer(&config, Placement::plain(dtype, None)));
                assert!(in_setup > 0, "the allocator counts nothing");
                // The first update makes its working space.
                optimizer.update();
                // Past the step at which subnormal state is flushed.
                let (in_updates, ()) = bytes_allocated(|| (0..33).for_each(|_| _ = optimizer.update()));
                assert_eq!(in_updates, 0, "{} with {}", rule.name, config["options"]);
            }
        }
    }
}

#[test]
fn a_million_steps_take_bounded_memory_and_keep_a_one_step_spike() {
    const SPIKE: u32 = 654_321;
    // After n updates x is −n/1024 exactly, and the loss is taken at t = n + 1.
    let scene = json!({
        "version": 1,
        "problem": { "kind": "surface", "formula": format!("x + 1e6 (t == {SPIKE} + 1)"), "start": [0, 0] },
        "runs": [{ "optimizer": "SGD", "options": { "lr": 1.0 / 1024.0 } }],
    });
    let place = |step: u32| -f64::from(step) / 1024.0;
    let (bytes, mut experiment) = bytes_allocated(|| {
        let mut experiment = new_experiment(&scene, None);
        seek(&mut experiment, 1_000_000);
        experiment
    });
    assert!(8 * bytes < 64_000_000, "one run allocated {bytes} bytes");

    // At the end, and where the spike is in the bucket that is still open.
    for step in [1_000_000, SPIKE + 1] {
        seek(&mut experiment, step);
        let spans = experiment.runs()[0].history.spans(Channel::LOSS);
        let spikes: Vec<_> = spans.windows(2).filter(|pair| pair[0].high > 0.0).collect();
        let [[spike, next]] = spikes[..] else { panic!("{} spikes at step {step}", spikes.len()) };
        assert!((spike.step..next.step).contains(&f64::from(SPIKE)));
        assert_close(&[spike.high], &[1e6 + place(SPIKE)], |value| 1e-7 * value, "the spike");
    }
    for step in [SPIKE - 1, 1, 999_999, 2049, 524_288] {
        seek(&mut experiment, step);
        let run = &experiment.runs()[0];
        assert_eq!(values(&run.tensors().parameter), [place(step), 0.0]);
        assert_eq!(run.history.spans(Channel::LOSS).iter().any(|span| span.high > 0.0), step > SPIKE);
        // However far the run has been, a chart that ends here is as detailed as it first was.
        assert!(run.history.spans(Channel::LOSS).len() > (step as usize).min(1023));
    }
}

#[test]
fn no_model_allocates_in_a_warm_pass() {
    let backend = &mut Backend::new(&Placement::plain(Dtype::F32, None));
    for settings in [
        json!({ "hidden": [9, 4], "activation": "gelu", "layer_norm": true }),
        json!({ "kind": "cnn", "channels": [3, 2] }),
        json!({ "kind": "moe", "top_k": 2, "capacity_factor": 1.5, "balance": "bias" }),
    ] {
        let model = with_field(&settings, |field| Model::read(field, 25, Some([5, 5]), 3)).unwrap();
        let mut pass = Pass::new(&model, Loss::CrossEntropy, 6, true, backend);
        for (index, parameter) in model.parameters.iter().enumerate() {
            pass[Part::Parameter(index)] = backend.device.alloc(parameter.len());
            pass[Part::Gradient(index)] = backend.device.alloc(parameter.len());
        }
        let mut step = || {
            pass.run(6, backend);
            pass.rebalance(backend);
        };
        assert!(bytes_allocated(&mut step).0 > 0, "the allocator counts nothing");
        assert_eq!(bytes_allocated(step).0, 0, "{settings}");
    }
}
