//! What a page keeps of a run's past, in bounded memory. A headless run keeps none of it.

use super::experts::LoadHistory;
use super::lines::LastUpdate;
use super::sheet::Capture;
use super::snapshot::Snapshot;
use super::statistics::Statistics;
use super::subset::subset_size;
use crate::device::Download;
use crate::error::Result;
use crate::experiment::history::History;
use crate::optim::Parameter;
use crate::problem::Network;
use serde::{Deserialize, Serialize};

/// A model with more tensors than this has histograms in only some samples, which bounds their memory.
const TENSORS_WITH_HISTOGRAMS: usize = 64;
/// The first few samples have them in any model.
const FIRST_WITH_HISTOGRAMS: usize = 16;
/// These steps after a bad batch are sampled too, so that the moments' jump and its decay both show.
const AFTER_BAD_BATCH: [u32; 7] = [0, 1, 2, 4, 8, 16, 32];
/// Multiplications in scoring one split, which take about 10 ms.
const SLOW_SAMPLE: f64 = 1e8;

#[derive(Clone, Serialize, Deserialize)]
pub struct Sample {
    pub step: u32,
    /// Computing time so far.
    pub ms: f64,
    /// Each is a loss and an accuracy.
    pub test: [f64; 2],
    pub train: [f64; 2],
    pub averaged: Option<[f64; 2]>,
    pub statistics: Statistics,
}

/// What is known of the latest step.
pub struct Latest {
    pub snapshot: Snapshot,
    pub statistics: Statistics,
    /// The tensor that is open: on its way back from the device, and then here.
    pub opening: Option<Capture<Download>>,
    pub capture: Option<Capture>,
}

#[derive(Serialize, Deserialize)]
pub struct Monitor {
    pub history: History,
    pub loads: LoadHistory,
    pub samples: Vec<Sample>,
    /// The updates that took a pass through the model to estimate its curvature, in order.
    pub curvature_passes: Vec<u32>,
    #[serde(skip)]
    pub latest: Option<Latest>,
    /// Set while the page shows singular values.
    #[serde(skip)]
    pub keeps_whole_matrices: bool,
    #[serde(skip)]
    pub last_update: Option<LastUpdate>,
    /// The steps between samples, once under way and at first.
    gap: u32,
    first_gap: u32,
    /// Where its curves begin: at 0, or where a saved run was resumed.
    first_step: u32,
}

impl Monitor {
    /// Samples are spaced so that they add about a third to the work of training. Slow ones, which a reader
    /// would wait for, add about an eighth.
    pub fn new(network: &Network, first_step: u32) -> Self {
        let rows = subset_size(network).min(network.data.test.rows);
        let is_slow = rows as f64 * network.model.work() > SLOW_SAMPLE;
        let gap = (if is_slow { 6 } else { 2 } * rows / network.batch).clamp(2, 50) as u32;
        Self {
            history: History::default(),
            loads: LoadHistory::default(),
            samples: Vec::new(),
            curvature_passes: Vec::new(),
            latest: None,
            keeps_whole_matrices: false,
            last_update: None,
            gap,
            first_gap: if is_slow { gap.min(5) } else { 1 },
            first_step,
        }
    }

    /// A copy up to the checkpoint at `step`, for a run with the parameters `to`. They may have other buffers.
    pub fn as_at(&self, step: u32, from: &[Parameter], to: &[Parameter]) -> Self {
        let mut samples = self.samples_up_to(step).to_vec();
        for (tensor, (from, to)) in
            from.iter().zip(to).enumerate().filter(|(_, (from, to))| from.layout != to.layout)
        {
            samples.iter_mut().for_each(|sample| sample.statistics.adapt(tensor, from, to));
        }
        Self {
            history: self.history.as_at(step),
            loads: self.loads.before(step),
            samples,
            curvature_passes: self.curvature_passes.iter().copied().take_while(|at| *at <= step).collect(),
            latest: None,
            keeps_whole_matrices: false,
            last_update: None,
            gap: self.gap,
            first_gap: self.first_gap,
            first_step: self.first_step,
        }
    }

    /// A copy of its curves, without the first `known` samples.
    pub fn curves_after(&self, known: usize) -> Self {
        Self {
            history: self.history.clone(),
            loads: self.loads.clone(),
            samples: self.samples[known..].to_vec(),
            curvature_passes: self.curvature_passes.clone(),
            latest: None,
            keeps_whole_matrices: false,
            last_update: None,
            ..*self
        }
    }

    /// Takes on what [`Self::curves_after`] gave of a monitor that has gone further.
    pub fn extend(&mut self, mut later: Self) {
        self.samples.append(&mut later.samples);
        let samples = std::mem::take(&mut self.samples);
        *self = Self { samples, keeps_whole_matrices: self.keeps_whole_matrices, ..later };
    }

    /// The first step not yet sampled that is due. The first steps change most, so they get more,
    /// and late ones get fewer, so that even ten million steps leave about a thousand samples.
    pub fn next_sample(&self, bad_batches: &[u32]) -> u32 {
        let Some(Sample { step, .. }) = self.samples.last() else { return self.first_step };
        let wanted = self.gap.min(step / 2).max(step / 64).max(self.first_gap);
        // Round gaps land on round steps, such as a scene's last.
        let unit = 10u32.pow(wanted.ilog10());
        let gap = [5, 2].into_iter().find(|factor| factor * unit <= wanted).unwrap_or(1) * unit;
        let after_bad =
            bad_batches.iter().flat_map(|bad| AFTER_BAD_BATCH.map(|later| bad.saturating_add(later)));
        after_bad.filter(|later| later > step).fold((step + 1).next_multiple_of(gap), u32::min)
    }

    /// A replay takes the same passes again, which count once.
    pub fn count_curvature_pass(&mut self, step: u32) {
        if self.curvature_passes.last() < Some(&step) {
            self.curvature_passes.push(step);
        }
    }

    /// Whether the next sample is to have histograms.
    pub fn wants_histograms(&self, tensors: usize) -> bool {
        self.samples.len() < FIRST_WITH_HISTOGRAMS
            || self.samples.len().is_multiple_of(tensors.div_ceil(TENSORS_WITH_HISTOGRAMS))
    }

    /// Takes in a step that was watched. With `scores` it becomes a sample: those of the test rows, the training
    /// rows and any moving average.
    pub fn keep(&mut self, step: u32, ms: f64, scores: &[[f64; 2]], mut snapshot: Snapshot) -> Result<()> {
        let statistics = snapshot.statistics()?;
        if let [test, train, ..] = *scores {
            let (averaged, statistics) = (scores.get(2).copied(), statistics.clone());
            self.samples.push(Sample { step, ms, test, train, averaged, statistics });
        }
        self.latest = Some(Latest { snapshot, statistics, opening: None, capture: None });
        Ok(())
    }

    /// The latest update of a tensor, if that one has been opened.
    pub fn capture(&self, tensor: usize) -> Option<&Capture> {
        self.latest.as_ref()?.capture.as_ref().filter(|capture| capture.tensor == tensor)
    }

    pub fn samples_up_to(&self, step: u32) -> &[Sample] {
        &self.samples[..self.samples.partition_point(|sample| sample.step <= step)]
    }
}
