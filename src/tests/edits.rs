//! A figure keeps its runs through edits, and shows what a new figure would.

use super::{seek, with_field};
use crate::device::{Counts, Gpu, Settings};
use crate::experiment::network::Training;
use crate::experiment::{Channel, Stepper};
use crate::experiment::{Experiment, Identity, Subject, read_scene, retired};
use crate::problem::{Purpose, uniform};
use serde_json::{Value as Json, json};

fn open(figure: u32, scene: &Json, gpu: Option<&Gpu>) -> Experiment {
    let accepted = with_field(scene, |scene| read_scene(scene, &Settings::default())).unwrap();
    let identities = with_field(scene, |scene| Identity::of_runs(scene, &accepted));
    Experiment::for_figure(figure, accepted, identities, gpu).unwrap()
}

/// Shows `scene` at `step`, in slices as the page does, and gives the kernel calls that it took.
fn edit(experiment: &mut Experiment, scene: &Json, step: u32, gpu: Option<&Gpu>) -> f64 {
    experiment.retire();
    *experiment = open(1, scene, gpu);
    let before = Counts::now().dispatches;
    experiment.destination = Some(step);
    loop {
        let stop = experiment.next_stop(step, 25);
        seek(experiment, stop);
        if stop == step {
            return Counts::now().dispatches - before;
        }
    }
}

fn training(experiment: &mut Experiment) -> &mut Training {
    let Subject::Network(training) = &mut experiment.subject else { panic!("not a network") };
    training
}

/// Each run's weights, state, curves and histograms.
fn everything(experiment: &mut Experiment) -> Vec<String> {
    let step = experiment.step;
    let of_run = |run: &mut crate::experiment::network::NetworkRun| {
        let tensors = pollster::block_on(run.read().finish()).unwrap();
        let tensors: Vec<_> = tensors.iter().map(|tensor| (&tensor.parameter, &tensor.state)).collect();
        let monitor = run.monitor.as_ref().unwrap();
        let curves = [Channel::LOSS, Channel::LR].map(|channel| {
            monitor
                .history
                .spans(channel)
                .iter()
                .map(|span| [span.value, span.low, span.high])
                .collect::<Vec<_>>()
        });
        let samples = monitor.samples_up_to(run.step()).iter();
        let samples: Vec<_> = samples.map(|it| json!([it.step, it.test, it.statistics])).collect();
        let (diverged, skips) =
            (run.divergence_by(step).map(|it| it.step), Vec::from_iter(monitor.history.skipped_steps()));
        format!("{:?}", (&run.setup.label, diverged, skips, tensors, curves, samples))
    };
    training(experiment).runs.iter_mut().map(of_run).collect()
}

#[test]
fn slow_steps_give_the_same_run_in_slices_and_through_an_edit() {
    let problem = json!({ "kind": "network", "data": { "name": "moons" }, "model": { "hidden": [48, 48] } });
    let run = json!({ "optimizer": "Adam", "clip": { "norm": 0.1 }, "schedule": { "schedule": "ExponentialLR", "options": { "gamma": 0.5 } } });
    let scene = json!({ "version": 1, "problem": problem, "runs": [run] });
    let (mut whole, mut sliced, mut turns) = (open(2, &scene, None), open(1, &scene, None), 0);
    seek(&mut whole, 2);
    seek(&mut sliced, 1);
    let id = training(&mut sliced).runs[0].id;
    while sliced.step < 2 {
        sliced.retire();
        sliced = open(1, &scene, None);
        training(&mut sliced).slice = Some(0.05);
        sliced.work(2).unwrap();
        turns += 1;
    }
    assert!(turns > 2 && training(&mut sliced).runs[0].id == id);
    assert_eq!(everything(&mut sliced), everything(&mut whole));
}

fn moons() -> Json {
    json!({
        "version": 1,
        "steps": 200,
        "problem": { "kind": "network", "data": { "name": "moons" }, "batch_size": 8, "model": { "hidden": [3] } },
        "runs": [{ "optimizer": "Adam", "options": { "lr": 0.01 } }, { "optimizer": "SGD", "options": { "lr": 0.1 } }],
    })
}

fn changed(scene: &Json, change: impl FnOnce(&mut Json)) -> Json {
    let mut scene = scene.clone();
    change(&mut scene);
    scene
}

#[test]
fn an_edit_that_changes_no_numbers_computes_nothing() {
    let (scene, mut experiment) = (moons(), open(1, &moons(), None));
    assert!(edit(&mut experiment, &scene, 200, None) > 0.0);
    let edits = [
        changed(&scene, |it| it["runs"][0]["label"] = json!("mine")),
        changed(&scene, |it| it["runs"][1]["color"] = json!(5)),
        changed(&scene, |it| it["steps"] = json!(5000)),
        changed(&scene, |it| it["device"] = json!({ "device": "cpu", "deterministic": true })),
        changed(&scene, |it| it["runs"][1]["changes"] = json!([{ "step": 200, "options": { "lr": 1 } }])),
        changed(&scene, |it| it["runs"] = json!([scene["runs"][1]])),
        changed(&scene, |it| it["runs"] = json!([scene["runs"][1], scene["runs"][0]])),
    ];
    for edited in edits {
        assert_eq!(edit(&mut experiment, &edited, 200, None), 0.0, "{edited}");
    }
    let surface =
        json!({ "version": 1, "problem": { "kind": "surface", "name": "beale" }, "runs": scene["runs"] });
    edit(&mut experiment, &surface, 10, None);
    assert_eq!(edit(&mut experiment, &scene, 200, None), 0.0);
}

#[test]
fn only_the_edited_run_trains_again_and_the_others_wait_for_it() {
    let mut experiment = open(1, &moons(), None);
    let both = edit(&mut experiment, &moons(), 200, None);
    experiment.retire();
    experiment = open(1, &changed(&moons(), |it| it["runs"][1]["options"]["lr"] = json!(0.2)), None);
    experiment.destination = Some(200);
    let stop = experiment.next_stop(200, 25);
    seek(&mut experiment, stop);
    assert_eq!(Vec::from_iter(training(&mut experiment).runs.iter().map(|run| run.position)), [200, 25]);

    // A copy, and a change that needs a new buffer, each replay from the checkpoint at step 192.
    let copied = changed(&moons(), |it| it["runs"] = json!([it["runs"][0], it["runs"][0], it["runs"][1]]));
    let change = json!([{ "step": 200, "options": { "momentum": 0.9 } }]);
    for edited in [copied, changed(&moons(), |it| it["runs"][1]["changes"] = change)] {
        assert!(edit(&mut experiment, &edited, 200, None) < both * 8.0 / 200.0, "{edited}");
    }
}

#[test]
fn a_new_seed_or_one_run_s_own_problem_trains_nothing_else() {
    let mut scene = changed(&moons(), |it| {
        it["runs"][1]["problem"] = json!({ "batch_size": 4 });
        it["seeds"] = json!(2);
    });
    let mut experiment = open(1, &scene, None);
    edit(&mut experiment, &scene, 40, None);
    let mut steps_after = |change: &dyn Fn(&mut Json)| {
        change(&mut scene);
        experiment.retire();
        experiment = open(1, &scene, None);
        let steps = Vec::from_iter(training(&mut experiment).all().map(|run| run.step()));
        seek(&mut experiment, 40);
        steps
    };
    assert_eq!(steps_after(&|it| it["seeds"] = json!(3)), [40, 40, 40, 40, 0, 0]);
    assert_eq!(steps_after(&|it| it["seed"] = json!(1)), [40, 40, 40, 40, 0, 0]);
    assert_eq!(steps_after(&|it| it["problem"]["batch_size"] = json!(16)), [0, 40, 0, 40, 0, 40]);
    assert_eq!(steps_after(&|it| it["runs"][1]["problem"]["batch_size"] = json!(5)), [40, 0, 40, 0, 40, 0]);
    assert_eq!(steps_after(&|it| it["target_loss"] = json!(0.5)), [40; 6]);
}

#[test]
fn a_long_walk_on_a_surface_is_kept() {
    let runs = json!([{ "optimizer": "Adam" }]);
    let scene = json!({ "version": 1, "problem": { "kind": "surface", "name": "beale" }, "runs": runs });
    let mut experiment = open(1, &scene, None);
    seek(&mut experiment, 8192);
    let stops = [("label", json!("mine")), ("options", json!({ "lr": 0.5 }))].map(|(key, value)| {
        experiment.retire();
        experiment = open(1, &changed(&scene, |it| it["runs"][0][key] = value), None);
        experiment.next_stop(8192, 300)
    });
    assert_eq!(stops, [8192, 300]);
}

#[test]
fn a_figure_that_has_gone_leaves_nothing_behind() {
    let mut experiment = open(1, &moons(), None);
    let first = edit(&mut experiment, &moons(), 50, None);
    experiment.retire();
    retired::forget(1);
    assert_eq!(edit(&mut experiment, &moons(), 50, None), first);
}

fn random_edits(seed: u32, first: &Json, furthest: usize, gpu: Option<&Gpu>) {
    let mut draws = 0;
    let mut pick = |choices: usize| {
        draws += 1;
        (uniform(seed, Purpose::DataPoint, 0, draws) * choices as f64) as usize
    };
    let (mut scene, mut step) = (first.clone(), furthest as u32);
    let mut experiment = open(1, &scene, gpu);
    edit(&mut experiment, &scene, step, gpu);
    for _ in 0..8 {
        let runs = scene["runs"].as_array_mut().unwrap();
        let (run, lr) = (pick(runs.len()), [0.01, 0.1, 1e30][pick(3)]);
        match pick(7) {
            0 => runs[run]["options"]["lr"] = json!(lr),
            1 if runs.len() < 3 => runs.push(runs[run].clone()),
            1 => drop(runs.remove(run)),
            2 => runs[run]["changes"] = Json::Null,
            3 => step = 1 + pick(furthest) as u32,
            kind => {
                let buffered = runs[run]["optimizer"] == "SGD" && kind == 4;
                let options = if buffered { json!({ "momentum": 0.5 }) } else { json!({ "lr": lr }) };
                let at = [step, 1 + pick(furthest) as u32][pick(2)];
                runs[run]["changes"] = json!([{ "step": at, "options": options }]);
            }
        }
        edit(&mut experiment, &scene, step, gpu);
        let mut fresh = open(2, &scene, gpu);
        seek(&mut fresh, step);
        assert!(everything(&mut experiment) == everything(&mut fresh), "seed {seed}, step {step}: {scene}");
    }
    retired::forget(1);
}

#[test]
fn random_edits_give_what_a_new_figure_gives() {
    let scaled = json!({ "dtype": "f16", "loss_scaling": "dynamic", "loss_scale_window": 10 });
    let plateau = json!({ "schedule": "ReduceLROnPlateau", "options": { "patience": 0 } });
    let scenes = [
        moons(),
        changed(&moons(), |it| it["device"] = scaled),
        changed(&moons(), |it| it["runs"][0]["schedule"] = plateau),
        changed(&moons(), |it| {
            it["problem"]["model"] = json!({ "kind": "moe", "hidden": [2], "balance": "bias" })
        }),
    ];
    for (seed, scene) in (0..).zip(scenes.iter().cycle().take(8)) {
        random_edits(seed, scene, 100, None);
    }
    // Past step 1,024, neighbouring steps share a bucket.
    random_edits(8, &changed(&moons(), |it| it["problem"]["batch_size"] = json!(1)), 1300, None);
}

#[test]
fn random_edits_on_a_gpu_give_what_a_new_figure_gives() {
    let gpu = pollster::block_on(Gpu::open()).expect("no GPU adapter");
    random_edits(1, &changed(&moons(), |it| it["device"] = json!({ "device": "webgpu" })), 40, Some(&gpu));
}
