//! What a page keeps of a run's past, in bounded memory. A headless run keeps none of it.

use super::experts::LoadHistory;
use super::lines::LastUpdate;
use super::sheet::{Capture, Panel, Sampling};
use super::subset::subset_size;
use crate::experiment::history::History;
use crate::optim::{Parameter, Slot};
use crate::problem::Network;
use crate::rules::Role;

const BINS: usize = 32;

#[derive(Clone, serde::Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Histogram {
    /// The ends of its bins: of the values, or for a magnitude of their powers of ten.
    span: [f32; 2],
    counts: Vec<u16>,
    /// The values' root mean square.
    #[serde(skip)]
    pub size: f32,
}

impl Histogram {
    fn of(values: &[f64], magnitude: bool) -> Self {
        let scaled = values.iter().map(|value| if magnitude { libm::log10(*value) } else { *value });
        let placed: Vec<_> = scaled.filter(|value| value.is_finite()).collect();
        let [low, high] = placed
            .iter()
            .fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(*value), high.max(*value)]);
        let mut counts = vec![0; BINS];
        placed.iter().for_each(|value| {
            counts[(((value - low) / (high - low) * BINS as f64) as usize).min(BINS - 1)] += 1
        });
        let size =
            (values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64).sqrt() as f32;
        Self { size, span: if placed.is_empty() { [0.0; 2] } else { [low as f32, high as f32] }, counts }
    }
}

/// Each panel of a tensor in the order shown, and whether it holds magnitudes.
pub fn panels(parameter: &Parameter) -> Vec<(Panel, bool)> {
    let states = parameter.plan.rule().states.iter().enumerate();
    let own = states.map(|(index, spec)| (Slot::state(index), spec.role == Role::Magnitude));
    let slots = [(Slot::PARAMETER, false), (Slot::GRADIENT, false)]
        .into_iter()
        .chain(own)
        .chain([(Slot::EMA, false)]);
    let used = slots.filter(|(slot, _)| parameter.layout.has(*slot));
    used.map(|(slot, magnitude)| (Panel::Slot(slot), magnitude)).chain([(Panel::Update, false)]).collect()
}

#[derive(Clone)]
pub struct Sample {
    pub step: u32,
    /// Computing time so far.
    pub ms: f64,
    /// Each is a loss and an accuracy.
    pub test: [f64; 2],
    pub train: [f64; 2],
    pub averaged: Option<[f64; 2]>,
    /// For each tensor, the size of its update over that of its weights.
    pub ratios: Vec<f64>,
    /// For each tensor, one for each panel.
    pub histograms: Vec<Vec<Histogram>>,
}

impl Sample {
    pub fn new(step: u32, ms: f64, scores: &[[f64; 2]], capture: &Capture, parameters: &[Parameter]) -> Self {
        let size = |tensor, panel| {
            capture.values(tensor, panel).iter().map(|value| value * value).sum::<f64>().sqrt()
        };
        let ratio = |tensor| {
            if step == 0 {
                f64::NAN
            } else {
                size(tensor, Panel::Update) / size(tensor, Panel::Slot(Slot::PARAMETER))
            }
        };
        let histograms = parameters.iter().enumerate().map(|(tensor, parameter)| {
            panels(parameter)
                .into_iter()
                .map(|(panel, magnitude)| Histogram::of(&capture.values(tensor, panel), magnitude))
                .collect()
        });
        let (ratios, averaged) = ((0..parameters.len()).map(ratio).collect(), scores.get(2).copied());
        Self {
            step,
            ms,
            test: scores[0],
            train: scores[1],
            averaged,
            ratios,
            histograms: histograms.collect(),
        }
    }
}

pub struct Monitor {
    pub history: History,
    pub loads: LoadHistory,
    pub samples: Vec<Sample>,
    /// The updates that took a pass through the model to estimate its curvature, in order.
    pub curvature_passes: Vec<u32>,
    /// Of the latest step.
    pub capture: Option<Capture>,
    pub last_update: Option<LastUpdate>,
    gap: u32,
    /// Where its curves begin: at 0, or where a saved run was resumed.
    first_step: u32,
}

impl Monitor {
    /// Samples are spaced so that they add at most about a third to the work of training.
    pub fn new(network: &Network, first_step: u32) -> Self {
        let gap = (2 * subset_size(network).min(network.data.test.rows) / network.batch).clamp(2, 50) as u32;
        Self {
            history: History::default(),
            loads: LoadHistory::default(),
            samples: Vec::new(),
            curvature_passes: Vec::new(),
            capture: None,
            last_update: None,
            gap,
            first_step,
        }
    }

    /// A copy up to the checkpoint at `step`, for a run with the parameters `to`. They may have other buffers.
    pub fn as_at(&self, step: u32, from: &[Parameter], to: &[Parameter]) -> Self {
        let mut samples = self.samples_up_to(step).to_vec();
        for (tensor, (from, to)) in
            from.iter().zip(to).enumerate().filter(|(_, (from, to))| from.layout != to.layout)
        {
            let known = panels(from);
            // Where each histogram is, or else the one of a buffer that has not been used yet.
            let source = |(panel, magnitude)| {
                let slot = if let Panel::Slot(slot) = panel { slot } else { Slot::PARAMETER };
                let unused = || {
                    vec![
                        to.plan.first_value(slot).unwrap_or(0.0);
                        Sampling::of(to.layout.shape(slot)).cells()
                    ]
                };
                known
                    .iter()
                    .position(|(other, _)| *other == panel)
                    .ok_or_else(|| Histogram::of(&unused(), magnitude))
            };
            let sources: Vec<_> = panels(to).into_iter().map(source).collect();
            for own in samples.iter_mut().map(|sample| &mut sample.histograms[tensor]) {
                *own = sources
                    .iter()
                    .map(|it| it.as_ref().map_or_else(Clone::clone, |at| own[*at].clone()))
                    .collect();
            }
        }
        Self {
            history: self.history.as_at(step),
            loads: self.loads.before(step),
            samples,
            curvature_passes: self.curvature_passes.iter().copied().take_while(|at| *at <= step).collect(),
            capture: None,
            last_update: None,
            gap: self.gap,
            first_step: self.first_step,
        }
    }

    /// The first step not yet sampled that is due. The first steps change most, so they get more,
    /// and late ones get fewer, so that even ten million steps leave about a thousand samples.
    pub fn next_sample(&self) -> u32 {
        let Some(Sample { step, .. }) = self.samples.last() else { return self.first_step };
        let wanted = self.gap.min(step / 2).max(step / 64).max(1);
        // Round gaps land on round steps, such as a scene's last.
        let unit = 10u32.pow(wanted.ilog10());
        let gap = [5, 2].into_iter().find(|factor| factor * unit <= wanted).unwrap_or(1) * unit;
        (step + 1).next_multiple_of(gap)
    }

    /// A replay takes the same passes again, which count once.
    pub fn count_curvature_pass(&mut self, step: u32) {
        if self.curvature_passes.last() < Some(&step) {
            self.curvature_passes.push(step);
        }
    }

    pub fn keep(&mut self, sample: Sample) {
        self.samples.push(sample);
    }

    pub fn samples_up_to(&self, step: u32) -> &[Sample] {
        &self.samples[..self.samples.partition_point(|sample| sample.step <= step)]
    }
}
