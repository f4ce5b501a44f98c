//! How far repeats of one run stray from the first.

use super::chart::{Chart, Part, Scaling, Source};
use crate::experiment::Span;

impl Chart {
    /// `losses` holds each repeat's loss at every one of `steps`, one repeat after another.
    pub fn of_spread(steps: &[u32], losses: &[f64], size: [u32; 2]) -> Self {
        let source = |(run, repeat): (usize, &[f64])| {
            let gaps = repeat.iter().zip(losses).map(|(own, first)| own - first);
            let spans = steps.iter().zip(gaps).map(|(step, gap)| Span::point((*step).into(), gap)).collect();
            Source { run, part: Part::Repeat, spans, escaped: false }
        };
        let sources = losses.chunks(steps.len().max(1)).enumerate().skip(1).map(source).collect();
        Self::draw(sources, size, steps.last().map_or(1, |last| 1.max(*last)).into(), false, Scaling::Centred)
    }
}
