//! How a mixture's load is spread over its experts: step by step, and over a run's past.

use super::learner::Learner;
use crate::device::{Buffer, Download};
use crate::error::Result;
use crate::experiment::history::Bucket;
use crate::experiment::report::Metrics;
use crate::nn::Part;
use crate::optim::Optimizer;
use crate::routing::Layout;
use crate::routing::kernels::SUMMARY;

/// One batch's totals over its tokens: each expert's slots, each one's probability, and the summaries.
pub struct Loads(Layout, Vec<f64>);

impl Loads {
    fn counts(&self) -> &[f64] {
        &self.1[..self.0.experts]
    }

    pub fn metrics(&self) -> Metrics {
        let Self(layout, totals) = self;
        let (counts, (probabilities, summary)) =
            (self.counts(), totals[layout.experts..].split_at(layout.experts));
        let (tokens, load) = (layout.tokens as f64, layout.load(counts));
        let even = layout.slots() as f64 / layout.experts as f64;
        let overlap: f64 =
            counts.iter().zip(probabilities).map(|(count, probability)| count * probability).sum();
        Metrics {
            max_load: Some(load.max_load),
            dropped: Some(load.dropped),
            padding: Some(load.padding),
            router_entropy: Some(summary[0] / tokens),
            balance_loss: Some(overlap / (even * tokens)),
            z_loss: Some(summary[1] / tokens),
            ..Metrics::default()
        }
    }
}

/// The loads of a flight's steps, kept on the device until it lands.
pub struct ExpertLog<Entries> {
    layout: Layout,
    entries: Entries,
}

fn entry_length(layout: &Layout) -> usize {
    2 * layout.experts + SUMMARY
}

impl ExpertLog<[Buffer; 3]> {
    /// None unless the model is a mixture.
    pub fn new(
        Learner { training, optimizer: Optimizer { backend, .. }, .. }: &mut Learner,
        steps: usize,
    ) -> Option<Self> {
        let layout = training.layout?;
        let entries =
            [steps * entry_length(&layout), layout.experts, SUMMARY].map(|len| backend.device.alloc(len));
        Some(Self { layout, entries })
    }

    /// Notes the batch that was measured last.
    pub fn write(
        &mut self,
        Learner { training, optimizer: Optimizer { backend, .. }, .. }: &Learner,
        entry: usize,
    ) {
        let [log, probabilities, summary] = &mut self.entries;
        backend.layers.column_sums(&training[Part::Probabilities], None, probabilities);
        backend.layers.column_sums(&training[Part::Summaries], None, summary);
        let mut at = entry * entry_length(&self.layout);
        for part in [&training[Part::Counts], probabilities, summary] {
            backend.layers.pick(part.as_row(), log, at);
            at += part.len();
        }
    }

    pub fn download(self, steps: usize) -> ExpertLog<Download> {
        let entries = Download::of(&[(&self.entries[0], steps * entry_length(&self.layout))]);
        ExpertLog { layout: self.layout, entries }
    }
}

impl ExpertLog<Download> {
    pub fn take(self) -> Result<Vec<Loads>> {
        let log = self.entries.take()?.into_f64();
        Ok(log.chunks(entry_length(&self.layout)).map(|entry| Loads(self.layout, entry.to_vec())).collect())
    }
}

/// Means over a stretch of steps.
#[derive(Clone)]
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct Stretch {
    first: u32,
    steps: u32,
    /// Each expert's slots over an even share.
    loads: Vec<f32>,
    max_load: f32,
    dropped: f32,
    padding: f32,
    router_entropy: f32,
}

impl Stretch {
    fn absorb(&mut self, later: &Self) {
        self.steps += later.steps;
        let share = later.steps as f32 / self.steps as f32;
        let ours = [&mut self.max_load, &mut self.dropped, &mut self.padding, &mut self.router_entropy];
        let theirs = [&later.max_load, &later.dropped, &later.padding, &later.router_entropy];
        for (mean, value) in
            ours.into_iter().chain(&mut self.loads).zip(theirs.into_iter().chain(&later.loads))
        {
            *mean += share * (value - *mean);
        }
    }
}

/// In the same buckets as a loss curve.
#[derive(Default)]
pub struct LoadHistory(Vec<Stretch>);

impl LoadHistory {
    pub fn record(&mut self, step: u32, loads: &Loads) {
        if self.0.last().is_some_and(|last| step != last.first + last.steps) {
            return;
        }
        let (metrics, even) = (loads.metrics(), loads.0.slots() as f64 / loads.0.experts as f64);
        let [max_load, dropped, padding, router_entropy] =
            [metrics.max_load, metrics.dropped, metrics.padding, metrics.router_entropy]
                .map(|value| value.unwrap_or(0.0) as f32);
        let loads = loads.counts().iter().map(|count| (count / even) as f32).collect();
        let stretch = Stretch { first: step, steps: 1, loads, max_load, dropped, padding, router_entropy };
        match self.0.last_mut().filter(|last| Bucket::of(last.first).index == Bucket::of(step).index) {
            Some(bucket) => bucket.absorb(&stretch),
            None => self.0.push(stretch),
        }
    }

    /// A copy without `step`, which begins a bucket, or any later one.
    pub fn before(&self, step: u32) -> Self {
        Self(self.0.iter().take_while(|stretch| stretch.first < step).cloned().collect())
    }

    /// Up to `step`, in stretches of about `span` steps.
    pub fn up_to(&self, step: u32, span: u32) -> Vec<Stretch> {
        let past = &self.0[..self.0.partition_point(|stretch| stretch.first <= step)];
        let merged = past.chunk_by(|a, b| a.first / span == b.first / span).map(|group| {
            let mut whole = group[0].clone();
            group[1..].iter().for_each(|later| whole.absorb(later));
            whole
        });
        merged.collect()
    }
}
