//! The results table: how each run has done by the current step, over its seeds.

mod statistics;

pub use statistics::median;

use super::network::{Effort, NetworkRun};
use super::{Channel, Experiment, Span, Stepper, Subject, SurfaceRun};
use crate::optim::StateEntry;
use serde::Serialize;
use statistics::{Spread, compare};

/// What it took for the loss to first come down to the target. A seed that has not got there counts as infinite.
#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct ToTarget {
    steps: Spread,
    /// These three are for a network.
    examples: Option<Spread>,
    gradients: Option<Spread>,
    ms: Option<Spread>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct RunResult {
    label: String,
    /// A network's test loss. A seed that has diverged counts as infinite.
    loss: Spread,
    /// For classes. A seed that has diverged counts as 0.
    accuracy: Option<Spread>,
    /// How many seeds have diverged.
    diverged: usize,
    to_target: Option<ToTarget>,
    /// Of the optimizer's state, for one seed.
    state_bytes: usize,
    /// For each run: the p-value of its difference from this one, and whether the seeds separate the two.
    p_value: Vec<Option<f64>>,
    separated: Vec<bool>,
}

#[derive(Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Results {
    step: u32,
    seeds: usize,
    /// The scene's, or else the lowest loss that every run has reached.
    target_loss: Option<f64>,
    runs: Vec<RunResult>,
}

/// One seed of one run.
struct Seed<'a> {
    label: &'a str,
    /// The loss, then the accuracy or NaN.
    score: [f64; 2],
    has_diverged: bool,
    curve: Vec<Span>,
    state_bytes: usize,
    training: Option<&'a NetworkRun>,
}

impl<'a> Seed<'a> {
    fn on_surface(run: &'a SurfaceRun, step: u32) -> Self {
        let (plan, layout, curve) = (run.plan(), &run.setup.layouts[0], run.history.spans(Channel::LOSS));
        let values = |(_, entry)| if let StateEntry::Buffer(slot) = entry { layout.len(slot) } else { 0 };
        Self {
            label: &run.setup.label,
            score: [curve.last().map_or(f64::NAN, |span| span.value), f64::NAN],
            has_diverged: run.divergence_by(step).is_some(),
            curve,
            state_bytes: plan.state_entries(layout).into_iter().map(values).sum::<usize>()
                * plan.dtype.real_bytes(),
            training: None,
        }
    }

    fn in_training(run: &'a NetworkRun, score: Option<&[f64]>) -> Self {
        let samples = run.monitor.as_ref().map_or(&[][..], |monitor| monitor.samples_up_to(run.step()));
        let [loss, accuracy] = match (score, samples.last()) {
            (Some(score), _) => [score[0], score[1]],
            (_, latest) => latest.map_or([f64::NAN; 2], |sample| sample.test),
        };
        Self {
            label: &run.setup.label,
            score: [loss, if run.network().classifies() { accuracy } else { f64::NAN }],
            has_diverged: run.divergence_by(run.position).is_some(),
            curve: samples.iter().map(|sample| Span::point(sample.step.into(), sample.test[0])).collect(),
            state_bytes: run.memory().state.iter().map(|(_, bytes)| bytes).sum(),
            training: Some(run),
        }
    }

    fn loss(&self) -> f64 {
        if self.has_diverged || self.score[0].is_nan() { f64::INFINITY } else { self.score[0] }
    }

    fn lowest(&self) -> f64 {
        self.curve.iter().map(|span| span.low).fold(f64::INFINITY, f64::min)
    }

    /// What it spent until the first point of its curve that is at or below `target`.
    fn spent(&self, effort: Effort, target: f64) -> f64 {
        let Some(Span { step, .. }) = self.curve.iter().find(|span| span.low <= target) else {
            return f64::INFINITY;
        };
        self.training.map_or(*step, |run| effort.spent(run, *step))
    }
}

fn each<'a>(seeds: &[Seed<'a>], figure: impl Fn(&Seed<'a>) -> f64) -> Vec<f64> {
    seeds.iter().map(figure).collect()
}

/// The lowest loss that over half the seeds of every run have reached, leaving out runs that mostly diverge.
fn common_target(runs: &[Vec<Seed>]) -> Option<f64> {
    let working = runs.iter().filter(|seeds| median(each(seeds, Seed::loss)).is_finite());
    let reached = |seeds: &Vec<Seed>| {
        let mut lowest = each(seeds, Seed::lowest);
        lowest.sort_by(f64::total_cmp);
        lowest[lowest.len() / 2]
    };
    working.map(reached).reduce(f64::max).filter(|target| target.is_finite())
}

impl Experiment {
    /// `scores` holds a network's test loss and accuracy for each seed of each run, a run at a time. If it is empty,
    /// the curves' latest points stand in for them.
    pub fn results(&self, scores: &[f64]) -> Results {
        let mut scores = scores.chunks_exact(2);
        let seeds_of = |run: usize| match &self.subject {
            Subject::Network(training) => {
                training.seeds_of(run).map(|seed| Seed::in_training(seed, scores.next())).collect()
            }
            _ => self.walks_by_seed().map(|runs| Seed::on_surface(&runs[run], self.step)).collect(),
        };
        let runs: Vec<Vec<Seed>> = (0..self.comparison.runs).map(seeds_of).collect();
        let target_loss = self.comparison.target_loss.or_else(|| common_target(&runs));
        let losses: Vec<_> = runs.iter().map(|seeds| each(seeds, Seed::loss)).collect();
        let result = |(seeds, ours): (&Vec<Seed>, &Vec<f64>)| {
            let Seed { label, score, state_bytes, training, .. } = seeds[0];
            let to_target = |target| {
                let spent = |effort| Spread::of(&each(seeds, |seed| seed.spent(effort, target)));
                let [examples, gradients, ms] =
                    [Effort::Examples, Effort::Gradients, Effort::Time].map(|it| training.map(|_| spent(it)));
                ToTarget { steps: spent(Effort::Steps), examples, gradients, ms }
            };
            let accuracies = each(seeds, |seed| if seed.has_diverged { 0.0 } else { seed.score[1] });
            let (p_value, separated) = losses.iter().map(|theirs| compare(ours, theirs)).unzip();
            RunResult {
                label: label.to_owned(),
                loss: Spread::of(ours),
                accuracy: (!score[1].is_nan()).then(|| Spread::of(&accuracies)),
                diverged: seeds.iter().filter(|seed| seed.has_diverged).count(),
                to_target: target_loss.map(to_target),
                state_bytes,
                p_value,
                separated,
            }
        };
        let seeds = runs.first().map_or(0, Vec::len);
        Results { step: self.step, seeds, target_loss, runs: runs.iter().zip(&losses).map(result).collect() }
    }
}
