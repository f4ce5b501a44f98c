//! An experiment's runs under several seeds. Each seed of each run is a run like any other, and they are
//! listed a seed at a time.

use super::report::{Metrics, RunReport, Status};
use super::{Experiment, SurfaceRun, network};
use crate::scene::{Problem, RunSetup, Scene};

#[derive(serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SeedReport {
    seed: u32,
    status: Status,
    loss: f64,
    metrics: Metrics,
}

/// How a scene compares its runs.
#[derive(Clone, Copy)]
pub struct Comparison {
    /// How many the scene lists.
    pub(super) runs: usize,
    /// The first seed, if the scene has `seeds`.
    first_seed: Option<u32>,
    pub(super) target_loss: Option<f64>,
}

impl Comparison {
    /// Also gives the scene with its repeats among its runs.
    pub(super) fn with_all_seeds(mut scene: Scene) -> (Self, Scene) {
        let (runs, first_seed) = (scene.runs.len(), scene.seeds.map(|_| scene.seed));
        scene.runs.append(&mut scene.repeats);
        (Self { runs, first_seed, target_loss: scene.target_loss }, scene)
    }

    /// One report for each of the scene's runs, from those of every seed.
    pub fn by_run(self, mut reports: Vec<RunReport>) -> Vec<RunReport> {
        let Some(first) = self.first_seed else { return reports };
        for run in 0..self.runs.min(reports.len()) {
            let own = reports.iter().skip(run).step_by(self.runs).zip(first..=u32::MAX);
            let brief = |(it, seed): (&RunReport, _)| SeedReport {
                seed,
                status: it.status,
                loss: it.loss,
                metrics: it.metrics.clone(),
            };
            reports[run].seeds = Some(own.map(brief).collect());
        }
        reports.truncate(self.runs);
        reports
    }
}

/// What one seed of a run must reserve.
pub(super) fn least_bytes(setup: &RunSetup) -> f64 {
    match setup.problem {
        Problem::Network(_) => network::least_bytes(setup),
        _ => SurfaceRun::most_bytes(setup),
    }
}

impl Experiment {
    /// The runs on a surface, for each seed.
    pub fn walks_by_seed(&self) -> impl Iterator<Item = &[SurfaceRun]> {
        self.walks.chunks(self.comparison.runs.max(1))
    }
}
