//! A run's past, in bounded memory. At each step a run gives a row of numbers, one for each channel.
//!
//! Steps fall into buckets. Each keeps the row that it starts with, and the extremes of every channel, so
//! that spikes still show. The first 1,024 steps have a bucket each, and every doubling of the step count
//! adds 512 more. So a chart that ends at any step has at least 512 buckets across it.

use crate::limits;

const BUCKETS_PER_DOUBLING: u32 = 512;
pub const MOST_BUCKETS: usize = Bucket::of(limits::STEPS.most as u32).index + 1;
/// How many buckets hold one step each.
pub const EXACT_BUCKETS: usize = 2 * BUCKETS_PER_DOUBLING as usize;

/// A position in a row. Every run has these three, and a surface's has more.
#[derive(Clone, Copy, PartialEq)]
pub struct Channel(pub usize);

impl Channel {
    pub const LOSS: Self = Self(0);
    /// The rate of the update that led here.
    pub const LR: Self = Self(1);
    /// How many steps loss scaling has skipped so far.
    pub const SKIPPED: Self = Self(2);
    /// A network's fourth: the largest attention logit, if it is a transformer.
    #[cfg(feature = "full")]
    pub const LARGEST_LOGIT: Self = Self(3);
}

#[derive(Clone, Copy)]
pub struct Bucket {
    pub index: usize,
    /// Its first and last steps.
    pub steps: [u32; 2],
}

impl Bucket {
    pub const fn of(step: u32) -> Self {
        let doublings = ((step / BUCKETS_PER_DOUBLING) | 1).ilog2();
        let (index, inner) = (doublings * BUCKETS_PER_DOUBLING + (step >> doublings), (1 << doublings) - 1);
        Self { index: index as usize, steps: [step & !inner, step | inner] }
    }
}

/// One channel over one bucket.
#[derive(Clone, Copy)]
pub struct Span {
    pub step: f64,
    /// At `step` exactly.
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub fn point(step: f64, value: f64) -> Self {
        Self { step, value, low: value, high: value }
    }
}

#[derive(Clone, Default)]
#[cfg_attr(feature = "full", derive(serde::Serialize, serde::Deserialize))]
pub struct History {
    /// Each bucket's first step, and those steps' rows end to end.
    steps: Vec<u32>,
    rows: Vec<f64>,
    /// For each channel of each complete bucket that holds several steps, the least and the most.
    extremes: Vec<[f32; 2]>,
    /// The step last recorded, its row, and the extremes of its bucket up to there.
    now: u32,
    row: Vec<f64>,
    open: Vec<[f32; 2]>,
}

impl History {
    /// Takes each step in turn, replayed ones too. A replay starts at the first step of a bucket.
    pub fn record(&mut self, step: u32, row: &[f64]) {
        let Bucket { index, steps: [first, last] } = Bucket::of(step);
        self.now = step;
        self.row.clear();
        self.row.extend_from_slice(row);
        if index == self.steps.len() {
            self.rows.reserve(if index == 0 { EXACT_BUCKETS * row.len() } else { 0 });
            self.steps.push(step);
            self.rows.extend_from_slice(row);
        }
        if index < EXACT_BUCKETS {
            return;
        }
        self.open.resize(row.len(), [f32::NAN; 2]);
        for ([low, high], value) in self.open.iter_mut().zip(row.iter().map(|value| *value as f32)) {
            // `min` and `max` are calls in wasm.
            let is_first = step == first || low.is_nan();
            *low = if is_first || value < *low { value } else { *low };
            *high = if is_first || value > *high { value } else { *high };
        }
        if step == last && self.extremes.len() == (index - EXACT_BUCKETS) * row.len() {
            self.extremes.extend_from_slice(&self.open);
        }
    }

    /// The same, except that the first step need not be 0. Those before it have no values.
    pub fn record_from_any(&mut self, step: u32, row: &[f64]) {
        if self.steps.is_empty() {
            let blank = vec![f64::NAN; row.len()];
            (0..step).for_each(|earlier| self.record(earlier, &blank));
        }
        self.record(step, row);
    }

    pub fn buckets(&self) -> usize {
        self.steps.len()
    }

    /// The latest bucket that starts at `step` or before: its index, its first step and that step's row.
    pub fn bucket_up_to(&self, step: u32) -> (usize, u32, &[f64]) {
        let index = Bucket::of(step).index.min(self.steps.len() - 1);
        (index, self.steps[index], &self.rows[index * self.row.len()..][..self.row.len()])
    }

    /// The row of `step`, if that begins a bucket that has been reached.
    #[cfg(feature = "full")]
    pub fn row_at(&self, step: u32) -> Option<&[f64]> {
        (self.steps.get(Bucket::of(step).index) == Some(&step)).then(|| self.bucket_up_to(step).2)
    }

    /// A copy as it was at `step`, which begins a bucket.
    pub fn as_at(&self, step: u32) -> Self {
        let ((index, _, row), mut copy) = (self.bucket_up_to(step), self.clone());
        copy.steps.truncate(index);
        copy.rows.truncate(index * row.len());
        copy.extremes.truncate(index.saturating_sub(EXACT_BUCKETS) * row.len());
        copy.record(step, row);
        copy
    }

    /// The steps and rows that are kept from before the step last recorded, and then that one.
    pub fn samples(&self) -> impl Iterator<Item = (u32, &[f64])> {
        let kept = self.steps.iter().copied().zip(self.rows.chunks(self.row.len().max(1)));
        kept.take_while(|(step, _)| *step < self.now)
            .chain(self.steps.first().map(|_| (self.now, &self.row[..])))
    }

    /// One span for each of `samples`.
    pub fn spans(&self, Channel(channel): Channel) -> Vec<Span> {
        let current = Bucket::of(self.now).index;
        let span = |(bucket, (step, row)): (usize, (u32, &[f64]))| {
            let [low, high] = match bucket {
                _ if bucket < EXACT_BUCKETS || step == self.now => [row[channel]; 2],
                _ if bucket == current => self.open[channel].map(f64::from),
                _ => self.extremes[(bucket - EXACT_BUCKETS) * row.len() + channel].map(f64::from),
            };
            Span { step: step.into(), value: row[channel], low, high }
        };
        self.samples().enumerate().map(span).collect()
    }

    /// The steps that loss scaling skipped. Those within one bucket count as one, at its end.
    pub fn skipped_steps(&self) -> impl Iterator<Item = f64> {
        let pairs = self.samples().zip(self.samples().skip(1));
        pairs
            .filter(|(before, after)| after.1[Channel::SKIPPED.0] > before.1[Channel::SKIPPED.0])
            .map(|(_, (step, _))| step.into())
    }
}
