//! How a mixture's load is spread over its experts: step by step, and over a run's past.

use super::learner::Learner;
use crate::device::{Buffer, Download};
use crate::error::Result;
use crate::experiment::history::Bucket;
use crate::experiment::report::Metrics;
use crate::nn::Part;
use crate::routing::Layout;
use crate::routing::kernels::SUMMARY;

/// One batch's [`Part::Loads`].
pub struct Loads(pub Layout, pub Vec<f64>);

impl Loads {
    /// Each layer's load, as a stretch of the one step.
    fn layers(&self, step: u32) -> impl Iterator<Item = Stretch> {
        let Self(layout, totals) = self;
        let (tokens, even) = (layout.tokens as f64, layout.slots() as f64 / layout.experts as f64);
        totals.chunks(2 * layout.experts + SUMMARY).map(move |totals| {
            let (counts, rest) = totals.split_at(layout.experts);
            let ((probabilities, summary), load) = (rest.split_at(layout.experts), layout.load(counts));
            let overlap: f64 = counts.iter().zip(probabilities).map(|(count, share)| count * share).sum();
            Stretch {
                first: step,
                steps: 1,
                loads: counts.iter().map(|count| (count / even) as f32).collect(),
                max_load: load.max_load,
                dropped: load.dropped,
                padding: load.padding,
                router_entropy: summary[0] / tokens,
                losses: [overlap / (even * tokens), summary[1] / tokens],
            }
        })
    }

    pub fn metrics(&self) -> Metrics {
        let layers: Vec<_> = self.layers(0).collect();
        let mean = |of: fn(&Stretch) -> f64| Some(layers.iter().map(of).sum::<f64>() / layers.len() as f64);
        Metrics {
            max_load: layers.iter().map(|layer| layer.max_load).reduce(f64::max),
            dropped: mean(|layer| layer.dropped),
            padding: mean(|layer| layer.padding),
            router_entropy: mean(|layer| layer.router_entropy),
            balance_loss: mean(|layer| layer.losses[0]),
            z_loss: mean(|layer| layer.losses[1]),
            ..Metrics::default()
        }
    }
}

/// The loads of a flight's steps, kept on the device until it lands.
pub struct ExpertLog<Entries> {
    layout: Layout,
    entry_length: usize,
    entries: Entries,
}

impl ExpertLog<Buffer> {
    /// None unless the model has experts.
    pub fn new(Learner { training, optimizer, .. }: &mut Learner, steps: usize) -> Option<Self> {
        let (layout, entry_length) = (training.layout?, training[Part::Loads].len());
        Some(Self { layout, entry_length, entries: optimizer.backend.device.alloc(steps * entry_length) })
    }

    /// Notes the batch that was measured last.
    pub fn write(&mut self, Learner { training, optimizer, .. }: &Learner, entry: usize) {
        optimizer.backend.layers.pick(
            training[Part::Loads].as_row(),
            &mut self.entries,
            entry * self.entry_length,
        );
    }

    pub fn download(self, steps: usize) -> ExpertLog<Download> {
        let Self { layout, entry_length, entries } = self;
        ExpertLog { layout, entry_length, entries: Download::of(&[(&entries, steps * entry_length)]) }
    }
}

impl ExpertLog<Download> {
    pub fn take(self) -> Result<Vec<Loads>> {
        let log = self.entries.take()?.into_f64();
        Ok(log.chunks(self.entry_length).map(|entry| Loads(self.layout, entry.to_vec())).collect())
    }
}

/// One layer's means over a stretch of steps.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Stretch {
    first: u32,
    steps: u32,
    /// Each expert's slots over an even share.
    loads: Vec<f32>,
    pub max_load: f64,
    dropped: f64,
    padding: f64,
    router_entropy: f64,
    /// The Switch loss and the z-loss, of its first step.
    #[serde(skip)]
    losses: [f64; 2],
}

impl Stretch {
    fn absorb(&mut self, later: &Self) {
        self.steps += later.steps;
        let share = f64::from(later.steps) / f64::from(self.steps);
        let ours = [&mut self.max_load, &mut self.dropped, &mut self.padding, &mut self.router_entropy];
        let theirs = [later.max_load, later.dropped, later.padding, later.router_entropy];
        ours.into_iter().zip(theirs).for_each(|(mean, value)| *mean += share * (value - *mean));
        self.loads
            .iter_mut()
            .zip(&later.loads)
            .for_each(|(mean, value)| *mean += share as f32 * (value - *mean));
    }
}

/// For each layer, in the same buckets as a loss curve.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct LoadHistory(Vec<Vec<Stretch>>);

impl LoadHistory {
    pub fn record(&mut self, step: u32, loads: &Loads) {
        let last = self.0.first().and_then(|layer| layer.last());
        if last.is_some_and(|last| step != last.first + last.steps) {
            return;
        }
        for (layer, stretch) in loads.layers(step).enumerate() {
            self.0.resize_with(self.0.len().max(layer + 1), Vec::new);
            match self.0[layer]
                .last_mut()
                .filter(|last| Bucket::of(last.first).index == Bucket::of(step).index)
            {
                Some(bucket) => bucket.absorb(&stretch),
                None => self.0[layer].push(stretch),
            }
        }
    }

    /// A copy without `step`, which begins a bucket, or any later one.
    pub fn before(&self, step: u32) -> Self {
        let earlier = |layer: &Vec<Stretch>| layer.iter().take_while(|it| it.first < step).cloned().collect();
        Self(self.0.iter().map(earlier).collect())
    }

    /// For each layer, up to `step`, in stretches of about `span` steps.
    pub fn up_to(&self, step: u32, span: u32) -> Vec<Vec<Stretch>> {
        let merged = |group: &[Stretch]| {
            let mut whole = group[0].clone();
            group[1..].iter().for_each(|later| whole.absorb(later));
            whole
        };
        let of_layer = |layer: &Vec<Stretch>| {
            let past = &layer[..layer.partition_point(|stretch| stretch.first <= step)];
            past.chunk_by(|a, b| a.first / span == b.first / span).map(merged).collect()
        };
        self.0.iter().map(of_layer).collect()
    }
}
