//! What authors write: formulas, scenes and lessons.

use super::with_field;
use crate::device::Settings;
use crate::error::{Code, Result};
use crate::experiment::network::Effort;
use crate::experiment::{Experiment, Subject, read_scene};
use crate::plot::{
    Chart, ChartRequest, ContourField, FieldRequest, Topic, TrainingChartRequest, TrainingTopic,
};
use crate::problem::{Surface, provide_file};
use crate::scene::{Problem, Scene};
use crate::script;
use serde_json::{Value as Json, json};

const STEPS: u32 = 4;
const SIZE: [u32; 2] = [400, 200];
/// Multiplications in a step. A larger scene is only read, so that the fuzzer keeps its pace.
const MOST_WORK: f64 = 5e4;

/// The loss and its first and second derivatives at one point.
fn derivatives(formula: &str) -> Result<String> {
    let surface = with_field(&json!({ "formula": formula }), |problem| Surface::read(problem, 0))?;
    let at = |program| surface.evaluate(program, [0.75, -1.5], 2, &mut Vec::new());
    Ok(format!("{:?}", [at(&surface.slope), at(surface.hessian())]))
}

/// A mistake points into the text. A formula means the same in capitals, and in brackets.
pub fn formula(bytes: &[u8]) {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let expected = match derivatives(text) {
        Ok(values) => values,
        Err(error) => {
            let column = error.0.args.iter().find(|(name, _)| *name == "column");
            let columns = 1..=text.chars().count() + 1;
            return assert!(column.is_none_or(|(_, column)| columns.contains(&column.parse().unwrap())));
        }
    };
    assert_eq!(derivatives(&text.to_ascii_uppercase()).unwrap(), expected);
    match derivatives(&format!("({text})")) {
        Ok(found) => assert_eq!(found, expected),
        // An opening such as `z =` cannot stand in brackets.
        Err(error) => assert!(error.0.code == Code::OverLimit || text.contains('='), "{error:?}"),
    }
}

fn is_small(scene: &Scene) -> bool {
    let work = |problem: &Problem| match problem {
        Problem::Surface(_) => 0.0,
        Problem::Routing(request) => (request.rows * request.width + request.experts) as f64,
        Problem::Network(network) => {
            network.model.work() * network.batch as f64 + network.model.size() as f64
        }
    };
    let runs = scene.runs.iter().chain(&scene.repeats);
    runs.map(|run| work(&run.problem)).sum::<f64>().max(work(&scene.problem)) <= MOST_WORK
}

/// Every run's weights and state at `step`.
fn state_at(experiment: &mut Experiment, step: u32) -> String {
    assert!(experiment.work(step).unwrap().is_none());
    let tensors: Vec<_> = match &mut experiment.subject {
        Subject::Surface(_) => experiment.runs().iter().map(|run| run.tensors()).collect(),
        Subject::Network(training) => training
            .runs
            .iter_mut()
            .flat_map(|run| pollster::block_on(run.read().finish()).unwrap())
            .collect(),
        Subject::Routing(request, placement) => {
            pollster::block_on(request.route(placement)).unwrap();
            Vec::new()
        }
    };
    format!("{:?}", tensors.iter().map(|tensor| (&tensor.parameter, &tensor.state)).collect::<Vec<_>>())
}

fn draw(experiment: &mut Experiment) {
    if let Subject::Network(training) = &mut experiment.subject {
        let request = TrainingChartRequest {
            topic: TrainingTopic::Loss,
            size: SIZE,
            last_step: STEPS,
            against: Effort::Time,
            log: true,
        };
        Chart::of_training(training, experiment.step, &request);
        for run in &mut training.runs {
            run.report(experiment.step, true).finish().unwrap();
            run.open(0).ok();
            run.view(0, 0);
        }
    }
    let Ok(surface) = experiment.surface() else { return };
    ContourField::new(
        surface,
        &FieldRequest { window: [[-2.0, 2.0]; 2], grid: [6, 6], step: experiment.step },
    );
    Chart::new(experiment, &ChartRequest { topic: Topic::Loss, size: SIZE, last_step: STEPS, log: true });
    for run in 0..experiment.runs().len() {
        let step = experiment.step;
        experiment.run_mut(run).explain(step, 0);
    }
}

fn run(document: &Json) {
    let Ok(scene) = with_field(document, |field| read_scene(field, &Settings::default())) else { return };
    if !is_small(&scene) {
        return;
    }
    let repeats = scene.settings_in_use().all(|settings| settings.deterministic);
    let Ok(mut experiment) = Experiment::new(scene, None) else { return };
    if let Subject::Network(training) = &mut experiment.subject {
        training.all_mut().for_each(|run| run.start_monitoring());
    }
    let states = [1, STEPS, 1, STEPS].map(|step| state_at(&mut experiment, step));
    assert!(!repeats || states[..2] == states[2..], "going back changed the result");
    draw(&mut experiment);
    for framework in ["torch", "mindspore"] {
        with_field(&json!({ "framework": framework, "steps": STEPS }), |request| {
            drop(with_field(document, |scene| script::export(scene, &Settings::default(), request)))
        });
    }
}

/// A scene that is accepted runs, rewinds exactly, is drawn, and is written as a script or refused.
pub fn scene(bytes: &[u8]) {
    provide_file("iris.csv", include_bytes!("../../www/data/iris.csv").into());
    serde_json::from_slice(bytes).iter().for_each(run);
}

/// A lesson that is accepted has what the page counts on without asking.
pub fn lesson(bytes: &[u8]) {
    let Ok(lesson) = serde_json::from_slice(bytes) else { return };
    if with_field(&lesson, crate::lesson::check).is_err() {
        return;
    }
    assert!(lesson["id"].is_string() && lesson["steps"][0]["scene"].is_object());
    for step in lesson["steps"].as_array().unwrap() {
        let claims = [&step["checks"], &step["challenge"]["checks"]].into_iter().filter_map(Json::as_array);
        assert!(claims.flatten().all(|claim| step["values"][claim["value"].as_str().unwrap()].is_object()));
        if let Some(answer) = step["predict"]["answer"].as_f64() {
            assert!(!step["predict"]["choices"][answer as usize].is_null());
        }
    }
}
