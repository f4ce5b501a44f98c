//! The ways of counting what a run has spent on training.

use super::NetworkRun;
use crate::experiment::Stepper;
use crate::experiment::results::median;

#[derive(Clone, Copy)]
pub enum Effort {
    Steps,
    Examples,
    /// Backward passes over a batch: one a step, a second with SAM, and one for each estimate of curvature.
    Gradients,
    /// In milliseconds of computing.
    Time,
}

impl Effort {
    /// On reaching `step`. The run must keep curves.
    pub fn spent(self, run: &NetworkRun, step: f64) -> f64 {
        match self {
            Self::Steps => step,
            Self::Examples => step * run.network().batch as f64,
            Self::Gradients => {
                let passes = run.monitor.as_ref().map_or(&[][..], |monitor| &monitor.curvature_passes);
                let each = if run.setup.sam().is_some() { 2.0 } else { 1.0 };
                step * each + passes.partition_point(|at| f64::from(*at) <= step) as f64
            }
            Self::Time => run.ms_at(step),
        }
    }

    /// The median over a run's seeds, of those that have got that far.
    pub fn typical(self, seeds: &[&NetworkRun], step: f64) -> f64 {
        let arrived = seeds.iter().filter(|run| f64::from(run.step()) >= step);
        match seeds {
            [only] => self.spent(only, step),
            _ => median(arrived.map(|run| self.spent(run, step)).collect()),
        }
    }

    /// By a step that may be yet to come, at the run's pace so far.
    pub fn foreseen(self, run: &NetworkRun, step: f64) -> f64 {
        let reached = f64::from(run.step().max(1));
        self.spent(run, reached) * step / reached
    }
}
