//! Charts of values that were computed elsewhere, as a recording's were.

use super::chart::{Chart, Part, Scaling, Source};
use crate::experiment::Span;

impl Chart {
    /// Each curve is its run's place, and then step, value, step, value, …
    pub fn of_given(curves: &[(usize, Vec<f64>)], size: [u32; 2], last_step: f64, log: bool) -> Self {
        let source = |(run, samples): &(usize, Vec<f64>)| {
            let spans = samples.as_chunks().0.iter().map(|[step, value]| Span::point(*step, *value));
            let escaped = samples.last().is_some_and(|value| !value.is_finite());
            Source { run: *run, part: Part::Main, spans: spans.collect(), escaped }
        };
        Self::draw(curves.iter().map(source).collect(), size, last_step.max(1.0), log, Scaling::FromZero)
    }
}
